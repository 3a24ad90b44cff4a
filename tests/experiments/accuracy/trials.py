"""Trains maps of traversals, streams others to them, and judges each answer."""

import csv
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import wayfix

PLACES = 9
# The traversals of a route are aligned frame for frame, to within this many.
SAME_SPOT_FRAMES = 2


@dataclass(frozen=True)
class Shot:
    """A photograph, and the truth about it."""

    path: Path
    place: str
    site: str
    index: int | None  # Along the site's route, if it has one.

    def frames_from(self, other: "Shot") -> float:
        if self.site != other.site or self.index is None or other.index is None:
            return float("inf")
        return abs(self.index - other.index)


Traversal = tuple[Shot, ...]


def read_traversal(folder: Path) -> Traversal:
    """With the places of its labels.csv, or else cut into equal stretches."""
    paths, site = sorted(folder.glob("*.jpg")), folder.parent.name
    if not paths:
        raise SystemExit(f"{folder} has no JPEG frames")
    if (folder / "labels.csv").exists():
        with (folder / "labels.csv").open() as table:
            places = {row["frame"]: row["place"] for row in csv.DictReader(table)}
        return tuple(Shot(path, places[path.stem], site, None) for path in paths)
    return tuple(
        Shot(path, f"{site}-{i * PLACES // len(paths)}", site, i) for i, path in enumerate(paths)
    )


@dataclass(frozen=True)
class Trial:
    shot: Shot
    result: wayfix.Result
    views: Traversal  # The map's, by id.

    @property
    def is_fix(self) -> bool:
        return bool(self.result.place)

    @property
    def names_place(self) -> bool:
        return any(best.place == self.shot.place for best in self.result.candidates[:1])

    @property
    def votes_for_place(self) -> bool:
        return any(leader.place == self.shot.place for leader in self.result.votes[:1])

    @property
    def names_view(self) -> bool:
        views = (self.views[best.view_id - 1] for best in self.result.candidates[:1])
        return any(view.frames_from(self.shot) <= SAME_SPOT_FRAMES for view in views)


class Bench:
    """Trains each map once, on one server."""

    def __init__(self, client: wayfix.Client) -> None:
        self._client = client
        self._map_of = functools.cache(self._train)

    def ask(
        self,
        passes: Sequence[Traversal],
        queries: Sequence[Shot],
        *,
        recipe: str = "default",
        independent: bool = True,
        **parameters: bool,
    ) -> list[Trial]:
        results = self._client.stream(
            self._map_of(tuple(passes), recipe),
            (shot.path.read_bytes() for shot in queries),
            landmarks="off",
            independent=independent,
            parameters=parameters,
        )
        views = self._views_of(passes)
        return [Trial(shot, result, views) for shot, result in zip(queries, results, strict=True)]

    @staticmethod
    def _views_of(passes: Iterable[Traversal]) -> Traversal:
        """The server keeps one of a picture that it is sent twice."""
        kept: dict[bytes, Shot] = {}
        for shot in (shot for traversal in passes for shot in traversal):
            kept.setdefault(shot.path.read_bytes(), shot)
        return tuple(kept.values())

    def _train(self, passes: Sequence[Traversal], recipe: str) -> str:
        name = f"map-{self._map_of.cache_info().misses}"
        for number, traversal in enumerate(passes):
            views = (wayfix.View(shot.path.read_bytes(), shot.place) for shot in traversal)
            self._client.add_views(name, views, recording=f"pass-{number}")
        self._client.train(name, recipe=recipe)
        return name
