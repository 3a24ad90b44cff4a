"""Writes sound inputs for each fuzzer to start from, under the folder given."""

import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue

import wayfix
from support.programs import Server, run_wayfix
from support.recordings import Recording
from wayfix.frames import frame_message
from wayfix.geometry import pose_message, rigid
from wayfix.v1.localization_service_pb2 import (
    LANDMARK_MODE_OFF,
    LocalizeFrameRequest,
    LocalizeRequest,
)
from wayfix.v1.map_service_pb2 import AddViewsRequest, MapRequest, SetTopologyRequest, TrainRequest

POSE = rigid([1, 1, 0], [0, 0, 0.6, 0.8])

GRID = """image: map.pgm
mode: scale
resolution: 0.5
origin: [-1.0, 0.0, 0.1]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""
OUTLINES = """grid: map.yaml
places:
  - name: lobby
    outline: [[0, 0], [6, 0], [6, 4], [0, 4]]
    neighbours: [hall]
  - &hall {name: hall, neighbors: lobby}
"""
GROUPS = "grid: map.yaml\nroute_graph: graph.geojson\nplaces:\n  - {name: bay, nodes: [1]}\n"
TABLES_AND_POSES = [
    'frame,place\n0001.jpg,lobby\nmonday/0002,"hall, east"\n',
    "Survey\n\nFrom;To;Room\r\n1;3.0;café\r\n",
    "frames\tlabel\n0001-lab/0003\tlobby\na-b\tlab\n",
    "0001.jpg CR\n0002.jpg 2PO1\n",
    "# time x y z qx qy qz qw\n1.0 0 0 0 0 0 0 1\n1.1 1 2 3e-1 0 0 0.6 0.8\n1.2\n",
    "1 0 0 0.5 0 1 0 0 0 0 1 2\n",
    "1403715273262142976,0,2,1,1,0,0,0\n1403715273312142976,1,2,1,0.8,0,0,0.6,0\n",
]


def frames():
    color = cv2.resize(np.random.default_rng(1).integers(0, 255, (8, 12, 3), np.uint8), (48, 32))
    grey = color[..., 0]
    jpeg, png = (cv2.imencode(kind, color)[1].tobytes() for kind in (".jpg", ".png"))
    samples = [
        wayfix.Frame(jpeg, depth=grey.astype(np.uint16) * 10, time_ns=10**18, source="a/1.jpg"),
        wayfix.Frame(png, right=png),
        wayfix.Frame(color, encoding="rgb8", disparity=grey.astype(np.int16)),
        wayfix.Frame(grey.astype(np.uint16) * 4, depth=grey.astype(np.float32)),
        wayfix.Frame(cv2.cvtColor(color, cv2.COLOR_BGR2BGRA)),
        wayfix.Frame(color[..., :2], encoding="yuyv"),
        wayfix.Frame(np.vstack([grey, grey[:16]]), encoding="nv12"),
        wayfix.Frame(grey, encoding="bayer_rggb8"),
    ]
    matrix = [40, 0, 24, 0, 40, 16, 0, 0, 1]
    lenses = [
        wayfix.camera(matrix, (48, 32), distortion=[-0.1, 0.01, 0, 0], fisheye=fish, baseline_m=0.1)
        for fish in (False, True)
    ]
    for frame in map(frame_message, samples):
        frame.image.stride = len(frame.image.data) // 32 * (frame.image.encoding == "rgb8")
        yield LocalizeFrameRequest(frame=frame, landmarks=LANDMARK_MODE_OFF).SerializeToString()
        for camera in lenses:
            yield LocalizeFrameRequest(frame=frame, camera=camera).SerializeToString()


def pose_beliefs():
    pose = pose_message(POSE)
    for belief in [
        {"places": {"places": [{"place": name, "weight": 0.4} for name in ("lobby", "roof")]}},
        {"gaussian": {"pose": pose, "covariance": np.eye(6).ravel()}},
        {"particles": {"particles": [{"map_from_base": pose, "weight": w} for w in (1, 2, 3)]}},
    ]:
        yield LocalizeFrameRequest(
            frame={"pose_belief": belief}, camera={"base_from_camera": pose}
        ).SerializeToString()


def requests():
    """Images have no data, so the fuzzer draws its gallery as seen from `pose(sequence)`."""
    pinhole = {"width": 400, "height": 300, "fx": 400, "fy": 400, "cx": 200, "cy": 150}
    barrel = {**pinhole, "distortion": [-0.02, 0.01, 0.001, 0.001, 0.01, 0.01, 0.01, 0.01]}
    fisheye = {**pinhole, "lens": "LENS_EQUIDISTANT", "distortion": [0.3, 0.1, 0.01, 0.01]}
    stereo = {**pinhole, "baseline_m": 0.06}
    # The widest and the narrowest lens, and the farthest crop, that are accepted.
    odd = [
        {**pinhole, "fx": 7, "fy": 7},
        {**pinhole, "fx": 4e5, "fy": 4e5},
        {**pinhole, "cx": -6000, "cy": 6000},
    ]

    def pose(n):
        return pose_message(rigid([-0.02 * n, 1e-3, 1e-3], [-(0.5**0.5), 0, 0, 0.5**0.5]))

    def frame(n, kind="KIND_DEPTH", unit=1, size=(400, 300), **fields):
        image = {"width": size[0], "height": size[1]}
        range_ = {"kind": kind, "unit": unit, "image": image}
        time = {"seconds": 1 + n}
        return {"sequence": n, "image": image, "range": range_, "capture_time": time, **fields}

    def gaussian(n):
        return {"gaussian": {"pose": pose(n), "covariance": 1e-4 * np.eye(6).ravel()}}

    def particles(n):
        cloud = [{"map_from_base": pose(n + i), "weight": 1} for i in range(2)]
        return {"particles": {"particles": cloud}}

    def named(_):
        return {"places": {"places": [{"place": "east", "weight": 0.9, "view_id": 1}]}}

    def upload(lens, places, **options):
        yield AddViewsRequest(start={"calibration": lens})
        for n, place in enumerate(places):
            view = {
                "frame": frame(9 * n, **options),
                "place": place,
                "map_from_camera": pose(9 * n),
            }
            yield AddViewsRequest(view=view)

    def train(**fields):
        return TrainRequest(parameters={"words": "16", "word_sample": "200"}, **fields)

    def stream(lens, mode, count, belief=lambda _: None, parameters=None, **options):
        camera = {"calibration": lens, "base_from_camera": {"position": {"x": 1e-3}}}
        start = {
            "cameras": [camera],
            "landmarks": f"LANDMARK_MODE_{mode}",
            "parameters": parameters,
        }
        yield LocalizeRequest(start=start)
        for n in range(1, count + 1):
            yield LocalizeRequest(frame=frame(n, pose_belief=belief(n), **options))

    paper = {"landmark_recipe": "paper", "segment_window": "0.5", "weights_alpha": "0.5"}
    sessions = [
        stream(None, "OFF", 2, named),
        stream(pinhole, "OFF", 2, particles),
        stream(barrel, "RECOGNIZE", 1, gaussian),
        stream(fisheye, "LEARN", 2, particles, kind="KIND_DISPARITY", unit=6),
        stream(stereo, "LEARN", 2, named, paper, kind="KIND_RIGHT_IMAGE"),
        stream(None, "LEARN", 2, size=(60, 40)),
        [*stream(pinhole, "LEARN", 3, gaussian), *stream(pinhole, "LEARN", 2, gaussian)],
        [*upload(pinhole, ["east"]), TrainRequest(map="site"), *stream(pinhole, "RECOGNIZE", 1)],
        [*upload(barrel, ["", ""]), train(from_scratch=True), *stream(barrel, "OFF", 1)],
        [
            *upload(None, "ab", size=(48, 16)),
            train(from_scratch=True, recipe="RECIPE_PAPER"),
            *stream(None, "OFF", 1),
        ],
        *(stream(lens, "LEARN", 2, gaussian, unit=400) for lens in odd),
        *(
            [*upload(lens, "ab"), train(from_scratch=True), *stream(lens, "LEARN", 1)]
            for lens in odd
        ),
    ]
    numbers = {AddViewsRequest: 1, TrainRequest: 2, LocalizeRequest: 3}

    def as_field(request):
        """A BytesValue is a field 1; its first byte holds the number."""
        field = BytesValue(value=request.SerializeToString()).SerializeToString()
        return bytes([numbers[type(request)] << 3 | 2]) + field[1:]

    for session in sessions:
        yield b"".join(map(as_field, session))


def archives():
    """Untrained, since a model would be nearly all of the archive."""
    grid = {"width": 2, "height": 1, "resolution_m": 1, "occupancy": b"\0d", "cell_places": [1, 0]}
    lobby = {"name": "lobby", "outline": [{}, {"x": 5}, {"y": 5}], "neighbours": ["hall"]}
    topology = {"places": [lobby, {"name": "hall"}], "grid": grid}
    with (
        tempfile.TemporaryDirectory() as name,
        Server(folder := Path(name)) as server,
        wayfix.Client(server.address) as client,
    ):
        run_wayfix("simulate", folder / "building", "--places", 4, "--passes", 1)
        survey = Recording(folder / "building" / "pass-1")
        client.create_map("site")
        server.run("localize", "site", survey.folder, "--landmarks", "learn", "--use-poses")
        server.run("landmarks", "delete", "site", *list(server.landmarks())[2:], "--yes")
        client.maps.SetTopology(SetTopologyRequest(map="site", topology=topology))
        image = cv2.resize(survey.image(0), (64, 48))
        frame = wayfix.Frame(image, depth=np.full((48, 64), 2000, np.uint16), time_ns=1)
        views = [wayfix.View(frame, "lobby", POSE)]
        client.add_views("site", views, recording="survey", camera=survey.camera)
        yield b"".join(chunk.data for chunk in client.maps.ExportMap(MapRequest(map="site")))


def topologies():
    def feature(kind, coordinates, **properties):
        return {"properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}

    features = [
        feature("Point", [-0.8, 0.7], id=1, frame="map"),
        feature("Point", [0.8, 0.7], id=2, metadata={"name": "dock"}),
        feature("LineString", [], startid=1, endid=2),
    ]
    for topology in (OUTLINES, GROUPS, GRID):
        yield "\f".join([topology, GRID, json.dumps({"features": features})]).encode()


def labels_and_poses():
    return map(str.encode, TABLES_AND_POSES)


if __name__ == "__main__":
    for make in (frames, pose_beliefs, requests, archives, topologies, labels_and_poses):
        corpus = Path(sys.argv[1]) / make.__name__
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(make()):
            (corpus / f"seed-{number}").write_bytes(seed)
