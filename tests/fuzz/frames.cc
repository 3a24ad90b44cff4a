// The input is a LocalizeFrameRequest. Whatever is accepted must be a frame as Frame promises.
#include "common/frame_decoder.h"
#include "common/wire/convert.h"
#include "server/wire/frame_request.h"
#include "tests/fuzz/fuzzer.h"
#include "wayfix/v1/localization_service.pb.h"

namespace wayfix::fuzz {

void Try(std::string_view input) {
  // Far under the server's limit, for speed, yet enough for a frame to need shrinking.
  constexpr int kMostPixels = 2 * kMaxFramePixels;
  v1::LocalizeFrameRequest request;
  if (!request.ParseFromArray(input.data(), input.size())) return;
  const absl::StatusOr<Camera> camera = FromWire(request.camera());
  const absl::StatusOr<SentFrame> sent = TakeFrame(*request.mutable_frame(), nullptr, {});
  if (!camera.ok() || !sent.ok()) return;

  const FrameNeeds place_only{.color = false, .range = false, .min_pixels = 32 * 32};
  FrameDecoder decoder(*camera, kMostPixels);
  const absl::StatusOr<Frame> frame = decoder.Decode(
      sent->data, request.landmarks() == v1::LANDMARK_MODE_OFF ? place_only : FrameNeeds{});
  if (!frame.ok()) return;
  const cv::Size size = frame->grey.size();
  Require(!size.empty() && size.area() <= kMaxFramePixels);
  Require(frame->color.empty() || frame->color.size() == size);
  Require(frame->depth_m.empty() || frame->depth_m.size() == size);
  Require(frame->depth_m.empty() || cv::checkRange(frame->depth_m, true, nullptr, 0));
  Require(!frame->pinhole || frame->pinhole->size == size);
  const cv::Rect2f box = decoder.ToSentPixels(cv::Rect({0, 0}, size));
  Require(std::isfinite(box.x + box.y + box.width + box.height));
}

std::string Mutate(const std::string& input, Random& random) {
  return MutateMessage(input, random);
}

}  // namespace wayfix::fuzz
