#include "server/landmark/upkeep/appearance.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "common/image_codec.h"
#include "common/median.h"
#include "server/landmark/affine.h"
#include "server/landmark/depth.h"

namespace wayfix {
namespace {

constexpr int kSide = Looks::kShapeSide;

// The middle of one of `count` equal steps across a landmark's square.
float StepMiddle(int step, int count) { return (2.0F * step + 1) / count - 1; }

}  // namespace

std::vector<int> FeaturesOn(const MasksAt& masks_at, const LandmarkContext& context,
                            const FrameMotion& motion) {
  const UpkeepOptions& options = context.options.upkeep;
  const std::vector<Keypoint>& keypoints = context.features.keypoints;
  std::vector<int> features;
  for (int i = 0; i < std::ssize(keypoints) && std::ssize(features) < options.max_features; ++i) {
    const bool moves = options.selective && motion.of_feature[i] == Motion::kAgainstScene;
    if (!moves && masks_at(keypoints[i].position) != 0) {
      features.push_back(i);
    }
  }
  return features;
}

Appearance MakeAppearance(const std::vector<int>& features, const MasksAt& masks_at,
                          const Affine& image_from_landmark, const Frame& frame,
                          const Features& frame_features, const FramePoints& points) {
  Appearance appearance{.image_from_landmark = image_from_landmark,
                        .brightness = BrightnessOf(image_from_landmark, frame)};
  for (const int i : features) {
    const Keypoint& keypoint = frame_features.keypoints[i];
    appearance.features.keypoints.push_back(keypoint);
    appearance.features.descriptors.push_back(frame_features.descriptors[i]);
    appearance.segmentations.push_back(masks_at(keypoint.position));
    appearance.points.push_back(points.At(keypoint.position));
  }
  return appearance;
}

cv::Vec3f CenterOfAppearance(const Appearance& appearance, const Frame& frame) {
  std::vector<float> depths;
  for (const cv::Vec3f& point : appearance.points) {
    if (IsKnown(point)) depths.push_back(point[2]);
  }
  if (depths.size() < 3) return {};
  return frame.pinhole->Lift(CenterOf(appearance.image_from_landmark), Median(std::move(depths)));
}

void DrawShape(const Region& region, Looks& looks) {
  const Affine image_from_landmark = SquareOnto(region.box);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      looks.shape[y * kSide + x] =
          region.MasksAt(Apply(image_from_landmark, {StepMiddle(x, kSide), StepMiddle(y, kSide)}));
    }
  }
}

MasksAt ShapeIn(const Looks& looks, const Affine& image_from_landmark) {
  const Affine shape_from_image = SquareOnto({0, 0, kSide, kSide}) * image_from_landmark.inv();
  return [&looks, shape_from_image](cv::Point2f pixel) -> SegmentationSet {
    const cv::Point2f cell = Apply(shape_from_image, pixel);
    if (!cv::Rect2f(0, 0, kSide, kSide).contains(cell)) return 0;
    return looks.shape[static_cast<int>(cell.y) * kSide + static_cast<int>(cell.x)];
  };
}

float BrightnessOf(const Affine& image_from_landmark, const Frame& frame) {
  const cv::Rect box = cv::Rect(VisibleBoxOf(image_from_landmark, frame.grey.size())) &
                       cv::Rect({}, frame.grey.size());
  return box.empty() ? 0 : static_cast<float>(cv::mean(frame.grey(box))[0]);
}

Thumbnail MakeThumbnail(const Region& region, const Frame& frame) {
  constexpr double kLongerSidePx = 96;
  const cv::Rect box = cv::Rect(region.box) & cv::Rect({}, frame.grey.size());
  const double scale = std::min(1.0, kLongerSidePx / std::max(box.width, box.height));
  const cv::Size size(static_cast<int>(std::ceil(scale * box.width)),
                      static_cast<int>(std::ceil(scale * box.height)));
  cv::Mat picture;
  cv::resize(frame.color.empty() ? cv::Mat(frame.grey(box)) : cv::Mat(frame.color(box)), picture,
             size, 0, 0, cv::INTER_AREA);

  const Affine image_from_landmark = SquareOnto(region.box);
  cv::Mat3b masks(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const SegmentationSet here = region.MasksAt(
          Apply(image_from_landmark, {StepMiddle(x, size.width), StepMiddle(y, size.height)}));
      for (const Segmentation each : kSegmentations) {
        masks(y, x)[2 - each] = Has(here, each) ? 255 : 0;
      }
    }
  }
  return {.jpeg = EncodeJpeg(picture, 80), .masks_png = EncodePng(masks)};
}

}  // namespace wayfix
