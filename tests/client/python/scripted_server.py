"""A LocalizationService whose answers a test decides, for what no real server does on cue."""

import threading
from concurrent import futures

import grpc
import numpy as np

from wayfix.geometry import planar, pose_matrix, pose_message
from wayfix.v1 import localization_service_pb2_grpc as service
from wayfix.v1.localization_service_pb2 import LocalizeResponse, OdometryNoise, StreamStarted
from wayfix.v1.result_pb2 import Candidate, Result

NOISE = OdometryNoise(
    position_m=0.1,
    heading_rad=0.01,
    turn_rad=0.1,
    distance_bias=0.02,
    turn_bias=0.01,
    veer_rad_per_m=0.002,
)
COVARIANCE = 1e-4 * np.eye(6)


def tracked_result(frame, map_from_odom, **fields):
    """What a server that knows `map_from_odom` would answer."""
    result = Result(
        sequence=frame.sequence,
        capture_time=frame.capture_time,
        camera=frame.camera,
        **{"status": "STATUS_LOCALIZED", "place": "hall", "map": "site", **fields},
    )
    if map_from_odom is not None and frame.HasField("odom_from_base"):
        pose = pose_message(map_from_odom @ pose_matrix(frame.odom_from_base))
        result.MergeFrom(
            Result(
                pose=pose,
                pose_covariance=COVARIANCE.ravel(),
                tracked_pose=pose,
                tracked_pose_covariance=COVARIANCE.ravel(),
                map_from_odom=pose_message(map_from_odom),
            )
        )
    return result


class ScriptedServer(service.LocalizationServiceServicer):
    """Keeps what it is sent. Clear `answering` to hold answers back, or `up` to end every call."""

    def __init__(self):
        self.map_from_odom = planar(10, 20, np.pi / 2)
        self.fields = {"candidates": [Candidate(place="hall", probability=0.9)]}
        self.starts, self.frames = [], []
        self.up = True
        self.cut_after = None  # Ends one call once this many frames have come.
        self.answering = threading.Event()
        self.answering.set()
        self._server = grpc.server(futures.ThreadPoolExecutor(8))
        service.add_LocalizationServiceServicer_to_server(self, self._server)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.stop(None).wait()

    def Localize(self, requests, context):  # noqa: N802
        for request in requests:
            if not self.up or len(self.frames) == self.cut_after:
                self.cut_after = None
                context.abort(grpc.StatusCode.UNAVAILABLE, "the link is cut")
            if request.HasField("start"):
                start = request.start
                self.starts.append(start)
                yield LocalizeResponse(started=StreamStarted(odometry_noise=NOISE, max_sigma_m=3))
                continue
            self.frames.append(request.frame)
            self.answering.wait()
            fields = {"map": start.map, **self.fields}
            yield LocalizeResponse(
                result=tracked_result(request.frame, self.map_from_odom, **fields)
            )
