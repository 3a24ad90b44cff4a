#include "server/mapping/survey_check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/status.h"
#include "server/mapping/median.h"
#include "server/mapping/survey_check_misfit.h"
#include "server/mapping/survey_check_wording.h"

namespace wayfix {
namespace {

using Fit = PassVerdict::Fit;

// Keypoints and a good calibration leave about this error, so a lower one counts as no better.
constexpr double kNoiseRad = 0.1 * kDegree;
// What a particle filter's jitter causes: 1 degree and 5 cm in each of two views, seen at 2 m.
constexpr double kJitterRad = 2.5 * kDegree;
// No hypothesis explains random errors. One that divides the error of a full sample of pairs by
// this much has found a systematic error.
constexpr double kSignificantGain = 2;
// Poses that leave this share of the image motion unexplained, beyond jitter, describe some other
// motion.
constexpr double kGrossShare = 0.25;
// Smaller errors of the calibration, the mount and the scale are reported, and do not fail a pass.
constexpr double kGrossFocalRatio = 1.2;
constexpr double kGrossTurnRad = 15 * kDegree;
constexpr double kGrossScaleRatio = 1.3;
// Covers the 37 s between TAI and UTC.
constexpr double kLongestOffsetS = 40;

struct Scored {
  SurveyHypothesis hypothesis;
  double error_rad = 0;
};

double Gain(double error_rad, double better_rad) {
  return (error_rad + kNoiseRad) / (better_rad + kNoiseRad);
}

// With few pairs some hypothesis fits the noise by chance, so the gain must then be larger.
bool IsSignificant(const SurveyMisfit& misfit, double error_rad, double better_rad) {
  const double shortfall = double{kCheckPairs} / static_cast<double>(misfit.pairs().size());
  return Gain(error_rad, better_rad) > kSignificantGain * std::sqrt(shortfall);
}

bool Exceeds(double scale, double ratio) { return std::max(scale, 1 / scale) > ratio; }

// A line search from `start`: `set` gives one quantity each multiple of `step` in [-reach, reach],
// and then values ten times as dense around the best.
template <typename Set>
Scored Scan(const SurveyMisfit& misfit, const Scored& start, double reach, double step, Set set) {
  Scored best = start;
  double best_value = 0;
  const auto sweep = [&](double middle, int steps, double stride) {
    for (int i = -steps; i <= steps; ++i) {
      SurveyHypothesis hypothesis = start.hypothesis;
      set(hypothesis, middle + i * stride);
      if (const double error_rad = misfit.Of(hypothesis); error_rad < best.error_rad) {
        best = {hypothesis, error_rad};
        best_value = middle + i * stride;
      }
    }
  };
  sweep(0, static_cast<int>(std::lround(reach / step)), step);
  sweep(best_value, 9, step / 10);
  return best;
}

// Simple motion, such as a straight drive, fits several conventions. Of those, one that leaves the
// camera upright in a map with z up is likelier, and then one with fewer departures.
Scored BestConvention(const SurveyMisfit& misfit) {
  using enum PoseConvention::Axes;
  using enum PoseConvention::Inverted;
  std::vector<Scored> all;
  for (const auto inverted : {kNothing, kPose, kRotation}) {
    for (const bool w_first : {false, true}) {
      for (const auto axes : {kOptical, kBody, kOpenGl, kAircraft}) {
        const SurveyHypothesis hypothesis{.convention = {w_first, inverted, axes}};
        all.push_back({hypothesis, misfit.Of(hypothesis)});
      }
    }
  }
  const double least_rad = std::ranges::min(all, {}, &Scored::error_rad).error_rad;
  return std::ranges::min(all, {}, [&](const Scored& each) {
    constexpr double kTie = 1.25;
    const PoseConvention& convention = each.hypothesis.convention;
    const Rigid3 pose = convention.ToMapFromCamera(*misfit.pairs().front().first->map_from_camera);
    return std::tuple(each.error_rad > kTie * least_rad + kNoiseRad, pose.rotation(2, 1) > -0.5,
                      int{convention.w_first} + int{convention.inverted != kNothing} +
                          int{convention.axes != kOptical},
                      each.error_rad);
  });
}

// The single change of clock, focal length or mount that fits best.
Scored BestAdjustment(const SurveyMisfit& misfit, const Scored& start) {
  std::vector<Scored> all = {
      Scan(
          misfit, start, kLongestOffsetS, 0.1,
          [](SurveyHypothesis& hypothesis, double seconds) { hypothesis.time_offset_s = seconds; }),
      Scan(misfit, start, std::log(5.0), 0.1, [](SurveyHypothesis& hypothesis, double log) {
        hypothesis.focal_scale = std::exp(log);
      })};
  for (int axis = 0; axis < 3; ++axis) {
    all.push_back(Scan(misfit, start, std::numbers::pi, 10 * kDegree,
                       [&](SurveyHypothesis& hypothesis, double turn_rad) {
                         hypothesis.mount_turn_rad[axis] = turn_rad;
                       }));
  }
  return std::ranges::min(all, {}, &Scored::error_rad);
}

// Adjusts both the given convention and the best one, since either may be the true one.
Scored BestHypothesis(const SurveyMisfit& misfit, const Scored& given) {
  const Scored convention = BestConvention(misfit);
  Scored best = IsSignificant(misfit, given.error_rad, convention.error_rad) ? convention : given;
  for (const Scored& start : {given, convention}) {
    if (!IsSignificant(misfit, best.error_rad, 0)) break;
    const Scored adjusted = BestAdjustment(misfit, start);
    if (IsSignificant(misfit, best.error_rad, adjusted.error_rad)) best = adjusted;
    if (convention.hypothesis.convention == PoseConvention{}) break;
  }
  // The best hypothesis explains the errors only if it fits well in itself.
  const bool fits = best.error_rad < kJitterRad ||
                    Gain(given.error_rad, best.error_rad) > kSignificantGain * kSignificantGain;
  return fits ? best : given;
}

bool IsGrosslyWrong(const SurveyHypothesis& fitting, double given_error_rad) {
  return fitting.convention != PoseConvention{} || Exceeds(fitting.focal_scale, kGrossFocalRatio) ||
         cv::norm(fitting.mount_turn_rad) > kGrossTurnRad ||
         (fitting.time_offset_s != 0 && given_error_rad > kJitterRad);
}

// Describes a gross error of the depth under the hypothesis `fitting`. Empty if there is none.
std::string CheckDepth(const SurveyMisfit& misfit, const Scored& fitting) {
  constexpr double kWidestRatio = 3000;  // Beyond metres taken for millimetres.
  // The distance from a point is larger than that from an epipolar arc, which ignores the error
  // along the arc.
  constexpr double kPointOverArc = 8;
  Scored given = fitting;
  given.hypothesis.depth_scale = 1;
  given.error_rad = misfit.Of(given.hypothesis);
  if (!std::isfinite(given.error_rad)) return "";
  const Scored best = Scan(
      misfit, given, std::log(kWidestRatio), 0.1,
      [](SurveyHypothesis& hypothesis, double log) { hypothesis.depth_scale = std::exp(log); });
  const double limit_rad = std::max(kJitterRad, kPointOverArc * (fitting.error_rad + kNoiseRad));
  if (best.error_rad > limit_rad) return DescribeUnfitDepth(given.error_rad);

  // Where the camera only turns, distant points fit best because they hide the positions' jitter.
  const double scale = *best.hypothesis.depth_scale;
  SurveyHypothesis distant = best.hypothesis;
  distant.depth_scale = kWidestRatio * scale;
  const bool has_parallax = IsSignificant(misfit, misfit.Of(distant), best.error_rad);
  const bool wrong = Exceeds(scale, kGrossScaleRatio) &&
                     IsSignificant(misfit, given.error_rad, best.error_rad) &&
                     (has_parallax || given.error_rad > limit_rad);
  return wrong ? DescribeDepthScale(scale) : "";
}

// Pictures alone have no scale, but no camera that maps a site moves this far and this fast between
// views that match.
std::string CheckSpeed(std::span<const CheckPair> pairs, const PoseConvention& convention) {
  constexpr double kFarthestM = 50;
  constexpr double kFastestMps = 70;
  std::vector<double> steps_m;
  std::vector<double> speeds_mps;
  for (const CheckPair& pair : pairs) {
    if (!pair.first->capture_time || !pair.second->capture_time) continue;
    const double seconds = std::chrono::duration<double>(*pair.second->capture_time).count() -
                           std::chrono::duration<double>(*pair.first->capture_time).count();
    if (seconds <= 0) continue;
    steps_m.push_back(
        cv::norm(convention.ToMapFromCamera(*pair.first->map_from_camera).translation -
                 convention.ToMapFromCamera(*pair.second->map_from_camera).translation));
    speeds_mps.push_back(steps_m.back() / seconds);
  }
  if (steps_m.size() < SurveyMisfit::kLeastPairs) return "";
  const double speed_mps = MedianOf(std::move(speeds_mps));
  if (MedianOf(std::move(steps_m)) < kFarthestM || speed_mps < kFastestMps) return "";
  return DescribeSpeed(speed_mps);
}

}  // namespace

absl::StatusOr<PassVerdict> CheckPass(std::span<const View* const> pass,
                                      const FeatureReader& features) {
  ASSIGN_OR_RETURN(std::vector<CheckPair> pairs, SampleCheckPairs(pass, features));
  if (pairs.size() < SurveyMisfit::kLeastPairs) {
    return PassVerdict{
        Fit::kUntested,
        "Its pictures have too little motion, overlap or texture to check its poses, "
        "which are used as given."};
  }
  const double motion_rad = pairs[pairs.size() / 2].motion_rad;
  const SurveyMisfit misfit(pass, std::move(pairs));
  const Scored given{.error_rad = misfit.Of({})};
  const Scored best = BestHypothesis(misfit, given);
  if (best.error_rad > kJitterRad + kGrossShare * motion_rad) {
    return PassVerdict{Fit::kContradicted, DescribeUnfitPoses(given.error_rad, motion_rad)};
  }

  std::vector<std::string> findings;
  if (best.error_rad < given.error_rad) {
    findings.push_back(DescribeHypothesis(best.hypothesis, given.error_rad, best.error_rad));
  }
  std::string scale = CheckDepth(misfit, best);
  if (scale.empty()) scale = CheckSpeed(misfit.pairs(), best.hypothesis.convention);
  if (!scale.empty()) findings.push_back(scale);
  const bool wrong = !scale.empty() || IsGrosslyWrong(best.hypothesis, given.error_rad);
  return PassVerdict{wrong ? Fit::kContradicted : Fit::kConsistent,
                     fmt::format("{}", fmt::join(findings, " "))};
}

}  // namespace wayfix
