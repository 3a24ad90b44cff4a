"""What one frame costs, and where the time goes."""

import subprocess
from pathlib import Path
from statistics import mean, median

from bench.performance.rig import client_cpu_seconds, cpu_seconds, print_table

STAGES = ["decode", "place", "features", "landmarks", "pose"]


def opencv_ms(step, folder):
    command = ["/usr/bin/python3", Path(__file__).with_name("yardstick.py"), step, folder]
    return 1000 * float(subprocess.check_output(command))


def replay(server, map, recording, mode):
    server_s, client_s = cpu_seconds(server), client_cpu_seconds()
    results = server.json("localize", map, recording, "--landmarks", mode)
    costs = {stage: mean(r["timing"].get(f"{stage}_ms", 0) for r in results) for stage in STAGES}
    costs["server"] = 1000 * (cpu_seconds(server) - server_s) / len(results)
    costs["client"] = 1000 * (client_cpu_seconds() - client_s) / len(results)
    return costs


def report(rig):
    jobs = {
        "Place": ("route", rig.query, "off", "orb", rig.query),
        "Place, landmarks, pose": ("site", rig.sequence, "recognize", "sift", rig.sequence / "rgb"),
        "The same, learning": ("site", rig.sequence, "learn", "sift", rig.sequence / "rgb"),
    }
    totals = [["Answer", "Server, ms", "Client, ms", "OpenCV, ms", "Ratio", "10 Hz robots a core"]]
    shares = [["Answer", *map(str.capitalize, STAGES), "gRPC, copies, locks, metrics, store"]]
    with rig.server("--workers", 1) as server:
        rig.furnish(server)
        for name, (map_name, recording, mode, peer, images) in jobs.items():
            runs = [
                replay(server, map_name, recording, mode) | {"peer": opencv_ms(peer, images)}
                for _ in range(3)
            ]
            ms = {key: median(run[key] for run in runs) for key in runs[0]}
            totals.append(
                [
                    name,
                    f"{ms['server']:.2f}",
                    f"{ms['client']:.2f}",
                    f"{ms['peer']:.1f} ({peer.upper()})",
                    f"{(ms['server'] + ms['client']) / ms['peer']:.2f}",
                    int(100 / ms["server"]),
                ]
            )
            parts = [ms[stage] for stage in STAGES]
            parts.append(ms["server"] - sum(parts))
            shares.append([name, *(f"{part:.2f} ({part / ms['server']:.0%})" for part in parts)])
    print_table("CPU for a frame", *totals)
    print_table("The server's milliseconds by stage", *shares)
    decode_ms = opencv_ms("decode", rig.query)
    print(f"\nOpenCV decodes a place frame, whole and grey, in {decode_ms:.2f} ms.")
    print("Training {places} places of {views} views takes {seconds:.1f} s.".format(**rig.training))
