#include "server/engine/edits/view_upload.h"

#include <algorithm>
#include <utility>

#include "server/engine/edits/pose_update.h"

namespace wayfix {
namespace {

// Whether the same image has come with range or a calibration that the map's copy does not match.
bool HasOtherPixels(const StoredView& sent, const StoredView& kept) {
  return (sent.view.has_depth && (!kept.view.has_depth || sent.depth_png != kept.depth_png)) ||
         (sent.view.pinhole && (sent.view.pinhole != kept.view.pinhole || sent.jpeg != kept.jpeg));
}

// Whether training made the place, and so gave it its neighbours.
bool IsUnnamed(const Place& place) {
  return place.name.starts_with("place-") &&
         place.name.find_last_not_of("0123456789") == place.name.find('-');
}

// Those that relabelling has left with no view, and that the topology never described. Their
// landmarks would otherwise never be in scope again.
std::map<PlaceId, PlaceId> AbandonedPlaces(std::set<PlaceId> left, const LayoutEdit& edit) {
  for (const auto& [id, stored] : edit.views) left.erase(stored.view.place);
  if (!left.empty() && edit.topology.grid) {
    for (const std::uint32_t cell : edit.topology.grid->places) left.erase({cell});
  }
  std::map<PlaceId, PlaceId> heirs;
  for (const PlaceId id : left) {
    const Place* place = edit.topology.Find(id);
    if (place != nullptr && place->outline.empty() &&
        (place->neighbours.empty() || IsUnnamed(*place))) {
      heirs[id] = kUnplaced;
    }
  }
  return heirs;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ViewUpload>> ViewUpload::Begin(std::shared_ptr<OpenMap> map,
                                                              std::string recording, Camera camera,
                                                              const Limits& limits,
                                                              WorkerPool& pool) {
  RETURN_IF_ERROR(limits.CheckName("the recording's name", recording));
  ASSIGN_OR_RETURN(auto blobs, BlobWriter::Begin(map->store(), map->id()));
  return std::unique_ptr<ViewUpload>(new ViewUpload(
      std::move(map), std::move(recording), std::move(camera), limits, pool, std::move(blobs)));
}

ViewUpload::ViewUpload(std::shared_ptr<OpenMap> map, std::string recording, Camera camera,
                       const Limits& limits, WorkerPool& pool, std::unique_ptr<BlobWriter> blobs)
    : map_(std::move(map)),
      state_(map_->state()),
      recording_(std::move(recording)),
      limits_(limits),
      pool_(pool),
      blobs_(std::move(blobs)),
      decoder_(std::move(camera), limits.image_pixels) {
  if (PlaceFinder areas(state_->topology, {}); areas.knows_positions()) areas_ = std::move(areas);
}

absl::Status ViewUpload::Add(std::string source, absl::StatusOr<NewView> view) {
  RETURN_IF_ERROR(map_->why_closed());
  RETURN_IF_ERROR(CheckCount("views", frames_ + 1, limits_.views));
  Pending pending{.stored = {.view = {.index = frames_++, .source = std::move(source)}}};
  absl::StatusOr<ViewPixels> pixels;
  if (view.ok()) {
    pool_.RunAndWait(Pacing::kBatch, [&] { pixels = Prepare(*view, pending); });
  } else {
    pixels = view.status();
  }
  if (!pixels.ok()) {
    outcome_.rejected.push_back({pending.stored.view.source, MessageOf(pixels.status())});
    return absl::OkStatus();
  }
  if (!contents_.insert(pending.stored.view.content).second) {
    ++outcome_.unchanged;
    return absl::OkStatus();
  }
  if (!pending.place.empty() && !state_->places_by_name.contains(pending.place)) {
    place_names_.insert(pending.place);
    RETURN_IF_ERROR(
        CheckCount("places", state_->places_by_name.size() + place_names_.size(), limits_.places));
  }
  ASSIGN_OR_RETURN(pending.stored.jpeg, blobs_->Write(pixels->jpeg));
  if (pending.stored.view.has_depth) {
    ASSIGN_OR_RETURN(pending.stored.depth_png, blobs_->Write(pixels->depth_png));
  }
  pending_.push_back(std::move(pending));
  return absl::OkStatus();
}

absl::StatusOr<ViewPixels> ViewUpload::Prepare(const NewView& sent, Pending& pending) {
  constexpr int kMinSide = 16;  // One patch.
  ASSIGN_OR_RETURN(pending.place, ChoosePlace(sent));
  ASSIGN_OR_RETURN(const Frame frame, decoder_.Decode(sent.data));
  if (std::min(frame.grey.cols, frame.grey.rows) < kMinSide) {
    return InvalidArgument("the image is {}x{}; a view must have {} pixels a side or more",
                           frame.grey.cols, frame.grey.rows, kMinSide);
  }
  View& view = pending.stored.view;
  view.content = Digest::Of(sent.data.image.bytes);
  view.capture_time = sent.capture_time;
  view.map_from_camera = sent.map_from_camera;
  view.odom_from_camera = sent.odom_from_camera;
  return KeepPixels(frame, view);
}

absl::StatusOr<std::string> ViewUpload::ChoosePlace(const NewView& sent) const {
  if (!sent.place.empty()) {
    RETURN_IF_ERROR(limits_.CheckName("its place's name", sent.place));
    return sent.place;
  }
  if (!areas_ || !sent.map_from_camera || state_->solved_frame()) return "";
  const cv::Vec3d& position = sent.map_from_camera->translation;
  if (const PlaceId place = areas_->PlaceAt(position)) return state_->NameOf(place);
  return InvalidArgument("its pose ({:.2f}, {:.2f}) lies in no place of the topology", position[0],
                         position[1]);
}

absl::StatusOr<UploadOutcome> ViewUpload::Finish() {
  UploadOutcome outcome;
  RETURN_IF_ERROR(CommitLayoutEdit(*map_, limits_, [&](LayoutEdit& edit, ChangeSet& change) {
    blobs_->Protect(change);
    outcome = Merge(edit);
    return absl::OkStatus();
  }));
  return outcome;
}

// A recording that has grown since it was last sent stays one pass.
PassId ViewUpload::ChoosePass(const std::map<Digest, ViewId>& known, LayoutEdit& edit) const {
  std::map<int, Digest> sent_at;
  for (const Pending& each : pending_) sent_at[each.stored.view.index] = each.stored.view.content;
  const auto first = std::ranges::find_if(
      pending_, [&](const Pending& each) { return known.contains(each.stored.view.content); });
  if (first != pending_.end()) {
    const PassId pass = edit.views.at(known.at(first->stored.view.content)).view.pass;
    const bool same_order = std::ranges::all_of(edit.views, [&](const auto& entry) {
      const View& view = entry.second.view;
      const auto sent = sent_at.find(view.index);
      return view.pass != pass || sent == sent_at.end() || sent->second == view.content;
    });
    if (same_order && edit.passes.at(pass).recording == recording_) return pass;
  }
  return edit.AddPass(recording_);
}

UploadOutcome ViewUpload::Merge(LayoutEdit& edit) const {
  UploadOutcome outcome = outcome_;
  std::map<Digest, ViewId> known;
  for (const auto& [id, stored] : edit.views) known[stored.view.content] = id;
  const PassId pass = ChoosePass(known, edit);
  std::set<PlaceId> left;
  PoseUpdate poses(edit);
  for (const Pending& each : pending_) poses.Expect(each.stored.view);

  std::set<Digest> dropped;
  for (const auto& [id, stored] : edit.passes) {
    dropped.insert(stored.dropped.begin(), stored.dropped.end());
  }
  const auto add = [&](StoredView stored) {
    stored.view.pass = pass;
    poses.Admit(stored.view);
    edit.AddView(std::move(stored));
    ++outcome.added;
    outcome.passes.insert(pass);
  };
  std::vector<StoredView> dropped_before;

  for (const auto& [sent, place_name] : pending_) {
    StoredView stored = sent;
    View& view = stored.view;
    if (!place_name.empty()) view.place = edit.FindOrAddPlace(place_name);
    const auto found = known.find(view.content);
    if (found == known.end()) {
      if (!view.place && dropped.contains(view.content)) {
        dropped_before.push_back(std::move(stored));
      } else {
        add(std::move(stored));
      }
      continue;
    }

    StoredView& kept = edit.views.at(found->second);
    const StoredView before = kept;
    const bool other_pixels = HasOtherPixels(stored, kept);
    poses.Update(view, other_pixels, kept.view);
    if (!view.place && areas_ && kept.view.pose_origin != PoseOrigin::kGiven) {
      view.place = areas_->PlaceAt(kept.view.map_from_camera->translation);
    }
    if (edit.topology.Find(view.place) != nullptr) kept.view.place = view.place;
    outcome.passes.insert(kept.view.pass);
    if (kept.view.place != before.view.place) left.insert(before.view.place);
    ++(other_pixels || kept != before ? outcome.relabelled : outcome.unchanged);
    if (other_pixels) {
      // A view's pixels never change, so a new view takes its position.
      view.place = kept.view.place;
      view.pass = kept.view.pass;
      view.index = kept.view.index;
      view.map_from_camera = kept.view.map_from_camera;
      view.pose_origin = kept.view.pose_origin;
      view.odom_from_camera = kept.view.odom_from_camera;
      view.given_from_camera = kept.view.given_from_camera;
      edit.views.erase(found->second);
      edit.AddView(std::move(stored));
    }
  }
  // Frames that training dropped get another hearing only if the recording has been corrected.
  for (StoredView& stored : dropped_before) {
    if (outcome.relabelled > 0) {
      add(std::move(stored));
    } else {
      ++outcome.unchanged;
    }
  }
  poses.Finish();
  edit.RemovePlaces(AbandonedPlaces(std::move(left), edit));
  return outcome;
}

}  // namespace wayfix
