#include "common/frame_decoder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "common/eight_bit.h"
#include "common/range.h"
#include "common/status.h"

namespace wayfix {
namespace {

cv::Size WorkingSize(cv::Size size) {
  // Also bounds the long side of a strip a few pixels high.
  constexpr double kMaxSide = 2048;
  const double scale = std::min({1.0, std::sqrt(static_cast<double>(kMaxFramePixels) / size.area()),
                                 kMaxSide / std::max(size.width, size.height)});
  const auto shrink = [&](int side) { return std::max(1, static_cast<int>(side * scale + 1e-6)); };
  return {shrink(size.width), shrink(size.height)};
}

cv::Mat2f UndistortionTable(const Calibration& calibration, const Pinhole& pinhole) {
  const cv::Matx33d matrix = pinhole.Matrix();
  const cv::Matx33d no_rotation = cv::Matx33d::eye();
  cv::Mat across;
  cv::Mat down;
  if (calibration.lens == Lens::kEquidistant) {
    cv::fisheye::initUndistortRectifyMap(matrix, calibration.distortion, no_rotation, matrix,
                                         pinhole.size, CV_32FC1, across, down);
  } else {
    cv::initUndistortRectifyMap(matrix, calibration.distortion, no_rotation, matrix, pinhole.size,
                                CV_32FC1, across, down);
  }
  cv::Mat2f table;
  cv::merge(std::vector{across, down}, table);
  cv::patchNaNs(table);
  // A polynomial may run off to infinity in the corners. Past the edge, every pixel is the same.
  for (cv::Vec2f& source : table) {
    source = {std::clamp(source[0], -2.0F, pinhole.size.width + 1.0F),
              std::clamp(source[1], -2.0F, pinhole.size.height + 1.0F)};
  }
  return table;
}

}  // namespace

FrameDecoder::FrameDecoder(Camera camera, std::int64_t max_pixels)
    : camera_(std::move(camera)), max_pixels_(max_pixels) {}

absl::StatusOr<Frame> FrameDecoder::Decode(const FrameData& data, const FrameNeeds& needs) try {
  ASSIGN_OR_RETURN(const DecodedImage image,
                   DecodeImage(data.image, {.color = needs.color,
                                            .wanted_pixels = needs.min_pixels,
                                            .max_pixels = max_pixels_}));
  RETURN_IF_ERROR(CheckCalibrationFits(image.full_size));
  sent_size_ = image.full_size;
  frame_size_ = WorkingSize(image.pixels.size());

  Frame frame{.base_from_camera = camera_.base_from_camera};
  const cv::Mat pixels = ToEightBits(image.pixels, frame_size_);
  if (pixels.channels() == 3) {
    frame.color = pixels;
    cv::cvtColor(pixels, frame.grey, cv::COLOR_BGR2GRAY);
  } else {
    frame.grey = pixels;
  }
  const std::optional<Calibration>& calibration = camera_.calibration;
  if (calibration) frame.pinhole = calibration->pinhole.Resized(frame_size_);
  if (needs.range && data.range) {
    const double baseline_m = calibration ? calibration->baseline_m : 0;
    RETURN_IF_ERROR(WithContext(AddDepth(*data.range, sent_size_, baseline_m, max_pixels_, frame),
                                "the range image"));
  }
  if (calibration && calibration->distorts()) Undistort(frame);
  return frame;
} catch (const cv::Exception& error) {
  return InvalidArgument("the image cannot be converted ({})", error.err);
}

// A resized image keeps its calibration. A cropped one would need a new principal point.
absl::Status FrameDecoder::CheckCalibrationFits(cv::Size sent_size) const {
  constexpr double kAspectTolerance = 0.02;
  if (!camera_.calibration) return absl::OkStatus();
  const cv::Size calibrated = camera_.calibration->pinhole.size;
  if (std::abs(sent_size.aspectRatio() / calibrated.aspectRatio() - 1) > kAspectTolerance) {
    return InvalidArgument("the image is {}x{}, but the calibration is for {}x{}", sent_size.width,
                           sent_size.height, calibrated.width, calibrated.height);
  }
  return absl::OkStatus();
}

void FrameDecoder::Undistort(Frame& frame) {
  if (distorted_from_ideal_.size() != frame_size_) {
    distorted_from_ideal_ = UndistortionTable(*camera_.calibration, *frame.pinhole);
  }
  const auto remap = [&](cv::Mat& image, int interpolation, int border) {
    if (image.empty()) return;
    cv::Mat ideal;
    cv::remap(image, ideal, distorted_from_ideal_, cv::noArray(), interpolation, border);
    image = ideal;
  };
  // A black border would be the strongest edge in every frame.
  remap(frame.grey, cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  remap(frame.color, cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  remap(frame.depth_m, cv::INTER_NEAREST, cv::BORDER_CONSTANT);
}

cv::Rect2f FrameDecoder::ToSentPixels(const cv::Rect2f& box) const {
  cv::Rect2f sent = box & cv::Rect2f({}, cv::Size2f(frame_size_));
  if (const cv::Rect covered = cv::Rect(sent) & cv::Rect({}, distorted_from_ideal_.size());
      !covered.empty()) {
    const cv::Mat2f sources = distorted_from_ideal_(covered).clone();
    sent = cv::boundingRect(sources.reshape(2, 1)) & cv::Rect({}, frame_size_);
  }
  const float across = static_cast<float>(sent_size_.width) / frame_size_.width;
  const float down = static_cast<float>(sent_size_.height) / frame_size_.height;
  return {sent.x * across, sent.y * down, sent.width * across, sent.height * down};
}

absl::StatusOr<Frame> DecodeFrame(std::string file_bytes, const FrameNeeds& needs) {
  return FrameDecoder().Decode({.image = {.bytes = std::move(file_bytes)}}, needs);
}

}  // namespace wayfix
