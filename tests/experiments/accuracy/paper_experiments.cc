// The experiments of Fazl-Ersi 2012 that look inside the classifier, on two traversals of a route
// cut into nine places. Prints a line for each figure: its table, row and value, between tabs.
//
//   paper-experiments MAPPED_FOLDER QUERY_FOLDER
#include <algorithm>
#include <filesystem>

#include <opencv2/features2d.hpp>

#include "common/files.h"
#include "common/image_codec.h"
#include "server/features/dense/working_image.h"
#include "server/place/votes/clustering.h"
#include "server/place/votes/vote_model.h"
#include "server/training/sampling.h"
#include "server/training/training_run.h"
#include "tests/experiments/accuracy/svm.h"

namespace wayfix {
namespace {

constexpr int kPlaces = 9;
constexpr std::array kRanks = {1, 2, 3, 5, 10, 20, 30};

using Images = std::vector<cv::Mat>;
using Histograms = std::vector<std::vector<double>>;

int PlaceOf(std::size_t frame, std::size_t frames) { return frame * kPlaces / frames; }
PlaceId IdOf(int place) { return {static_cast<std::uint64_t>(place) + 1}; }

void Print(std::string_view table, const auto& row, double value) {
  fmt::print("{}\t{}\t{}\n", table, row, value);
}

double PercentRight(std::span<const int> answers) {
  int right = 0;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (answers[i] == PlaceOf(i, answers.size())) ++right;
  }
  return 100.0 * right / answers.size();
}

absl::StatusOr<Images> ReadImages(const std::filesystem::path& folder) {
  std::vector<cv::String> paths;
  if (std::filesystem::is_directory(folder)) cv::glob(folder / "*.jpg", paths);
  if (paths.size() < kPlaces) return InvalidArgument("{} has too few frames", folder.string());
  Images images;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
    ASSIGN_OR_RETURN(const DecodedImage image, DecodeJpegOrPng(bytes, {.color = false}));
    images.push_back(WorkingImage(image.pixels));
  }
  return images;
}

double SvmAccuracy(const Histograms& views, const Histograms& queries, SvmKernel kernel) {
  std::vector<int> places(views.size());
  for (std::size_t i = 0; i < views.size(); ++i) places[i] = PlaceOf(i, views.size());
  return PercentRight(ClassifyBySvm(views, places, queries, kernel));
}

Histograms CountWords(std::span<const WordGrid> grids, int words) {
  Histograms histograms;
  for (const WordGrid& grid : grids) {
    std::vector<double>& counts = histograms.emplace_back(words);
    for (const int word : grid.words) {
      if (word != WordGrid::kFlat) ++counts[word];
    }
  }
  return histograms;
}

// Keypoints as if they were one row of dense patches, so that the same code makes words of them.
std::vector<DenseFeatures> DescribeKeypoints(const Images& images) {
  constexpr double kOpenCvSiftLength = 512;
  const cv::Ptr<cv::SIFT> sift = cv::SIFT::create();
  std::vector<DenseFeatures> all;
  for (const cv::Mat& image : images) {
    std::vector<cv::KeyPoint> keypoints;
    cv::Mat descriptors;
    sift->detectAndCompute(image, cv::noArray(), keypoints, descriptors);
    DenseFeatures& features = all.emplace_back();
    if (keypoints.empty()) continue;
    features.grid = {descriptors.rows, 1};
    features.flat.resize(descriptors.rows);
    descriptors.reshape(1, 1).convertTo(features.descriptors, CV_8S,
                                        kDenseSiftLength / kOpenCvSiftLength);
  }
  return all;
}

std::vector<DenseFeatures> DescribeDensely(const Images& images) {
  std::vector<DenseFeatures> all;
  for (const cv::Mat& image : images) all.push_back(DescribeImage(image, VoteOptions().sift));
  return all;
}

std::vector<std::int8_t> Sample(std::span<const DenseFeatures> images, int count) {
  std::vector<std::int8_t> sample;
  for (std::size_t i = 0; i < images.size(); ++i) {
    std::ranges::copy(SamplePatches(images[i], count / images.size(), i),
                      std::back_inserter(sample));
  }
  return sample;
}

std::vector<WordGrid> Assign(std::span<const DenseFeatures> images, const Vocabulary& vocabulary) {
  std::vector<WordGrid> grids;
  for (const DenseFeatures& features : images) grids.push_back(vocabulary.Assign(features));
  return grids;
}

// §5.3: sparse SIFT, a word for each cluster of ten or more, and word counts.
double BagOfFeaturesAccuracy(const Images& views, const Images& queries) {
  constexpr int kSample = 16'000;
  constexpr int kLeastMembers = 10;
  const std::vector<DenseFeatures> features = DescribeKeypoints(views);
  const std::vector<std::int8_t> sample = Sample(features, kSample);
  const double similarity = VoteOptions().word_similarity;
  const int words = std::ranges::count_if(Agglomerate(sample, similarity), [](const Cluster& each) {
    return each.size >= kLeastMembers;
  });
  const Vocabulary vocabulary = Vocabulary::Train(sample, words, similarity);
  return SvmAccuracy(CountWords(Assign(features, vocabulary), words),
                     CountWords(Assign(DescribeKeypoints(queries), vocabulary), words),
                     SvmKernel::kRadial);
}

class DenseExperiments {
 public:
  DenseExperiments(std::span<const DenseFeatures> views, std::span<const DenseFeatures> queries)
      : vocabulary_(Vocabulary::Train(Sample(views, VoteOptions().word_sample), VoteOptions().words,
                                      VoteOptions().word_similarity)),
        views_(Assign(views, vocabulary_)),
        queries_(Assign(queries, vocabulary_)) {}

  absl::Status Run() const {
    for (const int levels : {0, 1, 2, 3}) {
      RETURN_IF_ERROR(PrintAccuracy("levels", levels, {.levels = levels}));
    }
    for (const int count : kRanks) {
      RETURN_IF_ERROR(PrintAccuracy("features", count, {.hierarchy = {.top_features = count}}));
    }
    RETURN_IF_ERROR(PrintAccuracy("baselines", "Hierarchies", {}));
    RETURN_IF_ERROR(PrintAccuracy("baselines", "Hierarchies, Eq. 5 as printed",
                                  {.hierarchy = {.rule = NodeRule::kParentAndChildren}}));
    Print("baselines", "Dense words, linear SVM",
          SvmAccuracy(CountWords(views_, vocabulary_.size()),
                      CountWords(queries_, vocabulary_.size()), SvmKernel::kLinear));
    PrintInformation();
    return absl::OkStatus();
  }

 private:
  std::vector<Examples> ExamplesOfPlaces(const VoteOptions& options) const {
    std::array<std::vector<WordGrid>, kPlaces> places;
    for (std::size_t i = 0; i < views_.size(); ++i) {
      places[PlaceOf(i, views_.size())].push_back(views_[i]);
    }
    std::vector<Examples> examples;
    examples.reserve(kPlaces);
    for (const std::vector<WordGrid>& views : places) {
      examples.emplace_back(SpreadEvenly(views, kMaxPlaceViews), vocabulary_.size(), options);
    }
    return examples;
  }

  absl::Status PrintAccuracy(std::string_view table, const auto& row,
                             const VoteOptions& options) const {
    const std::vector<Examples> examples = ExamplesOfPlaces(options);
    std::map<PlaceId, Profile> prototypes;
    std::map<PlacePair, PairClassifier> classifiers;
    for (int b = 0; b < kPlaces; ++b) {
      prototypes[IdOf(b)] = MeanProfile(examples[b].profiles);
      for (int a = 0; a < b; ++a) {
        classifiers[{IdOf(a), IdOf(b)}] = TrainPair(examples[a], examples[b], options);
      }
    }
    ASSIGN_OR_RETURN(const VoteModel model,
                     VoteModel::Create(options, vocabulary_, prototypes, classifiers));
    std::vector<int> answers(queries_.size());
    std::ranges::transform(queries_, answers.begin(), [&](const WordGrid& query) {
      return model.Tally(query).ranking.front().place.value - 1;
    });
    Print(table, row, PercentRight(answers));
    return absl::OkStatus();
  }

  // Figs. 5 and 7, as means over the pairs of places that select a feature of that rank.
  void PrintInformation() const {
    const HierarchyOptions options;
    const std::vector<Examples> examples = ExamplesOfPlaces({.levels = 0});
    std::map<int, std::vector<double>> gains;
    std::map<int, std::vector<double>> informations;
    for (int b = 0; b < kPlaces; ++b) {
      for (int a = 0; a < b; ++a) {
        const auto bins =
            FiringOfBins(examples[a].pyramids, examples[b].pyramids, options.threshold);
        const int views = examples[a].pyramids.size() + examples[b].pyramids.size();
        const Firing is_a = ~Firing() >> (kMaxPairViews - examples[a].pyramids.size());
        int rank = 0;
        for (const auto& [bin, gain] :
             SelectFeatures(bins, is_a, views, options.top_features, options.least_gain)) {
          gains[++rank].push_back(gain);
          informations[rank].push_back(MutualInformation(bins[bin], is_a, views));
        }
      }
    }
    for (const int rank : kRanks) {
      if (!gains.contains(rank)) break;
      Print("gain", rank, cv::mean(gains[rank])[0]);
      Print("information", rank, cv::mean(informations[rank])[0]);
    }
  }

  Vocabulary vocabulary_;
  std::vector<WordGrid> views_;
  std::vector<WordGrid> queries_;
};

absl::Status Run(std::span<char*> folders) {
  if (folders.size() != 2) return InvalidArgument("usage: paper-experiments MAPPED QUERY");
  ASSIGN_OR_RETURN(const Images views, ReadImages(folders[0]));
  ASSIGN_OR_RETURN(const Images queries, ReadImages(folders[1]));
  RETURN_IF_ERROR(DenseExperiments(DescribeDensely(views), DescribeDensely(queries)).Run());
  Print("baselines", "The paper's bag of features", BagOfFeaturesAccuracy(views, queries));
  return absl::OkStatus();
}

}  // namespace
}  // namespace wayfix

int main(int argc, char** argv) {
  cv::setNumThreads(0);
  const absl::Status status = wayfix::Run({argv + 1, argv + argc});
  if (!status.ok()) fmt::print(stderr, "{}\n", wayfix::MessageOf(status));
  return status.ok() ? 0 : 1;
}
