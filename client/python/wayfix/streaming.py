"""One Localize call, and the batch stream that outlives it."""

import itertools
import queue
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable

from wayfix.cancellation import cancellable
from wayfix.connection import Connection, retrying
from wayfix.frames import FrameLike, frame_message
from wayfix.v1.frame_pb2 import Frame, PoseBelief
from wayfix.v1.geometry_pb2 import GaussianPose
from wayfix.v1.localization_service_pb2 import LocalizeRequest, Resume, StreamStart, StreamStarted
from wayfix.v1.localization_service_pb2_grpc import LocalizationServiceStub
from wayfix.v1.result_pb2 import STATUS_BAD_FRAME, STATUS_SKIPPED, Result

_BATCH_FRAMES_IN_FLIGHT = 4
_TRAIL_HALF_LIFE_S = 10


def was_looked_at(result: Result) -> bool:
    """Whether the frame reached the server's belief and tracker."""
    return result.status not in (STATUS_SKIPPED, STATUS_BAD_FRAME)


class Trail:
    """A stream's last candidates, with which its next call resumes."""

    def __init__(self) -> None:
        self._result = Result()
        self._seen_at = 0.0

    def note(self, result: Result) -> None:
        if result.candidates:
            self._result = result
            self._seen_at = time.monotonic()

    def pose_belief(self) -> PoseBelief | None:
        """Less sure the longer the stream was away."""
        trust = 0.5 ** ((time.monotonic() - self._seen_at) / _TRAIL_HALF_LIFE_S)
        places = [
            PoseBelief.Place(place=c.place, view_id=c.view_id, weight=trust * c.probability)
            for c in self._result.candidates
            if c.map in ("", self._result.map)
        ]
        if not places:
            return None
        return PoseBelief(places=PoseBelief.Places(places=places), map=self._result.map)


class Call:
    """Has a connection of its own, so that the call after a stall does not queue behind it."""

    def __init__(
        self,
        connection: Connection,
        start: StreamStart,
        trail: Trail,
        resume: Resume | None,
        on_started: Callable[[StreamStarted], object] = lambda _: None,
    ) -> None:
        self._trail = None if start.independent else trail
        self._on_started = on_started
        opening = LocalizeRequest(start=start)
        if resume is not None and not start.independent:
            opening.start.resume.CopyFrom(resume)
        self._requests: queue.SimpleQueue[LocalizeRequest | None] = queue.SimpleQueue()
        self._requests.put(opening)
        self._channel = connection.open_channel()
        self._responses = LocalizationServiceStub(self._channel).Localize(
            iter(self._requests.get, None),
            metadata=connection.metadata_for(start.robot),
        )
        cancellable(self._responses)

    def send(self, frame: Frame) -> None:
        request = LocalizeRequest(frame=frame)
        trail, self._trail = self._trail, None
        if trail and not frame.HasField("pose_belief") and (resumed := trail.pose_belief()):
            request.frame.pose_belief.CopyFrom(resumed)
        self._requests.put(request)

    def receive(self) -> Result:
        """Raises grpc.RpcError once the call has ended."""
        while not (response := next(self._responses)).HasField("result"):
            self._on_started(response.started)
        result: Result = response.result
        return result

    def cancel(self) -> None:
        self._responses.cancel()

    def close(self) -> None:
        self.cancel()
        self._requests.put(None)
        self._channel.close()


def _resume_after(frame: Frame, result: Result) -> Resume | None:
    if not result.HasField("tracked_pose"):
        return None
    pose = GaussianPose(pose=result.tracked_pose, covariance=result.tracked_pose_covariance)
    return Resume(map=result.map, map_from_base=pose, odom_from_base=frame.odom_from_base)


def batch_stream(
    connection: Connection, start: StreamStart, frames: Iterable[FrameLike], patience_s: float
) -> Generator[Result, None, None]:
    """One result for each frame. After a cut, a new call gets the frames not yet answered."""
    trail = Trail()
    unanswered: deque[Frame] = deque()
    call: Call | None = None
    resume: Resume | None = None

    def next_result() -> Result:
        nonlocal call
        if call is None:
            call = Call(connection, start, trail, resume)
            for frame in unanswered:
                call.send(frame)
        try:
            return call.receive()
        except BaseException:
            call.close()
            call = None
            raise

    numbered = enumerate(frames)
    try:
        while True:
            room = _BATCH_FRAMES_IN_FLIGHT - len(unanswered)
            for sequence, given in itertools.islice(numbered, room):
                unanswered.append(frame_message(given))
                unanswered[-1].sequence = sequence
                if call is not None:
                    call.send(unanswered[-1])
            if not unanswered:
                return
            result = retrying(next_result, patience_s)
            frame = unanswered.popleft()
            if frame.HasField("odom_from_base") and was_looked_at(result):
                resume = _resume_after(frame, result)
            trail.note(result)
            yield result
    finally:
        if call is not None:
            call.close()
