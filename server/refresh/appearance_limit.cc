#include "server/refresh/appearance_limit.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

namespace wayfix {
namespace {

constexpr double kSpotM = 0.5;
constexpr double kSpotRad = 0.5;
// Views that lie further apart in a pass are of two visits, as when a robot drives laps.
constexpr int kVisitViews = 12;

bool ShareSpot(const RefreshedView& a, const RefreshedView& b) {
  if (!a.map_from_camera || !b.map_from_camera) return a.spot && a.spot == b.spot;
  return cv::norm(a.map_from_camera->translation - b.map_from_camera->translation) < kSpotM &&
         AngleBetween(a.map_from_camera->rotation, b.map_from_camera->rotation) < kSpotRad;
}

bool ShareVisit(const RefreshedView& a, const RefreshedView& b) {
  return a.pass == b.pass && std::abs(a.index - b.index) <= kVisitViews;
}

struct SpotVisit {
  const RefreshedView* first;
  Timestamp helped;
  std::vector<ViewId> views;
};

}  // namespace

std::optional<std::vector<ViewId>> MakeRoomFor(const RefreshedView& view, ViewId known_up_to,
                                               std::span<const RefreshedView> kept) {
  std::vector<SpotVisit> visits;
  for (const RefreshedView& other : kept) {
    if (!ShareSpot(view, other) || ShareVisit(view, other)) continue;
    if (other.id > known_up_to) return std::nullopt;
    auto visit = std::ranges::find_if(
        visits, [&](const SpotVisit& each) { return ShareVisit(*each.first, other); });
    if (visit == visits.end()) visit = visits.insert(visit, {&other, other.helped});
    visit->helped = std::max(visit->helped, other.helped);
    visit->views.push_back(other.id);
  }
  std::ranges::stable_sort(visits, std::greater(), &SpotVisit::helped);
  std::vector<ViewId> dropped;
  for (std::size_t i = kMostAppearances - 1; i < visits.size(); ++i) {
    dropped.insert(dropped.end(), visits[i].views.begin(), visits[i].views.end());
  }
  return dropped;
}

}  // namespace wayfix
