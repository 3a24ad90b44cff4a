"""Every call of MapService, as a method."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import grpc
from google.protobuf.empty_pb2 import Empty
from numpy.typing import ArrayLike

from wayfix import archives
from wayfix.calls import Calls, Parameters, as_text
from wayfix.connection import WayfixError
from wayfix.frames import View, frame_message
from wayfix.geometry import pose_message
from wayfix.training import OnProgress, Training
from wayfix.v1 import map_pb2
from wayfix.v1 import map_service_pb2 as service
from wayfix.v1.frame_pb2 import Camera, Image
from wayfix.v1.geometry_pb2 import Box, Pose
from wayfix.v1.map_pb2 import Grid, Landmark, MapSummary, Place, Recipe, Topology, TrainingReport
from wayfix.v1.map_service_pb2_grpc import MapServiceStub


def names(field: str, given: Sequence[str]) -> Sequence[str]:
    """Text is a sequence of names too, each one letter long."""
    if isinstance(given, str):
        raise TypeError(f"{field} is the text {given!r}; must be a list of names")
    return given


class MapClient:
    """The part of `Client` that builds and looks after maps.

    An edit waits for the server like any call, but is sent only once: if it raises a transient
    error, it may have been made. Changes to views and places reach robots with the next `train`.
    """

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self.maps = MapServiceStub(calls.channel)
        self.metadata = calls.connection.metadata_for("")

    # Maps

    def create_map(self, map: str) -> None:
        """Makes an empty map, unless there is one of that name."""
        try:
            self._calls.repeatable(self.maps.CreateMap, service.MapRequest(map=map), map)
        except WayfixError as error:
            if error.code != grpc.StatusCode.ALREADY_EXISTS:
                raise

    def list_maps(self) -> list[MapSummary]:
        return list(self._calls.repeatable(self.maps.ListMaps, Empty()).maps)

    def describe_map(self, map: str, *, with_grid: bool = False) -> service.DescribeMapResponse:
        request = service.DescribeMapRequest(map=map, with_grid=with_grid)
        return self._calls.repeatable(self.maps.DescribeMap, request, map)

    def delete_map(self, map: str) -> None:
        """Deletes a map for good, and ends its streams and its training."""
        self._calls.once(self.maps.DeleteMap, service.MapRequest(map=map), map)

    def export_map(self, map: str, path: str | Path) -> None:
        """Writes an archive. A file at `path` is replaced only once the new one is whole."""
        archives.export_map(self._calls, map, Path(path))

    def import_map(self, map: str, path: str | Path, *, replace: bool = False) -> MapSummary:
        """Restores an archive under the name `map`, whole or not at all."""
        return archives.import_map(self._calls, map, Path(path), replace)

    # Places

    def set_topology(
        self, map: str, places: Iterable[Place] = (), *, grid: Grid | None = None
    ) -> MapSummary:
        """Adds or updates these places, and replaces the grid if one is given."""
        request = service.SetTopologyRequest(map=map, topology=Topology(places=places, grid=grid))
        return self._calls.once(self.maps.SetTopology, request, map)

    def remove_place(self, map: str, place: str) -> MapSummary:
        """Removes a place and its views. Its landmarks stay, without a place."""
        request = service.RemovePlaceRequest(map=map, place=place)
        return self._calls.once(self.maps.RemovePlace, request, map)

    def rename_place(self, map: str, place: str, new_name: str) -> MapSummary:
        request = service.RenamePlaceRequest(map=map, place=place, new_name=new_name)
        return self._calls.once(self.maps.RenamePlace, request, map)

    def merge_places(self, map: str, places: Sequence[str], *, into: str) -> MapSummary:
        """Gives `into` the views, landmarks and neighbours of `places`, which are removed."""
        request = service.MergePlacesRequest(map=map, places=names("places", places), into=into)
        return self._calls.once(self.maps.MergePlaces, request, map)

    def split_place(
        self, map: str, place: str, *, first_view_id: int = 0, new_name: str = ""
    ) -> MapSummary:
        """Makes a new place of the part that begins at a view or, by default, where it changes."""
        request = service.SplitPlaceRequest(
            map=map, place=place, first_view_id=first_view_id, new_name=new_name
        )
        return self._calls.once(self.maps.SplitPlace, request, map)

    def realign(
        self, map: str, new_from_old: ArrayLike | Pose, *, grid: Grid | None = None
    ) -> MapSummary:
        """Moves the whole map into a new survey's frame. Without `grid`, the old one is moved."""
        pose = new_from_old if isinstance(new_from_old, Pose) else pose_message(new_from_old)
        request = service.RealignRequest(map=map, new_from_old=pose, grid=grid)
        return self._calls.once(self.maps.Realign, request, map)

    # Views

    def add_views(
        self, map: str, views: Iterable[View], *, recording: str, camera: Camera | None = None
    ) -> service.AddViewsResponse:
        """Adds one recording's views, in order, creating the map if need be.

        The response lists unusable frames. A cut upload raises, and is safe to repeat.
        Its `pass_ids` find the recording in the `geometry` of the next training's report.
        """
        self.create_map(map)
        start = service.AddViewsRequest.Start(map=map, recording=recording)
        if camera is not None and camera.HasField("calibration"):
            start.calibration.CopyFrom(camera.calibration)

        def requests() -> Iterator[service.AddViewsRequest]:
            yield service.AddViewsRequest(start=start)
            for index, view in enumerate(views):
                yield _view_request(view, f"{recording}/{index}")

        return self._calls.upload(self.maps.AddViews, requests(), map)

    def list_views(self, map: str) -> list[map_pb2.View]:
        pages = self._pages(self.maps.ListViews, service.ListViewsRequest(map=map))
        return [view for page in pages for view in page.views]

    def get_view_image(self, map: str, view_id: int, *, depth: bool = False) -> Image:
        """A view's stored picture, whose `data` is a JPEG file, or its depth as a PNG file."""
        request = service.GetViewImageRequest(map=map, view_id=view_id, range=depth)
        return self._calls.repeatable(self.maps.GetViewImage, request, map)

    def list_structure(self, map: str, *, with_points: bool = False) -> list[map_pb2.AdjustedView]:
        """The adjusted pose of each view that has one, in the model that serves."""
        request = service.ListStructureRequest(map=map, with_points=with_points)
        pages = self._pages(self.maps.ListStructure, request)
        return [view for page in pages for view in page.views]

    def remove_views(
        self, map: str, *, view_ids: Iterable[int] = (), pass_ids: Iterable[int] = ()
    ) -> MapSummary:
        """Removes single views and whole passes, or nothing if an id is unknown."""
        request = service.RemoveViewsRequest(map=map, view_ids=view_ids, pass_ids=pass_ids)
        return self._calls.once(self.maps.RemoveViews, request, map)

    # Models

    def train(
        self,
        map: str,
        *,
        recipe: Literal["default", "paper"] | None = None,
        tune: bool = False,
        parameters: Parameters | None = None,
        from_scratch: bool = False,
        validate_only: bool = False,
        on_progress: OnProgress = lambda _: None,
    ) -> TrainingReport:
        """Trains on the map's views, and returns once the new model serves.

        Without a `recipe`, the map keeps the one it has. A recording whose poses, depth or
        calibration contradict its pictures raises nothing, and gives no poses: its entry in the
        report's `geometry.passes` has `FIT_CONTRADICTED`, and a `finding` that says what would fit.
        `validate_only` only checks the arguments, and gives an empty report.
        """
        if recipe not in (None, "default", "paper"):
            raise ValueError(f"recipe is {recipe!r}; must be 'default' or 'paper'")
        before = MapSummary() if validate_only else self.describe_map(map).summary
        request = service.TrainRequest(
            map=map,
            recipe=Recipe.Value(f"RECIPE_{recipe.upper()}") if recipe else before.recipe,
            tune=tune,
            parameters=as_text(parameters),
            from_scratch=from_scratch,
            validate_only=validate_only,
        )
        return Training(self._calls, map, on_progress).run(request, before.model_version)

    def watch_training(
        self, map: str, *, on_progress: OnProgress = lambda _: None
    ) -> TrainingReport:
        """Follows the running training to its end, or repeats the outcome of the last."""
        return Training(self._calls, map, on_progress).watch()

    def cancel_training(self, map: str) -> None:
        """Stops the running training, if any. The old model goes on serving."""
        self._calls.once(self.maps.CancelTraining, service.MapRequest(map=map), map)

    def roll_back(self, map: str) -> MapSummary:
        """Swaps the model with the one before it."""
        return self._calls.once(self.maps.RollBack, service.MapRequest(map=map), map)

    # Refreshing

    def set_refreshing(self, map: str, allowed: bool) -> MapSummary:
        """Says whether streams with `refresh=True` may store pictures in the map as views."""
        request = service.SetRefreshingRequest(map=map, allowed=allowed)
        return self._calls.repeatable(self.maps.SetRefreshing, request, map)

    def undo_learning(
        self,
        map: str,
        *,
        robot: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> service.UndoLearningResponse:
        """Removes the views and landmarks that streams added and that match every argument given.

        Times are local unless they have a zone. It returns once the map is trained again.
        """
        request = service.UndoLearningRequest(map=map, robot=robot)
        if since is not None:
            request.since.FromDatetime(since.astimezone())
        if until is not None:
            request.until.FromDatetime(until.astimezone())
        return self._calls.once(self.maps.UndoLearning, request, map)

    # Landmarks

    def list_landmarks(
        self, map: str, *, place: str | None = None, include_retired: bool = False
    ) -> list[Landmark]:
        """Those of one place, of no place if it is empty text, or by default all."""
        request = service.ListLandmarksRequest(
            map=map, place=place, include_retired=include_retired
        )
        pages = self._pages(self.maps.ListLandmarks, request)
        return [landmark for page in pages for landmark in page.landmarks]

    def get_landmark(self, map: str, id: int) -> Landmark:
        """The id of a merged landmark leads to the one that stands for it."""
        request = service.GetLandmarkRequest(map=map, id=id)
        return self._calls.repeatable(self.maps.GetLandmark, request, map)

    def add_landmark(self, map: str, name: str, *, view_id: int, box: Sequence[int]) -> Landmark:
        """Makes a named landmark of a box in the picture that `get_view_image` gives.

        `box` is its left edge, top edge, width and height in pixels.
        """
        if len(box) != 4:
            raise ValueError(f"box has {len(box)} numbers; must be x, y, width and height")
        x, y, width, height = (round(number) for number in box)
        request = service.AddLandmarkRequest(
            map=map, name=name, view_id=view_id, box=Box(x=x, y=y, width=width, height=height)
        )
        return self._calls.once(self.maps.AddLandmark, request, map)

    def name_landmark(self, map: str, id: int, name: str, *, accept_move: bool = False) -> Landmark:
        """A named landmark is never forgotten. An empty name makes it an ordinary one again.

        With `accept_move`, it loses its position, and gets a new one at its next sighting.
        """
        request = service.NameLandmarkRequest(map=map, id=id, name=name, accept_move=accept_move)
        return self._calls.once(self.maps.NameLandmark, request, map)

    def delete_landmarks(
        self,
        map: str,
        *,
        ids: Iterable[int] | None = None,
        place: str | None = None,
        robot: str | None = None,
        since: datetime | None = None,
    ) -> int:
        """Deletes those that match every argument given, and says how many.

        `robot` is the one that added them, and `since` is local time unless it has a zone.
        A named landmark goes only if it is among `ids`.
        """
        request = service.DeleteLandmarksRequest(map=map, ids=ids, place=place, robot=robot)
        if ids is not None and not request.ids:
            return 0  # To the server, no ids would mean any.
        if since is not None:
            request.since.FromDatetime(since.astimezone())
        return self._calls.once(self.maps.DeleteLandmarks, request, map).deleted

    def _pages(
        self, method: "grpc.UnaryUnaryMultiCallable[Any, Any]", request: Any
    ) -> Iterator[Any]:
        while True:
            page = self._calls.repeatable(method, request, request.map)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token


def _view_request(view: View, default_source: str) -> service.AddViewsRequest:
    frame = frame_message(view.frame)
    frame.source = frame.source or default_source
    pose = None if view.map_from_camera is None else pose_message(view.map_from_camera)
    return service.AddViewsRequest(
        view=service.AddViewsRequest.NewView(frame=frame, place=view.place, map_from_camera=pose)
    )
