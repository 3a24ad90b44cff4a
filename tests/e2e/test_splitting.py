"""`maps split`, in the rendered building."""

import numpy as np
import pytest

import wayfix


def places_of_views(server, map="site"):
    with wayfix.Client(server.address) as client:
        return [view.place for view in client.list_views(map)]


def neighbours(server, map="site"):
    places = server.json("maps", "show", map)[0]["topology"]["places"]
    return {place["name"]: set(place.get("neighbours", [])) for place in places}


def test_a_split_undoes_a_merge(site, survey):
    site.run("localize", "site", survey.folder, "--landmarks", "learn")
    _, kept, gone, _ = dict.fromkeys(survey.places)
    views, links, marks = places_of_views(site), neighbours(site), site.landmarks()
    site.run("maps", "merge", "site", gone, "--into", kept)

    entry = survey.paths[survey.places.index(gone)].name
    printed = site.run("maps", "split", "site", kept, "--at", entry, "--name", gone)

    assert entry in printed.splitlines()[-1]
    assert (places_of_views(site), neighbours(site)) == (views, links)
    after = site.landmarks()
    assert after.keys() == marks.keys()
    its_own = [id for id, mark in marks.items() if mark["place"] == gone]
    assert np.mean([after[id]["place"] == gone for id in its_own]) > 0.7
    results = site.json("localize", "site", survey.folder, "--use-poses")
    inside = [r for r, place in zip(results, survey.places, strict=True) if place == gone]
    assert np.mean([r.get("place") == gone for r in inside]) > 0.8


def test_a_second_pass_without_poses_is_cut_where_the_first_is(start_server, survey, drive):
    server = start_server()
    rooms = list(dict.fromkeys(survey.places))[1:3]
    truth = []
    with wayfix.Client(server.address) as client:
        for name, lap, way in (("there", survey, 1), ("back", drive, -1)):
            inside = [i for i, place in enumerate(lap.places) if place in rooms][::way]
            views = [wayfix.View(lap.paths[i].read_bytes(), "both") for i in inside]
            client.add_views("site", views, recording=name)
            truth += [lap.places[i] == rooms[1] for i in inside]

        client.split_place("site", "both", first_view_id=1 + truth.index(True))
        cut = places_of_views(server)
        client.split_place("site", "both", new_name="third")

    assert sum((place == "place-2") != own for place, own in zip(cut, truth, strict=True)) <= 3
    assert set(places_of_views(server)) == {"both", "place-2", "third"}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--at", "000000.jpg"], "is the first view of its visit"),
        (["--at", "000040.jpg"], "which is no view of"),
        (["--name", "lobby"], "there is already a place 'lobby'"),
    ],
)
def test_a_split_that_cannot_be_made_changes_nothing(site, options, complaint):
    before = site.summary()
    assert complaint in site.refusal("maps", "split", "site", "lobby", *options)
    assert site.summary() == before
