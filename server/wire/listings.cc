#include "server/wire/listings.h"

#include <array>
#include <cmath>
#include <set>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "common/wire/convert.h"
#include "server/engine/clock.h"
#include "server/store/blobs.h"
#include "server/store/landmark_records.h"
#include "server/wire/requests.h"
#include "server/wire/results.h"

namespace wayfix {
namespace {

// In a page token, it stands where a place would, for the list of retired ids.
constexpr PlaceId kRetiredList{UINT64_MAX};

int PageSize(std::uint32_t asked) {
  constexpr std::uint32_t kMost = 1000;
  return static_cast<int>(asked == 0 ? kMost : std::min(asked, kMost));
}

// Where the next page starts: a place and an id.
struct PageToken {
  static absl::StatusOr<PageToken> Parse(const std::string& text) {
    PageToken token;
    const std::pair<std::string, std::string> halves = absl::StrSplit(text, '.');
    if (text.empty() || (absl::SimpleAtoi(halves.first, &token.place.value) &&
                         absl::SimpleAtoi(halves.second, &token.id))) {
      return token;
    }
    return InvalidArgument("the page token is not one that this server gave");
  }
  std::string ToString() const { return fmt::format("{}.{}", place.value, id); }

  PlaceId place;
  std::uint64_t id = 0;
};

v1::Landmark ToWire(const Landmark& landmark, const RecordReader& records, const OpenMap& map) {
  v1::Landmark wire;
  wire.set_id(landmark.id.value);
  wire.set_state(wire.STATE_ACTIVE);
  wire.set_place(map.state()->NameOf(landmark.place));
  *wire.mutable_weights() = wayfix::ToWire(landmark.weights);
  wire.set_sightings(landmark.sightings);
  // A landmark whose appearances are damaged is still listed, so that it can be deleted.
  if (const auto looks = ReadLooks(records, map.id(), landmark.id); looks.ok()) {
    wire.set_appearances((*looks)->appearances.size());
  }
  if (landmark.position) *wire.mutable_position() = wayfix::ToWire(*landmark.position);
  wire.set_added_by(landmark.added_by);
  *wire.mutable_added_time() = wayfix::ToWire(landmark.added_time);
  *wire.mutable_last_seen_time() = wayfix::ToWire(landmark.persistence.last_seen_time);
  constexpr std::array kConditions = {v1::Landmark::CONDITION_PRESENT,
                                      v1::Landmark::CONDITION_MISSING,
                                      v1::Landmark::CONDITION_MOVED};
  wire.set_name(landmark.name);
  wire.set_condition(kConditions[static_cast<int>(landmark.condition)]);
  wire.set_persistence(landmark.condition == Landmark::Condition::kMoved
                           ? 0
                           : std::exp(landmark.persistence.log_probability));
  return wire;
}

v1::Landmark ToWire(const RetiredLandmark& retired) {
  v1::Landmark wire;
  wire.set_id(retired.id.value);
  wire.set_state(retired.merged_into ? wire.STATE_MERGED : wire.STATE_FORGOTTEN);
  wire.set_merged_into(retired.merged_into.value);
  return wire;
}

absl::StatusOr<StoredView> ReadView(const OpenMap& map, ViewId id) {
  ASSIGN_OR_RETURN(const auto views, ReadViews(map.store().records(), map.id(), id, 1));
  if (views.empty() || views.front().view.id != id) {
    return NotFound("the map has no view {}", id.value);
  }
  return views.front();
}

}  // namespace

v1::View ToWire(const View& view, const MapState& map) {
  v1::View wire;
  wire.set_id(view.id.value);
  wire.set_source(view.source);
  wire.set_place(map.NameOf(view.place));
  wire.set_pass_id(view.pass.value);
  wire.set_index(view.index);
  if (view.map_from_camera) *wire.mutable_map_from_camera() = ToWire(*view.map_from_camera);
  wire.set_pose_solved(view.pose_origin != PoseOrigin::kGiven);
  wire.set_has_range(view.has_depth);
  return wire;
}

absl::StatusOr<v1::ListViewsResponse> ListViews(const OpenMap& map,
                                                const v1::ListViewsRequest& request) {
  ASSIGN_OR_RETURN(const PageToken from, PageToken::Parse(request.page_token()));
  const int size = PageSize(request.page_size());
  ASSIGN_OR_RETURN(const auto views,
                   ReadViews(map.store().records(), map.id(), {from.id}, size + 1));
  const std::shared_ptr<const MapState> state = map.state();
  v1::ListViewsResponse page;
  for (const StoredView& stored : views) {
    if (page.views_size() < size) {
      *page.add_views() = ToWire(stored.view, *state);
    } else {
      page.set_next_page_token(PageToken{.id = stored.view.id.value}.ToString());
    }
  }
  return page;
}

absl::StatusOr<std::string> ReadViewJpeg(const OpenMap& map, ViewId id) {
  ASSIGN_OR_RETURN(const StoredView stored, ReadView(map, id));
  return ReadBlob(map.store().records(), map.id(), stored.jpeg);
}

absl::StatusOr<std::string> ReadViewDepthPng(const OpenMap& map, ViewId id) {
  ASSIGN_OR_RETURN(const StoredView stored, ReadView(map, id));
  if (!stored.view.has_depth) return NotFound("view {} has no range", id.value);
  return ReadBlob(map.store().records(), map.id(), stored.depth_png);
}

absl::StatusOr<v1::ListLandmarksResponse> ListLandmarks(const OpenMap& map,
                                                        const v1::ListLandmarksRequest& request) {
  ASSIGN_OR_RETURN(const PageToken from, PageToken::Parse(request.page_token()));
  std::optional<PlaceId> shard;
  if (request.has_place()) {
    ASSIGN_OR_RETURN(shard, ShardNamed(request.place(), *map.state()));
  }
  const std::unique_ptr<const RecordReader> records = map.store().records().Snapshot();
  v1::ListLandmarksResponse page;
  const auto has_room_for = [&](PlaceId place, LandmarkId id) {
    if (page.landmarks_size() < PageSize(request.page_size())) return true;
    page.set_next_page_token(PageToken{place, id.value}.ToString());
    return false;
  };
  const auto add_active = [&](const Landmark& landmark) {
    if (!has_room_for(landmark.place, landmark.id)) return false;
    *page.add_landmarks() = ToWire(landmark, *records, map);
    return true;
  };
  const auto add_retired = [&](const RetiredLandmark& retired) {
    if (!has_room_for(kRetiredList, retired.id)) return false;
    *page.add_landmarks() = ToWire(retired);
    return true;
  };
  RETURN_IF_ERROR(ScanLandmarks(*records, map.id(), shard, add_active, {from.place, {from.id}}));
  if (request.include_retired() && !shard && page.next_page_token().empty()) {
    const LandmarkId first{from.place == kRetiredList ? from.id : 0};
    RETURN_IF_ERROR(ScanRetired(*records, map.id(), add_retired, first));
  }
  return page;
}

absl::Status AddNamedLandmarks(const OpenMap& map, v1::DescribeMapResponse& description) {
  const std::unique_ptr<const RecordReader> records = map.store().records().Snapshot();
  ASSIGN_OR_RETURN(const std::vector<Landmark> named, ReadNamedLandmarks(*records, map.id()));
  for (const Landmark& landmark : named) {
    *description.add_named_landmarks() = ToWire(landmark, *records, map);
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Landmark> ResolveLandmark(const OpenMap& map, LandmarkId id) {
  const std::unique_ptr<const RecordReader> records = map.store().records().Snapshot();
  for (std::set<LandmarkId> visited; visited.insert(id).second;) {
    ASSIGN_OR_RETURN(const std::optional<Landmark> landmark, FindLandmark(*records, map.id(), id));
    if (landmark) return ToWire(*landmark, *records, map);
    ASSIGN_OR_RETURN(const auto retired, FindRetired(*records, map.id(), id));
    if (!retired) break;
    if (!retired->merged_into) return ToWire(*retired);
    id = retired->merged_into;
  }
  return NotFound("the map has no landmark {}", id.value);
}

}  // namespace wayfix
