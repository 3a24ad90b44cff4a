#include "common/camera.h"

#include <algorithm>
#include <cmath>

#include "common/status.h"

namespace wayfix {

Pinhole Pinhole::Resized(cv::Size new_size) const {
  const double across = static_cast<double>(new_size.width) / size.width;
  const double down = static_cast<double>(new_size.height) / size.height;
  return {new_size, fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5};
}

absl::Status Calibration::Validate() const {
  const auto finite = [](double value) { return std::isfinite(value); };
  if (pinhole.size.width <= 0 || pinhole.size.height <= 0) {
    return InvalidArgument("the calibration is for an image of {}x{}; both must be positive",
                           pinhole.size.width, pinhole.size.height);
  }
  if (!(pinhole.fx >= 1 && pinhole.fy >= 1 && finite(pinhole.fx + pinhole.fy))) {
    return InvalidArgument("the focal lengths are {} and {}; both must be at least 1 pixel",
                           pinhole.fx, pinhole.fy);
  }
  if (!finite(pinhole.cx + pinhole.cy) || !std::ranges::all_of(distortion, finite)) {
    return InvalidArgument("the calibration holds a number that is not finite");
  }
  const std::size_t count = distortion.size();
  if (lens == Lens::kEquidistant ? count != 4
                                 : count != 0 && count != 4 && count != 5 && count != 8) {
    return InvalidArgument("the calibration has {} distortion coefficients; this lens takes {}",
                           count, lens == Lens::kEquidistant ? "4" : "0, 4, 5 or 8");
  }
  if (!(baseline_m >= 0 && finite(baseline_m))) {
    return InvalidArgument("baseline_m is {}; must be zero or positive", baseline_m);
  }
  return absl::OkStatus();
}

bool Calibration::distorts() const {
  // An equidistant lens bends lines even when its coefficients are zero.
  return lens == Lens::kEquidistant ||
         std::ranges::any_of(distortion, [](double k) { return k != 0; });
}

}  // namespace wayfix
