#include "server/training/pose_revisits.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/training/visits.h"

namespace wayfix {
namespace {

constexpr double kSameSpotM = 1;
// Two lanes of one hall, or two surveys' errors, can be this far apart. Two aisles are farther.
constexpr double kSameGroundM = 1.5;
// A pass has come back to a spot if its way from there is this much longer than the straight line.
constexpr double kDetourM = 2.5;

struct Nearest {
  std::optional<int> step;
  double distance_m = kSameGroundM;
};

Nearest NearestOtherVisit(std::span<const RouteStep> route, std::span<const double> travelled_m,
                          int step) {
  const View& view = *route[step].view;
  Nearest nearest;
  if (view.place || !view.map_from_camera) return nearest;
  for (int other = 0; other < std::ssize(route); ++other) {
    const View& known = *route[other].view;
    if (other >= step && !known.place) continue;
    const double distance_m = DistanceBetween(view, known).value_or(kSameGroundM);
    if (distance_m >= nearest.distance_m) continue;
    const double detour_m = std::abs(travelled_m[step] - travelled_m[other]) - distance_m;
    if (known.pass != view.pass || detour_m > kDetourM) nearest = {other, distance_m};
  }
  return nearest;
}

}  // namespace

void FindRevisitsByPose(std::span<RouteStep> route) {
  const int size = static_cast<int>(route.size());
  std::vector<double> travelled_m(size);
  for (int step = 1, posed = 0; step < size; ++step) {
    travelled_m[step] =
        travelled_m[step - 1] + DistanceBetween(*route[step].view, *route[posed].view).value_or(0);
    if (route[step].view->map_from_camera) posed = step;
  }
  std::vector<Nearest> nearest(size);
  for (int step = 0; step < size; ++step)
    nearest[step] = NearestOtherVisit(route, travelled_m, step);

  // A stretch that is not on the same spots is known only if all of it stays on the same ground.
  const auto is_aside = [&](int step) {
    const View& view = *route[step].view;
    return !view.place && view.map_from_camera && nearest[step].distance_m >= kSameSpotM;
  };
  for (int first = 0, end = 0; first < size; first = end) {
    bool is_known = true;
    for (end = first;
         end < size && is_aside(end) && route[end].view->pass == route[first].view->pass; ++end) {
      is_known = is_known && nearest[end].step;
    }
    end = std::max(end, first + 1);
    for (int step = first; is_known && step < end; ++step)
      route[step].revisits = nearest[step].step;
  }
}

}  // namespace wayfix
