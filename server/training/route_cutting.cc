#include "server/training/route_cutting.h"

#include <algorithm>
#include <map>

namespace wayfix {
namespace {

// Fewer views than this train poorly; more, or a longer way, and "here" says little.
constexpr int kMinPlaceSteps = 6;
constexpr int kMaxPlaceSteps = 30;
constexpr double kMaxPlaceWidthM = 8;

// Steps are labelled with the index of their place.
class Cutter {
 public:
  explicit Cutter(std::span<const RouteStep> route) : route_(route), labels_(route.size()) {}

  std::vector<FoundPlace> Cut() && {
    std::map<PlaceId, int> label_of_place;
    int first = 0;
    for (; first < std::ssize(route_) && route_[first].view->place; ++first) {
      const PlaceId place = route_[first].view->place;
      const auto [entry, is_new] = label_of_place.emplace(place, places_.size());
      if (is_new) places_.push_back({.existing = place});
      labels_[first] = entry->second;
    }
    while (first < std::ssize(route_)) {
      int end = first + 1;
      while (InOnePass(first, end) && IsRevisit(end) == IsRevisit(first)) ++end;
      LabelStretch(first, end);
      first = end;
    }
    std::erase_if(places_, [](const FoundPlace& place) { return place.views.empty(); });
    return std::move(places_);
  }

 private:
  bool InOnePass(int step, int other) const {
    return other >= 0 && other < std::ssize(route_) && !route_[other].view->place &&
           route_[other].view->pass == route_[step].view->pass;
  }

  // A lone match may be a lookalike. Most of the steps around it must have one too.
  bool IsRevisit(int step) const {
    int around = 0;
    int matched = 0;
    for (int other = step - 2; other <= step + 2; ++other) {
      if (!InOnePass(step, other)) continue;
      ++around;
      if (route_[other].revisits) ++matched;
    }
    return route_[step].revisits && 2 * matched > around;
  }

  void LabelStretch(int first, int end) {
    const bool is_short = end - first < kMinPlaceSteps;
    if (IsRevisit(first)) {
      for (int step = first; step < end; ++step)
        Label(step, step + 1, labels_[*route_[step].revisits]);
    } else if (is_short && InOnePass(first, first - 1)) {
      Label(first, end, labels_[first - 1]);
    } else if (is_short && InOnePass(first, end) && *route_[end].revisits < first) {
      Label(first, end, labels_[*route_[end].revisits]);
    } else {
      Split(first, end);
    }
  }

  bool IsTooLarge(int first, int end) const {
    if (end - first > kMaxPlaceSteps) return true;
    for (int a = first; a < end; ++a) {
      for (int b = first; b < a; ++b) {
        if (DistanceBetween(*route_[a].view, *route_[b].view) > kMaxPlaceWidthM) return true;
      }
    }
    return false;
  }

  // Cuts at the weakest link until every piece is small enough.
  void Split(int first, int end) {
    std::vector<int> ends = {end};
    while (!ends.empty()) {
      const int length = ends.back() - first;
      if (length >= 2 * kMinPlaceSteps && IsTooLarge(first, ends.back())) {
        const auto cuts = route_.subspan(first + kMinPlaceSteps, length - 2 * kMinPlaceSteps + 1);
        ends.push_back(&*std::ranges::min_element(cuts, {}, &RouteStep::continuity) -
                       route_.data());
        continue;
      }
      places_.emplace_back();
      Label(first, ends.back(), std::ssize(places_) - 1);
      first = ends.back();
      ends.pop_back();
    }
  }

  void Label(int first, int end, int label) {
    for (int step = first; step < end; ++step) {
      labels_[step] = label;
      places_[label].views.push_back(route_[step].view->id);
    }
  }

  std::span<const RouteStep> route_;
  std::vector<int> labels_;
  std::vector<FoundPlace> places_;
};

}  // namespace

std::vector<FoundPlace> CutIntoPlaces(std::span<const RouteStep> route) {
  return Cutter(route).Cut();
}

}  // namespace wayfix
