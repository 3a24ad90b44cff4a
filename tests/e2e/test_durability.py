"""Archives, stored formats, full disks and damaged files."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.programs import Server, run
from support.streams import LEARN, RawStream, channel_to, frame_of
from wayfix.v1.result_pb2 import STATUS_LOCALIZED, Learning


def answers(server, map, recording):
    results = server.json("localize", map, recording.folder)
    for result in results:
        for part in (result, *result.get("candidates", [])):
            assert part.pop("map") == map
        del result["timing"]
    return results


def test_a_copy_taken_under_load_is_whole_and_gives_the_same_answers(site, drive, tmp_path):
    robot = site.spawn("localize", "site", drive.folder, "--landmarks", "learn", "--json")
    early = [json.loads(robot.stdout.readline()) for _ in range(10)]
    site.run("maps", "export", "site", tmp_path / "busy")
    robot.communicate()
    site.run("maps", "import", "busy", tmp_path / "busy")
    reported = {mark["id"] for result in early for mark in result.get("landmarks", [])}
    assert set() < reported <= site.landmarks("--all", map="busy").keys()

    site.run("maps", "export", "site", tmp_path / "quiet")
    site.run("maps", "import", "copy", tmp_path / "quiet")
    assert answers(site, "copy", drive) == answers(site, "site", drive)


def test_an_import_is_whole_or_nothing_and_overwrites_nothing_unasked(
    site, archive, survey, tmp_path
):
    site.run("localize", "site", survey.folder, "--landmarks", "learn")
    before = site.json("maps", "list")
    whole = archive.read_bytes()
    middle = len(whole) // 2
    for cause, content in {
        "cut short": whole[:middle],
        "damaged": whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
        "has format 3": whole[:20] + b"\3" + whole[21:],
        "not a Wayfix map archive": b"a shopping list",
    }.items():
        (tmp_path / "bad").write_bytes(content)
        assert cause in site.refusal("maps", "import", "site", tmp_path / "bad", "--replace")
    assert "exists" in site.refusal("maps", "import", "site", archive)
    assert site.json("maps", "list") == before
    site.run("maps", "import", "site", archive, "--replace")
    assert not site.landmarks()


def test_a_full_disk_pauses_learning_while_localization_goes_on(tmp_path, archive, survey):
    # The server gets a small disk in a mount namespace of its own.
    script = 'mkdir -p "$0" && mount -t tmpfs -o size=200m none "$0" && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path / "data"]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not mount a file system")
    with Server(tmp_path, "--disk-reserve-megabytes", 20, wrapper=wrapper) as server:
        server.run("maps", "import", "site", archive)
        ballast = Path(f"/proc/{server.process.pid}/root{server.data}/ballast")
        with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
            while True:
                file.write(bytes(1 << 20))

        with RawStream(channel_to(server), landmarks=LEARN) as stream:
            for i in range(5, 10):
                result = stream.ask(frame_of(survey, i))
                assert (result.status, result.learning.outcome) == (
                    STATUS_LOCALIZED,
                    Learning.OUTCOME_PAUSED,
                )
                assert "the disk is full" in result.learning.reason
            assert "the disk is full" in server.refusal("maps", "create", "more")
            ballast.unlink()
            results = [stream.ask(frame_of(survey, i)) for i in range(10, 20)]
        assert {r.learning.outcome for r in results} == {Learning.OUTCOME_COMMITTED}
        assert server.landmarks()


def test_check_names_damage_on_disk_and_changes_nothing(site, tmp_path):
    site.crash_and_restart()  # Which moves the records from the log into their files.
    site.stop()
    assert run("wayfix-server", "check", "--data", site.data).stdout == '"site": sound\n'

    blobs = max(site.data.glob("rocksdb/*.blob"), key=lambda file: file.stat().st_size)
    with blobs.open("r+b") as file:
        file.seek(blobs.stat().st_size // 2)
        file.write(b"rubbish")
    shutil.copytree(site.data, tmp_path / "before")
    outcome = run("wayfix-server", "check", "--data", site.data)
    assert outcome.returncode == 1
    assert "DAMAGED" in outcome.stdout
    assert "damaged on disk" in outcome.stdout
    subprocess.run(["diff", "-r", tmp_path / "before", site.data], check=True)
