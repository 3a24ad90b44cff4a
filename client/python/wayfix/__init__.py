"""Client for Wayfix, which tells robots where they are from their camera.

    import cv2, wayfix
    result = wayfix.Client().localize("office", cv2.imread("frame.jpg"))
    print(result.place)

Results and other messages are the API's own, from `wayfix.v1`.
"""

from wayfix import _resolver  # noqa: F401

# isort: split
from wayfix import _enum_names  # noqa: F401
from wayfix.aio import AsyncClient, AsyncLiveStream
from wayfix.client import Client
from wayfix.connection import WayfixError
from wayfix.frames import Frame, View, camera
from wayfix.geometry import near_pose, pose_matrix
from wayfix.live import LiveStream
from wayfix.tracking import PoseTracker, TrackedPose
from wayfix.v1.frame_pb2 import Calibration, Camera, PoseBelief
from wayfix.v1.localization_service_pb2 import OdometryNoise
from wayfix.v1.map_pb2 import Grid, Place
from wayfix.v1.result_pb2 import Result, Status

__all__ = [
    "AsyncClient",
    "AsyncLiveStream",
    "Calibration",
    "Camera",
    "Client",
    "Frame",
    "Grid",
    "LiveStream",
    "OdometryNoise",
    "Place",
    "PoseBelief",
    "PoseTracker",
    "Result",
    "Status",
    "TrackedPose",
    "View",
    "WayfixError",
    "camera",
    "near_pose",
    "pose_matrix",
]
