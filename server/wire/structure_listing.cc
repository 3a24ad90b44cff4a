#include "server/wire/structure_listing.h"

#include <algorithm>
#include <string>
#include <utility>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "common/wire/convert.h"
#include "server/mapping/mapping_options.h"
#include "server/mapping/solved_view.h"
#include "server/structure/structure.h"

namespace wayfix {
namespace {

// A token holds the model's version and the next view's id.
absl::StatusOr<ViewId> FirstOfPage(const std::string& token, const Model& model) {
  ViewId first;
  if (token.empty()) return first;
  std::uint64_t version = 0;
  const std::pair<std::string, std::string> halves = absl::StrSplit(token, '.');
  if (!absl::SimpleAtoi(halves.first, &version) || !absl::SimpleAtoi(halves.second, &first.value)) {
    return InvalidArgument("the page token is not one that this server gave");
  }
  if (version != model.version()) return Aborted("the map's model has changed; start again");
  return first;
}

bool IsContradicted(const Model& model, PassId pass) {
  return std::ranges::lower_bound(model.passes(), pass, {}, &PassSummary::pass)->verdict.fit ==
         PassVerdict::Fit::kContradicted;
}

absl::StatusOr<v1::AdjustedView> ToWire(const View& view, const Structure& structure,
                                        bool with_points) {
  const Keyframe* keyframe = structure.Find(view.id);
  v1::AdjustedView wire;
  wire.set_id(view.id.value);
  wire.set_pass_id(view.pass.value);
  wire.set_index(view.index);
  if (view.capture_time) *wire.mutable_capture_time() = wayfix::ToWire(*view.capture_time);
  *wire.mutable_map_from_camera() =
      wayfix::ToWire(keyframe != nullptr ? keyframe->map_from_camera : *view.map_from_camera);
  const Pinhole& pinhole = *view.pinhole;
  for (const double value : {pinhole.fx, pinhole.fy, pinhole.cx, pinhole.cy}) {
    wire.add_intrinsics(value);
  }
  wire.set_has_range(view.has_depth);
  if (keyframe == nullptr || !with_points) return wire;
  ASSIGN_OR_RETURN(const auto points, structure.Points(*keyframe));
  for (const ViewPoint& point : points->seen.points) {
    if (point.range_sigma_share > PointOptions().max_range_sigma_share) continue;
    for (const float metres : point.position.val) wire.add_points(metres);
    wire.add_tracks(point.track);
  }
  return wire;
}

}  // namespace

absl::StatusOr<v1::ListStructureResponse> ListStructure(const MapSnapshot& map,
                                                        const v1::ListStructureRequest& request) {
  if (!map.model) return FailedPrecondition("the map has no model; train it first");
  const Model& model = *map.model;
  ASSIGN_OR_RETURN(const ViewId first, FirstOfPage(request.page_token(), model));
  const int size = request.with_points() ? 50 : 1000;  // Either keeps a page under 1 MB.
  v1::ListStructureResponse page;
  for (const View& view : model.views()) {
    if (view.id < first || !IsMappable(view) || IsContradicted(model, view.pass)) continue;
    if (page.views_size() == size) {
      page.set_next_page_token(fmt::format("{}.{}", model.version(), view.id.value));
      break;
    }
    ASSIGN_OR_RETURN(*page.add_views(), ToWire(view, model.structure(), request.with_points()));
  }
  return page;
}

}  // namespace wayfix
