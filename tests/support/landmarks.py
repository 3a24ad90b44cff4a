"""Teaches a server landmarks, and reads where they lie."""

import numpy as np

import wayfix
from wayfix.geometry import near_pose, rigid


def shift(x_m):
    return rigid([x_m, 0, 0], [0, 0, 0, 1])


NO_ERROR = shift(0)


def learn(server, recording, frames, robot="cart", error=NO_ERROR):
    """The robot believes in the true poses moved by `error`, or sends none if that is None."""

    def frame(i):
        belief = None if error is None else near_pose(error @ recording.poses[i], 1e-4 * np.eye(6))
        return wayfix.Frame(
            recording.paths[i].read_bytes(), depth=recording.depth_mm(i), pose_belief=belief
        )

    camera = wayfix.camera(recording.matrix, (320, 240), base_from_camera=np.eye(4))
    with wayfix.Client(server.address) as client:
        options = {"robot": robot, "cameras": [camera], "landmarks": "learn"}
        return list(client.stream("site", map(frame, frames), **options))


def positions(server, map="site"):
    return {
        id: np.array([mark["position"].get(axis, 0) for axis in "xyz"])
        for id, mark in server.landmarks(map=map).items()
        if "position" in mark
    }
