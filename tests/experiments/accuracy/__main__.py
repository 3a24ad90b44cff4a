"""Prints the tables of docs/accuracy.md."""

import argparse
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import wayfix
from experiments.accuracy.trials import PLACES, Bench, Traversal, Trial, read_traversal
from support.programs import Server, run, succeeded

# The mapped traversal, and the one asked about.
ROUTES = {
    "Left to right": ("gardens_point/day_left", "gardens_point/day_right"),
    "Day to night": ("gardens_point/day_right", "gardens_point/night_right"),
    "Left to night": ("gardens_point/day_left", "gardens_point/night_right"),
    "Summer to winter": ("stromovka/summer", "stromovka/winter"),
    "Hall": ("rtabmap_hall/lap1", "rtabmap_hall/lap2"),
}
STAGES = {
    "Shortlist": {"use_alignment": False, "use_votes": False},
    "Alignment of the shortlist": {"use_shortlist": False, "use_votes": False},
    "Both": {"use_votes": False},
}
PAPER_TABLES = {
    "baselines": ("The bag-of-features baseline", "Place, %", 0),
    "levels": ("Accuracy by pyramid level (Fig. 4)", "L", 0),
    "features": ("Accuracy by number of top features (Fig. 6)", "Features", 0),
    "gain": ("Information gained by each top feature, bits (Fig. 5)", "Rank", 2),
    "information": ("Information in each top feature, bits (Fig. 7)", "Rank", 2),
}
Cells = Mapping[str, Mapping[str, str]]


def percent(flags: Iterable[bool]) -> str:
    values = list(flags)
    return f"{100 * statistics.mean(values):.1f}" if values else "-"


def view_and_place(trials: Sequence[Trial]) -> str:
    return f"{percent(t.names_view for t in trials)} / {percent(t.names_place for t in trials)}"


def print_table(title: str, corner: str, cells: Cells) -> None:
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    print(f"## {title}\n\n| {' | '.join([corner, *columns])} |\n{'|---' * (1 + len(columns))}|")
    for name, row in cells.items():
        print(f"| {' | '.join([name, *(row.get(column, '-') for column in columns)])} |")
    print(flush=True)


class Page:
    def __init__(self, bench: Bench, places: Path) -> None:
        self.bench, self.places = bench, places
        self.routes = {
            name: (read_traversal(places / mapped), read_traversal(places / asked))
            for name, (mapped, asked) in ROUTES.items()
        }
        # Every answer of the default recipe to a route, for the calibration.
        self.answers: list[Trial] = []

    def recipes_and_stages(self) -> None:
        recipes, stages = defaultdict(dict), defaultdict(dict)
        for name, (mapped, asked) in self.routes.items():
            paper = self.bench.ask([mapped], asked, recipe="paper")
            single = self.bench.ask([mapped], asked)
            in_order = self.bench.ask([mapped], asked, independent=False)
            self.answers += single + in_order
            recipes["`paper`"][name] = percent(t.names_place for t in paper)
            for row, fix in (("with every vote", True), ("with fewer", False)):
                chosen = (t.names_place for t in paper if t.is_fix == fix)
                recipes[f"`paper`, frames {row}"][name] = percent(chosen)
            recipes["`default`, votes alone"][name] = percent(t.votes_for_place for t in single)
            recipes["`default`"][name] = percent(t.names_place for t in single)
            for stage, switches in STAGES.items():
                stages[stage][name] = view_and_place(self.bench.ask([mapped], asked, **switches))
            stages["With votes: a single frame's answer"][name] = view_and_place(single)
            stages["With the belief, frames in order"][name] = view_and_place(in_order)
        print_table("The recipes, on single frames", "Place, %", recipes)
        print_table("What each stage adds", "View / place, %", stages)

    def drives(self) -> None:
        cells = defaultdict(dict)
        for name, (mapped, asked) in self.routes.items():
            # A stop, double speed, a reversal, and a jump ahead.
            a, b, c, d = (len(asked) * tenths // 10 for tenths in (2, 5, 6, 7))
            uneven = asked[:a] + asked[a : a + 1] * 10 + asked[a:c:2] + asked[c:b:-1] + asked[d:]
            trials = self.bench.ask([mapped], uneven, independent=False)
            self.answers += trials
            cells["Localized"][name] = percent(t.is_fix for t in trials)
            cells["Wrong, of the fixes"][name] = percent(not t.is_right for t in trials if t.is_fix)
        print_table("An uneven drive", "%", cells)

    def half_maps(self) -> None:
        cells = defaultdict(dict)
        for name, (mapped, asked) in self.routes.items():
            edge = sum(int(shot.place.rpartition("-")[2]) <= PLACES // 2 for shot in mapped)
            # What lies just past the edge is in sight of the last views.
            route = asked[:edge] + asked[edge + len(asked) // 20 :]
            for kind, independent in (("in order", False), ("single frames", True)):
                trials = self.bench.ask([mapped[:edge]], route, independent=independent)
                self.answers += trials
                found = (t.is_fix and t.is_right for t in trials if t.is_mapped)
                cells[f"Right fixes, {kind}"][name] = percent(found)
                false = (t.is_fix for t in trials if not t.is_mapped)
                cells[f"False fixes, {kind}"][name] = percent(false)
        print_table("Off the map", "%", cells)

    def calibration(self) -> None:
        cells = {}
        for fifth in range(5):
            trials = [t for t in self.answers if min(4, int(5 * t.probability)) == fifth]
            mapped = [t for t in trials if t.is_mapped]
            cells[f"{20 * fifth} to {20 * fifth + 20}"] = {
                "Frames": str(len(trials)),
                "Mean probability": percent(t.probability for t in trials),
                "Right": percent(t.is_right for t in trials),
                "Mapped frames": str(len(mapped)),
                "Right, of those": percent(t.is_right for t in mapped),
            }
        print_table("Calibration", "Probability, %", cells)

    def both_recipes(self, passes: Sequence[Traversal], asked: Traversal) -> dict[str, str]:
        return {
            f"`{recipe}`": percent(
                t.names_place for t in self.bench.ask(passes, asked, recipe=recipe)
            )
            for recipe in ("paper", "default")
        }

    def passes_and_sites(self) -> None:
        (left, right), (_, night) = self.routes["Left to right"], self.routes["Day to night"]
        visits = [read_traversal(path) for path in sorted(self.places.glob("planetarium/visit*"))]
        later = sum(visits[3:], ())
        sites = [self.routes[name] for name in ("Left to right", "Summer to winter", "Hall")]
        cells = {
            "Night, from the left pass": self.both_recipes([left], night),
            "Night, from both day passes": self.both_recipes([left, right], night),
            "Planetarium's visits 4 to 12, from visit 1": self.both_recipes(visits[:1], later),
            "The same, from visits 1 to 3": self.both_recipes(visits[:3], later),
            "Left to right, summer to winter and hall as 27 places": self.both_recipes(
                [mapped for mapped, _ in sites], sum((asked for _, asked in sites), ())
            ),
        }
        print_table("More passes, and more sites", "Place, %", cells)

    def inside_the_papers_classifier(self) -> None:
        tables = defaultdict(lambda: defaultdict(dict))
        for name, folders in ROUTES.items():
            lines = succeeded(run("paper-experiments", *(self.places / each for each in folders)))
            for table, row, value in (line.split("\t") for line in lines.splitlines()):
                tables[table][row][name] = f"{float(value):.{PAPER_TABLES[table][2]}f}"
        for table, (title, corner, _) in PAPER_TABLES.items():
            print_table(title, corner, tables[table])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev accuracy", description=__doc__)
    parser.add_argument("data", type=Path, help="holds places/SET/TRAVERSAL/*.jpg")
    places = parser.parse_args().data / "places"
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch)) as server,
        wayfix.Client(server.address) as client,
    ):
        page = Page(Bench(client), places)
        page.recipes_and_stages()
        page.drives()
        page.half_maps()
        page.calibration()
        page.passes_and_sites()
    page.inside_the_papers_classifier()


main()
