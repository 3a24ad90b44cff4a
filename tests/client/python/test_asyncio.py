import asyncio
import inspect
import threading

import numpy as np
import pytest

import wayfix
from support.programs import free_port, wait_until
from wayfix.geometry import planar, separation

IMAGE = np.zeros((4, 4), np.uint8)


async def slowly(items):
    for item in items:
        await asyncio.sleep(0)
        yield item


def workers():
    return [thread for thread in threading.enumerate() if thread.name.startswith("wayfix-async")]


@pytest.mark.parametrize("name", ["add_views", "stream", "live"])
def test_methods_take_the_blocking_clients_arguments(name):
    def defaults(kind):
        parameters = inspect.signature(getattr(kind, name)).parameters
        return {key: each.default for key, each in parameters.items() if key != "on_result"}

    assert defaults(wayfix.AsyncClient) == defaults(wayfix.Client)


def test_map_is_trained_and_followed(server, survey):
    threads = set()

    async def main():
        async with wayfix.AsyncClient(server.address) as client:
            views = slowly(list(survey.views())[:30:3])
            await client.add_views("awaited", views, recording="few")
            report = await client.train(
                "awaited", recipe="paper", on_progress=lambda _: threads.add(threading.get_ident())
            )
            singles = await asyncio.gather(
                *(client.localize("site", survey.image(i)) for i in (8, 28))
            )
            frames = slowly(map(survey.image, range(22, 29)))
            return report, singles, [result async for result in client.stream("site", frames)]

    report, singles, results = asyncio.run(main())

    assert report.views == 10 and threads == {threading.get_ident()}
    assert [result.place for result in singles] == [survey.places[8], survey.places[28]]
    assert [result.sequence for result in results] == list(range(7))
    assert results[-1].place == survey.places[28]


def test_errors_reach_the_awaiting_task(server):
    async def broken():
        yield IMAGE
        raise KeyError("the camera")

    async def main():
        client = wayfix.AsyncClient(server.address)
        with pytest.raises(wayfix.WayfixError, match="nowhere"):
            await client.describe_map("nowhere")
        with pytest.raises(KeyError, match="the camera"):
            [result async for result in client.stream("site", broken())]
        async with client.live("nowhere") as stream:
            with pytest.raises(wayfix.WayfixError, match="nowhere"):
                await anext(stream)

    asyncio.run(main())


def test_cancelled_tasks_leave_no_call_behind(scripted):
    scripted.answering.clear()

    async def never():
        await asyncio.Event().wait()
        yield IMAGE

    async def main():
        absent = wayfix.AsyncClient(f"127.0.0.1:{free_port()}", patience_s=3600)
        silent = wayfix.AsyncClient(scripted.address, patience_s=3600)
        calls = [
            absent.list_maps(),
            anext(silent.stream("site", [IMAGE])),
            anext(silent.stream("site", never())),
        ]
        tasks = [asyncio.ensure_future(call) for call in calls]
        await asyncio.to_thread(wait_until, lambda: scripted.frames and len(workers()) == 3)
        for task in tasks:
            task.cancel()
        await asyncio.to_thread(wait_until, lambda: not workers(), 30)
        assert all(task.cancelled() for task in tasks)

    asyncio.run(main())


def test_live_stream_gives_results_and_the_pose_until_it_is_closed(scripted):
    async def main():
        async with wayfix.AsyncClient(scripted.address).live("site", max_age_s=60) as stream:
            stream.add_odometry(0, planar(1, 0, 0))
            stream.submit(wayfix.Frame(IMAGE, time_ns=0))
            result = await anext(stream)
        return result, stream.pose(), [later async for later in stream]

    result, pose, later = asyncio.run(main())

    assert result.place == "hall" and later == []
    assert max(separation(pose.map_from_odom, scripted.map_from_odom)) < 1e-6
