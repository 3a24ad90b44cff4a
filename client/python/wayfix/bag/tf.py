"""A bag's tf tree."""

from types import SimpleNamespace

from wayfix.bag.bag import Bag, Topic
from wayfix.bag.report import Report
from wayfix.bag.roles import Role
from wayfix.ros.messages import Message, frame_name
from wayfix.ros.transforms import TransformTree


def namespace(topic: Topic) -> str:
    return topic.name.rpartition("/")[0] + "/"


def read_tf(bag: Bag, image: Topic, report: Report) -> TransformTree:
    """In a fleet's bag, takes the tf topics of the image's own robot, and the global ones."""
    topics = bag.with_role(Role.TRANSFORMS)
    own = [topic for topic in topics if image.name.startswith(namespace(topic))]
    if not own and len({namespace(topic) for topic in topics}) == 1:
        own = topics
    report.use(*own)
    tree = TransformTree()
    moving_parents: dict[str, str] = {}
    static: list[Message] = []
    for topic, _, message in bag.read(*own):
        if topic.name.endswith("tf_static"):
            static += message.transforms
            continue
        tree.add(message, static=False)
        moving_parents.update(map(_child_and_parent, message.transforms))
    # As in tf2, a frame's newest link counts, and a moving one is renewed all the time.
    parents = dict(map(_child_and_parent, static)) | moving_parents
    overruled = {}
    for link in static:
        child, parent = _child_and_parent(link)
        if child in moving_parents or parent != parents[child]:
            overruled[child] = parent
        else:
            tree.add(SimpleNamespace(transforms=[link]), static=True)
    report.notes += [
        f"In tf, the static link from '{parent}' to '{child}' was not used, since a newer one "
        f"leads there from '{parents[child]}'."
        for child, parent in overruled.items()
    ]
    return tree


def _child_and_parent(link: Message) -> tuple[str, str]:
    return frame_name(link.child_frame_id), frame_name(link.header.frame_id)
