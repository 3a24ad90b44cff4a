"""Finds the files that make one bag, and opens them."""

import contextlib
import itertools
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import zstandard
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from wayfix.bag.containers.mcap_file import McapFile
from wayfix.bag.containers.part import Part
from wayfix.bag.containers.ros1_file import Ros1File
from wayfix.bag.containers.sqlite_file import SqliteFile

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

# Recorders number the parts, and ROS 1 puts the time at which each began before the number.
_FILE_NAME = re.compile(
    r"(?P<series>.*?)(?:(?:_?\d{4}(?:-\d\d){5})?_(?P<number>\d+))?"
    r"\.(?:bag|mcap|db3)(?:\.active|\.zstd)?",
    re.IGNORECASE,
)
# How much earlier or later than the end of a part the next one may begin.
_LONGEST_OVERLAP_NS = 10**9
_LONGEST_PAUSE_NS = 5 * 10**9


def is_bag_name(path: Path) -> bool:
    return _FILE_NAME.fullmatch(path.name) is not None


@contextlib.contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each container and compression has its own.
        cause = str(error) or type(error).__name__
        raise ValueError(f"{path} is no readable ROS 1 or ROS 2 bag: {cause}") from error


def open_parts(
    paths: Sequence[Path], resources: contextlib.ExitStack, notes: list[str], *, alone: bool
) -> list[Part]:
    """In the order recorded. A single file brings the other parts of its bag, unless `alone`."""
    parts: list[Part] = []
    for path in {path.resolve(): path for path in paths}.values():
        if not path.exists():
            raise ValueError(f"there is no {path}")
        if path.is_dir() or path.name == "metadata.yaml":
            parts += _open_folder(path if path.is_dir() else path.parent, resources, notes)
        elif alone or len(paths) > 1:
            parts.append(_open(path, resources))
        else:
            parts += _open_with_neighbours(path, resources, notes)
    for part in parts:
        if part.damage and not any(other.counts.total() for other in parts):
            raise ValueError(f"{part.path} is no readable ROS 1 or ROS 2 bag: {part.damage}")
    return sorted(parts, key=lambda part: part.start_ns)


def _open(path: Path, resources: contextlib.ExitStack) -> Part:
    with path.open("rb") as file, explaining_damage(path):
        start = file.read(16)
        if start.startswith(b"#ROSBAG"):
            return Ros1File(path, resources)
        if start.startswith(b"\x89MCAP0\r\n"):
            return McapFile(path)
        if start.startswith(b"SQLite format 3"):
            return SqliteFile(path, resources)
        if start.startswith(ZSTD_MAGIC) and path.suffix == ".zstd":
            unpacked = Path(resources.enter_context(tempfile.TemporaryDirectory()), path.stem)
            file.seek(0)
            with unpacked.open("wb") as target:
                zstandard.ZstdDecompressor().copy_stream(file, target)
            return _open(unpacked, resources)
        if any(start):
            raise ValueError("it is not a ROS 1 bag, an MCAP file or an SQLite database")
    part = Part(path)
    part.damage = "it is empty, as when it was cut short before anything reached the disk"
    return part


def _open_sibling(path: Path, resources: contextlib.ExitStack) -> Part:
    """One of several parts, which does not take the others with it if it is unreadable."""
    try:
        return _open(path, resources)
    except ValueError as error:
        part = Part(path)
        part.damage = str(error.__cause__)
        return part


def _series(path: Path) -> tuple[str, int | None]:
    """What the names of a bag's parts share, and this part's number if it has one."""
    match = _FILE_NAME.fullmatch(path.name)
    if match is None or match["number"] is None:
        return path.name, None
    return match["series"], int(match["number"])


def _bag_files(folder: Path) -> list[Path]:
    """In order, without the second copies that decompressing and `rosbag reindex` leave."""
    names = {path.name for path in folder.iterdir() if path.is_file() and is_bag_name(path)}
    copies = {f"{name}.zstd" for name in names} | {f"{name[:-4]}.orig.bag" for name in names}
    files = [folder / name for name in sorted(names - copies) if not name.startswith(".")]
    return sorted(files, key=lambda path: _series(path)[1] or 0)


def _follows(earlier: Part, later: Part) -> bool:
    if not earlier.counts.total() or not later.counts.total():
        return True
    pause_ns = later.start_ns - earlier.end_ns
    return (
        later.start_ns > earlier.start_ns and -_LONGEST_OVERLAP_NS <= pause_ns <= _LONGEST_PAUSE_NS
    )


def _listed_names(folder: Path) -> set[str]:
    """The files that metadata.yaml lists. The parts themselves hold all else that it says."""
    try:
        metadata = YAML(typ="safe").load(folder / "metadata.yaml")
        listed = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return {Path(name).name.removesuffix(".zstd") for name in listed}
    except (OSError, YAMLError, LookupError, TypeError):
        return set()


def _open_folder(folder: Path, resources: contextlib.ExitStack, notes: list[str]) -> list[Part]:
    files = _bag_files(folder)
    if not files:
        raise ValueError(f"{folder} is not a bag: it has no .bag, .mcap or .db3 file")
    listed = _listed_names(folder)
    present = {path.name.removesuffix(".zstd"): path for path in files}
    if missing := sorted(listed - set(present)):
        notes.append(f"Missing from {folder}, though metadata.yaml lists it: {', '.join(missing)}.")
    if own := {_series(path)[0] for name, path in present.items() if name in listed}:
        if others := [path.name for path in files if _series(path)[0] not in own]:
            notes.append(f"Not read, since metadata.yaml does not list it: {', '.join(others)}.")
        return [_open_sibling(path, resources) for path in files if path.name not in others]
    series = {_series(path)[0] for path in files}
    if len(series) == 1:
        parts = [_open_sibling(path, resources) for path in files]
        # ROS 2 names a bag's parts after its folder, and may have been paused between them.
        is_ros2 = series == {folder.resolve().name} and ".bag" not in files[0].suffixes
        if is_ros2 or all(_follows(*pair) for pair in itertools.pairwise(parts)):
            return parts
    raise ValueError(
        f"{folder} holds files that are not one unbroken recording: "
        f"{', '.join(path.name for path in files)}. Name one, or all that belong together"
    )


def _open_with_neighbours(
    path: Path, resources: contextlib.ExitStack, notes: list[str]
) -> list[Part]:
    """Names alone do not tell parts from separate runs, so each must begin as another ends."""
    series, number = _series(path)
    if number is None:
        return [_open(path, resources)]
    parts = {number: _open(path, resources)}
    kind = path.name.removesuffix(".active").removesuffix(".zstd").rpartition(".")[2]
    siblings = [other for other in _bag_files(path.parent) if f".{kind}" in other.suffixes]
    for step in (-1, 1):
        at = number
        while at in parts and parts[at].counts.total():
            for other in siblings:
                if _series(other) == (series, at + step):
                    part = _open_sibling(other, resources)
                    if _follows(*(parts[at], part)[::step]):
                        parts[at + step] = part
            at += step
    if others := [parts[at].path.name for at in sorted(parts) if at != number]:
        notes.append(f"Also read the bag's other parts, which --alone omits: {', '.join(others)}.")
    numbered = {other.name: _series(other) for other in siblings}
    if apart := [name for name, (s, n) in numbered.items() if s == series and n not in parts]:
        notes.append(
            f"Not read, since a gap or an overlap in time sets it apart: {', '.join(apart)}. "
            "Name every file to read them as one bag."
        )
    return list(parts.values())
