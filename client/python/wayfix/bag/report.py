"""What a conversion tells its user about all that it left out."""

import re
from collections import Counter

from wayfix.bag.bag import Bag, Topic
from wayfix.bag.roles import Role, role_of_type

_OTHER_CHOICE = {
    Role.IMAGE: "is another image topic; --image chooses it",
    Role.DEPTH: "is range that was not chosen; --range chooses it",
    Role.DISPARITY: "is range that was not chosen; --range chooses it",
    Role.CALIBRATION: "is a calibration that was not chosen; --camera-info chooses it",
    Role.TRANSFORMS: "is the tf of another namespace",
    Role.ODOMETRY: "is odometry that was not chosen; --odometry chooses it",
}
# Types that a user may expect to have become images, range, a calibration or poses.
_UNREAD_KINDS = {
    "Pose|Path|TransformStamped|NavSatFix|Odometry": "poses come only from tf",
    "PointCloud|LaserScan": "range comes only from images",
    "Image|Video|Packet|RGBD|Calibration|CameraInfo|Imu$": "that type is not read",
}


class Report:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self._used: set[str] = set()
        self._reasons: dict[str, str] = {}

    def use(self, *topics: Topic) -> None:
        self._used.update(topic.name for topic in topics)

    def pass_over(self, topic: Topic, reason: str) -> None:
        """`reason` continues a sentence that begins with the topic's name."""
        self._reasons[topic.name] = reason

    def count_problems(self, topic: Topic, problems: Counter[str]) -> None:
        commonest = problems.most_common(3)
        if rest := problems.total() - sum(count for _, count in commonest):
            commonest.append(("other faults", rest))
        self.notes += [f"Left out {n} messages of {topic.name}: {why}." for why, n in commonest]

    def lines(self, bag: Bag) -> list[str]:
        """The notes, and then each unused topic that looks like data, once."""
        unused = [topic for topic in bag.topics if topic.name not in self._used]
        named = [
            f"  {topic.name} {reason} ({counted(topic.count, 'message')})"
            for topic in unused
            if (reason := self._reasons.get(topic.name) or why_unused(topic))
        ]
        if others := len(unused) - len(named):
            named.append(f"  {counted(others, 'topic')} of kinds that Wayfix has no use for")
        return [*bag.notes(), *self.notes, *(["Not used:", *named] if named else [])]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def why_unused(topic: Topic) -> str:
    """Continues a sentence that begins with its name. Empty unless the topic looks like data."""
    if topic.problem:
        return f"cannot be read: {topic.problem}"
    if topic.role != Role.OTHER:
        return _OTHER_CHOICE[topic.role]
    if role_of_type(topic.type) == Role.IMAGE:
        return "is neither a camera's picture nor depth, by its name and encoding"
    if topic.name.endswith("/camera_info"):
        return f"is a {topic.type}, not a CameraInfo"
    for pattern, reason in _UNREAD_KINDS.items():
        if "/action/" not in topic.type and re.search(pattern, topic.type):
            return f"is a {topic.type}, and {reason}"
    return ""
