"""A stream for a running camera: fresh answers or none, through any outage."""

import itertools
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import grpc
from numpy.typing import ArrayLike

from wayfix.connection import Connection, WayfixError, pauses
from wayfix.frames import FrameLike, frame_message
from wayfix.geometry import pose_matrix, pose_message
from wayfix.streaming import Call, Trail
from wayfix.tracking import PoseTracker, TrackedPose
from wayfix.v1.frame_pb2 import Frame, PoseBelief
from wayfix.v1.localization_service_pb2 import StreamStart
from wayfix.v1.result_pb2 import STATUS_SKIPPED, Result

# More would only wait in TCP's buffers, where the server cannot skip them.
_FRAMES_IN_FLIGHT = 2
# A call that has answered nothing for this many times `max_age_s` is given up.
_STALL_AGES = 3

_log = logging.getLogger("wayfix")


@dataclass(frozen=True)
class _Sent:
    submitted_s: float
    frame: Frame
    # The tracker's prior that went with the frame.
    prior: PoseBelief | None


class LiveStream:
    """Made by `Client.live`. Threads may share one.

    `on_result` runs on the stream's own thread. An error that reconnecting cannot mend, or one
    raised by `on_result`, ends the stream; `submit` then raises it. The pose goes on all the same.

    Attributes:
        tracker: Keeps the pose, and can carry it over to the robot's next stream.
    """

    def __init__(
        self,
        connection: Connection,
        start: StreamStart,
        on_result: Callable[[Result], object],
        max_age_s: float,
        tracker: PoseTracker,
    ) -> None:
        self.tracker = tracker
        self._maps = [start.map, *start.also_maps]
        self._connection = connection
        self._start = start
        self._on_result = on_result
        self._max_age_s = max_age_s
        self._trail = Trail()
        self._closed = threading.Event()
        self._lock = threading.Lock()  # Guards everything below.
        self._sequence = itertools.count()
        self._waiting: dict[str, tuple[float, Frame]] = {}  # Each camera's newest, with its time.
        self._in_flight: deque[_Sent] = deque()
        self._call: Call | None = None
        self._epoch = tracker.epoch  # As it was when the call began.
        self._failure: Exception | None = None
        self._outage: WayfixError | None = None
        self._thread = threading.Thread(target=self._run, name="wayfix-live", daemon=True)
        self._thread.start()

    @property
    def outage(self) -> WayfixError | None:
        """Why the stream is reconnecting, until it is answered again."""
        return self._outage

    def submit(self, frame: FrameLike) -> int:
        """Replaces the camera's waiting frame and returns at once, with the sequence number."""
        message = frame_message(frame)
        self._feed_tracker(message)
        now = time.monotonic()
        with self._lock:
            if self._failure is not None:
                raise self._failure
            if self._closed.is_set():
                raise ValueError("the stream is closed")
            message.sequence = next(self._sequence)
            self._waiting[message.camera] = (now, message)
            silence_s = now - self._in_flight[0].submitted_s if self._in_flight else 0
            if self._call is not None and silence_s > _STALL_AGES * self._max_age_s:
                self._call.cancel()
            self._send_waiting()
        return message.sequence

    def add_odometry(self, time_ns: int, odom_from_base: ArrayLike) -> None:
        """Takes odometry at any rate, on the frames' clock. Frames get theirs from it."""
        self.tracker.add_odometry(time_ns, odom_from_base)

    def pose(self) -> TrackedPose | None:
        """The pose at the newest odometry, or None if there is none or it is too uncertain."""
        return self.tracker.pose()

    def enter_map(self, map: str) -> None:
        """Says which of the stream's maps the robot is in now, as when it leaves a lift."""
        self.tracker.enter_map(self._own_map(map))

    def set_pose(self, map_from_base: ArrayLike, covariance: ArrayLike, *, map: str = "") -> None:
        """Starts tracking afresh from this pose, in `map` or else in the map of the last pose."""
        last = self.pose()
        map = self._own_map(map or (last.map if last else self._start.map))
        self.tracker.set_pose(map, map_from_base, covariance)

    def close(self) -> None:
        """Ends the stream without waiting for results."""
        with self._lock:
            self._closed.set()
            if self._call is not None:
                self._call.cancel()
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def __enter__(self) -> "LiveStream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _own_map(self, map: str) -> str:
        if map not in self._maps:
            raise ValueError(f"map is {map!r}; must be one of the stream's: {self._maps}")
        return map

    def _feed_tracker(self, frame: Frame) -> None:
        has_odometry = frame.HasField("odom_from_base")
        if (has_odometry or self.tracker.has_odometry) and not frame.HasField("capture_time"):
            raise ValueError("with odometry, a live frame needs its time_ns")
        if has_odometry:
            time_ns = frame.capture_time.ToNanoseconds()
            self.tracker.add_frame_odometry(time_ns, pose_matrix(frame.odom_from_base))

    def _send_waiting(self) -> None:
        if self._call is not None and self._epoch != self.tracker.epoch:
            self._call.cancel()  # Its server follows a track that the robot has given up.
            return
        while self._call and self._waiting and len(self._in_flight) < _FRAMES_IN_FLIGHT:
            submitted, frame = self._waiting.pop(next(iter(self._waiting)))
            if time.monotonic() - submitted <= self._max_age_s:
                self._attach_odometry(frame)
                self._in_flight.append(_Sent(submitted, frame, self._attach_prior(frame)))
                self._call.send(frame)

    def _attach_odometry(self, frame: Frame) -> None:
        """As late as can be, since odometry often trails the camera."""
        if frame.HasField("capture_time") and not frame.HasField("odom_from_base"):
            odom_from_base = self.tracker.odometry_at(frame.capture_time.ToNanoseconds())
            if odom_from_base is not None:
                frame.odom_from_base.CopyFrom(pose_message(odom_from_base))

    def _attach_prior(self, frame: Frame) -> PoseBelief | None:
        """One frame at a time carries it, or the server would count it twice."""
        prior = self.tracker.prior
        if prior is None or any(sent.prior is prior for sent in self._in_flight):
            return None
        if prior.map not in self._maps:
            return None
        cameras = (c for c in self._start.cameras if frame.camera in ("", c.name))
        if (camera := next(cameras, None)) and camera.HasField("base_from_camera"):
            frame.pose_belief.CopyFrom(self.tracker.carried(prior))
        else:  # The server takes no metric belief from such a camera.
            frame.pose_belief.CopyFrom(PoseBelief(map=prior.map))
        return prior

    def _run(self) -> None:
        waits = pauses()
        try:
            while True:
                error = self._serve_one_call()
                if self._closed.is_set():
                    return
                if not error.transient:
                    raise error
                if self._epoch != self.tracker.epoch:
                    continue
                if self._outage is None:
                    _log.warning("reconnecting: %s", error)
                    waits = pauses()
                self._outage = error
                if self._closed.wait(next(waits)):
                    return
        except Exception as failure:
            _log.error("the stream has ended: %s", failure)
            with self._lock:
                self._failure = failure

    def _serve_one_call(self) -> WayfixError:
        if self._epoch != (epoch := self.tracker.epoch):
            self._epoch, self._trail = epoch, Trail()
        resume = self.tracker.resume()
        if resume is not None and resume.map not in self._maps:
            resume = None
        call = Call(self._connection, self._start, self._trail, resume, self.tracker.adopt_limits)
        try:
            with self._lock:
                self._call = call
                if self._closed.is_set():
                    call.cancel()
                self._send_waiting()
            while True:
                self._deliver(call.receive())
        except grpc.RpcError as failure:
            return WayfixError.of(failure)
        finally:
            with self._lock:
                self._call = None
                self._in_flight.clear()
            call.close()

    def _deliver(self, result: Result) -> None:
        with self._lock:
            sent = self._in_flight.popleft()
            age_s = time.monotonic() - sent.submitted_s
            current = self.tracker.apply(result, sent.frame, self._epoch)
            if current and sent.prior is not None and result.status != STATUS_SKIPPED:
                self.tracker.drop_prior(sent.prior)
            self._outage = None
            self._trail.note(result)
            self._send_waiting()
        if current and age_s <= self._max_age_s and result.status != STATUS_SKIPPED:
            self._on_result(result)
