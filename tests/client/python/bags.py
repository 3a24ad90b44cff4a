"""The small robot whose bags the tests of wayfix-bag convert."""

import cv2
import numpy as np
from ros_messages import Ros

from support.recordings import BODY_FROM_OPTICAL
from wayfix.geometry import planar, rigid

ROS = Ros()
SIZE = (8, 6)
K = [50, 0, 4, 0, 51, 3, 0, 0, 1]
GREY = np.full((6, 8), 90, np.uint8)
# Half a metre behind the base, 0.2 m to its left and 1 m up, looking backwards.
BASE_FROM_REAR = rigid((-0.5, 0.2, 1), (0, 0, 1, 0))


def images(*times_s, ros=ROS, topic="/cam/image_raw", frame="eye"):
    return [(topic, ros.image(time_s, GREY, "mono8", frame)) for time_s in times_s]


def driving(ros=ROS, prefix="", map_from_odom=None):
    """From t = 10 to 11 the base goes 2 m along odom's x axis."""
    links = [
        (f"{prefix}/tf_static", ros.tf(0, "base_link", "mount", BASE_FROM_REAR)),
        (f"{prefix}/tf_static", ros.tf(0, "mount", "/eye", BODY_FROM_OPTICAL)),
    ]
    for time_s, x in ((10, 0), (11, 2)):
        links.append((f"{prefix}/tf", ros.tf(time_s, "odom", "base_link", planar(x, 0, 0))))
        if map_from_odom is not None:
            links.append((f"{prefix}/tf", ros.tf(time_s, "map", "odom", map_from_odom)))
    return links


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
