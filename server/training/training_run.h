#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "server/features/dense/dense_sift.h"
#include "server/training/train.h"

namespace wayfix {

// What the stages of one training share: its input, its threads, and the manifest that they fill.
// Thread-safe.
class TrainingRun {
 public:
  explicit TrainingRun(const TrainingInput& input);

  const TrainingInput& input() const { return input_; }

  // Runs `step` for 0 to `count` - 1 on the input's threads, and reports progress under `stage`.
  // Returns the first error, or Cancelled, once the steps under way have ended.
  absl::Status ForEach(std::string_view stage, int count,
                       const std::function<absl::Status(int)>& step) const;
  absl::Status CheckNotCancelled() const;

  // Errors name the view's source.
  absl::StatusOr<Frame> Decode(const View& view, const FrameNeeds& needs) const;
  absl::StatusOr<cv::Mat> WorkingImageOf(const View& view) const;

  // The model before; null if there is none of this kind.
  const Manifest* previous() const;
  // The part of that name in the model before.
  std::optional<PartId> Previous(const std::string& name) const;
  // Carries that part over, if there is one. The name must cover all that the part depends on.
  std::optional<PartId> Reuse(const std::string& name);
  absl::StatusOr<PartId> Write(const std::string& name, std::string_view bytes);

  // Not thread-safe: only for use between stages.
  Manifest& manifest() { return manifest_; }

 private:
  const TrainingInput& input_;
  std::mutex mutex_;
  Manifest manifest_;
};

// Dense SIFT, in buffers that each thread keeps for itself.
DenseFeatures DescribeImage(const cv::Mat& working_image, const DenseSiftOptions& options);

}  // namespace wayfix
