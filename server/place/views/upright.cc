#include "server/place/views/upright.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "server/features/dense/working_image.h"

namespace wayfix {
namespace {

// Patches tolerate this much difference in scale, so it is not worth resampling for.
constexpr float kZoomTolerance = 0.05F;
constexpr float kMaxZoom = 2.5F;
// A magnified picture is cropped to this many times its sides, which bounds its cost.
constexpr float kMaxGrowth = 1.2F;

constexpr int kMinSidePx = 24;
constexpr int kBlockPx = 8;
// A block has contrast if it differs from its neighbours by this many grey levels.
constexpr double kMinBlockContrast = 1.0;
constexpr double kMinShareStandingOut = 0.005;

// How much the working image is magnified; none if it is left as it is. A focal length may be 0.
std::optional<float> UprightZoom(float focal_px, float map_focal_px, const Warp& warp) {
  const float zoom = warp.zoom * (focal_px > 0 && map_focal_px > 0 ? map_focal_px / focal_px : 1);
  if (warp.roll_rad == 0 && warp.tilt_rad == 0 && std::abs(zoom - 1) < kZoomTolerance) return {};
  return std::clamp(zoom, 1 / kMaxZoom, kMaxZoom);
}

cv::Size UprightSize(cv::Size working, float zoom, const Warp& warp) {
  cv::Size size(cv::Size2f(working) * std::min(zoom, kMaxGrowth));
  size = {std::max(1, size.width), std::max(1, size.height)};
  const bool sideways = std::abs(std::tan(warp.roll_rad)) > 1;
  if (sideways) std::swap(size.width, size.height);
  return size;
}

}  // namespace

double AssumedFocalLength(double picture_width) {
  return picture_width / 2 / std::tan(kAssumedFieldOfViewDeg * std::numbers::pi / 360);
}

float WorkingFocalPx(const Frame& frame) {
  return frame.pinhole ? frame.pinhole->Resized(WorkingSize(frame.grey.size())).fx : 0;
}

UprightImage MakeUpright(const Frame& frame, const cv::Mat1b& working, float map_focal_px,
                         const Warp& warp) {
  const cv::Point2f middle = cv::Point2f(working.cols - 1, working.rows - 1) / 2;
  UprightImage image{.grey = working, .center_px = middle};
  if (frame.pinhole) {
    const Pinhole pinhole = frame.pinhole->Resized(working.size());
    image.center_px = cv::Point2f(pinhole.cx, pinhole.cy);
    image.focal_px = pinhole.fx;
  }
  const std::optional<float> needed = UprightZoom(image.focal_px, map_focal_px, warp);
  if (!needed) return image;

  const float zoom = *needed;
  cv::Mat1b scaled;
  cv::resize(frame.grey, scaled, cv::Size(cv::Size2f(working.size()) * zoom) + cv::Size(1, 1), 0, 0,
             zoom * working.cols < frame.grey.cols ? cv::INTER_AREA : cv::INTER_LINEAR);
  const cv::Size size = UprightSize(working.size(), zoom, warp);
  const cv::Point2f from = cv::Point2f(scaled.cols - 1, scaled.rows - 1) / 2;
  const cv::Point2f to = cv::Point2f(size.width - 1, size.height - 1) / 2;
  const cv::Matx22f turn(std::cos(warp.roll_rad), -std::sin(warp.roll_rad), std::sin(warp.roll_rad),
                         std::cos(warp.roll_rad));
  const cv::Point2f shift = to - turn * from;
  UprightImage warped{.center_px = to + turn * ((image.center_px - middle) * zoom),
                      .focal_px = image.focal_px * zoom,
                      .warped = true};
  // The empty corners are filled by mirroring, which adds no edge and matches nothing in
  // particular.
  const cv::Matx33d rolled(turn(0, 0), turn(0, 1), shift.x, turn(1, 0), turn(1, 1), shift.y, 0, 0,
                           1);
  if (warp.tilt_rad == 0) {
    cv::warpAffine(scaled, warped.grey, rolled.get_minor<2, 3>(0, 0), size, cv::INTER_LINEAR,
                   cv::BORDER_REFLECT);
    return warped;
  }
  const double focal = warped.focal_px > 0 ? warped.focal_px : AssumedFocalLength(size.width);
  const cv::Matx33d camera =
      Pinhole{size, focal, focal, warped.center_px.x, warped.center_px.y}.Matrix();
  cv::warpPerspective(scaled, warped.grey,
                      camera * RotationFromAxisAngle({warp.tilt_rad, 0, 0}) * camera.inv() * rolled,
                      size, cv::INTER_LINEAR, cv::BORDER_REFLECT);
  return warped;
}

cv::Point2f UndoUpright(cv::Point2f from_center_px, cv::Size size,
                        const std::optional<Pinhole>& pinhole, float map_focal_px,
                        const Warp& warp) {
  const cv::Size working = WorkingSize(size);
  const float focal_px = pinhole ? pinhole->Resized(working).fx : 0;
  const float zoom = UprightZoom(focal_px, map_focal_px, warp).value_or(1);
  const double focal =
      pinhole ? focal_px * zoom : AssumedFocalLength(UprightSize(working, zoom, warp).width);
  const cv::Vec3d ray = RotationFromAxisAngle({0, 0, -warp.roll_rad}) *
                        RotationFromAxisAngle({-warp.tilt_rad, 0, 0}) *
                        cv::Vec3d(from_center_px.x, from_center_px.y, focal);
  const Pinhole camera{.fx = focal / zoom * size.width / working.width,
                       .fy = focal / zoom * size.height / working.height,
                       .cx = pinhole ? pinhole->cx : (size.width - 1) / 2.0,
                       .cy = pinhole ? pinhole->cy : (size.height - 1) / 2.0};
  return camera.Project(ray);
}

bool ShowsAnything(const Frame& frame, const cv::Mat1b& working) {
  if (std::min({frame.grey.cols, frame.grey.rows, working.cols, working.rows}) < kMinSidePx) {
    return false;
  }
  const cv::Size count = working.size() / kBlockPx;
  cv::Mat1f blocks(count, 0);
  for (int y = 0; y < count.height * kBlockPx; ++y) {
    const std::uint8_t* pixel = working[y];
    for (int column = 0; column < count.width; ++column) {
      int sum = 0;
      for (int x = 0; x < kBlockPx; ++x) sum += *pixel++;
      blocks(y / kBlockPx, column) += sum * (1.0F / (kBlockPx * kBlockPx));
    }
  }
  // Noise moves a block's mean by about an eighth of the step from pixel to pixel.
  const double step = cv::norm(working.rowRange(1, working.rows),
                               working.rowRange(0, working.rows - 1), cv::NORM_L1) /
                      static_cast<double>(working.total());
  const double threshold = std::max(kMinBlockContrast, step / 2);
  int standing_out = 0;
  for (int y = 1; y + 1 < count.height; ++y) {
    for (int x = 1; x + 1 < count.width; ++x) {
      const float around =
          (blocks(y - 1, x) + blocks(y + 1, x) + blocks(y, x - 1) + blocks(y, x + 1)) / 4;
      standing_out += std::abs(blocks(y, x) - around) > threshold ? 1 : 0;
    }
  }
  return standing_out > kMinShareStandingOut * count.area();
}

}  // namespace wayfix
