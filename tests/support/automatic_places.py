"""Unlabelled recordings of the rendered building, and how well their places fit its rooms."""

import collections

import wayfix


def unlabelled(lap, folder, *extras):
    """A lap's pictures, with those of its other files and folders that are named."""
    folder.mkdir(parents=True)
    for name in ("rgb", *extras):
        (folder / name).symlink_to(lap.folder / name)
    return folder


def places_of_frames(server, recording, count, map="site"):
    """A frame that was dropped as a repeat is where the view before it is."""
    with wayfix.Client(server.address) as client:
        views = [view for view in client.list_views(map) if view.source.startswith(f"{recording}/")]
    kept = {view.index: view.place for view in views}
    places = [views[0].place]
    for index in range(count):
        places.append(kept.get(index, places[-1]))
    return places[1:]


def rooms_of_places(places, rooms):
    """The room that most of each place's frames are in."""
    tallies = collections.defaultdict(collections.Counter)
    for place, room in zip(places, rooms, strict=True):
        tallies[place][room] += 1
    return {place: tally.most_common(1)[0][0] for place, tally in tallies.items()}


def share_in_own_room(places, rooms, room_of=None):
    room_of = room_of or rooms_of_places(places, rooms)
    return sum(room_of.get(p) == room for p, room in zip(places, rooms, strict=True)) / len(rooms)
