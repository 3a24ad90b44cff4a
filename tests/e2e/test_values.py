"""Impossible values are refused as they come in, and whatever is accepted can be read back."""

import random
from functools import partial
from pathlib import Path

import grpc
import numpy as np
import pytest

import wayfix
from support.programs import wait_until
from support.streams import LEARN, RawStream, channel_to, ending_of, frame_of
from wayfix.v1 import localization_service_pb2 as api
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.result_pb2 import STATUS_LOCALIZED

LENS = {"width": 320, "height": 240, "fx": 250, "fy": 250, "cx": 160, "cy": 120}
# Exported by a release that did not bound calibrations. It was trained on the recording "long",
# with fx = fy = 1e30. Then came "aside" with cx = cy = 1e39, "sound", and "longer" with
# fx = fy = 1e307 for a 16x12 image, which was stored as infinity. Each has two views of its own
# place, and "sound" has the picture in query/.
IMPOSSIBLE_CAMERAS = Path(__file__).parent / "format-1" / "impossible-cameras.wayfix"


def camera_of(**fields):
    return api.LocalizeFrameRequest(camera=fields).camera


def views_of(client, map):
    return list(client.maps.ListViews(maps.ListViewsRequest(map=map)).views)


def assert_survives_export(server, client, folder):
    server.run("maps", "export", "site", folder / "first")
    server.run("maps", "import", "copy", folder / "first")
    assert views_of(client, "copy") == views_of(client, "site")
    assert server.landmarks(map="copy") == server.landmarks()
    described = [client.describe_map(map) for map in ("site", "copy")]
    assert described[0].topology == described[1].topology
    assert [each.summary.problem for each in described] == ["", ""]
    client.maps.DeleteMap(maps.MapRequest(map="copy"))
    (folder / "first").unlink()


def assert_finite(message):
    for field, value in message.ListFields():
        for each in value if field.label == field.LABEL_REPEATED else [value]:
            if hasattr(each, "ListFields"):
                assert_finite(each)
            elif isinstance(each, float):
                assert np.isfinite(each), field.full_name


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cx": 1e39, "cy": 1e39}, r"cx is 1e\+39"),
        ({"fx": 1e39}, r"fx is 1e\+39"),
        ({"fx": 1e307, "fy": 1e307}, r"fx is 1e\+307"),
        ({"distortion": [1e39, 0, 0, 0]}, r"distortion\[0\] is 1e\+39"),
        ({"baseline_m": 1e39}, r"baseline_m is 1e\+39"),
    ],
)
def test_an_impossible_calibration_is_refused_in_frames_and_uploads(site, drive, change, cause):
    camera = camera_of(calibration={**LENS, **change})
    before = site.summary()
    with wayfix.Client(site.address, patience_s=0) as client:
        with pytest.raises(wayfix.WayfixError, match=cause):
            client.localize("site", drive.image(0), camera=camera)
        with pytest.raises(wayfix.WayfixError, match=cause):
            client.add_views("site", [next(drive.views())], recording="odd", camera=camera)
    assert site.summary() == before


def test_a_camera_cannot_be_mounted_miles_from_its_robot(site, drive):
    camera = camera_of(base_from_camera={"position": {"x": 5e8}})
    cause = r"base_from_camera puts the camera 5e\+08 m"
    with wayfix.Client(site.address) as client, pytest.raises(wayfix.WayfixError, match=cause):
        client.localize("site", drive.image(0), camera=camera)


def test_a_map_stored_with_impossible_cameras_works_and_can_be_repaired(start_server, tmp_path):
    server = start_server()
    server.run("maps", "import", "site", IMPOSSIBLE_CAMERAS)
    picture = (IMPOSSIBLE_CAMERAS.parent / "query" / "frame.jpg").read_bytes()
    with wayfix.Client(server.address, patience_s=0) as client:
        views = views_of(client, "site")
        assert [view.place for view in views[::2]] == ["long", "aside", "sound", "longer"]
        # The sample's model is of an older kind, which the server trains again by itself.
        wait_until(lambda: not client.describe_map("site").summary.problem)
        assert_survives_export(server, client, tmp_path)
        seen = client.maps.GetViewImage(maps.GetViewImageRequest(map="site", view_id=views[0].id))
        for camera in (None, camera_of(calibration=LENS)):
            result = client.localize("site", seen.data, camera=camera)
            assert result.candidates[0].place == "long"
            assert_finite(result)
            # The impossible focal length set the first model's scale, so it may not serve.
            assert result.model_version > 1

        assert client.train("site").views == 8
        assert_survives_export(server, client, tmp_path)

        bad = [view.id for view in views if view.place != "sound"]
        client.maps.RemoveViews(maps.RemoveViewsRequest(map="site", view_ids=bad))
        assert client.train("site").views == 2
        result = client.localize("site", picture)
        assert (result.status, result.place) == (STATUS_LOCALIZED, "sound")
    server.stop()


class Values:
    """Mostly plausible numbers, some far from it, and a few at the edges of a double."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def near(self, usual):
        draw = self.random.random()
        if draw < 0.06:
            return self.random.choice([1e39, -1e39, 1e307, 1e-307, 5e-324, 0, np.inf, np.nan])
        return usual * 10 ** self.random.uniform(-3, 9) if draw < 0.2 else usual

    def calibration(self):
        zoom = self.near(1)
        lens = {**LENS, "fx": 250 * zoom, "fy": 250 * zoom}
        lens |= {"cx": self.near(160), "cy": self.near(120), "baseline_m": self.near(0.1)}
        if self.random.random() < 0.5:
            lens |= {"lens": self.random.choice([1, 2]), "distortion": [self.near(0.01), 0, 0, 0]}
        return lens

    def pose(self):
        turn = np.array([self.random.gauss(0, 1) for _ in range(4)])
        return {
            "position": {"x": self.near(1), "y": self.near(-2)},
            "orientation": dict(zip("xyzw", turn / np.linalg.norm(turn), strict=True)),
        }

    def frame(self, recording, index, **fields):
        frame = frame_of(recording, index, **fields)
        frame.range.kind = self.random.choice([frame.range.KIND_DEPTH, frame.range.KIND_DISPARITY])
        frame.range.unit = self.near(0.001)
        return frame

    def topology(self):
        outline = [{"x": self.near(x), "y": self.near(y)} for x, y in [(-3, -3), (3, -3), (1, 3)]]
        grid = {"width": 2, "height": 1, "occupancy": b"\0d", "cell_places": [1, 0]}
        grid |= {"resolution_m": self.near(0.05), "map_from_grid": self.pose()}
        return {"places": [{"name": "room-0", "outline": outline}], "grid": grid}


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_accepted_can_be_listed_trained_exported_imported_and_removed(
    start_server, survey, tmp_path, seed
):
    server = start_server()
    values = Values(seed)
    stored = 0

    def accepted(call):
        code, message = ending_of(call)
        assert code in (grpc.StatusCode.OK, grpc.StatusCode.INVALID_ARGUMENT), message
        return code == grpc.StatusCode.OK

    def upload(index):
        nonlocal stored
        start = {"map": "site", "recording": f"walk-{index}", "calibration": values.calibration()}
        view = {"frame": values.frame(survey, index), "map_from_camera": values.pose()}
        requests = [{"start": start}, {"view": {**view, "place": f"room-{index % 3}"}}]
        stored += client.maps.AddViews(maps.AddViewsRequest(**each) for each in requests).added

    def learn(index):
        camera = {"calibration": values.calibration(), "base_from_camera": values.pose()}
        covariance = np.diag([values.near(1e-4)] * 6).ravel()
        belief = {"gaussian": {"pose": values.pose(), "covariance": covariance}}
        with RawStream(channel, cameras=[camera], landmarks=LEARN) as stream:
            for i in (index, index + 1):
                assert_finite(stream.ask(values.frame(survey, i, pose_belief=belief)))

    def edit():
        topology = maps.SetTopologyRequest(map="site", topology=values.topology())
        accepted(lambda: client.maps.SetTopology(topology))
        realign = maps.RealignRequest(map="site", new_from_old=values.pose())
        accepted(lambda: client.maps.Realign(realign))

    with wayfix.Client(server.address, patience_s=0) as client, channel_to(server) as channel:
        client.create_map("site")
        outcomes = [accepted(partial(upload, index)) for index in range(20)]
        assert 5 <= stored <= sum(outcomes) < len(outcomes)
        for _ in range(4):
            edit()
        assert len(views_of(client, "site")) == stored
        assert client.train("site").views == stored
        # A stream takes so many values that most are refused.
        for index in range(200):
            accepted(partial(learn, index % 50))
            if index >= 40 and server.landmarks():
                break
        edit()
        assert server.landmarks()
        assert_survives_export(server, client, tmp_path)

        ids = [view.id for view in views_of(client, "site")]
        client.maps.RemoveViews(maps.RemoveViewsRequest(map="site", view_ids=ids))
        assert views_of(client, "site") == []
    server.stop()
