"""Prints the tables of docs/accuracy.md that compare recipes and stages."""

import argparse
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import wayfix
from experiments.accuracy.trials import Bench, Traversal, Trial, read_traversal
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

    def recipes_and_stages(self) -> None:
        recipes, stages = defaultdict(dict), defaultdict(dict)
        for name, (mapped, asked) in self.routes.items():
            paper = self.bench.ask([mapped], asked, recipe="paper")
            single = self.bench.ask([mapped], asked)
            in_order = self.bench.ask([mapped], asked, independent=False)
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
        page.passes_and_sites()
    page.inside_the_papers_classifier()


main()
