#include "server/training/survey_encoder.h"

#include "server/features/dense/working_image.h"
#include "server/training/sampling.h"

namespace wayfix {
namespace {

constexpr FrameNeeds kGrey = {.color = false, .range = false, .min_pixels = kWorkingPixels};
constexpr int kSampleViews = 48;

}  // namespace

absl::StatusOr<ViewEncoder> TrainSurveyEncoder(const TrainingRun& run,
                                               const std::vector<const View*>& views) {
  std::vector<Frame> sample;
  for (const View* view : SpreadEvenly(views, kSampleViews)) {
    ASSIGN_OR_RETURN(sample.emplace_back(), run.Decode(*view, kGrey));
  }
  return ViewEncoder::Train(sample, std::ssize(views)).WithFixedPartOf(sample).Refitted(sample);
}

absl::StatusOr<Encoding> EncodeView(const TrainingRun& run, const ViewEncoder& encoder,
                                    const View& view) {
  ASSIGN_OR_RETURN(const Frame frame, run.Decode(view, kGrey));
  return encoder.Encode(frame);
}

}  // namespace wayfix
