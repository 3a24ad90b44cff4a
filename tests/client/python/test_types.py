"""What a user sees of the API's messages: in print, and in a type checker."""

import copy
import json
import pickle
import re
import subprocess
import sys
from importlib import metadata

from google.protobuf.json_format import MessageToDict

import wayfix
from wayfix.v1.map_pb2 import TrainingReport

PROGRAM = """
import wayfix

result = wayfix.Client().localize("office", b"")
print(result.place, result.status == wayfix.Status.STATUS_LOCALIZED)
print(result.plcae)  # wrong
print(wayfix.Client().list_landmarks("office")[0].palce)  # wrong

async def main() -> None:
    wayfix.AsyncClient(tokne="")  # wrong
    async with wayfix.AsyncClient("localhost:1", patience_s=1) as client:
        print((await client.localize("office", b"")).place)
        print((await client.localize("office", b"")).plcae)  # wrong
        await client.rename_place("office", "hall")  # wrong
        async with client.live("office") as stream:
            async for each in stream:
                print(each.plcae)  # wrong
            print(stream.pose().sigma_m)  # wrong
"""


def test_enums_print_by_name_and_are_still_numbers():
    result = wayfix.Result.FromString(wayfix.Result(status=2).SerializeToString())
    report = TrainingReport(geometry={"passes": [{"fit": "FIT_CONTRADICTED"}]})
    status = result.status

    assert str(status) == f"{status}" == wayfix.Status.Name(status) == "STATUS_AMBIGUOUS"
    assert f"{status:>17}|{status:d}|{[status]}" == " STATUS_AMBIGUOUS|2|[STATUS_AMBIGUOUS]"
    assert str(report.geometry.passes[0].fit) == "FIT_CONTRADICTED"
    assert status == wayfix.Status.STATUS_AMBIGUOUS and json.dumps(status) == "2"
    assert pickle.loads(pickle.dumps(status)) == 2
    assert copy.deepcopy(result) == wayfix.Result(status=status)
    assert MessageToDict(result) == {"status": "STATUS_AMBIGUOUS"}
    assert str(wayfix.Result(status=99).status) == "99"


def test_mypy_finds_each_mistake_in_a_users_program(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "program.py"], cwd=tmp_path, capture_output=True, text=True
    )

    found = {int(line) for line in re.findall(r"program.py:(\d+): error", checked.stdout)}
    wrong = {i for i, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert found == wrong, checked.stdout
    assert "types-protobuf" in metadata.requires("wayfix"), "users would lack what mypy used here"
