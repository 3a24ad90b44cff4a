// Makes one camera's picture look like another's.
#pragma once

#include "common/frame.h"

namespace wayfix {

// A turn and a magnification of a picture about its centre, and then a tilt of its camera.
struct Warp {
  float roll_rad = 0;  // Clockwise on the screen.
  float zoom = 1;
  float tilt_rad = 0;  // Positive moves the scene up the screen.

  Warp Then(const Warp& next) const {
    return {roll_rad + next.roll_rad, zoom * next.zoom, tilt_rad + next.tilt_rad};
  }
  bool operator==(const Warp&) const = default;
};

// Of a camera without a calibration, across its picture.
inline constexpr double kAssumedFieldOfViewDeg = 70;
double AssumedFocalLength(double picture_width);

// A picture at the scale at which patches are described.
struct UprightImage {
  cv::Mat1b grey;
  cv::Point2f center_px;  // Where the optical axis meets it.
  float focal_px = 0;     // 0 if unknown.
  bool warped = false;    // False if `grey` is just the frame's WorkingImage.
};

// The focal length that the frame's WorkingImage has, or 0 without a calibration.
float WorkingFocalPx(const Frame& frame);

// `working` is the frame's WorkingImage. Where both are known, the frame is first brought to
// `map_focal_px`, so that a thing covers as many pixels as it does in the views.
UprightImage MakeUpright(const Frame& frame, const cv::Mat1b& working, float map_focal_px,
                         const Warp& warp);

// The pixel of a frame of `size` that MakeUpright moves to `from_center_px` off its `center_px`.
cv::Point2f UndoUpright(cv::Point2f from_center_px, cv::Size size,
                        const std::optional<Pinhole>& pinhole, float map_focal_px,
                        const Warp& warp);

// False for a picture that is tiny, blank, or nothing but a glow and noise, as under a lens cap.
bool ShowsAnything(const Frame& frame, const cv::Mat1b& working);

}  // namespace wayfix
