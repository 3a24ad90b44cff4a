#include "server/place/views/view_encoder.h"

#include <algorithm>

#include "server/features/dense/working_image.h"
#include "server/place/views/fixed_parts.h"

namespace wayfix {
namespace {

RootPatches Describe(const UprightImage& image, DenseSift& sift) {
  if (!image.warped) return DescribeRootPatches(sift, image.center_px, image.focal_px);
  thread_local DenseSift warped_sift;
  warped_sift.SetImage(image.grey);
  return DescribeRootPatches(warped_sift, image.center_px, image.focal_px);
}

// The median focal length, or 0 if most frames have no calibration.
float UsualFocalPx(std::span<const Frame> frames) {
  std::vector<float> focals;
  for (const Frame& frame : frames) focals.push_back(WorkingFocalPx(frame));
  std::ranges::sort(focals);
  return focals[focals.size() / 2];
}

}  // namespace

ViewEncoder::ViewEncoder(int trained_on_views, float focal_px, PatchProjection projection,
                         Codebook codebook, CommonPatches common, std::vector<Patches> fixed_parts)
    : trained_on_views_(trained_on_views),
      focal_px_(focal_px),
      projection_(std::move(projection)),
      codebook_(std::move(codebook)),
      common_(std::move(common)),
      fixed_parts_(std::move(fixed_parts)) {}

ViewEncoder ViewEncoder::Train(std::span<const Frame> sample, int map_views) {
  const float focal_px = UsualFocalPx(sample);
  DenseSift sift;
  std::vector<RootPatches> roots;
  for (const Frame& frame : sample) {
    const cv::Mat1b working = WorkingImage(frame.grey);
    sift.SetImage(working);
    roots.push_back(Describe(MakeUpright(frame, working, focal_px, {}), sift));
  }
  PatchProjection projection = PatchProjection::Train(roots);
  std::vector<Patches> pictures;
  pictures.reserve(roots.size());
  for (const RootPatches& root : roots) pictures.push_back(projection.Project(root));
  return {map_views,
          focal_px,
          std::move(projection),
          Codebook::Train(pictures),
          CommonPatches::Train(pictures),
          /*fixed_parts=*/{}};
}

ViewEncoder ViewEncoder::WithFixedPartOf(std::span<const Frame> sample) const {
  ViewEncoder encoder = *this;
  if (std::optional<Patches> part = FindFixedPart(PatchesOf(sample))) {
    encoder.fixed_parts_.push_back(*std::move(part));
  }
  return encoder;
}

ViewEncoder ViewEncoder::Refitted(std::span<const Frame> sample) const {
  ViewEncoder encoder = *this;
  if (!fixed_parts_.empty()) encoder.codebook_ = Codebook::Train(PatchesOf(sample));
  return encoder;
}

std::vector<Patches> ViewEncoder::PatchesOf(std::span<const Frame> frames) const {
  std::vector<Patches> pictures;
  pictures.reserve(frames.size());
  for (const Frame& frame : frames) pictures.push_back(Encode(frame).patches);
  return pictures;
}

Encoding ViewEncoder::Encode(const Frame& frame, const cv::Mat1b& working, DenseSift& sift,
                             const Warp& warp) const {
  Patches patches =
      projection_.Project(Describe(MakeUpright(frame, working, focal_px_, warp), sift));
  RemoveFixedParts(fixed_parts_, patches);
  common_.Rate(patches);
  const FrameCode code = codebook_.Encode(patches);
  return {std::move(patches), code};
}

Encoding ViewEncoder::Encode(const Frame& frame) const {
  thread_local DenseSift sift;
  const cv::Mat1b working = WorkingImage(frame.grey);
  sift.SetImage(working);
  return Encode(frame, working, sift);
}

}  // namespace wayfix
