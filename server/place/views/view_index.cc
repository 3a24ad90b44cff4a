#include "server/place/views/view_index.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "common/status.h"

namespace wayfix {
namespace {

// In a map with more stations, the sketches choose this many to be compared in full.
constexpr int kFinalists = 768;

bool MoreSimilar(const Hit& a, const Hit& b) {
  return std::tie(b.similarity, a.station) < std::tie(a.similarity, b.station);
}

}  // namespace

ViewIndex ViewIndex::Create(ViewEncoder encoder, std::span<const View> views,
                            std::span<const ViewRecord> records, PatchLoader load_patches) {
  std::vector<RouteGraph::Member> members;
  members.reserve(views.size());
  for (std::size_t i = 0; i < views.size(); ++i) members.push_back({&views[i], &records[i]});
  std::ranges::sort(members, {}, [](const RouteGraph::Member& member) {
    return std::tuple(member.view->pass, member.view->index, member.view->id);
  });
  return {std::move(encoder), members, std::move(load_patches)};
}

ViewIndex::ViewIndex(ViewEncoder encoder, std::span<const RouteGraph::Member> members,
                     PatchLoader load_patches)
    : encoder_(std::move(encoder)), route_(members), load_patches_(std::move(load_patches)) {
  codes_.reserve(members.size());
  for (const auto& [view, record] : members) {
    entries_.push_back({record->id, record->patches});
    codes_.push_back(record->code);
  }
  sketches_.reserve(std::size_t{kSketchWords} * route_.size());
  for (int station = 0; station < route_.size(); ++station) {
    const ViewCode& code = codes_[route_[station].first_view];
    sketches_.insert(sketches_.end(), code.begin(), code.begin() + kSketchWords);
  }
}

std::vector<int> ViewIndex::Finalists(const FrameCode& code) const {
  std::vector<int> differences(route_.size());
  if (route_.size() > kFinalists) code.CountDifferences(sketches_, kSketchWords, differences);
  // Differences are small whole numbers, so counting them finds the cut without a sort.
  std::vector<int> stations_with(64 * kSketchWords + 1);
  for (const int difference : differences) ++stations_with[difference];
  int cut = 0;
  int room_at_cut = std::min(kFinalists, route_.size());
  while (stations_with[cut] < room_at_cut) room_at_cut -= stations_with[cut++];

  std::vector<int> finalists;
  for (int station = 0; station < route_.size(); ++station) {
    if (differences[station] < cut || (differences[station] == cut && room_at_cut-- > 0)) {
      finalists.push_back(station);
    }
  }
  return finalists;
}

std::vector<Hit> ViewIndex::Shortlist(const FrameCode& code, int count) const {
  std::vector<Hit> hits;
  for (const int station : Finalists(code)) hits.push_back(Compare(code, station));
  const auto end = hits.begin() + std::min<std::ptrdiff_t>(count, std::ssize(hits));
  std::partial_sort(hits.begin(), end, hits.end(), MoreSimilar);
  hits.erase(end, hits.end());
  return hits;
}

Hit ViewIndex::Compare(const FrameCode& code, int station) const {
  Hit best{.station = station, .view = route_[station].first_view, .similarity = -1};
  for (int view = route_[station].first_view; view < route_[station].end_view; ++view) {
    if (const float similarity = code.Similarity(codes_[view]); similarity > best.similarity) {
      best.view = view;
      best.similarity = similarity;
    }
  }
  return best;
}

absl::StatusOr<Alignment> ViewIndex::Align(const Probes& frame, int view) const {
  ASSIGN_OR_RETURN(const auto patches, load_patches_(entries_[view].patches));
  return Alignment(frame, *patches);
}

}  // namespace wayfix
