#include "server/store/layout_records.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/bounds.h"
#include "server/store/archive.h"
#include "server/store/blobs.h"
#include "server/store/codec.h"

namespace wayfix {
namespace {

absl::StatusOr<Place> ToPlace(std::string_view key, const storage::Place& stored) {
  const auto plausible = [](double metres) { return std::abs(metres) < 1e12; };
  if (stored.outline_size() % 2 != 0 || !std::ranges::all_of(stored.outline(), plausible)) {
    return Damaged(key, "its outline is not a list of points");
  }
  Place place{.id = ParsedKey(key).id<PlaceId>(), .name = stored.name()};
  for (int i = 0; i < stored.outline_size(); i += 2) {
    place.outline.emplace_back(stored.outline(i), stored.outline(i + 1));
  }
  for (const std::uint64_t neighbour : stored.neighbours()) place.neighbours.push_back({neighbour});
  return place;
}

absl::StatusOr<std::shared_ptr<const Grid>> ToGrid(std::string_view key,
                                                   const storage::Grid& stored) {
  Grid grid{.width = stored.width(),
            .height = stored.height(),
            .resolution_m = stored.resolution_m(),
            .occupancy = {stored.occupancy().begin(), stored.occupancy().end()},
            .places = {stored.places().begin(), stored.places().end()}};
  ASSIGN_OR_RETURN(grid.map_from_grid, FromStored(key, stored.map_from_grid()));
  if (const absl::Status valid = grid.Validate(); !valid.ok())
    return Damaged(key, MessageOf(valid));
  return std::make_shared<const Grid>(std::move(grid));
}

absl::StatusOr<std::shared_ptr<const Grid>> ReadGrid(const RecordReader& records, MapId map) {
  const std::string key = Key(map, Kind::kGrid);
  ASSIGN_OR_RETURN(const Record record, records.Get(key));
  if (record.version == 0) return nullptr;
  ASSIGN_OR_RETURN(const auto stored, Parse<storage::Grid>(key, record.value));
  return ToGrid(key, stored);
}

absl::StatusOr<StoredView> ToView(std::string_view key, const storage::View& stored) {
  View view{.id = ParsedKey(key).id<ViewId>(),
            .place = {stored.place()},
            .pass = {stored.pass()},
            .index = stored.index(),
            .source = stored.source(),
            .content = Digest::FromBytes(stored.content()),
            .has_depth = !stored.depth_blob().empty()};
  if (view.index < 0) return Damaged(key, "its index is negative");
  if (stored.has_capture_time_ns()) view.capture_time = Timestamp(stored.capture_time_ns());
  if (stored.has_map_from_camera()) {
    ASSIGN_OR_RETURN(view.map_from_camera, FromStored(key, stored.map_from_camera()));
  }
  if (stored.has_odom_from_camera()) {
    ASSIGN_OR_RETURN(view.odom_from_camera, FromStored(key, stored.odom_from_camera()));
  }
  if (stored.has_given_from_camera()) {
    ASSIGN_OR_RETURN(view.given_from_camera, FromStored(key, stored.given_from_camera()));
  }
  if (stored.pose_origin() > static_cast<std::uint32_t>(PoseOrigin::kSolvedFrame)) {
    return Damaged(key, "the origin of its pose is not a known one");
  }
  if (view.map_from_camera) view.pose_origin = static_cast<PoseOrigin>(stored.pose_origin());
  if (stored.has_pinhole()) {
    const storage::View::Pinhole& p = stored.pinhole();
    const Pinhole pinhole{{p.width(), p.height()}, p.fx(), p.fy(), p.cx(), p.cy()};
    // The picture is still good, so a view with an impossible camera counts as uncalibrated.
    if (IsPossible(pinhole)) view.pinhole = pinhole;
  }
  return StoredView{std::move(view),
                    Digest::FromBytes(stored.jpeg_blob()),
                    Digest::FromBytes(stored.depth_blob()),
                    Timestamp(stored.added_time_ns()),
                    {stored.spot()}};
}

// The reader itself is the judge, so that the two cannot come to differ.
absl::Status PutIfReadable(const std::string& key, const auto& stored, auto read,
                           ChangeSet& change) {
  if (const absl::Status status = read(key, stored).status(); !status.ok()) {
    return InvalidArgument("nothing was stored, since it would read back as: {}",
                           MessageOf(status));
  }
  if (const std::size_t bytes = stored.ByteSizeLong(); bytes > kMaxArchivedRecordBytes) {
    return InvalidArgument("{} takes {} bytes; an archive holds at most {}", DescribeKey(key),
                           bytes, kMaxArchivedRecordBytes);
  }
  change.Put(key, stored.SerializeAsString());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Layout> ReadLayout(const RecordReader& records, MapId map) {
  const std::string key = Key(map, Kind::kLayout);
  ASSIGN_OR_RETURN(const Record record, records.Get(key));
  ASSIGN_OR_RETURN(const auto stored, Parse<storage::Layout>(key, record.value));
  if (stored.refresh_mode() > static_cast<std::uint32_t>(RefreshMode::kPaused)) {
    return Damaged(key, "its mode of refreshing is not a known one");
  }
  return Layout{record.version,
                stored.revision(),
                {stored.last_place()},
                {stored.last_pass()},
                {stored.last_view()},
                stored.poses_revision(),
                static_cast<RefreshMode>(stored.refresh_mode()),
                stored.edited_revision()};
}

absl::StatusOr<Topology> ReadTopology(const RecordReader& records, MapId map) {
  Topology topology;
  RETURN_IF_ERROR(ScanMessages<storage::Place>(
      records, Key(map, Kind::kPlace),
      [&](std::string_view key, const storage::Place& stored) -> absl::StatusOr<bool> {
        ASSIGN_OR_RETURN(topology.places[ParsedKey(key).id<PlaceId>()], ToPlace(key, stored));
        return true;
      }));
  ASSIGN_OR_RETURN(topology.grid, ReadGrid(records, map));
  return topology;
}

absl::StatusOr<std::map<PassId, StoredPass>> ReadPasses(const RecordReader& records, MapId map) {
  std::map<PassId, StoredPass> passes;
  RETURN_IF_ERROR(ScanMessages<storage::Pass>(
      records, Key(map, Kind::kPass), [&](std::string_view key, const storage::Pass& stored) {
        passes[ParsedKey(key).id<PassId>()] = {
            stored.recording(),
            {.loops_closed = static_cast<int>(stored.loops_closed()),
             .drift_m = stored.drift_m(),
             .finding = stored.finding(),
             .contradicted = stored.contradicted(),
             .outdated = stored.outdated()}};
        for (const std::string& content : stored.dropped()) {
          passes[ParsedKey(key).id<PassId>()].dropped.insert(Digest::FromBytes(content));
        }
        if (stored.has_refreshed_by()) {
          passes[ParsedKey(key).id<PassId>()].refreshed_by = stored.refreshed_by();
        }
        return true;
      }));
  return passes;
}

absl::StatusOr<std::vector<StoredView>> ReadViews(const RecordReader& records, MapId map,
                                                  ViewId from, std::size_t limit) {
  std::vector<StoredView> views;
  RETURN_IF_ERROR(ScanMessages<storage::View>(
      records, Key(map, Kind::kView),
      [&](std::string_view key, const storage::View& stored) -> absl::StatusOr<bool> {
        ASSIGN_OR_RETURN(views.emplace_back(), ToView(key, stored));
        return views.size() < limit;
      },
      Key(map, Kind::kView, from)));
  return views;
}

absl::StatusOr<ViewPixels> ReadPixels(const RecordReader& records, MapId map,
                                      const StoredView& view) {
  const auto read = [&](PartId id) -> absl::StatusOr<std::string> {
    absl::StatusOr<std::string> blob = ReadBlob(records, map, id);
    if (blob.ok()) return blob;
    return WithContext(blob.status(),
                       fmt::format("view {} ({})", view.view.id.value, view.view.source));
  };
  ViewPixels pixels;
  ASSIGN_OR_RETURN(pixels.jpeg, read(view.jpeg));
  if (view.view.has_depth) {
    ASSIGN_OR_RETURN(pixels.depth_png, read(view.depth_png));
  }
  return pixels;
}

void PutLayout(const Layout& layout, ChangeSet& change) {
  storage::Layout stored;
  stored.set_revision(layout.revision);
  stored.set_last_place(layout.last_place.value);
  stored.set_last_pass(layout.last_pass.value);
  stored.set_last_view(layout.last_view.value);
  stored.set_poses_revision(layout.poses_revision);
  stored.set_refresh_mode(static_cast<std::uint32_t>(layout.refresh_mode));
  stored.set_edited_revision(layout.edited_revision);
  change.Expect(Key(change.map, Kind::kLayout), layout.version);
  change.Put(Key(change.map, Kind::kLayout), stored.SerializeAsString());
}

absl::Status PutPlace(const Place& place, ChangeSet& change) {
  storage::Place stored;
  stored.set_name(place.name);
  for (const cv::Point2d& corner : place.outline) {
    stored.add_outline(corner.x);
    stored.add_outline(corner.y);
  }
  for (const PlaceId neighbour : place.neighbours) stored.add_neighbours(neighbour.value);
  return PutIfReadable(Key(change.map, Kind::kPlace, place.id), stored, ToPlace, change);
}

absl::Status PutGrid(const Grid& grid, ChangeSet& change) {
  storage::Grid stored;
  stored.set_width(grid.width);
  stored.set_height(grid.height);
  stored.set_resolution_m(grid.resolution_m);
  *stored.mutable_map_from_grid() = ToStored(grid.map_from_grid);
  stored.set_occupancy(grid.occupancy.data(), grid.occupancy.size());
  stored.mutable_places()->Assign(grid.places.begin(), grid.places.end());
  return PutIfReadable(Key(change.map, Kind::kGrid), stored, ToGrid, change);
}

void PutPass(PassId id, const StoredPass& pass, ChangeSet& change) {
  storage::Pass stored;
  stored.set_recording(pass.recording);
  if (pass.refreshed_by) stored.set_refreshed_by(*pass.refreshed_by);
  stored.set_loops_closed(pass.solution.loops_closed);
  stored.set_drift_m(pass.solution.drift_m);
  stored.set_finding(pass.solution.finding);
  stored.set_contradicted(pass.solution.contradicted);
  stored.set_outdated(pass.solution.outdated);
  for (const Digest& content : pass.dropped) stored.add_dropped(content.Bytes());
  change.Put(Key(change.map, Kind::kPass, id), stored.SerializeAsString());
}

absl::Status PutView(const StoredView& stored_view, ChangeSet& change) {
  const View& view = stored_view.view;
  storage::View stored;
  stored.set_place(view.place.value);
  stored.set_pass(view.pass.value);
  stored.set_index(view.index);
  stored.set_source(view.source);
  stored.set_content(view.content.Bytes());
  if (view.capture_time) stored.set_capture_time_ns(view.capture_time->count());
  if (view.map_from_camera) *stored.mutable_map_from_camera() = ToStored(*view.map_from_camera);
  stored.set_pose_origin(static_cast<std::uint32_t>(view.pose_origin));
  if (view.odom_from_camera) *stored.mutable_odom_from_camera() = ToStored(*view.odom_from_camera);
  if (view.given_from_camera) {
    *stored.mutable_given_from_camera() = ToStored(*view.given_from_camera);
  }
  if (view.pinhole) {
    storage::View::Pinhole& pinhole = *stored.mutable_pinhole();
    pinhole.set_width(view.pinhole->size.width);
    pinhole.set_height(view.pinhole->size.height);
    pinhole.set_fx(view.pinhole->fx);
    pinhole.set_fy(view.pinhole->fy);
    pinhole.set_cx(view.pinhole->cx);
    pinhole.set_cy(view.pinhole->cy);
  }
  stored.set_added_time_ns(stored_view.added_time.count());
  stored.set_spot(stored_view.spot.value);
  stored.set_jpeg_blob(stored_view.jpeg.Bytes());
  if (view.has_depth) stored.set_depth_blob(stored_view.depth_png.Bytes());
  return PutIfReadable(Key(change.map, Kind::kView, view.id), stored, ToView, change);
}

}  // namespace wayfix
