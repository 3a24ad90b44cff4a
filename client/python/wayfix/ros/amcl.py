"""What the node hears from AMCL and RViz, and what it tells AMCL."""

from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped

from wayfix.geometry import Matrix, checked_covariance, pose_matrix
from wayfix.ros import messages
from wayfix.ros.messages import Message, frame_name, stamp_ns
from wayfix.ros.reports import stamped_pose
from wayfix.ros.seeding import Seeder
from wayfix.ros.settings import Settings
from wayfix.ros.topics import LATCHED, Node, listen, warn
from wayfix.tracking import PoseTracker
from wayfix.v1.frame_pb2 import PoseBelief
from wayfix.v1.result_pb2 import Result

# An initial pose is planar: its zeros for height and tilt mean unknown, not exact. One typed by
# hand often has no covariance at all. In metres and radians:
_LEAST_INITIAL_SIGMAS = np.array([0.1, 0.1, 0.5, 0.05, 0.05, 0.05])


class Amcl:
    """Keeps AMCL's latest estimate as `pose_belief` and, if asked, seeds it.

    `on_initial_pose` gets the pose and covariance of anyone else's `initialpose`.
    """

    def __init__(
        self,
        node: Node,
        settings: Settings,
        tracker: PoseTracker,
        on_initial_pose: Callable[[Matrix, Matrix], None],
    ) -> None:
        self._node = node
        self._settings = settings
        self._tracker = tracker
        self._on_initial_pose = on_initial_pose
        self._map = settings.map
        self._seeder = Seeder(tracker, self._map, settings.seed_interval_s)
        self._last_seed: Message | None = None
        self.pose_belief: PoseBelief | None = None
        kind = PoseWithCovarianceStamped
        listen(node, kind, "initialpose", self._on_initial_message, 1)
        if settings.seed_initial_pose:
            self._initial_pose = node.create_publisher(kind, "initialpose", 1)
            if settings.landmarks == "off":
                warn(node, "AMCL will not be seeded: landmarks is 'off', which gives no poses")
        if settings.seed_initial_pose or settings.pose_belief == "pose":
            # Nav2 latches the pose of a parked robot; other localizers latch nothing.
            listen(node, kind, "amcl_pose", self._on_pose, LATCHED)
            listen(node, kind, "amcl_pose", self._on_pose)
        if settings.pose_belief == "pose_array":
            listen(node, PoseArray, "particle_cloud", self._on_particles)
        elif settings.pose_belief == "particle_cloud":
            from nav2_msgs.msg import ParticleCloud

            listen(node, ParticleCloud, "particle_cloud", self._on_particles)

    def change_map(self, map: str) -> None:
        """AMCL has this map's grid now, so what it said of another is void."""
        if map != self._map:
            self._map = map
            self._seeder = Seeder(self._tracker, map, self._settings.seed_interval_s)
            self.pose_belief = None

    def consider(self, result: Result) -> None:
        """Takes a result whose poses are the robot's."""
        if not self._settings.seed_initial_pose:
            return
        if seed := self._seeder.add_result(result, self._node.get_clock().now().nanoseconds):
            self._node.get_logger().info(f"seeding AMCL in {result.place!r}")
            self._last_seed = stamped_pose(
                self._settings.map_frame, seed.time_ns, seed.map_from_base, seed.covariance
            )
            self._initial_pose.publish(self._last_seed)

    def _on_initial_message(self, message: Message) -> None:
        seed = self._last_seed
        if seed is not None and (message.header, message.pose.pose) == (
            seed.header,
            seed.pose.pose,
        ):
            return
        self._check_in_map_frame(message)
        covariance = checked_covariance(message.pose.covariance)
        np.fill_diagonal(covariance, np.maximum(np.diag(covariance), _LEAST_INITIAL_SIGMAS**2))
        self._on_initial_pose(pose_matrix(message.pose.pose), covariance)
        self.pose_belief = None  # It is from before AMCL heard the same.

    def _on_pose(self, message: Message) -> None:
        self._check_in_map_frame(message)
        if self._settings.pose_belief == "pose":
            self._believe(messages.gaussian_belief(message))
        self._seeder.add_amcl_pose(stamp_ns(message), pose_matrix(message.pose.pose))

    def _on_particles(self, message: Message) -> None:
        self._check_in_map_frame(message)
        belief = messages.particle_belief(message)
        self.pose_belief = None
        if belief.particles.particles:
            self._believe(belief)

    def _believe(self, belief: PoseBelief) -> None:
        belief.map = self._map
        self.pose_belief = belief

    def _check_in_map_frame(self, message: Message) -> None:
        frame = frame_name(message.header.frame_id)
        if frame != self._settings.map_frame:
            raise ValueError(f"it is in '{frame}', but map_frame is '{self._settings.map_frame}'")
