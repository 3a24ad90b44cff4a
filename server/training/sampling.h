// Which views and patches training looks at, where it cannot afford them all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "server/features/dense/dense_sift.h"
#include "server/map/view.h"

namespace wayfix {

// All of `items`, or `most` of them at even intervals.
template <typename T>
std::vector<T> SpreadEvenly(const std::vector<T>& items, std::size_t most) {
  if (items.size() <= most) return items;
  std::vector<T> chosen;
  chosen.reserve(most);
  for (std::size_t i = 0; i < most; ++i) {
    chosen.push_back(items[(2 * i + 1) * items.size() / (2 * most)]);
  }
  return chosen;
}

struct PlaceViews {
  PlaceId place;
  std::vector<const View*> views;  // By pass, then in the order taken. Never empty.
};

// By place id, with up to `most` views spread over each place.
std::vector<PlaceViews> GroupByPlace(std::span<const View> views, std::size_t most);

// Which of a place's views to validate on, the rest being for construction (Fazl-Ersi 2012, §5.2):
// every second pass or, of a single pass, every second quarter, since a frame's neighbours in time
// would give it away. The first view is never held out.
std::vector<bool> HoldOut(const PlaceViews& place);

// The descriptors of up to `count` patches that are not flat, the same for the same `seed`.
std::vector<std::int8_t> SamplePatches(const DenseFeatures& features, int count,
                                       std::uint64_t seed);

}  // namespace wayfix
