#include "server/training/pair_choice.h"

#include <algorithm>
#include <tuple>

#include "server/features/kernels/dot_products.h"

namespace wayfix {
namespace {

void AddLinked(std::span<const PrototypePart> places, const Topology& topology,
               std::vector<PlacePair>& pairs) {
  for (const PrototypePart& part : places) {
    const Place* place = topology.Find(part.place);
    if (place == nullptr) continue;
    for (const PlaceId neighbour : place->neighbours) {
      if (std::ranges::binary_search(places, neighbour, {}, &PrototypePart::place)) {
        pairs.emplace_back(part.place, neighbour);
      }
    }
  }
}

void AddConsecutive(std::span<const View> views, std::vector<PlacePair>& pairs) {
  std::vector<std::tuple<PassId, int, PlaceId>> steps;
  for (const View& view : views) steps.emplace_back(view.pass, view.index, view.place);
  std::ranges::sort(steps);
  for (std::size_t i = 1; i < steps.size(); ++i) {
    if (std::get<PassId>(steps[i - 1]) == std::get<PassId>(steps[i])) {
      pairs.emplace_back(std::get<PlaceId>(steps[i - 1]), std::get<PlaceId>(steps[i]));
    }
  }
}

void AddRivals(std::span<const PrototypePart> places, int rivals, const std::stop_token& stop,
               std::vector<PlacePair>& pairs) {
  constexpr std::size_t kBatch = 32;
  const std::size_t count = places.size();
  const std::size_t dimensions = places.front().prototype.size();
  std::vector<std::int8_t> rows;
  rows.reserve(count * dimensions);
  for (const PrototypePart& part : places) {
    rows.insert(rows.end(), part.prototype.begin(), part.prototype.end());
  }
  const PackedVectors columns(rows, static_cast<int>(dimensions));
  std::vector<std::int32_t> scores;
  for (std::size_t first = 0; first < count && !stop.stop_requested(); first += kBatch) {
    const std::size_t batch = std::min(kBatch, count - first);
    scores.resize(batch * count);
    Multiply(std::span(rows).subspan(first * dimensions, batch * dimensions), columns, scores);
    for (std::size_t i = 0; i < batch; ++i) {
      const auto row = std::span(scores).subspan(i * count, count);
      row[first + i] = kNoScore;
      for (int found = 0; found < rivals; ++found) {
        const auto nearest = std::ranges::max_element(row);
        pairs.emplace_back(places[first + i].place, places[nearest - row.begin()].place);
        *nearest = kNoScore;
      }
    }
  }
}

}  // namespace

std::vector<PlacePair> ChoosePairs(std::span<const PrototypePart> places,
                                   const TrainingInput& input, const VoteOptions& options) {
  std::vector<PlacePair> pairs;
  if (std::ssize(places) <= options.all_pairs_up_to) {
    for (std::size_t i = 0; i < places.size(); ++i) {
      for (const auto& later : places.subspan(i + 1)) {
        pairs.emplace_back(places[i].place, later.place);
      }
    }
    return pairs;
  }
  AddLinked(places, input.topology, pairs);
  AddConsecutive(input.views, pairs);
  AddRivals(places, options.rivals, input.stop, pairs);
  std::erase_if(pairs, [](const PlacePair& pair) { return pair.first == pair.second; });
  for (auto& [first, second] : pairs) {
    if (first > second) std::swap(first, second);
  }
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  return pairs;
}

}  // namespace wayfix
