"""A full disk is survivable, and what is deleted gives its space back."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import wayfix
from support.programs import Server, wait_until
from support.streams import LEARN, RawStream, channel_to, frame_of
from wayfix.v1.result_pb2 import STATUS_LOCALIZED, Learning

MIB = 1 << 20


class SmallDisk:
    """A file system in a mount namespace that outlives the servers which use it."""

    def __init__(self, folder, holder):
        self.folder = Path(f"/proc/{holder.pid}/root{folder}")
        self._ballast = self.folder / "ballast"

    def server(self, logs, *options):
        server = Server(logs, *options)
        server.data = self.folder / "data"
        return server

    def free(self):
        return shutil.disk_usage(self.folder).free

    def fill(self, leaving=0):
        with self._ballast.open("ab", buffering=0) as file:
            while self.free() > leaving:
                with contextlib.suppress(OSError):
                    file.write(bytes(min(MIB, self.free() - leaving)))

    def empty(self):
        self._ballast.unlink()


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    script = 'mount -t tmpfs -o size=200m none "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not mount a file system")
        yield SmallDisk(folder, holder)


def upload_noise(server, recording, views, seed=0):
    """Each view takes about a fifth of a MiB."""
    random = np.random.default_rng(seed)
    images = (random.integers(0, 256, (480, 640, 3), np.uint8) for _ in range(views))
    with wayfix.Client(server.address) as client:
        client.add_views(
            "site", (wayfix.View(each, "noise") for each in images), recording=recording
        )


def learn(server, survey, frames):
    with RawStream(channel_to(server), landmarks=LEARN, robot="cart") as stream:
        return [stream.ask(frame_of(survey, i)) for i in frames]


def outcomes(results):
    return {result.learning.outcome for result in results}


def stored_bytes(server):
    total = 0
    for file in os.scandir(server.data / "rocksdb"):
        with contextlib.suppress(FileNotFoundError):
            total += file.stat().st_size
    return total


@pytest.mark.parametrize("restart", ["none", "stop", "kill"])
def test_a_map_can_be_deleted_at_zero_bytes(disk, archive, survey, tmp_path, restart):
    with disk.server(tmp_path, "--disk-reserve-megabytes", 20) as server:
        server.run("maps", "import", "site", archive)
        server.run("maps", "import", "spare", archive)
        learn(server, survey, range(10))
        landmarks = server.landmarks("--all")
        before = stored_bytes(server)
        disk.fill()
        if restart != "none":
            getattr(server, restart)()
            server.start()

        server.run("maps", "delete", "spare", "--yes")
        wait_until(lambda: stored_bytes(server) < 0.7 * before, timeout_s=60)
        server.crash_and_restart()
        assert [each["name"] for each in server.json("maps", "list")] == ["site"]
        assert server.landmarks("--all") == landmarks != {}


def test_with_no_byte_to_spare_a_server_starts_serves_and_later_resumes(
    disk, archive, survey, tmp_path
):
    with disk.server(tmp_path, "--disk-reserve-megabytes", 20) as server:
        server.run("maps", "import", "site", archive)
        server.kill()
        (server.data / "SPARE").unlink(missing_ok=True)
        disk.fill()
        server.start()
        results = learn(server, survey, range(5, 10))
        assert {result.status for result in results} == {STATUS_LOCALIZED}
        assert outcomes(results) == {Learning.OUTCOME_PAUSED}
        assert "the disk is full" in server.refusal("maps", "delete", "site", "--yes")

        disk.empty()
        assert outcomes(learn(server, survey, range(10, 20))) == {Learning.OUTCOME_COMMITTED}
        landmarks = server.landmarks("--all")
        server.crash_and_restart()
        assert server.landmarks("--all") == landmarks != {}


def test_a_refused_upload_gives_its_space_back(disk, archive, survey, tmp_path):
    with disk.server(tmp_path, "--disk-reserve-megabytes", 40) as server:
        server.run("maps", "import", "site", archive)
        disk.fill(leaving=60 * MIB)
        with pytest.raises(Exception, match="the disk is full"):
            upload_noise(server, "huge", 300)
        wait_until(lambda: disk.free() > 57 * MIB, timeout_s=60)
        assert outcomes(learn(server, survey, range(10, 20))) == {Learning.OUTCOME_COMMITTED}


def test_removals_work_below_the_reserve(disk, archive, survey, tmp_path):
    with disk.server(tmp_path, "--disk-reserve-megabytes", 40) as server:
        server.run("maps", "import", "site", archive)
        upload_noise(server, "bad", 100)
        learn(server, survey, range(15))
        assert server.landmarks()
        disk.fill(leaving=30 * MIB)
        assert "the disk is full" in server.refusal("maps", "create", "more")

        server.run("maps", "remove", "site", "--place", survey.places[0], "--yes")
        server.run("landmarks", "delete", "site", "--robot", "cart", "--yes")
        assert {each["state"] for each in server.landmarks("--all").values()} == {"STATE_FORGOTTEN"}
        server.run("maps", "remove", "site", "--recording", "bad", "--yes")
        wait_until(lambda: disk.free() > 45 * MIB, timeout_s=60)
        server.run("maps", "create", "more")


def test_adding_and_removing_a_recording_ten_times_leaves_the_map_its_size(site, archive):
    for seed in range(10):
        upload_noise(site, "again", 15, seed)
        site.run("maps", "remove", "site", "--recording", "again", "--yes")
    wait_until(lambda: stored_bytes(site) < 1.3 * archive.stat().st_size + MIB, timeout_s=60)
