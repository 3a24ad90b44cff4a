"""The client."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import Literal

from wayfix.calls import Calls, Parameters, as_text
from wayfix.connection import Connection
from wayfix.frames import FrameLike, frame_message
from wayfix.live import LiveStream
from wayfix.maps import MapClient, names
from wayfix.streaming import batch_stream
from wayfix.tracking import PoseTracker
from wayfix.v1 import localization_service_pb2 as localization
from wayfix.v1.frame_pb2 import Camera
from wayfix.v1.localization_service_pb2_grpc import LocalizationServiceStub
from wayfix.v1.result_pb2 import Result

Landmarks = Literal["off", "recognize", "learn"]


class Client(MapClient):
    """A server's maps, and answers about frames. Threads may share one.

    Arguments left out come from the same environment variables as for the `wayfix` program. While
    the server cannot be reached, calls keep trying for `patience_s`; then, as for any other
    failure, they raise WayfixError.

    Attributes:
        maps: The generated stub of MapService. Each of its calls also has a method here.
        metadata: What the stub's calls must pass as `metadata`, since it holds the token.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        ca_file: str | Path | None = None,
        cert_file: str | Path | None = None,
        key_file: str | Path | None = None,
        plaintext: bool = False,
        patience_s: float = 10,
    ) -> None:
        self._connection = Connection(
            server or os.environ.get("WAYFIX_SERVER") or "127.0.0.1:50051",
            token=token or _token_from_environment(),
            ca_file=ca_file or os.environ.get("WAYFIX_CA_FILE"),
            cert_file=cert_file or os.environ.get("WAYFIX_CERT_FILE"),
            key_file=key_file or os.environ.get("WAYFIX_KEY_FILE"),
            plaintext=plaintext or os.environ.get("WAYFIX_PLAINTEXT") == "1",
        )
        super().__init__(Calls(self._connection, patience_s))
        self._localization = LocalizationServiceStub(self._calls.channel)

    def close(self) -> None:
        self._calls.channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def localize(
        self,
        map: str,
        frame: FrameLike,
        *,
        camera: Camera | None = None,
        landmarks: Literal["off", "recognize"] = "recognize",
        parameters: Parameters | None = None,
    ) -> Result:
        """One frame on its own. Never changes the map."""
        request = localization.LocalizeFrameRequest(
            map=map,
            frame=frame_message(frame),
            camera=camera,
            landmarks=_landmark_mode(landmarks),
            parameters=as_text(parameters),
        )
        return self._calls.repeatable(self._localization.LocalizeFrame, request)

    def stream(
        self,
        map: str,
        frames: Iterable[FrameLike],
        *,
        robot: str = "",
        cameras: Sequence[Camera] = (),
        landmarks: Landmarks = "recognize",
        independent: bool = False,
        refresh: bool = False,
        parameters: Parameters | None = None,
        also_maps: Sequence[str] = (),
        odometry_noise: localization.OdometryNoise | None = None,
    ) -> Generator[Result, None, None]:
        """One result for each frame, in order, even across a restart of the server.

        It reads a few frames ahead, so use `live` for a running camera.
        """
        start = stream_start(map, robot, cameras, landmarks, parameters, also_maps, odometry_noise)
        start.pacing = localization.PACING_BATCH
        start.independent = independent
        start.refresh = refresh
        return batch_stream(self._connection, start, frames, self._calls.patience_s)

    def live(
        self,
        map: str,
        on_result: Callable[[Result], object],
        *,
        robot: str = "",
        cameras: Sequence[Camera] = (),
        landmarks: Landmarks = "recognize",
        max_age_s: float = 1,
        refresh: bool = False,
        parameters: Parameters | None = None,
        also_maps: Sequence[str] = (),
        odometry_noise: localization.OdometryNoise | None = None,
        tracker: PoseTracker | None = None,
    ) -> LiveStream:
        """A stream that never blocks and reconnects until it is closed.

        `on_result` gets only results that come within `max_age_s` of their frame. Later ones
        still correct the stream's pose. An earlier stream's `tracker` carries its pose over.
        """
        start = stream_start(map, robot, cameras, landmarks, parameters, also_maps, odometry_noise)
        start.pacing = localization.PACING_LIVE
        start.refresh = refresh
        return LiveStream(self._connection, start, on_result, max_age_s, tracker or PoseTracker())


def _token_from_environment() -> str | None:
    path = os.environ.get("WAYFIX_TOKEN_FILE")
    return Path(path).read_text(encoding="utf-8-sig") if path else os.environ.get("WAYFIX_TOKEN")


def _landmark_mode(landmarks: Landmarks) -> localization.LandmarkMode.ValueType:
    if landmarks not in ("off", "recognize", "learn"):
        raise ValueError(f"landmarks is {landmarks!r}; must be 'off', 'recognize' or 'learn'")
    return localization.LandmarkMode.Value(f"LANDMARK_MODE_{landmarks.upper()}")


def stream_start(
    map: str,
    robot: str,
    cameras: Sequence[Camera],
    landmarks: Landmarks,
    parameters: Parameters | None,
    also_maps: Sequence[str],
    odometry_noise: localization.OdometryNoise | None,
) -> localization.StreamStart:
    return localization.StreamStart(
        map=map,
        also_maps=[name for name in dict.fromkeys(names("also_maps", also_maps)) if name != map],
        odometry_noise=odometry_noise,
        robot=robot,
        cameras=cameras,
        landmarks=_landmark_mode(landmarks),
        parameters=as_text(parameters),
    )
