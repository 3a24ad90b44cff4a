#include "common/range.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "common/eight_bit.h"
#include "common/status.h"

namespace wayfix {
namespace {

// Depths outside these count as unknown.
constexpr float kMinDepthM = 1e-4F;
constexpr float kMaxDepthM = 1000;
// From nanometres to disparities that are given as a share of a large image's width.
constexpr double kMinUnit = 1e-9;
constexpr double kMaxUnit = 1e5;

// Whether one is the other scaled, to within the rounding of the smaller's sides.
bool HaveOneShape(cv::Size a, cv::Size b) {
  if (a.width > b.width) std::swap(a, b);
  const double across = static_cast<double>(a.width) / b.width;
  const double down = static_cast<double>(a.height) / b.height;
  // In a picture of a few pixels, one more or less would allow any shape.
  constexpr double kMostStretch = 0.05;
  return std::abs(across - down) <
         std::min(1.0 / std::min(b.width, b.height), kMostStretch * across);
}

// Nearest pixels, because an average across an edge is a depth where nothing is.
cv::Mat1f Resample(const cv::Mat& image, cv::Size size, double scale) {
  cv::Mat resized = image;
  if (image.size() != size) cv::resize(image, resized, size, 0, 0, cv::INTER_NEAREST_EXACT);
  cv::Mat1f values;
  resized.convertTo(values, CV_32F, scale);
  return values;
}

// Disparity in the pixels of `left`, or at most 0 where there is no match.
cv::Mat1f MatchStereo(const cv::Mat1b& left, const cv::Mat& right) {
  // Matching at 320 px costs a sixth of matching at 640, and segmentation needs no more.
  constexpr int kMatchWidth = 320;
  constexpr int kDisparities = 48;
  constexpr int kBlock = 5;
  const int width = std::min(kMatchWidth, left.cols);
  const cv::Size size(width, left.rows * width / left.cols);
  if (size.width <= 2 * kDisparities || size.height <= 8 * kBlock) {
    return cv::Mat1f::zeros(left.size());
  }
  const auto matcher = cv::StereoSGBM::create(
      0, kDisparities, kBlock, /*P1=*/8 * kBlock * kBlock, /*P2=*/32 * kBlock * kBlock,
      /*disp12MaxDiff=*/1, /*preFilterCap=*/31, /*uniquenessRatio=*/10, /*speckleWindowSize=*/50,
      /*speckleRange=*/2, cv::StereoSGBM::MODE_SGBM_3WAY);
  cv::Mat sixteenths;
  matcher->compute(ToEightBits(left, size), ToEightBits(right, size), sixteenths);
  return Resample(sixteenths, left.size(), left.cols / (16.0 * width));
}

void SetDepthFromDisparity(cv::Mat1f disparity, double baseline_m, Frame& frame) {
  // Without a calibration, a typical camera gives depths of the right order and proportions.
  constexpr double kTypicalBaselineM = 0.1;
  constexpr double kTypicalFocalOverWidth = 0.8;
  frame.depth_is_metric = frame.pinhole && baseline_m > 0;
  const float focal_times_baseline =
      frame.depth_is_metric ? frame.pinhole->fx * baseline_m
                            : kTypicalFocalOverWidth * frame.grey.cols * kTypicalBaselineM;
  for (float& value : disparity) value = value > 0 ? focal_times_baseline / value : 0;
  frame.depth_m = disparity;
}

}  // namespace

absl::Status AddDepth(const RangeData& range, cv::Size sent_size, double baseline_m,
                      std::int64_t max_pixels, Frame& frame) {
  const bool is_picture = range.kind == RangeKind::kRightImage;
  if (!is_picture && !(range.unit >= kMinUnit && range.unit <= kMaxUnit)) {
    return InvalidArgument("its unit is {}; must be positive, from {} to {}", range.unit, kMinUnit,
                           kMaxUnit);
  }
  const cv::Size size = frame.grey.size();
  ASSIGN_OR_RETURN(const DecodedImage image,
                   DecodeImage(range.image, {.color = !is_picture,
                                             .wanted_pixels = is_picture ? size.area() : max_pixels,
                                             .max_pixels = max_pixels}));
  if (!HaveOneShape(image.full_size, sent_size)) {
    return InvalidArgument("it is {}x{}, but the image is {}x{}; both must have one shape",
                           image.full_size.width, image.full_size.height, sent_size.width,
                           sent_size.height);
  }
  if (image.pixels.channels() != 1)
    return InvalidArgument("it is in colour; must have one channel");

  switch (range.kind) {
    case RangeKind::kDepth:
      frame.depth_m = Resample(image.pixels, size, range.unit);
      break;
    case RangeKind::kDisparity:
      SetDepthFromDisparity(
          Resample(image.pixels, size, range.unit * size.width / image.full_size.width), baseline_m,
          frame);
      break;
    case RangeKind::kRightImage:
      SetDepthFromDisparity(MatchStereo(frame.grey, image.pixels), baseline_m, frame);
      break;
  }
  // NaN and infinity, which sensors use for "unknown", fail the comparison too.
  for (float& depth : std::span(frame.depth_m[0], frame.depth_m.total())) {
    depth = depth >= kMinDepthM && depth < kMaxDepthM ? depth : 0;
  }
  return absl::OkStatus();
}

}  // namespace wayfix
