#include "server/store/check_records.h"

#include <set>

#include "server/store/codec.h"
#include "server/store/landmark_records.h"
#include "server/store/layout_records.h"
#include "server/store/model_records.h"

namespace wayfix {
namespace {

// Leaves room to count on without wrapping round. Grid cells hold a place's id in 32 bits.
constexpr std::uint64_t kLargestId = std::uint64_t{1} << 62;
constexpr std::uint64_t kLargestPlaceId = std::uint64_t{1} << 31;

class Checker {
 public:
  Checker(const RecordReader& records, MapId map) : records_(records), map_(map) {}

  std::vector<std::string> Run() && {
    if (Note(CheckPlaces())) {
      Note(CheckViews());
      Note(CheckLandmarks());
    }
    Note(ReadModels(records_, map_).status());
    return std::move(problems_);
  }

 private:
  bool Note(const absl::Status& status) {
    if (!status.ok()) problems_.push_back(MessageOf(status));
    return status.ok();
  }

  absl::Status CheckPlaces() {
    ASSIGN_OR_RETURN(layout_, ReadLayout(records_, map_));
    if (layout_.last_place.value > kLargestPlaceId || layout_.last_pass.value > kLargestId ||
        layout_.last_view.value > kLargestId) {
      return DataLoss("the map's counters are out of range");
    }
    ASSIGN_OR_RETURN(topology_, ReadTopology(records_, map_));
    std::set<std::string_view> names;
    for (const auto& [id, place] : topology_.places) {
      if (!id || id > layout_.last_place)
        Note(DataLoss("place {} has an id never given out", id.value));
      if (place.name.empty() || !names.insert(place.name).second) {
        Note(DataLoss("place {} has no name of its own", id.value));
      }
      for (const PlaceId neighbour : place.neighbours) {
        if (!topology_.Find(neighbour))
          Note(DataLoss("place {} has a missing neighbour", id.value));
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckViews() {
    ASSIGN_OR_RETURN(const auto passes, ReadPasses(records_, map_));
    ASSIGN_OR_RETURN(const std::vector<StoredView> views, ReadViews(records_, map_));
    for (const StoredView& stored : views) {
      const View& view = stored.view;
      if (!view.id || view.id > layout_.last_view || view.pass > layout_.last_pass ||
          !passes.contains(view.pass) || (view.place && !topology_.Find(view.place))) {
        Note(DataLoss("view {} ({}) has an unknown id, pass or place", view.id.value, view.source));
      }
      Note(ReadPixels(records_, map_, stored).status());
    }
    return absl::OkStatus();
  }

  absl::Status CheckLandmark(const Landmark& landmark, std::uint64_t last_id) {
    ASSIGN_OR_RETURN(const auto at_home, FindLandmark(records_, map_, landmark.id));
    if (!landmark.id || landmark.id.value > last_id || !at_home ||
        at_home->place != landmark.place || (landmark.place && !topology_.Find(landmark.place))) {
      return DataLoss("landmark {} has an unknown id or place", landmark.id.value);
    }
    RETURN_IF_ERROR(ReadLooks(records_, map_, landmark.id).status());
    return ReadThumbnail(records_, map_, landmark.id).status();
  }

  absl::Status CheckLandmarks() {
    const std::string key = Key(map_, Kind::kLastLandmark);
    ASSIGN_OR_RETURN(const Record counter, records_.Get(key));
    ASSIGN_OR_RETURN(const std::uint64_t last_id, ParseNumber(key, counter.value));
    if (last_id > kLargestId) return DataLoss("the map's counters are out of range");
    std::map<PlaceId, std::uint64_t> found;
    std::size_t named = 0;
    RETURN_IF_ERROR(ScanLandmarks(records_, map_, std::nullopt, [&](const Landmark& landmark) {
      ++found[landmark.place];
      named += landmark.named() ? 1 : 0;
      Note(CheckLandmark(landmark, last_id));
      return true;
    }));
    ASSIGN_OR_RETURN(const auto counted, CountLandmarks(records_, map_));
    if (found != counted) Note(DataLoss("the shards do not hold as many landmarks as they count"));
    ASSIGN_OR_RETURN(const auto listed, ReadNamedLandmarks(records_, map_));
    if (listed.size() != named) Note(DataLoss("the list of named landmarks is incomplete"));
    return ScanRetired(records_, map_, [](const RetiredLandmark&) { return true; });
  }

  const RecordReader& records_;
  MapId map_;
  Layout layout_;
  Topology topology_;
  std::vector<std::string> problems_;
};

}  // namespace

std::vector<std::string> CheckMapRecords(const RecordReader& records, MapId map) {
  return Checker(records, map).Run();
}

}  // namespace wayfix
