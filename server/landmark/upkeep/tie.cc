#include "server/landmark/upkeep/tie.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "server/features/sparse/sparse_sift.h"
#include "server/geometry/guided_match.h"
#include "server/landmark/affine.h"
#include "server/landmark/matching/affine_fit.h"

namespace wayfix {
namespace {

// The landmark's surroundings in `grey`, as the first appearance's camera would have seen them.
cv::Mat1b Rectify(const cv::Mat1b& grey, const Affine& frame_from_patch, cv::Size size) {
  cv::Mat1b source = grey;
  if (const float shrinking = ScaleOf(frame_from_patch); shrinking > 1.2F) {
    // The blur that leaves half a pixel of the patch, as a camera would.
    source = cv::Mat1b();
    cv::GaussianBlur(grey, source, {}, 0.5 * std::sqrt(shrinking * shrinking - 1));
  }
  cv::Mat1b patch;
  cv::warpAffine(source, patch, frame_from_patch.get_minor<2, 3>(0, 0), size,
                 cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
  return patch;
}

}  // namespace

std::vector<cv::Point2f> TieToOriginal(const Sighting& sighting, const Frame& frame) {
  constexpr float kMarginPx = 24;  // For the support of the descriptors at its edge.
  constexpr float kReachPx = 8;    // A thing is not flat, so one affine map fits it only roughly.
  constexpr float kMaxDistance = 0.5F;
  constexpr std::size_t kMinTies = 6;
  const Appearance& original = sighting.landmark->looks->appearances.front();
  const cv::Rect2f box = BoxOf(original.image_from_landmark);
  if (!(box.area() <= kMaxFramePixels) ||
      std::max(box.width, box.height) > kMaxFramePixels / kMarginPx)
    return {};
  const cv::Point2f origin(std::floor(box.x - kMarginPx), std::floor(box.y - kMarginPx));
  const cv::Size size(cvCeil(box.width + 2 * kMarginPx), cvCeil(box.height + 2 * kMarginPx));
  const Affine frame_from_patch = sighting.image_from_landmark *
                                  original.image_from_landmark.inv() *
                                  Affine(1, 0, origin.x, 0, 1, origin.y, 0, 0, 1);

  // The patch is doubled if the frame is, not because it is small.
  SparseSiftOptions sift;
  sift.max_doubled_pixels =
      std::cmp_less_equal(frame.grey.total(), sift.max_doubled_pixels) ? size.area() : 0;
  const Features seen = ExtractSparseSift(Rectify(frame.grey, frame_from_patch, size), sift);
  const KeypointGrid grid(seen.keypoints, size);

  std::vector<cv::Point2f> ties;
  for (std::size_t i = 0; i < original.features.size(); ++i) {
    const Keypoint& wanted = original.features.keypoints[i];
    const auto match = MatchInWindow(
        original.features.descriptors[i], {wanted.position - origin, kReachPx, kMaxDistance}, grid,
        seen.descriptors, [&](int j) { return Similitude().Allows(wanted, seen.keypoints[j]); });
    if (!match) continue;
    const cv::Point2f pixel = Apply(frame_from_patch, seen.keypoints[match->frame].position);
    if (std::ranges::find(ties, pixel) == ties.end()) ties.push_back(pixel);
  }
  if (ties.size() < kMinTies) ties.clear();
  return ties;
}

}  // namespace wayfix
