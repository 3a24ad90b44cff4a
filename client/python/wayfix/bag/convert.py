"""Writes one camera of a bag as a recording."""

import bisect
import contextlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from wayfix.bag import files
from wayfix.bag.bag import Bag, Role
from wayfix.bag.poses import NoPosesError, PoseOptions, camera_poses
from wayfix.bag.selection import Selection
from wayfix.geometry import Matrix
from wayfix.ros import messages
from wayfix.ros.pairing import SAME_MOMENT_NS


@dataclass
class Outcome:
    frames: int = 0
    with_range: int = 0
    posed: bool = False
    notes: list[str] = field(default_factory=list)


def convert(
    bag: Bag, selection: Selection, folder: Path, *, rate_hz: float | None, poses: PoseOptions
) -> Outcome:
    """`folder` is new or empty, and gets the whole recording or nothing."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{folder} is not an empty folder; name a new one")
    outcome = Outcome(notes=list(selection.notes))
    times_ns = _times(bag, selection.image.name)
    if repeats := selection.image.count - len(times_ns):
        outcome.notes.append(f"Left out {repeats} images with the same time as another.")
    times_ns = _thinned(times_ns, rate_hz)
    map_from_camera: dict[int, Matrix] = {}
    try:
        map_from_camera = camera_poses(bag, selection.image, times_ns, poses)
        if uncovered := len(times_ns) - len(map_from_camera):
            outcome.notes.append(f"Left out {uncovered} images at times that tf does not cover.")
        times_ns = list(map_from_camera)
    except NoPosesError as reason:
        outcome.notes.append(f"No poses: {reason}.")

    with _staged(folder) as stage:
        stems = {time_ns: f"{index:06}" for index, time_ns in enumerate(times_ns)}
        stems = _write_images(bag, selection, stems, stage, outcome)
        _write_ranges(bag, selection, stems, stage, outcome)
        _write_calibration(selection, stage)
        if map_from_camera:
            lines = [files.tum_line(time_ns, map_from_camera[time_ns]) for time_ns in stems]
            (stage / "poses.txt").write_text("".join(lines))
        else:
            (stage / "times.txt").write_text("".join(f"{files.seconds_text(t)}\n" for t in stems))
    outcome.frames = len(stems)
    outcome.posed = bool(map_from_camera)
    return outcome


@contextlib.contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Inside a folder that exists, since that may be a mount point or the shell's own.
    parent = folder if folder.exists() else folder.parent
    with tempfile.TemporaryDirectory(dir=parent, prefix=".wayfix-bag-") as stage:
        yield Path(stage)
        folder.mkdir(exist_ok=True)
        for entry in sorted(Path(stage).iterdir()):
            shutil.move(entry, folder)


def _times(bag: Bag, topic: str) -> list[int]:
    return sorted({time_ns for _, time_ns, _ in bag.read(topic)})


def _thinned(times_ns: list[int], rate_hz: float | None) -> list[int]:
    """The first image of each period."""
    if rate_hz is None:
        return times_ns
    firsts: dict[int, int] = {}
    for time_ns in times_ns:
        firsts.setdefault(int((time_ns - times_ns[0]) * rate_hz / 1e9), time_ns)
    return list(firsts.values())


def _note_problems(topic: str, problems: Counter[str], outcome: Outcome) -> None:
    for problem, count in problems.most_common(3):
        outcome.notes.append(f"Left out {count} messages of {topic}: {problem}.")


def _write_images(
    bag: Bag, selection: Selection, stems: dict[int, str], stage: Path, outcome: Outcome
) -> dict[int, str]:
    """Returns the stems that were written, in order of time."""
    (stage / "rgb").mkdir()
    missing = dict(stems)
    problems: Counter[str] = Counter()
    for _, time_ns, message in bag.read(selection.image.name):
        if time_ns in missing:
            try:
                extension, content = files.image_file(messages.image(message))
            except ValueError as problem:
                problems[str(problem)] += 1
                continue
            (stage / "rgb" / (missing.pop(time_ns) + extension)).write_bytes(content)
    _note_problems(selection.image.name, problems, outcome)
    return {time_ns: stem for time_ns, stem in stems.items() if time_ns not in missing}


def _write_ranges(
    bag: Bag, selection: Selection, stems: dict[int, str], stage: Path, outcome: Outcome
) -> None:
    if selection.range is None:
        return
    range_times_ns = _times(bag, selection.range.name)
    wanted: dict[int, list[str]] = {}
    for time_ns, stem in stems.items():
        after = bisect.bisect_left(range_times_ns, time_ns)
        around = range_times_ns[max(after - 1, 0) : after + 1]
        gap_ns, nearest_ns = min((abs(other - time_ns), other) for other in around)
        if gap_ns <= SAME_MOMENT_NS:
            wanted.setdefault(nearest_ns, []).append(stem)
    folder = stage / selection.range.role.value
    problems: Counter[str] = Counter()
    for _, time_ns, message in bag.read(selection.range.name):
        if time_ns in wanted:
            try:
                extension, content = files.range_file(messages.range_of(message))
            except ValueError as problem:
                problems[str(problem)] += 1
                continue
            folder.mkdir(exist_ok=True)
            for stem in wanted.pop(time_ns):
                (folder / (stem + extension)).write_bytes(content)
                outcome.with_range += 1
    _note_problems(selection.range.name, problems, outcome)
    if without := len(stems) - outcome.with_range:
        outcome.notes.append(f"{without} images have no range within {SAME_MOMENT_NS // 10**6} ms.")


def _write_calibration(selection: Selection, stage: Path) -> None:
    if selection.calibration is None:
        return
    (stage / "camera.yaml").write_text(files.camera_info_text(selection.calibration))
    if selection.range is not None and selection.range.role == Role.DISPARITY:
        baseline_m = messages.baseline_m(selection.range.first)
        (stage / "right.yaml").write_text(files.camera_info_text(selection.calibration, baseline_m))
