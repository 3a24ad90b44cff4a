"""The client for asyncio programs."""

import asyncio
import contextlib
import functools
from collections import deque
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Sequence,
)
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, TypeVar

from wayfix.calls import Parameters
from wayfix.cancellation import CancelScope
from wayfix.client import Client, Landmarks, stream_start
from wayfix.connection import Connection
from wayfix.frames import FrameLike, View
from wayfix.live import LiveStream
from wayfix.tracking import PoseTracker
from wayfix.v1.frame_pb2 import Camera
from wayfix.v1.localization_service_pb2 import PACING_LIVE, OdometryNoise, StreamStart
from wayfix.v1.map_service_pb2 import AddViewsResponse
from wayfix.v1.result_pb2 import Result

_P = ParamSpec("_P")
_T = TypeVar("_T")
_UNREAD_RESULTS = 16


class _Worker:
    """A thread for blocking calls. Leaving the `with` block cancels whatever it still waits for."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._scope = CancelScope()
        self._thread = ThreadPoolExecutor(1, "wayfix-async", initializer=self._scope.adopt)

    def __enter__(self) -> "_Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self._scope.cancel()
        self._thread.shutdown(wait=False)

    def run(self, function: Callable[[], _T]) -> "asyncio.Future[_T]":
        return self._loop.run_in_executor(self._thread, function)

    def on_loop(self, function: Callable[[_T], object]) -> Callable[[_T], object]:
        """A callback for other threads, which runs on the loop and passes its errors back."""

        async def call(argument: _T) -> object:
            return function(argument)

        return lambda argument: self._wait_for(call(argument))

    def blocking(self, items: Iterable[_T] | AsyncIterable[_T]) -> Iterator[_T]:
        """The items, for another thread to iterate over."""
        if not isinstance(items, AsyncIterable):
            yield from items
            return
        iterator = aiter(items)

        async def take() -> _T:
            return await anext(iterator)

        with contextlib.suppress(StopAsyncIteration):
            while True:
                yield self._wait_for(take())

    def _wait_for(self, coroutine: Coroutine[Any, Any, _T]) -> _T:
        return self._scope.watch(asyncio.run_coroutine_threadsafe(coroutine, self._loop)).result()


def _awaitable(
    method: Callable[Concatenate[Client, _P], _T],
) -> Callable[Concatenate["AsyncClient", _P], Coroutine[Any, Any, _T]]:
    @functools.wraps(method)
    async def call(self: "AsyncClient", /, *args: Any, **kwargs: Any) -> _T:
        with _Worker() as worker:
            if "on_progress" in kwargs:
                kwargs["on_progress"] = worker.on_loop(kwargs["on_progress"])
            return await worker.run(lambda: method(self._client, *args, **kwargs))

    return call


def _like(
    constructor: Callable[_P, Client],
) -> Callable[[Callable[..., None]], Callable[Concatenate["AsyncClient", _P], None]]:
    """Tells type checkers that an `__init__` takes the arguments of `constructor`."""
    return lambda init: init


class AsyncLiveStream(LiveStream):
    """Made by `AsyncClient.live`. `async for` gives its results, and raises what ends it.

    Only the newest 16 results wait to be read. No method but `close` blocks.
    """

    def __init__(
        self, connection: Connection, start: StreamStart, max_age_s: float, tracker: PoseTracker
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._unread: deque[Result] = deque(maxlen=_UNREAD_RESULTS)
        self._news = asyncio.Event()
        self._ended = False
        super().__init__(connection, start, self._hand_over, max_age_s, tracker)

    def __aiter__(self) -> "AsyncLiveStream":
        return self

    async def __anext__(self) -> Result:
        while not self._unread:
            if self._ended:
                raise self._failure or StopAsyncIteration
            await self._news.wait()
            self._news.clear()
        return self._unread.popleft()

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)

    async def __aenter__(self) -> "AsyncLiveStream":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _hand_over(self, result: Result) -> None:
        self._unread.append(result)
        self._loop.call_soon_threadsafe(self._news.set)

    def _run(self) -> None:
        super()._run()
        with contextlib.suppress(RuntimeError):  # The loop has ended first.
            self._loop.call_soon_threadsafe(self._end)

    def _end(self) -> None:
        self._ended = True
        self._news.set()


class AsyncClient:
    """`Client`, with the same arguments and methods, to be awaited.

    Each call waits on a thread of its own, so none blocks the loop or another call. Cancelling a
    task cancels its call. Callbacks and asynchronous iterables run on the loop.
    """

    @_like(Client)
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._client = Client(*args, **kwargs)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._client.close)

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    localize = _awaitable(Client.localize)
    create_map = _awaitable(Client.create_map)
    list_maps = _awaitable(Client.list_maps)
    describe_map = _awaitable(Client.describe_map)
    delete_map = _awaitable(Client.delete_map)
    export_map = _awaitable(Client.export_map)
    import_map = _awaitable(Client.import_map)
    set_topology = _awaitable(Client.set_topology)
    remove_place = _awaitable(Client.remove_place)
    rename_place = _awaitable(Client.rename_place)
    merge_places = _awaitable(Client.merge_places)
    split_place = _awaitable(Client.split_place)
    realign = _awaitable(Client.realign)
    list_views = _awaitable(Client.list_views)
    get_view_image = _awaitable(Client.get_view_image)
    list_structure = _awaitable(Client.list_structure)
    remove_views = _awaitable(Client.remove_views)
    train = _awaitable(Client.train)
    watch_training = _awaitable(Client.watch_training)
    cancel_training = _awaitable(Client.cancel_training)
    roll_back = _awaitable(Client.roll_back)
    set_refreshing = _awaitable(Client.set_refreshing)
    undo_learning = _awaitable(Client.undo_learning)
    list_landmarks = _awaitable(Client.list_landmarks)
    get_landmark = _awaitable(Client.get_landmark)
    add_landmark = _awaitable(Client.add_landmark)
    name_landmark = _awaitable(Client.name_landmark)
    delete_landmarks = _awaitable(Client.delete_landmarks)

    async def add_views(
        self,
        map: str,
        views: Iterable[View] | AsyncIterable[View],
        *,
        recording: str,
        camera: Camera | None = None,
    ) -> AddViewsResponse:
        """As `Client.add_views`."""
        with _Worker() as worker:
            return await worker.run(
                lambda: self._client.add_views(
                    map, worker.blocking(views), recording=recording, camera=camera
                )
            )

    async def stream(
        self,
        map: str,
        frames: Iterable[FrameLike] | AsyncIterable[FrameLike],
        *,
        robot: str = "",
        cameras: Sequence[Camera] = (),
        landmarks: Landmarks = "recognize",
        independent: bool = False,
        refresh: bool = False,
        parameters: Parameters | None = None,
        also_maps: Sequence[str] = (),
        odometry_noise: OdometryNoise | None = None,
    ) -> AsyncGenerator[Result, None]:
        """As `Client.stream`, for `async for`."""
        with _Worker() as worker:
            results = self._client.stream(
                map,
                worker.blocking(frames),
                robot=robot,
                cameras=cameras,
                landmarks=landmarks,
                independent=independent,
                refresh=refresh,
                parameters=parameters,
                also_maps=also_maps,
                odometry_noise=odometry_noise,
            )
            while (result := await worker.run(lambda: next(results, None))) is not None:
                yield result

    def live(
        self,
        map: str,
        *,
        robot: str = "",
        cameras: Sequence[Camera] = (),
        landmarks: Landmarks = "recognize",
        max_age_s: float = 1,
        refresh: bool = False,
        parameters: Parameters | None = None,
        also_maps: Sequence[str] = (),
        odometry_noise: OdometryNoise | None = None,
        tracker: PoseTracker | None = None,
    ) -> AsyncLiveStream:
        """As `Client.live`, but results come from `async for`."""
        start = stream_start(map, robot, cameras, landmarks, parameters, also_maps, odometry_noise)
        start.pacing = PACING_LIVE
        start.refresh = refresh
        return AsyncLiveStream(self._client._connection, start, max_age_s, tracker or PoseTracker())
