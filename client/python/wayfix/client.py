"""The client."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import grpc
from google.protobuf.empty_pb2 import Empty

from wayfix.connection import Connection, WayfixError, retrying
from wayfix.frames import FrameLike, View, frame_message
from wayfix.geometry import pose_message
from wayfix.live import LiveStream
from wayfix.streaming import batch_stream
from wayfix.tracking import PoseTracker
from wayfix.v1 import localization_service_pb2 as localization
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.frame_pb2 import Camera
from wayfix.v1.localization_service_pb2_grpc import LocalizationServiceStub
from wayfix.v1.map_pb2 import MapSummary, Recipe, TrainingReport
from wayfix.v1.map_service_pb2_grpc import MapServiceStub
from wayfix.v1.result_pb2 import Result

Landmarks = Literal["off", "recognize", "learn"]
Parameters = Mapping[str, str | int | float | bool]

_T = TypeVar("_T")
_CALL_TIMEOUT_S = 60


class Client:
    """A server's maps, and answers about frames. Threads may share one.

    Arguments left out come from the same environment variables as for the `wayfix` program. While
    the server cannot be reached, calls keep trying for `patience_s`; then, as for any other
    failure, they raise WayfixError.

    Attributes:
        maps: The generated stub of MapService, for calls that have no method here.
        metadata: What those calls must pass as `metadata`, since it holds the token.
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
        self._patience_s = patience_s
        self._channel = self._connection.open_channel()
        self._localization = LocalizationServiceStub(self._channel)
        self.maps = MapServiceStub(self._channel)
        self.metadata = self._connection.metadata_for("")

    def close(self) -> None:
        self._channel.close()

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
            parameters=_as_text(parameters),
        )
        return self._call(self._localization.LocalizeFrame, request)

    def stream(
        self,
        map: str,
        frames: Iterable[FrameLike],
        *,
        robot: str = "",
        cameras: Sequence[Camera] = (),
        landmarks: Landmarks = "recognize",
        independent: bool = False,
        parameters: Parameters | None = None,
        also_maps: Sequence[str] = (),
        odometry_noise: localization.OdometryNoise | None = None,
    ) -> Generator[Result, None, None]:
        """One result for each frame, in order, even across a restart of the server.

        It reads a few frames ahead, so use `live` for a running camera.
        """
        start = _stream_start(map, robot, cameras, landmarks, parameters, also_maps, odometry_noise)
        start.pacing = localization.PACING_BATCH
        start.independent = independent
        return batch_stream(self._connection, start, frames, self._patience_s)

    def live(
        self,
        map: str,
        on_result: Callable[[Result], object],
        *,
        robot: str = "",
        cameras: Sequence[Camera] = (),
        landmarks: Landmarks = "recognize",
        max_age_s: float = 1,
        parameters: Parameters | None = None,
        also_maps: Sequence[str] = (),
        odometry_noise: localization.OdometryNoise | None = None,
        tracker: PoseTracker | None = None,
    ) -> LiveStream:
        """A stream that never blocks and reconnects until it is closed.

        `on_result` gets only results that come within `max_age_s` of their frame. Later ones
        still correct the stream's pose. An earlier stream's `tracker` carries its pose over.
        """
        start = _stream_start(map, robot, cameras, landmarks, parameters, also_maps, odometry_noise)
        start.pacing = localization.PACING_LIVE
        return LiveStream(self._connection, start, on_result, max_age_s, tracker or PoseTracker())

    def list_maps(self) -> list[MapSummary]:
        return list(self._call(self.maps.ListMaps, Empty()).maps)

    def describe_map(self, map: str) -> maps.DescribeMapResponse:
        return self._call(self.maps.DescribeMap, maps.DescribeMapRequest(map=map), map)

    def create_map(self, map: str) -> None:
        """Makes an empty map, unless there is one of that name."""
        try:
            self._call(self.maps.CreateMap, maps.MapRequest(map=map), map)
        except WayfixError as error:
            if error.code != grpc.StatusCode.ALREADY_EXISTS:
                raise

    def add_views(
        self, map: str, views: Iterable[View], *, recording: str, camera: Camera | None = None
    ) -> maps.AddViewsResponse:
        """Adds one recording's views, in order, creating the map if need be.

        The response lists unusable frames. A cut upload raises, and is safe to repeat.
        Its `pass_ids` find the recording in the `geometry` of the next training's report.
        """
        self.create_map(map)
        start = maps.AddViewsRequest.Start(map=map, recording=recording)
        if camera is not None and camera.HasField("calibration"):
            start.calibration.CopyFrom(camera.calibration)
        mistakes: list[Exception] = []

        def requests() -> Iterator[maps.AddViewsRequest]:
            yield maps.AddViewsRequest(start=start)
            try:
                for index, view in enumerate(views):
                    yield _view_request(view, f"{recording}/{index}")
            except Exception as mistake:  # gRPC would only log it.
                mistakes.append(mistake)

        try:
            response: maps.AddViewsResponse = self.maps.AddViews(
                requests(), metadata=self._connection.metadata_for(map)
            )
        except grpc.RpcError as failure:
            raise WayfixError.of(failure) from None
        if mistakes:
            raise mistakes[0]
        return response

    def train(
        self,
        map: str,
        *,
        recipe: Literal["default", "paper"] | None = None,
        tune: bool = False,
        parameters: Parameters | None = None,
        on_progress: Callable[[maps.TrainingProgress], object] = lambda _: None,
    ) -> TrainingReport:
        """Trains on the map's views, and returns once the new model serves.

        Without a `recipe`, the map keeps the one it has. A recording whose poses, depth or
        calibration contradict its pictures raises nothing, and gives no poses: its entry in the
        report's `geometry.passes` has `FIT_CONTRADICTED`, and a `finding` that says what would fit.
        """
        before = self.describe_map(map).summary
        request = maps.TrainRequest(
            map=map,
            recipe=Recipe.Value(f"RECIPE_{recipe.upper()}") if recipe else before.recipe,
            tune=tune,
            parameters=_as_text(parameters),
        )
        metadata = self._connection.metadata_for(map)
        started = False

        def follow(messages: Iterable[maps.TrainingProgress]) -> TrainingReport:
            nonlocal started
            progress = maps.TrainingProgress()
            for progress in messages:
                started = True
                on_progress(progress)
            return progress.report

        def train_or_resume() -> TrainingReport:
            # Training goes on when its call is cut. But a restarted server knows of none, and
            # another of a cluster may know of an older one.
            try:
                if started:
                    watch = self.maps.WatchTraining(maps.MapRequest(map=map), metadata=metadata)
                    if (report := follow(watch)).model_version > before.model_version:
                        return report
            except grpc.RpcError as failure:
                if failure.code() != grpc.StatusCode.FAILED_PRECONDITION:
                    raise
            return follow(self.maps.Train(request, metadata=metadata))

        def worth_retrying(error: WayfixError) -> bool:
            # CANCELLED is somebody's CancelTraining. ABORTED is a lost server's lease running out.
            return error.code.name == "UNAVAILABLE" or (started and error.code.name == "ABORTED")

        return retrying(train_or_resume, self._patience_s, worth_retrying)

    def _call(
        self, method: "grpc.UnaryUnaryMultiCallable[Any, _T]", request: object, affinity: str = ""
    ) -> _T:
        metadata = self._connection.metadata_for(affinity)
        return retrying(
            lambda: method(request, metadata=metadata, timeout=_CALL_TIMEOUT_S), self._patience_s
        )


def _token_from_environment() -> str | None:
    path = os.environ.get("WAYFIX_TOKEN_FILE")
    return Path(path).read_text(encoding="utf-8-sig") if path else os.environ.get("WAYFIX_TOKEN")


def _landmark_mode(landmarks: Landmarks) -> localization.LandmarkMode.ValueType:
    if landmarks not in ("off", "recognize", "learn"):
        raise ValueError(f"landmarks is {landmarks!r}; must be 'off', 'recognize' or 'learn'")
    return localization.LandmarkMode.Value(f"LANDMARK_MODE_{landmarks.upper()}")


def _as_text(parameters: Parameters | None) -> dict[str, str]:
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in (parameters or {}).items()
    }


def _stream_start(
    map: str,
    robot: str,
    cameras: Sequence[Camera],
    landmarks: Landmarks,
    parameters: Parameters | None,
    also_maps: Sequence[str],
    odometry_noise: localization.OdometryNoise | None,
) -> localization.StreamStart:
    if isinstance(also_maps, str):
        raise TypeError(f"also_maps is the text {also_maps!r}; must be a list of names")
    return localization.StreamStart(
        map=map,
        also_maps=[name for name in dict.fromkeys(also_maps) if name != map],
        odometry_noise=odometry_noise,
        robot=robot,
        cameras=cameras,
        landmarks=_landmark_mode(landmarks),
        parameters=_as_text(parameters),
    )


def _view_request(view: View, default_source: str) -> maps.AddViewsRequest:
    frame = frame_message(view.frame)
    frame.source = frame.source or default_source
    pose = None if view.map_from_camera is None else pose_message(view.map_from_camera)
    return maps.AddViewsRequest(
        view=maps.AddViewsRequest.NewView(frame=frame, place=view.place, map_from_camera=pose)
    )
