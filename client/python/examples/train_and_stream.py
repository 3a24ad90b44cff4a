"""Trains on PLACES/<place>/*.jpg and follows DRIVE/*.jpg.

python train_and_stream.py MAP PLACES DRIVE
"""

import sys
from pathlib import Path

import wayfix

map_name, places, drive = sys.argv[1:]
with wayfix.Client() as client:
    # In the order taken, since the map learns the route from it.
    paths = sorted(Path(places).glob("*/*.jpg"), key=lambda path: path.name)
    views = (wayfix.View(path.read_bytes(), place=path.parent.name) for path in paths)
    client.add_views(map_name, views, recording="survey")
    report = client.train(map_name)
    print(f"trained {report.places} places on {report.views} views")

    frames = (
        wayfix.Frame(path.read_bytes(), source=path.name)
        for path in sorted(Path(drive).glob("*.jpg"))
    )
    for result in client.stream(map_name, frames, landmarks="learn"):
        print(result.source, result.place or "?", f"{len(result.landmarks)} landmarks")
