"""The benchmarks that are programs of their own."""

import subprocess

from support.programs import PROGRAMS


def report_kernels(_rig):
    subprocess.run([PROGRAMS / "dense-bench"], check=True)


def report_scale(_rig):
    subprocess.run([PROGRAMS / "training-bench"], check=True)
