"""A stream for a running camera: fresh answers or none, through any outage."""

import itertools
import logging
import threading
import time
from collections import deque
from collections.abc import Callable

import grpc

from wayfix.connection import Connection, WayfixError, pauses
from wayfix.frames import FrameLike, frame_message
from wayfix.streaming import Call, Trail
from wayfix.v1.frame_pb2 import Frame
from wayfix.v1.localization_service_pb2 import StreamStart
from wayfix.v1.result_pb2 import STATUS_SKIPPED, Result

# More would only wait in TCP's buffers, where the server cannot skip them.
_FRAMES_IN_FLIGHT = 2
# A call that has answered nothing for this many times `max_age_s` is given up.
_STALL_AGES = 3

_log = logging.getLogger("wayfix")


class LiveStream:
    """Made by `Client.live`. Threads may share one.

    `on_result` runs on the stream's own thread. An error that reconnecting cannot mend, or one
    raised by `on_result`, ends the stream; `submit` then raises it.
    """

    def __init__(
        self,
        connection: Connection,
        start: StreamStart,
        on_result: Callable[[Result], object],
        max_age_s: float,
    ) -> None:
        self._connection = connection
        self._start = start
        self._on_result = on_result
        self._max_age_s = max_age_s
        self._trail = Trail()
        self._closed = threading.Event()
        self._lock = threading.Lock()  # Guards everything below.
        self._sequence = itertools.count()
        self._waiting: dict[str, tuple[float, Frame]] = {}  # Each camera's newest, with its time.
        self._in_flight: deque[float] = deque()
        self._call: Call | None = None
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
        now = time.monotonic()
        with self._lock:
            if self._failure is not None:
                raise self._failure
            if self._closed.is_set():
                raise ValueError("the stream is closed")
            message.sequence = next(self._sequence)
            self._waiting[message.camera] = (now, message)
            silence_s = now - self._in_flight[0] if self._in_flight else 0
            if self._call is not None and silence_s > _STALL_AGES * self._max_age_s:
                self._call.cancel()
            self._send_waiting()
        return message.sequence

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

    def _send_waiting(self) -> None:
        while self._call and self._waiting and len(self._in_flight) < _FRAMES_IN_FLIGHT:
            submitted, frame = self._waiting.pop(next(iter(self._waiting)))
            if time.monotonic() - submitted <= self._max_age_s:
                self._in_flight.append(submitted)
                self._call.send(frame)

    def _run(self) -> None:
        waits = pauses()
        try:
            while True:
                error = self._serve_one_call()
                if self._closed.is_set():
                    return
                if not error.transient:
                    raise error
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
        call = Call(self._connection, self._start, self._trail)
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
            age_s = time.monotonic() - self._in_flight.popleft()
            self._outage = None
            self._trail.note(result)
            self._send_waiting()
        if age_s <= self._max_age_s and result.status != STATUS_SKIPPED:
            self._on_result(result)
