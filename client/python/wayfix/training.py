"""Follows a training through cut calls and restarts."""

from collections.abc import Callable
from typing import Any

import grpc

from wayfix.calls import Calls
from wayfix.connection import WayfixError, retrying
from wayfix.v1.map_pb2 import TrainingReport
from wayfix.v1.map_service_pb2 import MapRequest, TrainingProgress, TrainRequest
from wayfix.v1.map_service_pb2_grpc import MapServiceStub

OnProgress = Callable[[TrainingProgress], object]


class Training:
    def __init__(self, calls: Calls, map: str, on_progress: OnProgress) -> None:
        self._calls = calls
        self._stub = MapServiceStub(calls.channel)
        self._map = map
        self._on_progress = on_progress
        self._last: TrainingProgress | None = None

    def run(self, request: TrainRequest, old_model_version: int) -> TrainingReport:
        def train_or_resume() -> TrainingReport:
            # Training goes on when its call is cut. But a restarted server knows of none, and
            # another of a cluster may know of an older one.
            try:
                if self._last and (report := self._watch_once()).model_version > old_model_version:
                    return report
            except grpc.RpcError as failure:
                if failure.code() != grpc.StatusCode.FAILED_PRECONDITION:
                    raise
            return self._follow(self._stub.Train, request)

        return retrying(train_or_resume, self._calls.patience_s, self._is_worth_retrying)

    def watch(self) -> TrainingReport:
        return retrying(self._watch_once, self._calls.patience_s, _is_unavailable)

    def _watch_once(self) -> TrainingReport:
        return self._follow(self._stub.WatchTraining, MapRequest(map=self._map))

    def _follow(
        self, method: "grpc.UnaryStreamMultiCallable[Any, TrainingProgress]", request: object
    ) -> TrainingReport:
        self._calls.follow(method, request, self._map, self._note)
        return self._last.report if self._last else TrainingReport()

    def _note(self, progress: TrainingProgress) -> None:
        self._last = progress
        self._on_progress(progress)

    def _is_worth_retrying(self, error: WayfixError) -> bool:
        # ABORTED is a lost server's lease running out.
        return _is_unavailable(error) or (self._last is not None and error.code.name == "ABORTED")


def _is_unavailable(error: WayfixError) -> bool:
    """Not CANCELLED, which here is somebody's CancelTraining."""
    return error.code == grpc.StatusCode.UNAVAILABLE
