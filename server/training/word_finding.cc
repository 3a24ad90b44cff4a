#include "server/training/word_finding.h"

#include "server/training/sampling.h"

namespace wayfix {

absl::StatusOr<Vocabulary> FindWords(const TrainingRun& run, const std::vector<const View*>& views,
                                     const VoteOptions& options) {
  constexpr int kMostViews = 500;
  const std::vector<const View*> chosen = SpreadEvenly(views, kMostViews);
  const int count = static_cast<int>(chosen.size());
  std::vector<std::vector<std::int8_t>> samples(count);
  RETURN_IF_ERROR(run.ForEach("sampling patches", count, [&](int i) -> absl::Status {
    ASSIGN_OR_RETURN(const cv::Mat image, run.WorkingImageOf(*chosen[i]));
    samples[i] =
        SamplePatches(DescribeImage(image, options.sift), (options.word_sample + count - 1) / count,
                      std::uint64_t{kMostViews} * options.seed + i);
    return absl::OkStatus();
  }));
  std::vector<std::int8_t> descriptors;
  for (const auto& sample : samples) {
    descriptors.insert(descriptors.end(), sample.begin(), sample.end());
  }
  if (descriptors.empty()) {
    return FailedPrecondition("the views are blank or too narrow, so there is nothing to learn");
  }
  Vocabulary vocabulary({});
  RETURN_IF_ERROR(run.ForEach("finding words", 1, [&](int) {
    vocabulary =
        Vocabulary::Train(descriptors, options.words, options.word_similarity, run.input().stop);
    return absl::OkStatus();
  }));
  return vocabulary;
}

absl::StatusOr<std::vector<WordGrid>> AssignWords(const TrainingRun& run,
                                                  const std::vector<const View*>& views,
                                                  const Vocabulary& vocabulary,
                                                  const DenseSiftOptions& sift) {
  std::vector<WordGrid> grids;
  for (const View* view : views) {
    RETURN_IF_ERROR(run.CheckNotCancelled());
    ASSIGN_OR_RETURN(const cv::Mat image, run.WorkingImageOf(*view));
    grids.push_back(vocabulary.Assign(DescribeImage(image, sift)));
  }
  return grids;
}

}  // namespace wayfix
