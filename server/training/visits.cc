#include "server/training/visits.h"

#include <algorithm>
#include <tuple>

namespace wayfix {

std::optional<double> DistanceBetween(const View& a, const View& b) {
  if (!a.map_from_camera || !b.map_from_camera) return std::nullopt;
  return cv::norm(a.map_from_camera->translation - b.map_from_camera->translation);
}

bool IsJump(const View& from, const View& to, double beside_m) {
  constexpr double kLeastJumpM = 4;
  constexpr double kLeastJumpSteps = 3;
  return DistanceBetween(from, to) > std::max(kLeastJumpM, kLeastJumpSteps * beside_m);
}

std::vector<Visit> FindVisits(std::span<const View> views) {
  std::vector<const View*> driven;
  driven.reserve(views.size());
  for (const View& view : views) driven.push_back(&view);
  std::ranges::stable_sort(driven, {},
                           [](const View* view) { return std::tuple(view->pass, view->index); });
  std::vector<Visit> visits;
  const View* last = nullptr;
  for (const View* view : driven) {
    if (last == nullptr || last->pass != view->pass || last->place != view->place) {
      visits.emplace_back();
    }
    visits.back().push_back(view);
    last = view;
  }
  return visits;
}

std::set<std::pair<PlaceId, PlaceId>> FindCrossings(std::span<const View> views) {
  const std::vector<Visit> visits = FindVisits(views);
  std::set<std::pair<PlaceId, PlaceId>> crossings;
  for (std::size_t i = 1; i < visits.size(); ++i) {
    const View& from = *visits[i - 1].back();
    const View& to = *visits[i].front();
    if (from.pass != to.pass || !from.place || !to.place) continue;
    const double next_m = visits[i].size() > 1 ? DistanceBetween(to, *visits[i][1]).value_or(0) : 0;
    if (IsJump(from, to, next_m)) continue;
    crossings.insert({{from.place, to.place}, {to.place, from.place}});
  }
  return crossings;
}

}  // namespace wayfix
