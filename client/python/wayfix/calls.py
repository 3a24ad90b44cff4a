"""The ways to make a call, which differ in what is safe to repeat."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import grpc
from google.protobuf.empty_pb2 import Empty

from wayfix.cancellation import cancellable
from wayfix.connection import Connection, WayfixError, retrying
from wayfix.v1.map_service_pb2_grpc import MapServiceStub

Parameters = Mapping[str, str | int | float | bool]

_T = TypeVar("_T")
_TIMEOUT_S = 60


def as_text(parameters: Parameters | None) -> dict[str, str]:
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in (parameters or {}).items()
    }


@contextlib.contextmanager
def _as_wayfix_error() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as failure:
        raise WayfixError.of(failure) from None


def _outcome(call: "grpc.Future[_T]") -> _T:
    """Waits for a call, and ends it if the wait is interrupted."""
    try:
        return cancellable(call).result()
    finally:
        call.cancel()


class Calls:
    """One channel. Each call goes to the server of its `map`, where a proxy chooses."""

    def __init__(self, connection: Connection, patience_s: float) -> None:
        self.connection = connection
        self.patience_s = patience_s
        self.channel = connection.open_channel()

    def repeatable(
        self, method: "grpc.UnaryUnaryMultiCallable[Any, _T]", request: object, map: str = ""
    ) -> _T:
        metadata = self.connection.metadata_for(map)
        return retrying(
            lambda: _outcome(method.future(request, metadata=metadata, timeout=_TIMEOUT_S)),
            self.patience_s,
        )

    def once(
        self, method: "grpc.UnaryUnaryMultiCallable[Any, _T]", request: object, map: str
    ) -> _T:
        """For an edit, which a cut call may have made: a second rollback would undo the first."""
        self._wait_for_server(map)
        with _as_wayfix_error():
            return _outcome(method.future(request, metadata=self.connection.metadata_for(map)))

    def upload(
        self, method: "grpc.StreamUnaryMultiCallable[Any, _T]", requests: Iterable[object], map: str
    ) -> _T:
        mistakes: list[Exception] = []

        def guarded() -> Iterator[object]:
            try:
                yield from requests
            except Exception as mistake:  # gRPC would only log it.
                mistakes.append(mistake)

        self._wait_for_server(map)
        try:
            with _as_wayfix_error():
                return _outcome(
                    method.future(guarded(), metadata=self.connection.metadata_for(map))
                )
        finally:
            if mistakes:
                raise mistakes[0]

    def follow(
        self,
        method: "grpc.UnaryStreamMultiCallable[Any, _T]",
        request: object,
        map: str,
        on_message: Callable[[_T], object],
    ) -> None:
        """One attempt, which raises grpc.RpcError."""
        call = cancellable(method(request, metadata=self.connection.metadata_for(map)))
        try:
            for message in call:
                on_message(message)
        finally:
            call.cancel()

    def _wait_for_server(self, map: str) -> None:
        self.repeatable(MapServiceStub(self.channel).ListMaps, Empty(), map)
