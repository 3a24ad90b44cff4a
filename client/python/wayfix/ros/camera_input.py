"""From a camera's topics to frames."""

import time
from collections.abc import Callable

from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from stereo_msgs.msg import DisparityImage

from wayfix.geometry import pose_message
from wayfix.ros import messages
from wayfix.ros.messages import Message, frame_name, stamp_ns
from wayfix.ros.mounting import find_mounting
from wayfix.ros.pairing import Pairing
from wayfix.ros.sensor_topic import SensorTopic
from wayfix.ros.settings import Settings
from wayfix.ros.tf_input import TfInput
from wayfix.ros.topics import Node, listen, warn
from wayfix.v1.frame_pb2 import Calibration, Camera, Frame, Range
from wayfix.v1.geometry_pb2 import Pose

_RANGE_TOPICS = {
    "depth": (Image, "depth", ""),
    "compressed_depth": (CompressedImage, "depth", "/compressedDepth"),
    "disparity": (DisparityImage, "disparity", ""),
}
_SILENCE_S = 3


class CameraInput:
    """Calls `on_frame` with each frame, and with all that is known of the camera by then.

    Places need only the image, so a fault in any other topic never holds a frame back.
    Camera 0 is that of `image`, and the others are those of `also_images`.
    """

    def __init__(
        self,
        node: Node,
        settings: Settings,
        tf: TfInput,
        index: int,
        on_frame: Callable[[Frame, Camera], None],
    ) -> None:
        self._node = node
        self._settings = settings
        self._tf = tf
        self._on_frame = on_frame
        self._range = settings.range if index == 0 else "none"
        self._mounting = settings.mountings()[index]
        self.topic: str = node.resolve_topic_name(("image", *settings.also_images)[index])
        self._name = self.topic if settings.also_images else ""
        self._last_image_ns = 0
        self._heard_at = -float("inf")
        self._faults: list[str] = []  # Of the last frame.
        self._camera_info: Message | None = None
        self._baseline_m = 0.0
        self._pairing = Pairing()
        self._subscribe(index)

    @property
    def problem(self) -> str:
        if time.monotonic() - self._heard_at > _SILENCE_S:
            return f"no image on {self.topic}"
        return "; ".join(self._faults)

    def _subscribe(self, index: int) -> None:
        node = self._node
        # As with image_transport, a transport's suffix is added after remapping.
        if self._settings.image_transport == "raw":
            SensorTopic(node, Image, self.topic, self._on_image)
        else:
            SensorTopic(node, CompressedImage, f"{self.topic}/compressed", self._on_image)
        self._info_topic = f"{self.topic.rpartition('/')[0]}/camera_info"
        remapped = node.resolve_topic_name("camera_info")
        if index == 0 and remapped != node.resolve_topic_name("camera_info", only_expand=True):
            self._info_topic = remapped
        listen(node, CameraInfo, self._info_topic, self._on_camera_info)
        if self._range != "none":
            kind, topic, suffix = _RANGE_TOPICS[self._range]
            SensorTopic(node, kind, node.resolve_topic_name(topic) + suffix, self._on_range)
        if self._mounting is None:
            self._tf.static()

    def _on_camera_info(self, message: Message) -> None:
        self._camera_info = message

    def _on_image(self, message: Message) -> None:
        self._heard_at = time.monotonic()
        time_ns = stamp_ns(message)
        # A little short of the period, or jitter would cost a camera at that very rate every
        # other frame.
        if 0 < time_ns - self._last_image_ns < 0.9e9 / self._settings.max_rate_hz:
            return
        self._last_image_ns = time_ns
        if self._range == "none":
            self._submit(message, None)
            return
        self._pairing.add_image(message, time.monotonic())
        self._submit_pairs()

    def _on_range(self, message: Message) -> None:
        if self._range == "disparity":
            self._baseline_m = messages.baseline_m(message)
        self._pairing.add_range(message)
        self._submit_pairs()

    def _submit_pairs(self) -> None:
        for image, range_image in self._pairing.take_ready(time.monotonic()):
            self._submit(image, range_image)

    def _submit(self, image: Message, range_image: Message | None) -> None:
        self._faults = []
        frame = Frame(
            camera=self._name, image=messages.image(image), range=self._range_of(range_image)
        )
        # A driver that stamps nothing has, at best, just taken the picture.
        frame.capture_time.FromNanoseconds(
            stamp_ns(image) or self._node.get_clock().now().nanoseconds
        )
        camera = Camera(
            name=self._name,
            calibration=self._calibration((frame.image.width, frame.image.height)),
            base_from_camera=self._base_from_camera(frame_name(image.header.frame_id)),
        )
        self._on_frame(frame, camera)

    def _range_of(self, range_image: Message | None) -> Range | None:
        try:
            return None if range_image is None else messages.range_of(range_image)
        except ValueError as error:
            self._note_fault(f"no range: {error}")
            return None

    def _calibration(self, image_size: tuple[int, int]) -> Calibration | None:
        calibration = None
        try:
            if self._camera_info is not None:
                rectified = messages.is_rectified(self.topic)
                calibration = messages.calibration(
                    self._camera_info, rectified=rectified, image_size=image_size
                )
        except ValueError as error:
            self._note_fault(f"no poses: {self._info_topic}: {error}")
            return None
        if calibration is None:
            self._faults.append(f"no poses: no calibration on {self._info_topic}")
        else:
            calibration.baseline_m = self._baseline_m
        return calibration

    def _base_from_camera(self, image_frame: str) -> Pose | None:
        if self._mounting is not None:
            return pose_message(self._mounting)
        base_frame, axes = self._settings.base_frame, self._settings.camera_axes
        try:
            return pose_message(find_mounting(self._tf.static(), base_frame, image_frame, axes))
        except ValueError as error:
            self._note_fault(f"no poses: {error}")
            return None

    def _note_fault(self, text: str) -> None:
        self._faults.append(text)
        warn(self._node, text)
