"""From a camera's topics to frames."""

import time
from collections.abc import Callable

from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from stereo_msgs.msg import DisparityImage

from wayfix.geometry import Matrix, pose_message, rigid
from wayfix.ros import messages
from wayfix.ros.messages import Message, frame_name, stamp_ns
from wayfix.ros.pairing import Pairing
from wayfix.ros.settings import Settings
from wayfix.ros.topics import Node, listen, warn
from wayfix.ros.transforms import TransformTree
from wayfix.v1.frame_pb2 import Camera, Frame

_RANGE_TOPICS = {
    "depth": (Image, "depth", ""),
    "compressed_depth": (CompressedImage, "depth", "/compressedDepth"),
    "disparity": (DisparityImage, "disparity", ""),
}


class CameraInput:
    """Calls `on_frame` with each frame, and with all that is known of the camera by then."""

    def __init__(
        self, node: Node, settings: Settings, on_frame: Callable[[Frame, Camera], None]
    ) -> None:
        self._node = node
        self._settings = settings
        self._on_frame = on_frame
        self._last_image_ns = 0
        self._camera_info: Message | None = None
        self._baseline_m = 0.0
        self._transforms = TransformTree()
        self._pairing = Pairing()
        self._subscribe()

    def _subscribe(self) -> None:
        # As with image_transport, a transport's suffix is added after remapping.
        image_topic = self._node.resolve_topic_name("image")
        self._rectified = messages.is_rectified(image_topic)
        if self._settings.image_transport == "raw":
            listen(self._node, Image, "image", self._on_image)
        else:
            listen(self._node, CompressedImage, f"{image_topic}/compressed", self._on_image)
        info_topic = self._node.resolve_topic_name("camera_info")
        if info_topic == self._node.resolve_topic_name("camera_info", only_expand=True):
            info_topic = f"{image_topic.rpartition('/')[0]}/camera_info"
        listen(self._node, CameraInfo, info_topic, self._on_camera_info)
        if self._settings.range != "none":
            kind, topic, suffix = _RANGE_TOPICS[self._settings.range]
            listen(self._node, kind, self._node.resolve_topic_name(topic) + suffix, self._on_range)
        if not self._settings.mounting():
            from tf2_msgs.msg import TFMessage

            listen(self._node, TFMessage, "/tf_static", self._on_static_transforms, latched=True)

    def _on_static_transforms(self, message: Message) -> None:
        self._transforms.add(message, static=True)

    def _on_camera_info(self, message: Message) -> None:
        self._camera_info = message

    def _on_image(self, message: Message) -> None:
        time_ns = stamp_ns(message)
        # A little short of the period, or jitter would cost a camera at that very rate every
        # other frame.
        if 0 < time_ns - self._last_image_ns < 0.9e9 / self._settings.max_rate_hz:
            return
        self._last_image_ns = time_ns
        if self._settings.range == "none":
            self._submit(message, None)
            return
        self._pairing.add_image(message, time.monotonic())
        self._submit_pairs()

    def _on_range(self, message: Message) -> None:
        if self._settings.range == "disparity":
            self._baseline_m = messages.baseline_m(message)
        self._pairing.add_range(message)
        self._submit_pairs()

    def _submit_pairs(self) -> None:
        for image, range_image in self._pairing.take_ready(time.monotonic()):
            self._submit(image, range_image)

    def _submit(self, image: Message, range_image: Message | None) -> None:
        frame = Frame(
            image=messages.image(image),
            range=None if range_image is None else messages.range_of(range_image),
        )
        if stamp_ns(image):
            frame.capture_time.FromNanoseconds(stamp_ns(image))
        self._on_frame(frame, self._describe_camera(frame_name(image.header.frame_id)))

    def _describe_camera(self, optical_frame: str) -> Camera:
        calibration = None
        if self._camera_info is not None:
            calibration = messages.calibration(self._camera_info, rectified=self._rectified)
        if calibration is not None:
            calibration.baseline_m = self._baseline_m
        base_frame = frame_name(self._settings.base_frame)
        if mounting := self._settings.mounting():
            base_from_camera: Matrix | None = rigid(mounting[:3], mounting[3:])
        else:
            base_from_camera = self._transforms.lookup(base_frame, optical_frame)
        if base_from_camera is None:
            warn(
                self._node, f"no poses until /tf_static joins '{base_frame}' and '{optical_frame}'"
            )
            return Camera(calibration=calibration)
        return Camera(calibration=calibration, base_from_camera=pose_message(base_from_camera))
