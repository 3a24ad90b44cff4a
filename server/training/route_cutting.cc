#include "server/training/route_cutting.h"

#include <algorithm>
#include <map>

#include "server/training/change_points.h"
#include "server/training/visits.h"

namespace wayfix {
namespace {

// Steps are labelled with the index of their place.
class Cutter {
 public:
  explicit Cutter(std::span<const RouteStep> route) : route_(route), labels_(route.size()) {}

  std::vector<FoundPlace> Cut() && {
    const int size = static_cast<int>(route_.size());
    std::map<PlaceId, int> label_of_place;
    for (int step = 0; step < size; ++step) {
      const PlaceId place = route_[step].view->place;
      if (!place) continue;
      const auto [entry, is_new] = label_of_place.emplace(place, places_.size());
      if (is_new) places_.push_back({.existing = place});
      labels_[step] = entry->second;
    }
    for (int first = 0, end = 0; first < size; first = end) {
      end = first + 1;
      if (route_[first].view->place) continue;
      const bool is_revisit = route_[first].revisits.has_value();
      while (Continues(end) && !route_[end].view->place &&
             route_[end].revisits.has_value() == is_revisit) {
        ++end;
      }
      is_revisit ? Join(first, end) : LabelNewGround(first, end);
    }
    for (int step = 0; step < size; ++step) {
      const View& view = *route_[step].view;
      if (!view.place) places_[*labels_[step]].views.push_back(view.id);
    }
    std::erase_if(places_, [](const FoundPlace& place) { return place.views.empty(); });
    return std::move(places_);
  }

 private:
  // Whether the camera went straight from the step before to this one.
  bool Continues(int step) const {
    if (step < 1 || step >= std::ssize(route_)) return false;
    const View& from = *route_[step - 1].view;
    const View& to = *route_[step].view;
    const auto length_m = [&](int other) {
      if (other < 1 || other >= std::ssize(route_)) return 0.0;
      const View& before = *route_[other - 1].view;
      const View& after = *route_[other].view;
      return before.pass == after.pass ? DistanceBetween(before, after).value_or(0) : 0;
    };
    return from.pass == to.pass &&
           !IsJump(from, to, std::max(length_m(step - 1), length_m(step + 1)));
  }

  // Gives each step the place of the step that it revisits. Along the border of two places that
  // would flicker, so a pass that returns to a place within a few steps counts as never having
  // left.
  void Join(int first, int end) {
    for (int step = first; step < end; ++step) {
      labels_[step] = labels_[*route_[step].revisits];
      for (int left = std::max(first, step - kMinPlaceSteps); left < step; ++left) {
        if (labels_[left] != labels_[step]) continue;
        Label(left, step, labels_[step]);
        break;
      }
    }
  }

  void LabelNewGround(int first, int end) {
    const std::span stretch = route_.subspan(first, end - first);
    std::optional<int> before;
    std::optional<int> after;
    if (Continues(first)) before = labels_[first - 1];
    if (Continues(end)) after = labels_[route_[end].revisits.value_or(end)];
    if (IsTooShortForAPlace(stretch) && (before || after)) {
      const int middle = (first + end + 1) / 2;
      Label(first, middle, before ? before : after);
      Label(middle, end, after ? after : before);
      return;
    }
    int begin = first;
    for (const int length : FindPlaceEnds(stretch)) {
      Label(begin, first + length, static_cast<int>(places_.size()));
      places_.emplace_back();
      begin = first + length;
    }
  }

  void Label(int first, int end, std::optional<int> label) {
    std::fill(labels_.begin() + first, labels_.begin() + end, label);
  }

  std::span<const RouteStep> route_;
  std::vector<std::optional<int>> labels_;
  std::vector<FoundPlace> places_;
};

}  // namespace

std::vector<FoundPlace> CutIntoPlaces(std::span<const RouteStep> route) {
  return Cutter(route).Cut();
}

}  // namespace wayfix
