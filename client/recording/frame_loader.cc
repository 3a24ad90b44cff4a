#include "client/recording/frame_loader.h"

#include <map>
#include <string>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "common/eight_bit.h"
#include "common/files.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

// An image on its way, and the type of its samples, such as CV_16U.
struct Packed {
  ImageData data;
  int depth = CV_8U;
};

Packed PackRaw(cv::Mat pixels) {
  if (pixels.channels() == 4) cv::cvtColor(pixels, pixels, cv::COLOR_BGRA2BGR);
  static const std::map<int, std::string> kEncodings = {{CV_8UC1, "mono8"},   {CV_8UC3, "bgr8"},
                                                        {CV_16UC1, "mono16"}, {CV_16UC3, "bgr16"},
                                                        {CV_16SC1, "16SC1"},  {CV_32FC1, "32FC1"}};
  if (!kEncodings.contains(pixels.type())) {
    if (pixels.channels() == 1) {
      pixels.convertTo(pixels, CV_32F);
    } else {
      pixels = ToEightBits(pixels, pixels.size());
    }
  }
  if (!pixels.isContinuous()) pixels = pixels.clone();
  return {.data = {.encoding = kEncodings.at(pixels.type()),
                   .bytes = {pixels.ptr<char>(), pixels.total() * pixels.elemSize()},
                   .width = pixels.cols,
                   .height = pixels.rows},
          .depth = pixels.depth()};
}

// Raw pixels cost no CPU and lose nothing, but large ones would crowd the network.
Packed PackPicture(cv::Mat pixels) {
  constexpr std::size_t kLargestRawBytes = 1 << 20;
  if (pixels.total() * pixels.elemSize() <= kLargestRawBytes) return PackRaw(pixels);
  if (pixels.channels() == 4) cv::cvtColor(pixels, pixels, cv::COLOR_BGRA2BGR);
  return {
      .data = {.encoding = "jpeg", .bytes = EncodeJpeg(ToEightBits(pixels, pixels.size()), 95)}};
}

Packed PackJpegOrPng(std::string bytes) {
  constexpr std::size_t kPngBitDepthOffset = 24;
  const bool png = bytes.starts_with("\x89PNG");
  const bool deep = png && bytes.size() > kPngBitDepthOffset && bytes[kPngBitDepthOffset] == 16;
  return Packed{.data = {.encoding = png ? "png" : "jpeg", .bytes = std::move(bytes)},
                .depth = deep ? CV_16U : CV_8U};
}

// Floats are metres or pixels. Sixteen bits are millimetres, or KITTI's 256ths of a pixel.
absl::StatusOr<double> UsualUnit(RangeKind kind, int sample_depth) {
  if (sample_depth == CV_32F) return 1;
  if (kind == RangeKind::kDisparity) return sample_depth == CV_8U ? 1 : 1.0 / 256;
  if (sample_depth != CV_8U) return 0.001;
  return InvalidArgument("it has 8 bits; depth must be 16-bit millimetres, or have a --range-unit");
}

}  // namespace

FrameLoader::FrameLoader(const Recording& recording, bool with_range)
    : recording_(recording), with_range_(with_range) {
  if (recording.NeedsRectifying()) {
    left_.emplace(recording.rig->left);
    right_.emplace(*recording.rig->right);
  }
}

absl::StatusOr<v1::Frame> FrameLoader::Load(std::size_t index) try {
  const RecordedFrame& recorded = recording_.frames[index];
  v1::Frame frame;
  frame.set_source(recording_.Source(recorded));
  if (recorded.capture_time) *frame.mutable_capture_time() = ToWire(*recorded.capture_time);
  // A recording's camera is its own base.
  if (recorded.odom_from_camera)
    *frame.mutable_odom_from_base() = ToWire(*recorded.odom_from_camera);
  Turn turn;
  ASSIGN_OR_RETURN(*frame.mutable_image(), LoadImage(index, turn));
  if (with_range_ && !recorded.range.empty()) {
    absl::StatusOr<v1::Range> range = LoadRange(recorded.range, turn);
    RETURN_IF_ERROR(WithContext(range.status(), "the range image"));
    *frame.mutable_range() = *std::move(range);
  }
  return frame;
} catch (const cv::Exception& error) {
  return InvalidArgument("the image cannot be converted ({})", error.err);
}

absl::StatusOr<cv::Mat> FrameLoader::LoadPixels(std::size_t index) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(index));
  Turn turn;
  return Decode(index, bytes, turn);
}

absl::StatusOr<std::string> FrameLoader::ReadBytes(std::size_t index) const {
  return recording_.IsVideo() ? std::string() : ReadFile(recording_.frames[index].image);
}

int FrameLoader::OrientationOf(std::string_view bytes) const {
  return recording_.orientation ? *recording_.orientation : FindOrientation(bytes);
}

absl::StatusOr<cv::Mat> FrameLoader::Decode(std::size_t index, std::string_view bytes, Turn& turn) {
  ASSIGN_OR_RETURN(const cv::Mat stored, recording_.IsVideo()
                                             ? LoadVideoFrame(recording_.frames[index].video_index)
                                             : DecodeAsStored(bytes));
  turn = {OrientationOf(bytes), stored.size()};
  const cv::Mat upright = TurnUpright(stored, turn.orientation);
  return left_ ? left_->Rectify(upright) : upright;
}

absl::StatusOr<v1::Image> FrameLoader::LoadImage(std::size_t index, Turn& turn) {
  ASSIGN_OR_RETURN(std::string bytes, ReadBytes(index));
  if (!left_ && IsJpegOrPng(bytes) && OrientationOf(bytes) == kAsStored) {
    return ToWire(PackJpegOrPng(std::move(bytes)).data);
  }
  ASSIGN_OR_RETURN(const cv::Mat pixels, Decode(index, bytes, turn));
  return ToWire(PackPicture(pixels).data);
}

absl::StatusOr<v1::Range> FrameLoader::LoadRange(const std::filesystem::path& path,
                                                 const Turn& turn) {
  RangeData range{.kind = *recording_.range_kind};
  const bool is_picture = range.kind == RangeKind::kRightImage;
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  const int orientation = turn.orientation != kAsStored ? turn.orientation : OrientationOf(bytes);
  Packed packed;
  if (!right_ && IsJpegOrPng(bytes) && orientation == kAsStored) {
    packed = PackJpegOrPng(std::move(bytes));
  } else {
    ASSIGN_OR_RETURN(cv::Mat pixels, DecodeAsStored(bytes));
    // Range that was worked out from the upright picture already has its shape.
    const bool upright =
        SwapsSides(turn.orientation) &&
        (pixels.size().aspectRatio() - 1) * (turn.stored_size.aspectRatio() - 1) < 0;
    if (!upright) pixels = TurnUpright(pixels, orientation);
    if (right_) {
      ASSIGN_OR_RETURN(pixels, right_->Rectify(pixels));
    }
    packed = is_picture ? PackPicture(pixels) : PackRaw(pixels);
  }
  range.image = std::move(packed.data);
  if (!is_picture) {
    ASSIGN_OR_RETURN(range.unit, recording_.range_unit ? *recording_.range_unit
                                                       : UsualUnit(range.kind, packed.depth));
  }
  return ToWire(std::move(range));
}

// Seeking lands on the wrong frame in many containers, so this only ever reads on.
absl::StatusOr<cv::Mat> FrameLoader::LoadVideoFrame(int video_index) {
  if (!video_ || video_index < video_index_) {
    ASSIGN_OR_RETURN(const Media* media, LoadMedia());
    video_ = media->open_video(recording_.path);
    video_index_ = -1;
  }
  while (video_index_ < video_index && video_->Advance()) ++video_index_;
  cv::Mat picture = video_index_ == video_index ? video_->Picture() : cv::Mat();
  if (picture.empty()) return InvalidArgument("the video's frame cannot be decoded");
  return picture;
}

}  // namespace wayfix::client
