"""Writes one camera of a bag as a recording."""

import bisect
import contextlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wayfix.bag import files
from wayfix.bag.bag import Bag, Topic
from wayfix.bag.calibrations import CameraInfo
from wayfix.bag.pictures import read_pictures
from wayfix.bag.poses import PoseFinder, PoseOptions, Trajectory
from wayfix.bag.ranges import RangeSource
from wayfix.bag.report import Report
from wayfix.bag.selection import Selection
from wayfix.ros import messages
from wayfix.ros.pairing import SAME_MOMENT_NS

# Motion between the two images of a pair shows as disparity, so they must be closer than depth.
_SAME_EXPOSURE_NS = 10_000_000


@dataclass(frozen=True)
class Outcome:
    frames: int
    with_range: int
    in_map: Trajectory | None
    odometry: Trajectory | None


@dataclass(frozen=True)
class _Frame:
    stem: str
    size: tuple[int, int]


def check_is_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{folder} is not an empty folder; name a new one")


def convert(
    bag: Bag,
    selection: Selection,
    folder: Path,
    report: Report,
    *,
    rate_hz: float | None,
    poses: PoseOptions,
) -> Outcome:
    """`folder` is new or empty, and gets the whole recording or nothing."""
    check_is_free(folder)
    stamps_ns = [time_ns for _, time_ns, _ in bag.read(selection.image)]
    times_ns = sorted(set(stamps_ns))
    if repeats := len(stamps_ns) - len(times_ns):
        report.notes.append(f"Left out {repeats} images with the same time as another.")
    times_ns = _thinned(times_ns, rate_hz)
    finder = PoseFinder(bag, selection.tree, selection.image, poses, report)
    if in_map := finder.in_map(times_ns):
        if uncovered := len(times_ns) - len(in_map.poses):
            report.notes.append(f"Left out {uncovered} images at times that tf does not cover.")
        times_ns = list(in_map.poses)
    odometry = finder.by_odometry(times_ns)

    with _staged(folder) as stage:
        frames = _write_images(bag, selection, times_ns, stage, report)
        with_range = 0
        if selection.range is not None:
            with_range = _write_ranges(bag, selection.range, frames, stage, report)
        if selection.info is not None:
            _write_calibration(selection.info, selection.range if with_range else None, stage)
        for name, trajectory in (("poses.txt", in_map), ("odometry.txt", odometry)):
            if trajectory is not None:
                lines = [files.tum_line(t, trajectory.poses.get(t)) for t in frames]
                (stage / name).write_text("".join(lines))
        if in_map is None:
            (stage / "times.txt").write_text("".join(files.tum_line(t, None) for t in frames))
    if odometry is not None and (without := len(frames.keys() - odometry.poses.keys())):
        report.notes.append(f"{without} images are at times that odometry does not cover.")
    return Outcome(len(frames), with_range, in_map, odometry)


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


def _thinned(times_ns: list[int], rate_hz: float | None) -> list[int]:
    """The first image of each period."""
    if rate_hz is None:
        return times_ns
    firsts: dict[int, int] = {}
    for time_ns in times_ns:
        firsts.setdefault(int((time_ns - times_ns[0]) * rate_hz / 1e9), time_ns)
    return list(firsts.values())


def _write_images(
    bag: Bag, selection: Selection, times_ns: list[int], stage: Path, report: Report
) -> dict[int, _Frame]:
    """Returns the frames that were written, in order of time."""
    (stage / "rgb").mkdir()
    digits = max(6, len(str(len(times_ns))))
    missing = {time_ns: f"{index:0{digits}}" for index, time_ns in enumerate(times_ns)}
    frames: dict[int, _Frame] = {}
    problems: Counter[str] = Counter()
    for time_ns, picture in read_pictures(bag, selection.image, problems, missing):
        try:
            pixels = files.decode(picture)
            _check_fits(files.size_of(pixels), selection.info)
        except ValueError as problem:
            problems[str(problem)] += 1
            continue
        frames[time_ns] = frame = _Frame(missing.pop(time_ns), files.size_of(pixels))
        extension, content = files.image_file(picture, pixels)
        (stage / "rgb" / (frame.stem + extension)).write_bytes(content)
    if not frames:
        raise ValueError(f"{selection.image.name}: {problems.most_common(1)[0][0]}")
    report.count_problems(selection.image, problems)
    return dict(sorted(frames.items()))


def _check_fits(size: tuple[int, int], info: CameraInfo | None) -> None:
    if info and not files.same_shape(size, (info.calibration.width, info.calibration.height)):
        raise ValueError(f"at {size[0]} x {size[1]}, they do not have the calibration's shape")


def _partners(
    bag: Bag, topic: Topic, frames: dict[int, _Frame], within_ns: int
) -> dict[int, list[_Frame]]:
    """By the time of a message of the topic, the frames to which it is the nearest."""
    others_ns = sorted({time_ns for _, time_ns, _ in bag.read(topic)})
    partners: dict[int, list[_Frame]] = {}
    for time_ns, frame in frames.items():
        after = bisect.bisect_left(others_ns, time_ns)
        around = others_ns[max(after - 1, 0) : after + 1]
        gap_ns, nearest_ns = min((abs(other - time_ns), other) for other in around)
        if gap_ns <= within_ns:
            partners.setdefault(nearest_ns, []).append(frame)
    return partners


def _write_ranges(
    bag: Bag, source: RangeSource, frames: dict[int, _Frame], stage: Path, report: Report
) -> int:
    """Returns the number of frames that got one."""
    within_ns = _SAME_EXPOSURE_NS if source.right else SAME_MOMENT_NS
    wanted = _partners(bag, source.topic, frames, within_ns)
    if unpaired := len(frames) - sum(map(len, wanted.values())):
        report.notes.append(
            f"{unpaired} images have no range within {within_ns // 10**6} ms"
            + ("." if wanted else f"; is {source.topic.name} on another clock?")
        )
    problems: Counter[str] = Counter()
    if source.right:
        stream = read_pictures(bag, source.topic, problems, wanted)
    else:
        stream = ((time_ns, message) for _, time_ns, message in bag.read(source.topic))
    written = 0
    for time_ns, message in stream:
        try:
            for frame in wanted.pop(time_ns, ()):
                extension, content = source.file(message, frame.size)
                (stage / source.folder).mkdir(exist_ok=True)
                (stage / source.folder / (frame.stem + extension)).write_bytes(content)
                written += 1
        except ValueError as problem:
            problems[str(problem)] += 1
    report.count_problems(source.topic, problems)
    return written


def _write_calibration(info: CameraInfo, source: RangeSource | None, stage: Path) -> None:
    def text(camera: CameraInfo, baseline_m: float = 0) -> str:
        if not (source and source.right and source.right.raw):
            return files.camera_info_text(camera.calibration, baseline_m)
        _, rotation, projection = messages.camera_matrices(camera.message)
        rectification = rotation if rotation.any() else np.eye(3), projection[:, :3]
        return files.camera_info_text(camera.calibration, baseline_m, rectification)

    (stage / "camera.yaml").write_text(text(info))
    if source and source.right and source.right.info:
        (stage / "right.yaml").write_text(text(source.right.info, source.right.baseline_m))
    is_disparity = source is not None and source.folder == "disparity"
    if source and is_disparity and (baseline_m := messages.baseline_m(source.topic.first)):
        (stage / "right.yaml").write_text(text(info, baseline_m))
