#include "server/mapping/survey_check_wording.h"

#include <cmath>
#include <numbers>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wayfix {
namespace {

double Degrees(double radians) { return radians * 180 / std::numbers::pi; }

struct Remedy {
  std::string cause;
  std::string option;  // Empty if the recording itself must be corrected.
};

std::vector<Remedy> RemediesFor(const SurveyHypothesis& hypothesis) {
  using enum PoseConvention::Axes;
  using enum PoseConvention::Inverted;
  std::vector<Remedy> remedies;
  const auto& [w_first, inverted, axes] = hypothesis.convention;
  if (w_first) remedies.push_back({"the quaternions have w first", "--quaternion-order wxyz"});
  if (inverted == kPose) {
    remedies.push_back({"the poses are inverted (camera from map)", "--invert-poses"});
  } else if (inverted == kRotation) {
    remedies.push_back({"the rotations are inverted", "--invert-rotations"});
  }
  if (axes == kBody) {
    remedies.push_back({"the poses have x forward and z up", "--pose-axes body"});
  } else if (axes == kOpenGl) {
    remedies.push_back({"the poses have z backward and y up", "--pose-axes opengl"});
  } else if (axes == kAircraft) {
    remedies.push_back({"the poses have x forward and z down", "--pose-axes aircraft"});
  }
  if (const double seconds = hypothesis.time_offset_s; seconds != 0) {
    remedies.push_back({fmt::format("the poses' clock is {:.2f} s {} the camera's",
                                    std::abs(seconds), seconds > 0 ? "ahead of" : "behind"),
                        fmt::format("--time-offset {:.2f}", seconds)});
  }
  if (hypothesis.focal_scale != 1) {
    remedies.push_back(
        {fmt::format("the focal length is {:.2f} times the calibration's", hypothesis.focal_scale),
         "--calibration FILE, for this camera at this resolution"});
  }
  if (const cv::Vec3d& turn = hypothesis.mount_turn_rad; turn != cv::Vec3d()) {
    const char* verb = turn[0] != 0 ? "tilted" : turn[1] != 0 ? "panned" : "rolled";
    remedies.push_back(
        {fmt::format("the camera is {} by {:.0f} degrees against its poses, which a wrong mount or "
                     "principal point would cause",
                     verb, Degrees(cv::norm(turn)))});
  }
  return remedies;
}

// The ratio of two units in common use, if one is within the estimate's error, and otherwise
// two digits of it.
double NearestUsualRatio(double ratio) {
  constexpr double kTolerance = 0.17;
  for (const double usual : {5.0, 10.0, 100.0, 1000.0}) {
    for (const double candidate : {usual, 1 / usual}) {
      if (std::abs(std::log(ratio / candidate)) < kTolerance) return candidate;
    }
  }
  const double step = std::pow(10, std::floor(std::log10(ratio)) - 1);
  return step * std::round(ratio / step);
}

}  // namespace

std::string DescribeHypothesis(const SurveyHypothesis& fitting, double given_rad,
                               double fitted_rad) {
  std::vector<std::string> causes;
  std::vector<std::string> options;
  for (const auto& [cause, option] : RemediesFor(fitting)) {
    causes.push_back(cause);
    if (!option.empty()) options.push_back(option);
  }
  std::string remedy = fmt::format("with {}", fmt::join(options, " "));
  if (options.size() < causes.size()) {
    remedy =
        "with the poses of the camera's optical frame" + (options.empty() ? "" : ", and " + remedy);
  }
  return fmt::format(
      "Its poses miss the points in its pictures by {:.1f} degrees, and by {:.1f} if {}. Send it "
      "again {}.",
      Degrees(given_rad), Degrees(fitted_rad), fmt::join(causes, " and "), remedy);
}

std::string DescribeDepthScale(double scale) {
  const double ratio = NearestUsualRatio(1 / scale);
  return fmt::format(
      "Its depth is about {:.4g} times what its poses imply. If depth was read as millimetres, "
      "send it again with --range-unit {:.3g}; if the depth is right, with --pose-unit {:.4g}. "
      "For a stereo pair, check the baseline.",
      ratio, 0.001 / ratio, ratio);
}

std::string DescribeSpeed(double speed_mps) {
  return fmt::format(
      "Its poses move at {:.0f} m/s, so they are not in metres. Send it again with --pose-unit "
      "0.001 for millimetres, or 0.01 for centimetres.",
      speed_mps);
}

std::string DescribeUnfitPoses(double error_rad, double motion_rad) {
  return fmt::format(
      "Its poses miss the points in its pictures by {:.1f} degrees, where those move by {:.1f}, "
      "and no usual convention, clock offset or focal length fits. Check that they are this "
      "camera's, in the frames' order and with right-handed axes, and that --calibration is this "
      "camera's.",
      Degrees(error_rad), Degrees(motion_rad));
}

std::string DescribeUnfitDepth(double error_rad) {
  return fmt::format(
      "Its depth misses the points in its pictures by {:.1f} degrees, and no --range-unit fits. "
      "Check that it is depth, not disparity, and registered to these pictures.",
      Degrees(error_rad));
}

}  // namespace wayfix
