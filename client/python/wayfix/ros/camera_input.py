"""From a camera's topics to frames."""

import time
from collections.abc import Callable

from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from stereo_msgs.msg import DisparityImage

from wayfix.geometry import pose_message
from wayfix.ros import messages, video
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
        self._right_info: Message | None = None
        self._baseline_m = 0.0
        self._video: video.VideoDecoder | None = None
        self._pairing = Pairing()
        self._subscribe(index)

    @property
    def problem(self) -> str:
        if time.monotonic() - self._heard_at > _SILENCE_S:
            return f"no image on {self.topic}"
        return "; ".join(self._faults)

    def _subscribe(self, index: int) -> None:
        node = self._node
        self._subscribe_to_images(self.topic, self._on_image)
        self._info_topic = f"{self.topic.rpartition('/')[0]}/camera_info"
        remapped = node.resolve_topic_name("camera_info")
        if index == 0 and remapped != node.resolve_topic_name("camera_info", only_expand=True):
            self._info_topic = remapped
        listen(node, CameraInfo, self._info_topic, self._on_camera_info)
        if self._range == "right":
            right = node.resolve_topic_name("right")
            self._subscribe_to_images(right, self._on_range)
            listen(node, CameraInfo, f"{right.rpartition('/')[0]}/camera_info", self._on_right_info)
        elif self._range != "none":
            kind, topic, suffix = _RANGE_TOPICS[self._range]
            SensorTopic(node, kind, node.resolve_topic_name(topic) + suffix, self._on_range)
        if self._mounting is None:
            self._tf.static()

    def _subscribe_to_images(self, topic: str, handler: Callable[[Message], None]) -> None:
        # As with image_transport, a transport's suffix is added after remapping.
        if self._settings.image_transport == "raw":
            SensorTopic(self._node, Image, topic, handler)
        else:
            SensorTopic(self._node, CompressedImage, f"{topic}/compressed", handler)

    def _on_right_info(self, message: Message) -> None:
        self._right_info = message

    def _on_camera_info(self, message: Message) -> None:
        self._camera_info = message

    def _on_image(self, message: Message) -> None:
        self._heard_at = time.monotonic()
        if codec := video.codec_of(message):
            # Every packet is decoded, whatever the rate, since each builds on those before it.
            self._video = self._video or video.VideoDecoder(codec)
            for time_ns, picture in self._video.add(message, stamp_ns(message)):
                if self._take_turn(time_ns):
                    self._on_still(video.as_still(picture, message.header.frame_id, time_ns))
        elif self._take_turn(stamp_ns(message)):
            self._on_still(message)

    def _take_turn(self, time_ns: int) -> bool:
        # A little short of the period, or jitter would cost a camera at that very rate every
        # other frame.
        if 0 < time_ns - self._last_image_ns < 0.9e9 / self._settings.max_rate_hz:
            return False
        self._last_image_ns = time_ns
        return True

    def _on_still(self, message: Message) -> None:
        if self._range == "none":
            self._submit(message, None)
            return
        self._pairing.add_image(message, time.monotonic())
        self._submit_pairs()

    def _on_range(self, message: Message) -> None:
        if self._range == "disparity":
            self._baseline_m = messages.baseline_m(message)
        elif self._camera_info is not None and self._right_info is not None:
            self._baseline_m = messages.pair_baseline_m(self._camera_info, self._right_info)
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
            if range_image is None:
                return None
            if self._range != "right":
                return messages.range_of(range_image)
            if not messages.is_rectified(self.topic) or video.codec_of(range_image):
                raise ValueError("a pair must be rectified stills, with 'rect' in their topics")
            return Range(kind=Range.KIND_RIGHT_IMAGE, image=messages.image(range_image))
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
