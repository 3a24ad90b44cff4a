"""What the node hears from AMCL, and what it tells it."""

from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry

from wayfix.geometry import Matrix, pose_matrix, quaternion_of
from wayfix.ros import messages
from wayfix.ros.messages import Message, frame_name, stamp_ns
from wayfix.ros.seeding import Seeder
from wayfix.ros.settings import Settings
from wayfix.ros.topics import Node, listen
from wayfix.v1.frame_pb2 import PoseBelief
from wayfix.v1.result_pb2 import Result


def stamped_pose(frame: str, time_ns: int, pose: Matrix, covariance: list[float]) -> Message:
    message = PoseWithCovarianceStamped()
    message.header.frame_id = frame
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(time_ns, 10**9)
    p, q = message.pose.pose.position, message.pose.pose.orientation
    p.x, p.y, p.z = pose[:3, 3].tolist()
    q.x, q.y, q.z, q.w = quaternion_of(pose).tolist()
    message.pose.covariance = covariance
    return message


class Amcl:
    """Keeps AMCL's latest estimate as `pose_belief` and, if asked, seeds it."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node = node
        self._settings = settings
        self._seeder = Seeder(settings.seed_interval_s)
        self.pose_belief: PoseBelief | None = None
        if settings.seed_initial_pose:
            self._initial_pose = node.create_publisher(PoseWithCovarianceStamped, "initialpose", 1)
            listen(node, Odometry, "odom", self._on_odometry)
        if settings.seed_initial_pose or settings.pose_belief == "pose":
            # Nav2 latches the pose of a parked robot; other localizers latch nothing.
            for latched in (True, False):
                listen(node, PoseWithCovarianceStamped, "amcl_pose", self._on_pose, latched=latched)
        if settings.pose_belief == "pose_array":
            listen(node, PoseArray, "particle_cloud", self._on_particles)
        elif settings.pose_belief == "particle_cloud":
            from nav2_msgs.msg import ParticleCloud

            listen(node, ParticleCloud, "particle_cloud", self._on_particles)

    def consider(self, result: Result) -> None:
        """Takes a result whose poses are the robot's."""
        if not self._settings.seed_initial_pose:
            return
        if fix := self._seeder.add_result(result, self._node.get_clock().now().nanoseconds):
            self._node.get_logger().info(f"seeding AMCL in {result.place!r}")
            frame, covariance = self._settings.map_frame, fix.spread.covariance()
            self._initial_pose.publish(
                stamped_pose(frame, fix.time_ns, fix.map_from_base, covariance)
            )

    def _on_odometry(self, message: Message) -> None:
        self._seeder.add_odometry(stamp_ns(message), pose_matrix(message.pose.pose))

    def _on_pose(self, message: Message) -> None:
        self._check_in_map_frame(message)
        if self._settings.pose_belief == "pose":
            self.pose_belief = messages.gaussian_belief(message)
        self._seeder.add_amcl_pose(stamp_ns(message), pose_matrix(message.pose.pose))

    def _on_particles(self, message: Message) -> None:
        self._check_in_map_frame(message)
        belief = messages.particle_belief(message)
        self.pose_belief = belief if belief.particles.particles else None

    def _check_in_map_frame(self, message: Message) -> None:
        frame = frame_name(message.header.frame_id)
        if frame != frame_name(self._settings.map_frame):
            raise ValueError(f"it is in '{frame}', but map_frame is '{self._settings.map_frame}'")
