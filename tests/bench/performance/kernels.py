"""Dense SIFT against VLFeat, which is a program of its own."""

import subprocess

from support.programs import PROGRAMS


def report(_rig):
    print("\n### Dense SIFT with 200 words\n", flush=True)
    subprocess.run([PROGRAMS / "dense-bench"], check=True)
