#include "server/map/view.h"

#include <algorithm>

#include <opencv2/imgproc.hpp>

#include "common/eight_bit.h"
#include "common/millimetres.h"
#include "common/status.h"

namespace wayfix {

ViewPixels KeepPixels(const Frame& frame, View& view) {
  constexpr int kMaxWidth = 640;
  constexpr int kQuality = 92;
  const int width = std::min(frame.grey.cols, kMaxWidth);
  const cv::Size size(width, std::max(1, frame.grey.rows * width / frame.grey.cols));
  const cv::Mat& image = frame.color.empty() ? cv::Mat(frame.grey) : cv::Mat(frame.color);

  ViewPixels pixels{.jpeg = EncodeJpeg(ToEightBits(image, size), kQuality)};
  if (frame.pinhole) view.pinhole = frame.pinhole->Resized(size);
  view.has_depth = !frame.depth_m.empty() && frame.depth_is_metric;
  if (view.has_depth) {
    cv::Mat depth_mm;
    cv::resize(ToMillimetres(frame.depth_m), depth_mm, size, 0, 0, cv::INTER_NEAREST_EXACT);
    pixels.depth_png = EncodePng(depth_mm);
  }
  return pixels;
}

absl::StatusOr<Frame> DecodeView(const View& view, const ViewPixels& pixels,
                                 const FrameNeeds& needs) {
  FrameData data{.image = {.bytes = pixels.jpeg}};
  if (needs.range && !pixels.depth_png.empty()) {
    data.range = {.kind = RangeKind::kDepth, .image = {.bytes = pixels.depth_png}, .unit = 0.001};
  }
  ASSIGN_OR_RETURN(Frame frame, FrameDecoder().Decode(data, needs));
  if (view.pinhole) frame.pinhole = view.pinhole->Resized(frame.grey.size());
  frame.capture_time = view.capture_time;
  return frame;
}

}  // namespace wayfix
