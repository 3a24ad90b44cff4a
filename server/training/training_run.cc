#include "server/training/training_run.h"

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

#include "server/features/dense/working_image.h"
#include "server/model/model.h"

namespace wayfix {
namespace {

// An exception that left a thread would end the server. OpenCV throws when memory runs out.
absl::Status RunStep(const std::function<absl::Status(int)>& step, int index) {
  try {
    return step(index);
  } catch (const std::exception& error) {
    return Internal("training failed: {}", error.what());
  }
}

}  // namespace

TrainingRun::TrainingRun(const TrainingInput& input) : input_(input) {}

absl::Status TrainingRun::ForEach(std::string_view stage, int count,
                                  const std::function<absl::Status(int)>& step) const {
  std::mutex mutex;
  absl::Status outcome;
  int started = 0;
  int done = 0;
  const auto report = [&] {
    if (input_.progress && count > 0) input_.progress(stage, done, count);
  };
  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (started < count && outcome.ok() && !input_.stop.stop_requested()) {
      const int index = started++;
      lock.unlock();
      const absl::Status status = RunStep(step, index);
      lock.lock();
      outcome.Update(status);
      ++done;
      report();
    }
  };
  report();
  {
    std::vector<std::jthread> helpers;
    for (int i = 1; i < std::min(input_.threads, count); ++i) helpers.emplace_back(work);
    work();
  }
  // A step that was told to stop may have left its work unfinished.
  RETURN_IF_ERROR(CheckNotCancelled());
  return outcome;
}

absl::Status TrainingRun::CheckNotCancelled() const {
  return input_.stop.stop_requested() ? Cancelled("training was cancelled") : absl::OkStatus();
}

absl::StatusOr<Frame> TrainingRun::Decode(const View& view, const FrameNeeds& needs) const {
  const absl::StatusOr<ViewPixels> pixels = input_.read_pixels(view.id);
  absl::StatusOr<Frame> frame = pixels.ok() ? DecodeView(view, *pixels, needs) : pixels.status();
  RETURN_IF_ERROR(WithContext(frame.status(), view.source));
  return frame;
}

absl::StatusOr<cv::Mat> TrainingRun::WorkingImageOf(const View& view) const {
  ASSIGN_OR_RETURN(const Frame frame,
                   Decode(view, {.color = false, .range = false, .min_pixels = kWorkingPixels}));
  return WorkingImage(frame.grey);
}

const Manifest* TrainingRun::previous() const {
  return input_.previous != nullptr && input_.previous->kind == kModelKind ? input_.previous
                                                                           : nullptr;
}

std::optional<PartId> TrainingRun::Previous(const std::string& name) const {
  if (previous() == nullptr) return std::nullopt;
  const auto found = input_.previous->parts.find(name);
  if (found == input_.previous->parts.end()) return std::nullopt;
  return found->second;
}

std::optional<PartId> TrainingRun::Reuse(const std::string& name) {
  const std::optional<PartId> id = Previous(name);
  const std::lock_guard lock(mutex_);
  if (id) manifest_.parts[name] = *id;
  return id;
}

absl::StatusOr<PartId> TrainingRun::Write(const std::string& name, std::string_view bytes) {
  ASSIGN_OR_RETURN(const PartId id, input_.parts.Write(bytes));
  const std::lock_guard lock(mutex_);
  manifest_.parts[name] = id;
  return id;
}

DenseFeatures DescribeImage(const cv::Mat& working_image, const DenseSiftOptions& options) {
  thread_local DenseSift sift;
  sift.SetImage(working_image);
  return sift.Describe(options);
}

}  // namespace wayfix
