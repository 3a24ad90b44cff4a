#include "common/camera.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/bounds.h"
#include "common/status.h"

namespace wayfix {
namespace {

// A coefficient is judged by its term at the picture's edge, since a long lens rightly has huge
// coefficients for its tiny radii.
absl::Status CheckDistortion(const Calibration& calibration) {
  // Terms are near 1 at most, except in rational models, whose fits may cancel thousands.
  constexpr double kLargestTerm = 1e5;
  constexpr std::array kRadialTangentialPowers = {2, 4, 1, 1, 6, 2, 4, 6};
  const auto& [pinhole, lens, distortion, baseline_m] = calibration;
  const bool fisheye = lens == Lens::kEquidistant;
  const int count = static_cast<int>(distortion.size());
  if (fisheye ? count != 4 : count != 0 && count != 4 && count != 5 && count != 8) {
    return InvalidArgument("the calibration has {} distortion coefficients; this lens takes {}",
                           count, fisheye ? "4" : "0, 4, 5 or 8");
  }
  const double radius = std::min(
      1.0, std::max(pinhole.size.width / pinhole.fx, pinhole.size.height / pinhole.fy) / 2);
  for (int i = 0; i < count; ++i) {
    const int power = fisheye ? 2 * (i + 1) : kRadialTangentialPowers[i];
    if (const double most = kLargestTerm / std::pow(radius, power);
        !(std::abs(distortion[i]) <= most)) {
      return InvalidArgument(
          "distortion[{}] is {}; must be finite, and within ±{:.3g} for this lens", i,
          distortion[i], most);
    }
  }
  return absl::OkStatus();
}

}  // namespace

Pinhole Pinhole::Resized(cv::Size new_size) const {
  const double across = static_cast<double>(new_size.width) / size.width;
  const double down = static_cast<double>(new_size.height) / size.height;
  return {new_size, fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5};
}

absl::Status Calibration::Validate() const {
  // Anamorphic lenses, single fields of video and binning along one axis reach 2 or 4.
  constexpr double kMaxPixelAspect = 10;
  constexpr double kMaxBaselineM = 100;
  if (pinhole.size.width <= 0 || pinhole.size.height <= 0) {
    return InvalidArgument("the calibration is for an image of {}x{}; both must be positive",
                           pinhole.size.width, pinhole.size.height);
  }
  if (!(pinhole.fx >= 1 && pinhole.fy >= 1)) {
    return InvalidArgument("the focal lengths are {} and {}; both must be at least 1 pixel",
                           pinhole.fx, pinhole.fy);
  }
  RETURN_IF_ERROR(CheckOptics(pinhole));
  if (std::max(pinhole.fx, pinhole.fy) > kMaxPixelAspect * std::min(pinhole.fx, pinhole.fy)) {
    return InvalidArgument("fx is {} and fy is {}; neither may be over {} times the other",
                           pinhole.fx, pinhole.fy, kMaxPixelAspect);
  }
  RETURN_IF_ERROR(CheckDistortion(*this));
  if (!(baseline_m >= 0 && baseline_m <= kMaxBaselineM)) {
    return InvalidArgument("baseline_m is {}; must be from 0 to {} metres", baseline_m,
                           kMaxBaselineM);
  }
  return absl::OkStatus();
}

bool Calibration::distorts() const {
  // An equidistant lens bends lines even when its coefficients are zero.
  return lens == Lens::kEquidistant ||
         std::ranges::any_of(distortion, [](double k) { return k != 0; });
}

}  // namespace wayfix
