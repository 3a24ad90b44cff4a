#include "client/sim/route.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "client/sim/random.h"
#include "common/status.h"

namespace wayfix::client::sim {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;
constexpr float kMaxWanderM = 0.5;
constexpr float kShortestStepM = 0.005;

// A line through the building that can be walked by distance.
class Path {
 public:
  // Rounds the corners by Chaikin's subdivision.
  explicit Path(std::vector<cv::Point2f> corners) : points_(std::move(corners)) {
    for (int round = 0; round < 4; ++round) {
      std::vector<cv::Point2f> finer = {points_.front()};
      for (size_t i = 1; i < points_.size(); ++i) {
        finer.push_back(0.75F * points_[i - 1] + 0.25F * points_[i]);
        finer.push_back(0.25F * points_[i - 1] + 0.75F * points_[i]);
      }
      finer.push_back(points_.back());
      points_ = std::move(finer);
    }
    distances_ = {0};
    for (size_t i = 1; i < points_.size(); ++i) {
      distances_.push_back(distances_.back() + cv::norm(points_[i] - points_[i - 1]));
    }
  }

  double length() const { return distances_.back(); }

  cv::Point2f At(double distance) const {
    if (distance <= 0) return points_.front();
    if (distance >= length()) return points_.back();
    const size_t i = std::ranges::upper_bound(distances_, distance) - distances_.begin();
    const double share = (distance - distances_[i - 1]) / (distances_[i] - distances_[i - 1]);
    return points_[i - 1] + share * (points_[i] - points_[i - 1]);
  }

 private:
  std::vector<cv::Point2f> points_;
  std::vector<double> distances_;
};

cv::Point2f LeftOf(cv::Point2f direction) { return {-direction.y, direction.x}; }

// The corners of a path that meets every doorway squarely.
std::vector<cv::Point2f> Corners(const Building& building, const std::vector<int>& places,
                                 float wander_m, Random& random) {
  constexpr float kApproachM = 1.1;
  constexpr float kTurningRadiusM = 0.7;
  std::vector<cv::Point2f> corners;
  const auto stray = [&] { return random.Uniform(-wander_m, wander_m); };
  const auto pass = [&](const Place& place, int side, float from_m, float to_m) {
    const cv::Point2f out(kSides[side]);
    const cv::Point2f sill = place.DoorwayCentre(side) + LeftOf(out) * stray();
    corners.insert(corners.end(), {sill + out * from_m, sill + out * to_m});
  };
  const size_t count = places.size();
  for (size_t i = 0; i < count; ++i) {
    const Place& place = building.places()[places[i]];
    std::optional<int> entry = place.SideTowards(places[(i + count - 1) % count]);
    std::optional<int> exit = place.SideTowards(places[(i + 1) % count]);
    if (i == 0 && entry) pass(place, *entry, -0.01, -kApproachM);
    if (entry && entry == exit) {
      const cv::Point2f ahead = -cv::Point2f(kSides[*entry]) * kTurningRadiusM;
      corners.insert(corners.end(), {place.centre - LeftOf(ahead), place.centre + ahead,
                                     place.centre + LeftOf(ahead)});
    } else {
      corners.push_back(place.centre + cv::Point2f{stray(), stray()});
    }
    if (exit) pass(place, *exit, -kApproachM, i + 1 < count ? kApproachM : -0.01F);
  }
  return corners;
}

absl::Status Validate(const Building& building, const std::vector<int>& places,
                      const RouteOptions& options) {
  if (!(options.frame_rate_hz > 0 && options.speed_mps / options.frame_rate_hz >= kShortestStepM)) {
    return InvalidArgument(
        "speed_mps is {} and frame_rate_hz {}; both must be positive, and "
        "frames at least {} m apart",
        options.speed_mps, options.frame_rate_hz, kShortestStepM);
  }
  if (!(options.wander_m >= 0 && options.wander_m <= kMaxWanderM)) {
    return InvalidArgument("wander_m is {}; must be from 0 to {}", options.wander_m, kMaxWanderM);
  }
  if (places.size() < 2) {
    return InvalidArgument("a route needs at least two places");
  }
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] < 0 || places[i] >= std::ssize(building.places())) {
      return InvalidArgument("the building has no place {}", places[i]);
    }
    if (i > 0 && !building.places()[places[i]].SideTowards(places[i - 1])) {
      return InvalidArgument("no doorway joins places {} and {}", places[i - 1], places[i]);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Waypoint>> PlanRoute(const Building& building,
                                                const RouteOptions& options) {
  std::vector<int> places = options.places.empty() ? building.tour() : options.places;
  if (options.reverse) std::ranges::reverse(places);
  RETURN_IF_ERROR(Validate(building, places, options));
  Random random(options.seed);
  const Path path(Corners(building, places, options.wander_m, random));
  const double sway_phase = random.Uniform(0, 2 * kPi);
  const double pace_phase = random.Uniform(0, 2 * kPi);
  const double step_m = options.speed_mps / options.frame_rate_hz;

  std::vector<Waypoint> route;
  size_t visit = 0;
  double travelled = random.Uniform(0, 1) * std::min(step_m, 1.0);
  while (travelled < path.length()) {
    const cv::Point2f position = path.At(travelled);
    while (!building.places()[places[visit]].Lot().contains(position)) ++visit;
    const cv::Point2f ahead = path.At(travelled + 0.7) - path.At(travelled - 0.4);
    const auto sway = static_cast<float>(std::sin(travelled * 0.9 + sway_phase));
    route.push_back({.time_s = static_cast<double>(route.size()) / options.frame_rate_hz,
                     .position = position,
                     .heading = std::atan2(ahead.y, ahead.x) + sway * options.sway_deg * kPi / 180,
                     .place = places[visit]});
    travelled += step_m * (1 + 0.2 * std::sin(travelled * 0.5 + pace_phase));
  }
  return route;
}

}  // namespace wayfix::client::sim
