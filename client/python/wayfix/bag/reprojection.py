"""Depth from one camera, as a camera beside it would have seen it."""

import functools

import cv2
import numpy as np

from wayfix.frames import Array
from wayfix.geometry import Matrix
from wayfix.v1.frame_pb2 import Calibration

# The target's grid is this much coarser than the depth's own, so that no cell falls between points.
_GRID_DENSITY = 0.9


def _matrix(c: Calibration, size: tuple[int, int]) -> Array:
    """For the calibration's images resized to `size`."""
    across, down = size[0] / c.width, size[1] / c.height
    cx, cy = (c.cx + 0.5) * across - 0.5, (c.cy + 0.5) * down - 0.5
    return np.array([[c.fx * across, 0, cx], [0, c.fy * down, cy], [0, 0, 1]])


def _is_fisheye(calibration: Calibration) -> bool:
    return calibration.lens == Calibration.LENS_EQUIDISTANT


def _rays(calibration: Calibration, size: tuple[int, int]) -> Array:
    """For each pixel, row by row, its ray's x and y at z = 1."""
    pixels = np.mgrid[: size[1], : size[0]][::-1].reshape(2, -1).T.astype(np.float32)[:, None]
    lens = _matrix(calibration, size), np.array(calibration.distortion or [0.0] * 4)
    undistort = cv2.fisheye.undistortPoints if _is_fisheye(calibration) else cv2.undistortPoints
    return np.asarray(undistort(np.ascontiguousarray(pixels), *lens)).reshape(-1, 2)


class _Grid:
    """An undistorted picture from the images' viewpoint, about as fine as the depth."""

    def __init__(self, depth: Calibration, size: tuple[int, int]) -> None:
        self._focal = (_GRID_DENSITY * _matrix(depth, size).diagonal()[:2]).tolist()
        # Twice the depth image's size holds all of it from a neighbouring viewpoint.
        self._width, self._height = 2 * size[0], 2 * size[1]
        self.outside = self._width * self._height

    def cells(self, x: Array, y: Array) -> Array:
        """The index of each ray's cell, or `outside`."""
        column = np.floor(x * self._focal[0] + self._width / 2)
        row = np.floor(y * self._focal[1] + self._height / 2)
        inside = (column >= 0) & (column < self._width) & (row >= 0) & (row < self._height)
        cells = np.full(len(x), self.outside)
        cells[inside] = row[inside].astype(int) * self._width + column[inside].astype(int)
        return cells


class Reprojection:
    """Points are drawn on a grid, where each of the image's pixels looks up its own ray."""

    def __init__(self, depth: Calibration, image: Calibration, image_from_depth: Matrix) -> None:
        self._depth = depth
        self._image = image
        self._image_from_depth = image_from_depth.astype(np.float32)
        self._tables = functools.lru_cache(maxsize=1)(self._make_tables)

    def apply(self, depth_m: Array, size: tuple[int, int]) -> Array:
        """Depth for an image of (width, height), with 0 where the depth camera saw nothing."""
        grid, directions, pixel_cells = self._tables((depth_m.shape[1], depth_m.shape[0]), size)
        x, y, z = directions * depth_m.ravel() + self._image_from_depth[:3, 3:]
        known = (depth_m.ravel() > 0) & (z > 0)
        x, y, z = x[known], y[known], z[known]
        nearest = np.full(grid.outside + 1, np.inf, np.float32)
        np.minimum.at(nearest, grid.cells(x / z, y / z), z)
        nearest[grid.outside] = np.inf
        seen = nearest[pixel_cells].reshape(size[1], size[0])
        return np.where(np.isfinite(seen), seen, 0)

    def _make_tables(
        self, depth_size: tuple[int, int], size: tuple[int, int]
    ) -> tuple[_Grid, Array, Array]:
        """The grid, each depth pixel's ray in the images' axes, and each image pixel's cell."""
        grid = _Grid(self._depth, depth_size)
        rays = np.pad(_rays(self._depth, depth_size), ((0, 0), (0, 1)), constant_values=1)
        directions = self._image_from_depth[:3, :3] @ rays.T
        return grid, directions, grid.cells(*_rays(self._image, size).T)
