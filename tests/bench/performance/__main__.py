"""Prints the tables of docs/performance.md. Run it on a quiet machine with two cores or more."""

import argparse
import tempfile
from pathlib import Path

from bench.performance import cluster, frames, kernels, memory, serving
from bench.performance.rig import Rig

SECTIONS = {
    "frames": frames.report,
    "serving": serving.report,
    "memory": memory.report,
    "cluster": cluster.report,
    "kernels": kernels.report,
}

parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
parser.add_argument("--route", nargs=2, type=Path, metavar=("MAPPED", "QUERY"), help="for places")
parser.add_argument("--sequence", type=Path, help="a recording with depth, for landmarks")
parser.add_argument("--seconds", type=int, default=10, help="of each load")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    rig = Rig(Path(scratch), arguments.route, arguments.sequence, arguments.seconds)
    for name in arguments.only:
        SECTIONS[name](rig)
