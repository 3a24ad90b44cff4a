"""Lets one thread cut short the calls that another is blocked in."""

import threading
import time
import weakref
from concurrent.futures import CancelledError
from typing import Protocol, TypeVar


class _Cancellable(Protocol):
    def cancel(self) -> object: ...


_C = TypeVar("_C", bound=_Cancellable)
_thread = threading.local()


class CancelScope:
    """Cancels the calls of the thread that has adopted it, those to come included."""

    def __init__(self) -> None:
        self.cancelled = threading.Event()
        self._lock = threading.Lock()
        self._calls: weakref.WeakSet[_Cancellable] = weakref.WeakSet()

    def adopt(self) -> None:
        _thread.scope = self

    def watch(self, call: _C) -> _C:
        with self._lock:
            self._calls.add(call)
        if self.cancelled.is_set():
            call.cancel()
        return call

    def cancel(self) -> None:
        self.cancelled.set()
        with self._lock:
            calls = list(self._calls)
        for call in calls:
            call.cancel()


def _scope() -> CancelScope | None:
    return getattr(_thread, "scope", None)


def cancellable(call: _C) -> _C:
    """Puts a call in this thread's scope, if it has one."""
    return scope.watch(call) if (scope := _scope()) else call


def sleep(seconds: float) -> None:
    """Raises CancelledError as soon as this thread's scope is cancelled."""
    if (scope := _scope()) is None:
        time.sleep(seconds)
    elif scope.cancelled.wait(seconds):
        raise CancelledError
