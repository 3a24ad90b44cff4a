"""The node reads video and stereo pairs through the decoders of wayfix-bag."""

import itertools

import cv2
import numpy as np
import pytest
from videos import packets

from wayfix.v1.frame_pb2 import Range

pytest.importorskip("rclpy", reason="PyPI has ROS 2 only for Python 3.11 on x86-64")

from ros_robot import Robot
from sensor_msgs.msg import CameraInfo, CompressedImage, Image


@pytest.fixture
def robot():
    with Robot.running() as running:
        yield running


def test_video_reaches_the_server_as_pictures_with_their_own_times(robot, scripted):
    stream = itertools.cycle(packets("libx264", 0))
    numbers = {}

    def send_packet():
        numbers[robot.time_ns], data = next(stream)
        message = CompressedImage(header=robot.header("cam"), format="h264", data=data)
        robot.publish("cam/image/compressed", message, 100)

    robot.habits = [send_packet]
    robot.launch(server=scripted.address, image_transport="compressed", max_rate_hz="4.0")
    robot.run_until(lambda: len(scripted.frames) >= 5)

    # A loaded machine may lose a packet, which darkens the pictures up to the next key frame.
    def is_right(frame):
        picture = cv2.imdecode(np.frombuffer(frame.image.data, np.uint8), cv2.IMREAD_COLOR)
        number = numbers[frame.capture_time.ToNanoseconds()]
        return number % 6 != 0 and abs(picture.mean() - 20 * number) < 5

    robot.run_until(lambda: sum(map(is_right, list(scripted.frames))) >= 3)


def test_right_image_and_baseline_reach_the_server(robot, scripted):
    def send_pair():
        for side, level, shift in (("left", 1, 0), ("right", 2, -0.9)):
            size = {"header": robot.header(side), "width": 8, "height": 6}
            projection = np.array([9, 0, 4, shift, 0, 9, 3, 0, 0, 0, 1.0, 0])
            robot.publish(f"{side}/camera_info", CameraInfo(**size, p=projection))
            image = Image(**size, encoding="mono8", step=8, data=bytes([level] * 48))
            robot.publish(f"{side}/image_rect", image)

    robot.habits = [send_pair]
    topics = {"image": "left/image_rect", "right": "right/image_rect"}
    robot.launch(server=scripted.address, range="right", **topics)
    robot.run_until(lambda: any(s.cameras[0].calibration.baseline_m for s in scripted.starts))
    robot.run_until(lambda: any(frame.HasField("range") for frame in scripted.frames))

    paired = next(frame for frame in scripted.frames if frame.HasField("range"))
    assert (paired.range.kind, paired.range.image.data[0]) == (Range.KIND_RIGHT_IMAGE, 2)
    assert scripted.starts[-1].cameras[0].calibration.baseline_m == pytest.approx(0.1)
