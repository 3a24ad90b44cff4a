#include "server/training/sampling.h"

#include <algorithm>
#include <map>
#include <utility>

namespace wayfix {

std::vector<PlaceViews> GroupByPlace(std::span<const View> views, std::size_t most) {
  std::map<PlaceId, std::vector<const View*>> groups;
  for (const View& view : views) groups[view.place].push_back(&view);
  std::vector<PlaceViews> places;
  for (auto& [place, members] : groups) {
    std::ranges::stable_sort(members, {},
                             [](const View* view) { return std::pair(view->pass, view->index); });
    places.push_back({place, SpreadEvenly(members, most)});
  }
  return places;
}

std::vector<bool> HoldOut(const PlaceViews& place) {
  const std::vector<const View*>& views = place.views;
  const bool one_pass = views.front()->pass == views.back()->pass;
  const std::size_t stretches = std::min<std::size_t>(4, views.size());
  std::vector<bool> held_out(views.size());
  for (std::size_t i = 1; i < views.size(); ++i) {
    held_out[i] = one_pass ? i * stretches / views.size() % 2 == 1
                           : held_out[i - 1] != (views[i]->pass != views[i - 1]->pass);
  }
  return held_out;
}

std::vector<std::int8_t> SamplePatches(const DenseFeatures& features, int count,
                                       std::uint64_t seed) {
  std::vector<int> patches;
  for (int patch = 0; patch < features.size(); ++patch) {
    if (features.flat[patch] == 0) patches.push_back(patch);
  }
  // Unlike the standard distributions, OpenCV's draws the same numbers everywhere.
  cv::RNG random(Digest::Of(std::to_string(seed)).words[0]);
  const int available = static_cast<int>(patches.size());
  std::vector<std::int8_t> sample;
  for (int i = 0; i < std::min(count, available); ++i) {
    std::swap(patches[i], patches[random.uniform(i, available)]);
    const auto descriptor = features.descriptor(patches[i]);
    sample.insert(sample.end(), descriptor.begin(), descriptor.end());
  }
  return sample;
}

}  // namespace wayfix
