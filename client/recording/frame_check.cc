#include "client/recording/frame_check.h"

#include <algorithm>
#include <set>

#include "client/recording/frame_loader.h"
#include "client/recording/projector_dots.h"
#include "client/recording/text_file.h"
#include "common/digest.h"
#include "common/frame_decoder.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

// The server's defaults.
constexpr std::size_t kMaxMessageBytes = 64 << 20;
constexpr std::size_t kMaxNameBytes = 200;
constexpr int kMinViewSide = 16;

class ViewDecoder {
 public:
  explicit ViewDecoder(const Recording& recording)
      : recording_(recording),
        loader_(recording),
        calibration_(recording.SentCalibration()),
        decoder_({.calibration = calibration_}),
        labelled_(std::ranges::any_of(
            recording.frames, [](const RecordedFrame& frame) { return !frame.place.empty(); })) {}

  // Fails with the reason why training would leave the frame out.
  absl::StatusOr<Frame> Decode(std::size_t index) {
    const RecordedFrame& recorded = recording_.frames[index];
    if (calibration_) RETURN_IF_ERROR(WithContext(calibration_->Validate(), "the calibration"));
    if (labelled_ && recorded.place.empty())
      return InvalidArgument("it has no label, and others have");
    if (recorded.place.size() > kMaxNameBytes)
      return InvalidArgument("its place's name is over {} bytes long", kMaxNameBytes);
    for (const std::optional<Rigid3>& pose :
         {recorded.map_from_camera, recorded.odom_from_camera}) {
      if (pose) RETURN_IF_ERROR(WithContext(FromWire(ToWire(*pose)).status(), "its pose"));
    }
    ASSIGN_OR_RETURN(v1::Frame sent, loader_.Load(index));
    if (sent.ByteSizeLong() > kMaxMessageBytes)
      return InvalidArgument("it has over {} bytes", kMaxMessageBytes);
    ASSIGN_OR_RETURN(const FrameData data, TakeFrameData(sent));
    ASSIGN_OR_RETURN(Frame frame, decoder_.Decode(data, {.color = false}));
    if (std::min(frame.grey.cols, frame.grey.rows) < kMinViewSide) {
      return InvalidArgument("a view must have {} pixels a side or more", kMinViewSide);
    }
    if (!contents_.insert(Digest::Of(data.image.bytes)).second) {
      return InvalidArgument("it is a copy of an earlier frame");
    }
    return frame;
  }

 private:
  const Recording& recording_;
  FrameLoader loader_;
  std::optional<Calibration> calibration_;
  FrameDecoder decoder_;
  bool labelled_;
  std::set<Digest> contents_;
};

// The reason without the file's own name, so that frames with one cause are told together.
std::string WithoutPaths(std::string reason, const RecordedFrame& frame) {
  for (const std::filesystem::path& path : {frame.image, frame.range}) {
    const std::size_t at = path.empty() ? std::string::npos : reason.find(path.string());
    if (at != std::string::npos) reason.replace(at, path.string().size(), "the file");
  }
  return NameAsText(reason);
}

}  // namespace

FrameCheck CheckFrames(const Recording& recording,
                       const std::function<void(std::size_t)>& on_progress) {
  FrameCheck check;
  ViewDecoder decoder(recording);
  for (std::size_t i = 0; i < recording.frames.size(); ++i) {
    const absl::StatusOr<Frame> frame = decoder.Decode(i);
    if (on_progress) on_progress(i + 1);
    if (!frame.ok()) {
      check.problems["left out: " + WithoutPaths(MessageOf(frame.status()), recording.frames[i])]
          .push_back(i);
      continue;
    }
    ++check.usable;
    if (!recording.range_kind) continue;
    if (frame->depth_m.empty()) {
      check.problems["no range image has its name or time"].push_back(i);
    } else if (cv::countNonZero(frame->depth_m) == 0) {
      check.problems["its range gives no distance at any pixel"].push_back(i);
    } else if (frame->depth_is_metric) {
      ++check.with_metric_range;
    }
  }
  return check;
}

void NoteProjectorDots(Recording& recording) {
  // Some cameras switch the projector on for every other frame.
  constexpr std::size_t kFramesTried = 3;
  FrameLoader loader(recording, /*with_range=*/false);
  for (std::size_t i = 0; i < std::min(kFramesTried, recording.frames.size()); ++i) {
    const absl::StatusOr<cv::Mat> pixels = loader.LoadPixels(i);
    if (!pixels.ok() || !ShowsProjectorDots(*pixels)) continue;
    recording.notes.push_back(
        recording.frames[i].name +
        " shows the dot pattern of an infrared projector, which makes all places look alike; "
        "record with the emitter off, or use the colour camera");
    return;
  }
}

}  // namespace wayfix::client
