"""The node's health on /diagnostics."""

from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticArray

from wayfix.ros.messages import Message
from wayfix.ros.reasons import status_name
from wayfix.ros.reports import ERROR, OK, WARN, entry, stamped_entries
from wayfix.ros.settings import Settings
from wayfix.ros.topics import Node
from wayfix.tracking import TrackedPose
from wayfix.v1.result_pb2 import STATUS_LOCALIZED, Result


@dataclass(frozen=True)
class Health:
    """Each problem is in words, and empty if there is none."""

    link_problem: str
    camera_problems: list[str]
    odometry_problem: str
    tf_problem: str
    pose: TrackedPose | None
    last_result: Result | None


class Diagnostics:
    def __init__(self, node: Node, settings: Settings, robot: str) -> None:
        self._node = node
        self._settings = settings
        self._robot = robot
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def publish(self, health: Health) -> None:
        entries = [self._server(health), self._inputs(health), self._localization(health)]
        for each in entries:
            each.name = f"{self._node.get_fully_qualified_name()[1:]}: {each.name}"
            each.hardware_id = self._robot
        self._publisher.publish(stamped_entries(self._node.get_clock().now().nanoseconds, entries))

    def _server(self, health: Health) -> Message:
        if health.link_problem or health.last_result is None:
            level = ERROR if health.link_problem else WARN
            return entry("server", level, health.link_problem or "no answer yet", {})
        values = {
            "model_version": str(health.last_result.model_version),
            "server_ms": f"{health.last_result.timing.total_ms:.0f}",
        }
        if refusal := health.last_result.refreshing.reason:
            return entry("server", WARN, f"answering, but not refreshing: {refusal}", values)
        return entry("server", OK, "answering", values)

    def _inputs(self, health: Health) -> Message:
        problems = list(health.camera_problems)
        # A robot that asks only for places needs no odometry.
        if self._settings.publish_tf or self._settings.seed_initial_pose:
            problems.append(health.odometry_problem)
        text = "; ".join(filter(None, problems))
        values = {"odometry": health.odometry_problem or "arriving"}
        return entry("inputs", WARN if text else OK, text or "arriving", values)

    def _localization(self, health: Health) -> Message:
        result = None if health.link_problem else health.last_result
        pose = None if health.odometry_problem else health.pose
        values = {"status": "NO_ANSWER" if result is None else status_name(result)}
        if result is not None:
            values |= {"map": result.map, "frame": "solved" if result.solved_frame else "given"}
        if pose is not None:
            values |= {"map": pose.map, "sigma_m": f"{pose.sigma_m:.3f}"}
        reason = "no answer" if result is None else result.reason or result.no_pose_reason
        if health.tf_problem:
            level, text = ERROR, health.tf_problem
        elif pose is None and self._settings.publish_tf:
            cause = health.odometry_problem or reason or "no verified pose yet"
            level, text = ERROR, f"no transform: {cause}"
        elif result is not None and result.status == STATUS_LOCALIZED:
            level, text = OK, f"localized in {result.place}"
        else:
            level, text = WARN, reason if pose is None else f"on odometry alone: {reason}"
        return entry("localization", level, text, values)
