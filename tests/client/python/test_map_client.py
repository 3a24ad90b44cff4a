"""MapService through the client's own methods."""

import re
from concurrent import futures
from datetime import datetime, timedelta

import cv2
import grpc
import numpy as np
import pytest

import wayfix
from wayfix.geometry import planar, pose_matrix
from wayfix.v1 import map_service_pb2 as service
from wayfix.v1 import map_service_pb2_grpc
from wayfix.v1.geometry_pb2 import Point2
from wayfix.v1.map_pb2 import View


@pytest.fixture
def copy(client, tmp_path):
    """A map of the test's own, by way of an archive."""
    client.export_map("site", tmp_path / "site.wayfix")
    assert client.import_map("copy", tmp_path / "site.wayfix").model_version > 0
    yield "copy"
    client.delete_map("copy")
    assert "copy" not in [summary.name for summary in client.list_maps()]


@pytest.mark.parametrize("kind", [wayfix.Client, wayfix.AsyncClient])
def test_every_call_of_the_service_has_a_method(kind):
    calls = service.DESCRIPTOR.services_by_name["MapService"].methods_by_name
    methods = [re.sub("(?<=.)([A-Z])", r"_\1", name).lower() for name in calls]

    assert "roll_back" in methods and [name for name in methods if not hasattr(kind, name)] == []


def test_places_are_edited(client, copy):
    first, second, third, fourth = (place.name for place in client.describe_map(copy).places)
    outline = [Point2(x=90, y=0), Point2(x=91, y=0), Point2(x=90, y=1)]
    grid = wayfix.Grid(width=2, height=1, resolution_m=0.5, occupancy=bytes([0, 100]))

    client.rename_place(copy, first, "Zoë's")
    client.merge_places(copy, [second], into=third)
    client.remove_place(copy, fourth)
    client.set_topology(copy, [wayfix.Place(name="shed", outline=outline)], grid=grid)

    topology = client.describe_map(copy, with_grid=True).topology
    assert [place.name for place in topology.places] == ["Zoë's", third, "shed"]
    assert topology.grid.occupancy == grid.occupancy
    with pytest.raises(TypeError, match="must be a list"):
        client.merge_places(copy, "shed", into=third)


def test_views_are_read_moved_and_removed(client, copy, survey):
    new_from_old = planar(3, 4, 1)

    client.realign(copy, new_from_old)

    views = client.list_views(copy)
    moved = pose_matrix(views[5].map_from_camera)
    np.testing.assert_allclose(moved, new_from_old @ survey.poses[5], atol=1e-4)
    picture = np.frombuffer(client.get_view_image(copy, views[5].id).data, np.uint8)
    assert cv2.imdecode(picture, cv2.IMREAD_COLOR).shape == (240, 320, 3)
    assert client.remove_views(copy, view_ids=[views[0].id]).views == len(survey.paths) - 1
    assert client.remove_views(copy, pass_ids=[views[0].pass_id]).views == 0


def test_training_is_checked_watched_and_rolled_back(client, survey):
    assert client.train("absent", validate_only=True).model_version == 0
    with pytest.raises(wayfix.WayfixError, match="colour"):
        client.train("absent", validate_only=True, parameters={"colour": 1})
    client.add_views("twice", list(survey.views())[:30:3], recording="few")
    first = client.train("twice", recipe="paper")
    second = client.train("twice", from_scratch=True)

    client.cancel_training("twice")

    assert second.parts_reused == 0 and client.watch_training("twice") == second
    assert client.roll_back("twice").model_version == first.model_version


def test_landmarks_are_listed_and_deleted(client, survey):
    client.create_map("marks")
    frames = [wayfix.Frame(survey.image(i), depth=survey.depth_mm(i)) for i in range(0, 18, 3)]
    list(client.stream("marks", frames, landmarks="learn", robot="cart"))
    first, *others = client.list_landmarks("marks")
    soon = datetime.now() + timedelta(minutes=10)

    assert client.get_landmark("marks", first.id) == first
    assert client.delete_landmarks("marks", ids=[], robot="cart") == 0
    assert client.delete_landmarks("marks", since=soon) == 0
    assert client.delete_landmarks("marks", ids=[first.id]) == 1
    assert client.delete_landmarks("marks", since=soon - timedelta(minutes=20)) == len(others) > 0
    assert client.list_landmarks("marks", place="") == []


def test_failed_transfers_lose_nothing(client, copy, tmp_path):
    archive = tmp_path / "site.wayfix"
    whole = archive.read_bytes()

    with pytest.raises(wayfix.WayfixError, match="nowhere"):
        client.export_map("nowhere", archive)
    assert list(tmp_path.iterdir()) == [archive] and archive.read_bytes() == whole
    with pytest.raises(wayfix.WayfixError, match="ALREADY_EXISTS"):
        client.import_map(copy, archive)
    archive.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(wayfix.WayfixError):
        client.import_map(copy, archive, replace=True)
    assert client.describe_map(copy).summary.views == client.describe_map("site").summary.views


class Awkward(map_service_pb2_grpc.MapServiceServicer):
    """Does what a real server does only with thousands of views, or on a bad link."""

    rollbacks = 0

    def ListMaps(self, request, context):  # noqa: N802
        return service.ListMapsResponse()

    def ListViews(self, request, context):  # noqa: N802
        token = "" if request.page_token == "xx" else request.page_token + "x"
        views = [View(id=len(request.page_token))]
        return service.ListViewsResponse(views=views, next_page_token=token)

    def RollBack(self, request, context):  # noqa: N802
        self.rollbacks += 1
        context.abort(grpc.StatusCode.UNAVAILABLE, "cut before the answer")

    def ExportMap(self, request, context):  # noqa: N802
        yield service.ArchiveChunk(data=b"flipped", crc32=1)


def test_pages_are_joined_edits_never_repeated_and_chunks_checked(tmp_path):
    awkward, server = Awkward(), grpc.server(futures.ThreadPoolExecutor(2))
    map_service_pb2_grpc.add_MapServiceServicer_to_server(awkward, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        client = wayfix.Client(f"127.0.0.1:{port}")
        assert [view.id for view in client.list_views("site")] == [0, 1, 2]
        with pytest.raises(wayfix.WayfixError, match="cut before"):
            client.roll_back("site")
        with pytest.raises(wayfix.WayfixError, match="damaged"):
            client.export_map("site", tmp_path / "a")
    finally:
        server.stop(None).wait()

    assert awkward.rollbacks == 1 and not list(tmp_path.iterdir())
