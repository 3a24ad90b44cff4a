"""What the node's log says of results without a fix or a pose."""

import re

from wayfix.ros.topics import Node, warn
from wayfix.text import printable
from wayfix.v1.result_pb2 import Result, Status

_MOST_TOLD = 32
_ORDINARY = (
    Status.STATUS_AMBIGUOUS,
    Status.STATUS_UNKNOWN_PLACE,
    Status.STATUS_FEATURELESS,
    Status.STATUS_SKIPPED,
)


def status_name(result: Result) -> str:
    return Status.Name(result.status).removeprefix("STATUS_")


class ReasonLog:
    """Warns of faults. Ordinary misses come at the camera's rate, so each kind is told once."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._told: set[str] = set()

    def add(self, result: Result) -> None:
        if result.reason and result.status in _ORDINARY:
            self._tell(f"{status_name(result)}: {result.reason}")
        elif result.reason:
            warn(self._node, result.reason)
        if result.no_pose_reason:
            self._tell(f"no pose: {result.no_pose_reason}")
        if result.tracking.interruption:
            warn(self._node, f"tracking starts again: {result.tracking.interruption}")
        if result.solved_frame:
            self._tell("the map's frame is Wayfix's own, not AMCL's, until `wayfix maps realign`")

    def _tell(self, text: str) -> None:
        kind = re.sub(r"[\d.]+", "", text)  # Texts that differ only in their figures are one kind.
        if kind not in self._told and len(self._told) < _MOST_TOLD:
            self._told.add(kind)
            self._node.get_logger().info(printable(text))
