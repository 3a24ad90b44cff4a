#include "server/training/divide_place.h"

#include <algorithm>
#include <limits>
#include <map>

#include "common/status.h"
#include "server/features/dense/working_image.h"
#include "server/place/views/view_encoder.h"
#include "server/training/sampling.h"
#include "server/training/visits.h"

namespace wayfix {
namespace {

using Codes = std::map<ViewId, FrameCode>;
using Views = std::span<const View* const>;

// Trains an encoder on the place's own views, since the map may have no model, or one without
// codes.
absl::StatusOr<Codes> Encode(const std::vector<Visit>& visits,
                             const std::function<absl::StatusOr<ViewPixels>(ViewId)>& read_pixels) {
  constexpr int kSampleViews = 48;
  const auto decode = [&](const View* view) -> absl::StatusOr<Frame> {
    ASSIGN_OR_RETURN(const ViewPixels pixels, read_pixels(view->id));
    return DecodeView(*view, pixels,
                      {.color = false, .range = false, .min_pixels = kWorkingPixels});
  };
  std::vector<const View*> views;
  for (const Visit& visit : visits) views.insert(views.end(), visit.begin(), visit.end());
  std::vector<Frame> sample;
  for (const View* view : SpreadEvenly(views, kSampleViews)) {
    ASSIGN_OR_RETURN(sample.emplace_back(), decode(view));
  }
  const ViewEncoder encoder = ViewEncoder::Train(sample, std::ssize(views));
  Codes codes;
  for (const View* view : views) {
    ASSIGN_OR_RETURN(const Frame frame, decode(view));
    codes[view->id] = encoder.Encode(frame).code;
  }
  return codes;
}

float Similarity(const Codes& codes, const View* a, const View* b) {
  return std::max(0.0F, codes.at(a->id).Similarity(codes.at(b->id).signs));
}

// The ratio cut: the least mean similarity between the views before it and those after, which
// favours parts of like size.
std::size_t WeakestCut(const Visit& visit, const Codes& codes) {
  std::pair<double, std::size_t> weakest = {std::numeric_limits<double>::infinity(), 0};
  double across = 0;
  for (std::size_t cut = 1; cut < visit.size(); ++cut) {
    for (std::size_t other = 0; other < visit.size(); ++other) {
      const float similarity =
          Similarity(codes, visit[std::min(cut - 1, other)], visit[std::max(cut - 1, other)]);
      if (other != cut - 1) across += other < cut ? -similarity : similarity;
    }
    weakest = std::min(weakest, {across / static_cast<double>(cut * (visit.size() - cut)), cut});
  }
  return weakest.second;
}

// From -1 for a view that belongs with `before` to 1 for one that belongs with `after`.
double Affinity(const View* view, Views before, Views after, const Codes& codes) {
  const auto nearest_m = [&](Views part) {
    std::optional<double> least;
    for (const View* other : part) {
      const std::optional<double> distance_m = DistanceBetween(*view, *other);
      if (distance_m && (!least || distance_m < least)) least = distance_m;
    }
    return least;
  };
  const auto best_similarity = [&](Views part) {
    float most = 0;
    for (const View* other : part) most = std::max(most, Similarity(codes, view, other));
    return most;
  };
  const std::optional<double> before_m = nearest_m(before);
  const std::optional<double> after_m = nearest_m(after);
  if (before_m && after_m) return after_m < before_m ? 1 : -1;
  return best_similarity(after) - best_similarity(before);
}

// The views of `visit` that belong with `after`. They are its start or its end, since it may have
// been driven either way.
Views SecondPartOf(Views visit, Views before, Views after, const Codes& codes) {
  std::vector<double> sums = {0};
  for (const View* view : visit) sums.push_back(sums.back() + Affinity(view, before, after, codes));
  const auto least = std::ranges::min_element(sums);
  const auto most = std::ranges::max_element(sums);
  return sums.back() - *least > *most ? visit.subspan(least - sums.begin())
                                      : visit.first(most - sums.begin());
}

}  // namespace

absl::StatusOr<std::set<ViewId>> DividePlace(
    std::span<const View> views, PlaceId place, ViewId first,
    const std::function<absl::StatusOr<ViewPixels>(ViewId)>& read_pixels) {
  std::vector<Visit> visits = FindVisits(views);
  std::erase_if(visits, [&](const Visit& visit) { return visit.front()->place != place; });
  const auto position = [&](const Visit& visit) -> std::size_t {
    return std::ranges::find(visit, first, &View::id) - visit.begin();
  };
  const auto chosen =
      first ? std::ranges::find_if(visits, [&](const Visit& v) { return position(v) < v.size(); })
            : std::ranges::max_element(visits, {}, &Visit::size);
  if (chosen == visits.end() || chosen->size() < 2) {
    return InvalidArgument("a split needs a visit of two or more views");
  }
  if (first && position(*chosen) == 0) {
    return InvalidArgument("{} is the first view of its visit; a split needs one before it",
                           chosen->front()->source);
  }

  ASSIGN_OR_RETURN(const Codes codes, Encode(visits, read_pixels));
  const std::size_t cut = first ? position(*chosen) : WeakestCut(*chosen, codes);
  const Views before = Views(*chosen).first(cut);
  const Views after = Views(*chosen).subspan(cut);
  std::set<ViewId> second;
  for (const Visit& visit : visits) {
    const Views part = &visit == &*chosen ? after : SecondPartOf(visit, before, after, codes);
    for (const View* view : part) second.insert(view->id);
  }
  return second;
}

}  // namespace wayfix
