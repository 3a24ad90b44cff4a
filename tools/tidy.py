"""Runs clang-tidy on the given sources, passing over those that passed as they are now."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "wayfix" / "tidy"
# Warnings are the compiler's job, and Clang finds some in GCC 12's own headers.
TIDY = ["clang-tidy-22", "--quiet", "-p", str(BUILD / "tidy"), "--extra-arg=-w"]


@cache
def own_includes(path: Path) -> list[Path]:
    """The project's files that `path` names. A generated header stands for its proto."""
    found = []
    for name in re.findall(r'^(?:#include|import) "(.+)"', path.read_text(), re.MULTILINE):
        found += [ROOT / name, ROOT / "proto" / re.sub(r"(\.grpc)?\.pb\.h$", ".proto", name)]
    return [path for path in found if path.is_file()]


def fingerprint(source: Path, command: str) -> str:
    inputs, waiting = {ROOT / ".clang-tidy"}, [source]
    while waiting:
        if (path := waiting.pop()) not in inputs:
            inputs.add(path)
            waiting += own_includes(path)
    digest = hashlib.sha256(" ".join([*TIDY, command]).replace(str(ROOT), "").encode())
    for path in sorted(inputs):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def passes(source: Path, command: str) -> bool:
    mark = PASSED / fingerprint(source, command)
    if not mark.exists():
        outcome = subprocess.run([*TIDY, source], capture_output=True, text=True, check=False)
        if outcome.returncode != 0:
            print(outcome.stdout or outcome.stderr, flush=True)
            return False
        mark.touch()
    return True


def split_units(database: list[dict[str, str]]) -> Iterator[dict[str, str]]:
    """A folder is compiled as one unit. Each of its sources must also stand alone."""
    for entry in database:
        unit = entry["file"]
        if "/Unity/" not in unit:
            yield entry
            continue
        flags = entry["command"].partition(" -o ")[0]
        for source in re.findall(r'#include "(.+)"', Path(unit).read_text()):
            yield {**entry, "file": source, "command": f"{flags} -c {shlex.quote(source)}"}


def main() -> int:
    database = list(split_units(json.loads((BUILD / "compile_commands.json").read_text())))
    (BUILD / "tidy").mkdir(exist_ok=True)
    (BUILD / "tidy" / "compile_commands.json").write_text(json.dumps(database))
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    sources = [Path(name).resolve() for name in sys.argv[1:]]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda source: passes(source, commands.get(source, "")), sources))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} files pass")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
