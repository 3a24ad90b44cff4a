#include "server/place/views/coverage.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace wayfix {
namespace {

constexpr double kMinConfusedShare = 0.25;
// Two views face apart if their headings differ by 120 degrees or more.
constexpr double kFacingApartCosine = -0.5;

struct Crossings {
  std::set<PlaceId> entered_from;
  std::set<PlaceId> left_for;
  std::vector<cv::Vec3d> facings;
};

bool FacesBothWays(std::span<const cv::Vec3d> facings) {
  return std::ranges::any_of(facings, [&](const cv::Vec3d& a) {
    return std::ranges::any_of(facings,
                               [&](const cv::Vec3d& b) { return a.dot(b) < kFacingApartCosine; });
  });
}

}  // namespace

std::vector<PlaceConfusion> FindConfusions(const RouteGraph& route) {
  std::map<std::pair<PlaceId, PlaceId>, int> twinned;
  for (int station = 0; station < route.size(); ++station) {
    std::set<PlaceId> others;
    for (const int twin : route[station].twins) others.insert(route[twin].place);
    others.erase(route[station].place);
    for (const PlaceId other : others) ++twinned[{route[station].place, other}];
  }
  std::vector<PlaceConfusion> confusions;
  for (const auto& [pair, count] : twinned) {
    const double share = static_cast<double>(count) / route.StationsOf(pair.first).size();
    if (share >= kMinConfusedShare) confusions.push_back({pair.first, pair.second, share});
  }
  std::ranges::stable_sort(confusions, std::greater(), &PlaceConfusion::share);
  return confusions;
}

std::vector<PlaceId> FindSeenOneWay(std::span<const View> views) {
  std::vector<const View*> ordered;
  for (const View& view : views) ordered.push_back(&view);
  std::ranges::sort(ordered, {},
                    [](const View* view) { return std::tie(view->pass, view->index); });

  std::map<PlaceId, Crossings> places;
  const View* before = nullptr;
  for (const View* view : ordered) {
    Crossings& crossings = places[view->place];
    if (view->map_from_camera) {
      crossings.facings.push_back(view->map_from_camera->rotation * cv::Vec3d(0, 0, 1));
    }
    if (before != nullptr && before->pass == view->pass && before->place != view->place) {
      crossings.entered_from.insert(before->place);
      places[before->place].left_for.insert(view->place);
    }
    before = view;
  }

  std::vector<PlaceId> one_way;
  for (const auto& entry : places) {
    const Crossings& crossings = entry.second;
    const bool both_ways =
        crossings.facings.empty()
            ? std::ranges::any_of(crossings.entered_from,
                                  [&](PlaceId from) { return crossings.left_for.contains(from); })
            : FacesBothWays(crossings.facings);
    if (!both_ways) one_way.push_back(entry.first);
  }
  return one_way;
}

}  // namespace wayfix
