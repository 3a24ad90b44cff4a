"""Depth from one camera, as a camera beside it would have seen it."""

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


class Reprojection:
    """Points are drawn on an undistorted grid, where each of the image's pixels finds its ray."""

    def __init__(self, depth: Calibration, image: Calibration, image_from_depth: Matrix) -> None:
        self._depth = depth
        self._image = image
        self._image_from_depth = image_from_depth.astype(np.float32)
        self._rays: dict[tuple[bool, tuple[int, int]], Array] = {}

    def apply(self, depth_m: Array, size: tuple[int, int]) -> Array:
        """Depth for an image of (width, height), with 0 where the depth camera saw nothing."""
        own_size = (depth_m.shape[1], depth_m.shape[0])
        known = np.flatnonzero(depth_m > 0)
        z = depth_m.ravel()[known, None]
        points = np.hstack([self._rays_of(True, own_size)[known] * z, z])
        points = points @ self._image_from_depth[:3, :3].T + self._image_from_depth[:3, 3]
        points = points[points[:, 2] > 0]

        focal = _GRID_DENSITY * _matrix(self._depth, own_size).diagonal()[:2].astype(np.float32)
        # Twice the depth image's size holds all of it from any viewpoint that is reprojected.
        grid = 2 * np.array(own_size)

        def cells(rays: Array) -> Array:
            """Indices into the grid, or one past its end."""
            at = np.floor(rays * focal + grid // 2)
            inside = ((at >= 0) & (at < grid)).all(axis=1)
            return np.asarray(np.where(inside, at @ (1, grid[0]), grid.prod()), np.intp)

        nearest = np.full(grid.prod() + 1, np.inf, np.float32)
        np.minimum.at(nearest, cells(points[:, :2] / points[:, 2:]), points[:, 2])
        nearest[-1] = np.inf
        seen = nearest[cells(self._rays_of(False, size))].reshape(size[1], size[0])
        return np.where(np.isfinite(seen), seen, 0)

    def _rays_of(self, of_depth: bool, size: tuple[int, int]) -> Array:
        if (of_depth, size) not in self._rays:
            self._rays[of_depth, size] = _rays(self._depth if of_depth else self._image, size)
        return self._rays[of_depth, size]
