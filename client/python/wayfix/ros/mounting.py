"""Where a camera's optical frame is on the base, by tf."""

from wayfix.geometry import Matrix, rigid, separation
from wayfix.ros.transforms import TransformTree

# REP 103: a body frame has x forward and z up, an optical frame z forward and y down.
BODY_FROM_OPTICAL = rigid((0, 0, 0), (-0.5, 0.5, -0.5, 0.5))
# Drivers write a right angle as 1.57, and add their calibration's few degrees.
_SAME_AXES_RAD = 0.1
# The sine of the slope, 17°, beyond which an axis is not level.
_LEVEL = 0.3


def find_mounting(tree: TransformTree, base_frame: str, image_frame: str, axes: str) -> Matrix:
    """base_from_camera for images stamped with `image_frame`, or ValueError saying what lacks."""
    base_from_frame = tree.lookup(base_frame, image_frame)
    if base_from_frame is None:
        raise ValueError(f"/tf_static does not join '{base_frame}' and '{image_frame}'")
    if axes == "body":
        return base_from_frame @ BODY_FROM_OPTICAL
    if axes == "optical" or "optical" in image_frame:
        return base_from_frame
    # Simulators stamp images with the camera's body frame, and hang the optical one from it.
    for child in tree.children(image_frame):
        link = tree.lookup(image_frame, child) if "optical" in child else None
        if link is not None and separation(link, BODY_FROM_OPTICAL)[1] < _SAME_AXES_RAD:
            return base_from_frame @ link
    _, y_up, z_up = base_from_frame[2, :3]
    if abs(y_up) < _LEVEL < z_up:
        raise ValueError(
            f"the z axis of '{image_frame}' points up. If its x axis is the way the camera looks, "
            "set camera_axes:=body; if the camera does face the ceiling, camera_axes:=optical"
        )
    return base_from_frame
