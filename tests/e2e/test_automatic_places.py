"""The places that training finds in recordings without labels."""

import itertools

import pytest

from support.automatic_places import (
    places_of_frames,
    rooms_of_places,
    share_in_own_room,
    unlabelled,
)


def places(server):
    described = server.json("maps", "show", "site")[0]["topology"]["places"]
    return {place["name"]: set(place.get("neighbours", [])) for place in described}


@pytest.mark.parametrize("extras", [(), ("camera.yaml", "depth")])
def test_places_are_rooms_and_a_new_survey_joins_them(
    start_server, tmp_path, survey, drive, extras
):
    server = start_server()
    server.run("train", "site", unlabelled(survey, tmp_path / "monday", *extras))
    server.run("maps", "rename", "site", "place-2", "café")
    before = places(server)
    server.run("train", "site", unlabelled(drive, tmp_path / "friday", *extras))

    first = places_of_frames(server, "monday", len(survey.paths))
    assert share_in_own_room(first, survey.places) >= 0.85
    visits = [place for place, _ in itertools.groupby(first)]
    assert 4 <= len(before) <= 6
    assert visits in (list(before), [*before, "place-1"])
    assert all(b in before[a] and a in before[b] for a, b in itertools.pairwise(visits))
    assert places(server).keys() == before.keys()
    second = places_of_frames(server, "friday", len(drive.paths))
    assert share_in_own_room(second, drive.places, rooms_of_places(first, survey.places)) >= 0.8


def test_the_same_recording_changes_nothing_until_it_is_labelled(start_server, tmp_path, survey):
    server = start_server()
    recording = unlabelled(survey, tmp_path / "monday")
    server.run("train", "site", recording)
    views, before = server.summary()["views"], places(server)
    assert views < len(survey.paths)
    server.crash_and_restart()

    (again,) = server.json("train", "site", recording)

    assert again["uploads"][0]["unchanged"] == len(survey.paths)
    assert not again["report"].get("parts_trained")
    assert (server.summary()["views"], places(server)) == (views, before)
    server.run("train", "site", recording, "--labels", survey.folder / "labels.csv")
    assert server.summary()["views"] == len(survey.paths)
    assert places(server).keys() == set(survey.places)
