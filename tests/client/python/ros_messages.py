"""Builds ROS messages and bags with rosbags, so that tests read real serialised bytes."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from wayfix.geometry import quaternion_of


class Ros:
    def __init__(self, version=2):
        self.version = version
        self.store = get_typestore(Stores.ROS1_NOETIC if version == 1 else Stores.ROS2_HUMBLE)
        definitions = {
            "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
            "nav2_msgs/msg/Particle": "geometry_msgs/Pose pose\nfloat64 weight",
            "nav2_msgs/msg/ParticleCloud": "std_msgs/Header header\nParticle[] particles",
        }
        for name, text in definitions.items():
            self.store.register(get_types_from_msg(text, name))

    def make(self, kind, *values, **fields):
        return self.store.types[kind.replace("/", "/msg/")](*values, **fields)

    def round_trip(self, message):
        data = self.store.serialize_cdr(message, message.__msgtype__)
        return self.store.deserialize_cdr(data, message.__msgtype__)

    def header(self, time_s, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(round(time_s * 1e9), 10**9))
        return self.make("std_msgs/Header", *([0] if self.version == 1 else []), stamp, frame)

    def image(self, time_s, pixels, encoding, frame="eye", padding=0, rows=None):
        data = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
        big_endian = int(pixels.dtype.byteorder == ">")
        size = (rows or len(pixels), pixels.shape[1])
        layout = (*size, encoding, big_endian, data.shape[1])
        return self.make("sensor_msgs/Image", self.header(time_s, frame), *layout, data.ravel())

    def compressed(self, time_s, data, form="jpeg", frame="eye"):
        header = self.header(time_s, frame)
        return self.make("sensor_msgs/CompressedImage", header, form, np.frombuffer(data, np.uint8))

    def _window(self, x=0, y=0, width=0, height=0):
        return self.make("sensor_msgs/RegionOfInterest", x, y, height, width, False)

    def camera_info(self, size, k, d=(), p=(0,) * 12, model="plumb_bob", roi=(), frame="eye"):
        arrays = [np.array(values, float).ravel() for values in (d, k, np.eye(3), p)]
        fields = (self.header(1, frame), size[1], size[0], model, *arrays)
        return self.make("sensor_msgs/CameraInfo", *fields, 0, 0, self._window(*roi))

    def disparity(self, time_s, pixels, baseline_m, least):
        fields = (self.header(time_s, "eye"), self.image(time_s, pixels, "32FC1"), 50, baseline_m)
        return self.make("stereo_msgs/DisparityImage", *fields, self._window(), least, 64, 0.0625)

    def pose(self, matrix, kind="Pose", point="Point"):
        position = self.make(f"geometry_msgs/{point}", *matrix[:3, 3])
        rotation = self.make("geometry_msgs/Quaternion", *quaternion_of(matrix))
        return self.make(f"geometry_msgs/{kind}", position, rotation)

    def tf(self, time_s, parent, child, matrix):
        fields = (self.header(time_s, parent), child, self.pose(matrix, "Transform", "Vector3"))
        link = self.make("geometry_msgs/TransformStamped", *fields)
        return self.make("tf2_msgs/TFMessage", [link])

    def write_bag(self, folder, messages, storage="SQLITE3"):
        """`messages` are pairs of topic and message. They are recorded on another clock."""
        if self.version == 1:
            path, serialize = folder / "robot.bag", self.store.serialize_ros1
            writer = rosbag1.Writer(path)
        else:
            path, serialize = folder / "robot", self.store.serialize_cdr
            writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        connections = {}
        with writer:
            for index, (topic, message) in enumerate(messages):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.store)
                writer.write(connections[topic], 10**15 + index * 10**6, serialize(message, kind))
        return path
