#include "server/landmark/from_box.h"

#include <algorithm>
#include <utility>

#include "common/status.h"
#include "server/features/sparse/sparse_sift.h"
#include "server/landmark/affine.h"
#include "server/landmark/upkeep/appearance.h"

namespace wayfix {
namespace {

absl::Status CheckBox(const cv::Rect& box, cv::Size image) {
  if (box.x >= 0 && box.y >= 0 && box.width > 0 && box.height > 0 &&
      box.width <= image.width - box.x && box.height <= image.height - box.y) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      "the box is {} x {} at ({}, {}); must have an area and lie within the view's stored picture, "
      "which is {} x {}",
      box.width, box.height, box.x, box.y, image.width, image.height);
}

void GivePosition(const BoxedView& view, Appearance& appearance, Landmark& landmark) {
  // Sightings are refused by their size, so it is not taken from a few triangulated points.
  constexpr int kPointsForSize = 8;
  appearance.center = CenterOfAppearance(appearance, view.frame);
  if (!IsKnown(appearance.center)) return;
  if (std::ranges::count_if(appearance.points, IsKnown) >= kPointsForSize) {
    landmark.radius_m =
        RadiusOf(appearance.image_from_landmark, appearance.center[2], *view.frame.pinhole);
  }
  if (!view.map_from_camera) return;
  appearance.looks_from_camera = view.map_from_camera;
  landmark.position = *view.map_from_camera * appearance.center;
}

}  // namespace

absl::StatusOr<LandmarkChanges::Addition> LandmarkFromBox(const BoxedView& view) {
  const Frame& frame = view.frame;
  RETURN_IF_ERROR(CheckBox(view.box, frame.grey.size()));
  const Region region{.box = view.box,
                      .masks = cv::Mat1b(1, 1, Only(kSaliencySegmentation)),
                      .frame_size = frame.grey.size()};
  const LandmarkOptions options;
  const Features features = ExtractSparseSift(frame.grey);
  std::vector<int> chosen;
  for (int i = 0; i < std::ssize(features) && std::ssize(chosen) < options.upkeep.max_features;
       ++i) {
    if (region.box.contains(features.keypoints[i].position)) chosen.push_back(i);
  }
  if (std::ssize(chosen) < options.upkeep.min_features) {
    return InvalidArgument(
        "the box holds {} features; must hold at least {}. Widen it, or choose a closer view",
        chosen.size(), options.upkeep.min_features);
  }

  Landmark landmark{.weights = {.saliency = 1}};
  Appearance appearance = MakeAppearance(
      chosen, [&](cv::Point2f pixel) { return region.MasksAt(pixel); }, SquareOnto(region.box),
      frame, features, FramePoints(frame, view.map_from_camera, view.points));
  GivePosition(view, appearance, landmark);
  Looks looks{.appearances = {std::move(appearance)}};
  DrawShape(region, looks);
  landmark.looks = std::make_shared<const Looks>(std::move(looks));

  const FrameIndex index(features, frame.grey.size());
  if (!Verifier(index, options.matching).FindAnywhere(landmark, {})) {
    return InvalidArgument(
        "the detail in the box lies along one line or repeats, so it cannot be recognised. Fit the "
        "box to something with a pattern of its own");
  }
  return LandmarkChanges::Addition{std::move(landmark), MakeThumbnail(region, frame)};
}

}  // namespace wayfix
