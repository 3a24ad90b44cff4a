"""Damaged logs and table files are noticed, and what is whole can be salvaged."""

import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.programs import Server, run, succeeded
from support.streams import LEARN, RawStream, channel_to, frame_of


def flip_bit(file, offset):
    content = bytearray(file.read_bytes())
    content[offset] ^= 4
    file.write_bytes(content)


def cut(file, size):
    file.write_bytes(file.read_bytes()[:size])


def largest(folder, pattern):
    return max(folder.glob(f"rocksdb/{pattern}"), key=lambda file: file.stat().st_size)


def learn(server, survey, frames):
    with RawStream(channel_to(server), landmarks=LEARN) as stream:
        for i in frames:
            stream.ask(frame_of(survey, i))
    return server.landmarks("--all")


def refusal_to_start(server):
    server.launch()
    try:
        assert server.process.wait(20) == 1
    finally:
        server.process.kill()
    return server.log.read_text()


@pytest.fixture(scope="module")
def killed(tmp_path_factory, archive, survey):
    """The folder of a killed server, whose log holds all its landmarks and then the map "late"."""
    with Server(tmp_path_factory.mktemp("killed")) as server:
        server.run("maps", "import", "site", archive)
        server.crash_and_restart()  # Which moves the map from the log into table files.
        landmarks = learn(server, survey, range(15))
        server.run("maps", "create", "late")
    assert landmarks
    return server.data, landmarks


@pytest.fixture
def copy(killed, tmp_path):
    """A server, not yet started, on a copy of that folder."""
    shutil.copytree(killed[0], tmp_path / "data")
    return Server(tmp_path)


DAMAGE = {
    "a bit in the middle": lambda log: flip_bit(log, log.stat().st_size // 2),
    "a bit in the last commit": lambda log: flip_bit(log, -1),
    "cut in the middle": lambda log: cut(log, log.stat().st_size // 2),
    "cut in the last commit": lambda log: cut(log, -1),
    "emptied": lambda log: cut(log, 0),
    "removed": Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_log_stops_the_server_and_changes_nothing(copy, damage, tmp_path):
    DAMAGE[damage](largest(copy.data, "*.log"))
    shutil.copytree(copy.data, tmp_path / "before")
    checked = run("wayfix-server", "check", "--data", copy.data)
    assert checked.returncode == 1
    assert "is damaged, cut short or missing" in checked.stderr

    message = refusal_to_start(copy)
    assert "is damaged, cut short or missing" in message
    assert f"wayfix-server salvage --data {copy.data}" in message
    subprocess.run(["diff", "-r", tmp_path / "before", copy.data], check=True)


def test_a_torn_tail_that_was_never_reported_starts_by_itself(copy, killed):
    log = largest(copy.data, "*.log")
    log.write_bytes(log.read_bytes() + bytes(range(256)) * 20)
    with copy:
        assert copy.landmarks("--all") == killed[1]
        assert copy.summary("late")


def test_a_cleanly_stopped_folder_needs_no_log(site, survey):
    landmarks = learn(site, survey, range(15))
    site.stop()
    for log in site.data.glob("rocksdb/*.log"):
        log.unlink()
    assert site.start().landmarks("--all") == landmarks != {}


def test_salvage_keeps_what_came_before_the_damage_and_destroys_nothing(copy, killed, tmp_path):
    flip_bit(largest(copy.data, "*.log"), -1)
    shutil.copytree(copy.data, tmp_path / "before")
    salvaged = Server(tmp_path / "new")
    report = succeeded(run("wayfix-server", "salvage", "--data", copy.data, salvaged.data))
    assert "Lost: any change after the damage" in report
    assert '"site": sound' in report
    subprocess.run(["diff", "-r", tmp_path / "before", copy.data], check=True)
    assert "exists" in run("wayfix-server", "salvage", "--data", copy.data, salvaged.data).stderr
    with salvaged:
        assert [each["name"] for each in salvaged.json("maps", "list")] == ["site"]
        assert salvaged.landmarks("--all") == killed[1]


def test_salvage_names_a_damaged_blob_and_keeps_the_rest(copy, killed, tmp_path):
    blobs = largest(copy.data, "*.blob")
    flip_bit(blobs, blobs.stat().st_size // 2)
    salvaged = Server(tmp_path / "new")
    report = succeeded(run("wayfix-server", "salvage", "--data", copy.data, salvaged.data))
    assert report.count("Lost:") == 1
    assert "map 'site': blob" in report
    with salvaged:
        assert salvaged.landmarks("--all") == killed[1]


def test_a_folder_from_before_the_sync_mark_misses_its_log_too(tmp_path):
    with tarfile.open(Path(__file__).parent / "format-1" / "data.tar.xz") as packed:
        packed.extractall(tmp_path)
    server = Server(tmp_path)
    largest(server.data, "*.log").unlink()
    assert "is missing" in refusal_to_start(server)
    report = succeeded(run("wayfix-server", "salvage", "--data", server.data, tmp_path / "new"))
    assert "Kept" in report
    assert '"sample"' in report


def test_check_finds_a_flipped_bit_in_any_block_of_records(copy):
    for table in copy.data.glob("rocksdb/*.sst"):
        # A file's last 2 KiB and its last quarter may be statistics, which no read depends on.
        size = table.stat().st_size
        for offset in range(100, min(size * 3 // 4, size - 2048), 3000):
            flip_bit(table, offset)
            assert run("wayfix-server", "check", "--data", copy.data).returncode == 1, offset
            flip_bit(table, offset)
    assert largest(copy.data, "*.sst").stat().st_size > 8000
    succeeded(run("wayfix-server", "check", "--data", copy.data))
