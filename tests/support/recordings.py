"""Reads what `wayfix simulate` writes."""

import csv

import cv2
import numpy as np
from ruamel.yaml import YAML

import wayfix
from wayfix.geometry import rigid

# A camera that looks along the base's x axis.
BODY_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


def read_yaml(path):
    return YAML(typ="safe").load(path)


def read_poses(path):
    return [rigid(row[1:4], row[4:]) for row in np.loadtxt(path, ndmin=2)]


class Recording:
    """A pass of the rendered building."""

    def __init__(self, folder):
        self.folder = folder
        self.paths = sorted(folder.glob("rgb/*.jpg"))
        with (folder / "labels.csv").open() as table:
            self.places = [row["place"] for row in csv.DictReader(table)]
        self.poses = read_poses(folder / "poses.txt")
        self.matrix = read_yaml(folder / "camera.yaml")["camera_matrix"]["data"]
        self.camera = wayfix.camera(self.matrix, (320, 240))

    def image(self, index):
        return cv2.imread(str(self.paths[index]))

    def depth_mm(self, index):
        path = self.folder / "depth" / f"{self.paths[index].stem}.png"
        return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)

    def views(self):
        for i, path in enumerate(self.paths):
            frame = wayfix.Frame(path.read_bytes(), depth=self.depth_mm(i))
            yield wayfix.View(frame, self.places[i], self.poses[i])
