"""The node's stream to the server."""

import queue
import socket
import time
from collections.abc import Callable
from typing import cast

from wayfix.client import Client, Landmarks
from wayfix.connection import WayfixError
from wayfix.live import LiveStream
from wayfix.ros.settings import Settings
from wayfix.ros.topics import Node
from wayfix.tracking import PoseTracker
from wayfix.v1.frame_pb2 import Camera, Frame
from wayfix.v1.localization_service_pb2 import OdometryNoise
from wayfix.v1.result_pb2 import Result

_SILENCE_S = 3
_REOPEN_AFTER_S = 5


def _is_mounted(camera: Camera) -> bool:
    return camera.HasField("base_from_camera")


class Link:
    """Opens the stream again whenever its cameras or maps change, or the server refused it.

    The tracker goes from stream to stream. `on_result` runs on the executor's thread.
    """

    def __init__(
        self,
        node: Node,
        settings: Settings,
        tracker: PoseTracker,
        on_result: Callable[[Result], None],
    ) -> None:
        self._node = node
        self._settings = settings
        self._tracker = tracker
        self._on_result = on_result
        self.robot = settings.robot or socket.gethostname() + node.get_fully_qualified_name()
        self._client = Client(settings.server)
        self._stream: LiveStream | None = None
        self._known: dict[str, Camera] = {}
        self._cameras: list[Camera] = []  # As the stream was told.
        self._refusal: WayfixError | None = None
        self._reopen_at = 0.0
        self._answered_at = time.monotonic()
        self._results: queue.SimpleQueue[Result] = queue.SimpleQueue()
        self._wake = node.create_guard_condition(self._deliver_results)

    @property
    def follows_base(self) -> bool:
        """False while no camera's place on the base is known: poses are then a camera's own."""
        return all(map(_is_mounted, self._cameras))

    @property
    def problem(self) -> str:
        if time.monotonic() - self._answered_at < _SILENCE_S:
            return ""
        cause = self._refusal if self._stream is None else self._stream.outage or self._refusal
        return f"no answer: {cause}" if cause else "no answer"

    def submit(self, frame: Frame, camera: Camera) -> None:
        self._note_camera(camera)
        if camera not in self._cameras or time.monotonic() < self._reopen_at:
            return
        self._stream = self._stream or self._open_stream()
        try:
            self._stream.submit(frame)
        except WayfixError as error:  # Such as a map that is not there yet.
            self._node.get_logger().error(f"{error}; trying again in {_REOPEN_AFTER_S} s")
            self._close_stream()
            self._refusal = error
            self._reopen_at = time.monotonic() + _REOPEN_AFTER_S

    def change_maps(self, settings: Settings) -> None:
        if set(settings.maps) != set(self._settings.maps):
            self._close_stream()
            self._reopen_at = 0.0
        self._settings = settings

    def close(self) -> None:
        self._close_stream()
        self._client.close()

    def _note_camera(self, camera: Camera) -> None:
        self._known[camera.name] = camera
        # One stream cannot follow both the base and a camera of unknown place.
        cameras = list(filter(_is_mounted, self._known.values())) or list(self._known.values())
        if cameras != self._cameras:
            self._close_stream()
            self._cameras = cameras
            if not self.follows_base:
                self._tracker.forget()

    def _open_stream(self) -> LiveStream:
        def hand_over(result: Result) -> None:
            self._results.put(result)
            self._wake.trigger()

        settings = self._settings
        return self._client.live(
            settings.map,
            hand_over,
            also_maps=settings.also_maps,
            robot=self.robot,
            cameras=self._cameras,
            landmarks=cast(Landmarks, settings.landmarks),
            refresh=settings.refresh,
            odometry_noise=OdometryNoise(
                position_m=settings.odometry_position_m,
                heading_rad=settings.odometry_heading_rad,
                turn_rad=settings.odometry_turn_rad,
            ),
            tracker=self._tracker,
        )

    def _close_stream(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None
        self._results = queue.SimpleQueue()  # They were for other cameras or maps.

    def _deliver_results(self) -> None:
        while not self._results.empty():
            self._answered_at = time.monotonic()
            self._refusal = None
            self._on_result(self._results.get())
