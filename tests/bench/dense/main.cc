// Dense SIFT with 200-word assignment against VLFeat's flat-window dsift with an OpenBLAS
// assignment, on one thread at 320 x 240. Prints a Markdown table.
#include <cblas.h>

#include <algorithm>
#include <ctime>
#include <functional>
#include <memory>
#include <vector>

#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include "common/median.h"
#include "server/features/kernels/instruction_set.h"
#include "server/place/votes/vocabulary.h"
#include "tests/support/photographs.h"

extern "C" {
#include <vl/dsift.h>
}

namespace wayfix {
namespace {

constexpr int kWords = 200;

class Peer {
 public:
  Peer(cv::Size size, const Vocabulary& vocabulary)
      : filter_(vl_dsift_new_basic(size.width, size.height, 8, 4), &vl_dsift_delete) {
    vl_dsift_set_flat_window(filter_.get(), VL_TRUE);
    // The same patches as ours, whose first cell is centred half a cell in.
    vl_dsift_set_bounds(filter_.get(), 2, 2, size.width - 1, size.height - 1);
    cv::Mat(vocabulary.centers()).reshape(1, vocabulary.size()).convertTo(centers_, CV_32F);
  }

  void Run(const cv::Mat& grey) {
    // VLFeat wants floats, and leaves the blur to its caller.
    grey.convertTo(image_, CV_32F);
    cv::GaussianBlur(image_, blurred_, {5, 5}, DenseSift::kBlurPx, 0, cv::BORDER_REPLICATE);
    vl_dsift_process(filter_.get(), blurred_[0]);
    const int count = vl_dsift_get_keypoint_num(filter_.get());
    scores_.create(count, centers_.rows);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, centers_.rows, kSiftDimensions, 1,
                descriptor(0), kSiftDimensions, centers_[0], kSiftDimensions, 0, scores_[0],
                centers_.rows);
    words_.resize(count);
    for (int patch = 0; patch < count; ++patch) {
      words_[patch] = cblas_isamax(centers_.rows, scores_[patch], 1);
    }
  }

  const float* descriptor(int patch) const {
    return vl_dsift_get_descriptors(filter_.get()) + patch * kSiftDimensions;
  }
  int word(int patch) const { return words_.at(patch); }

 private:
  std::unique_ptr<VlDsiftFilter, decltype(&vl_dsift_delete)> filter_;
  cv::Mat1f centers_;
  cv::Mat1f image_;
  cv::Mat1f blurred_;
  cv::Mat1f scores_;
  std::vector<int> words_;
};

double CpuMs(const std::function<void()>& work, int repeats) {
  const std::clock_t start = std::clock();
  for (int i = 0; i < repeats; ++i) work();
  return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / repeats;
}

void Compare(const cv::Mat& grey, const Vocabulary& vocabulary, InstructionSet set) {
  const ScopedInstructionSet forced(set);
  Peer peer(grey.size(), vocabulary);
  DenseSift sift;
  DenseFeatures features;
  WordGrid words;
  const auto ours = [&] {
    sift.SetImage(grey);
    features = sift.Describe({});
    words = vocabulary.Assign(features);
  };
  std::vector<double> our_ms;
  std::vector<double> peer_ms;
  for (int turn = 0; turn < 15; ++turn) {
    our_ms.push_back(CpuMs(ours, 30));
    peer_ms.push_back(CpuMs([&] { peer.Run(grey); }, 3));
  }

  double cosines = 0;
  int same_words = 0;
  for (int patch = 0; patch < features.size(); ++patch) {
    const std::vector<float> a(features.descriptor(patch).begin(),
                               features.descriptor(patch).end());
    const std::vector<float> b(peer.descriptor(patch), peer.descriptor(patch) + kSiftDimensions);
    cosines += cv::Mat(a).dot(cv::Mat(b)) / std::max(1e-9, cv::norm(a) * cv::norm(b));
    same_words += words.words[patch] == peer.word(patch) ? 1 : 0;
  }
  const auto textured = std::ranges::count(features.flat, 0);
  fmt::print("| {} | {:.3f} | {:.2f} | {:.1f} | {:.3f} | {:.0f}% |\n", InstructionSetName(set),
             Median(our_ms), Median(peer_ms), Median(peer_ms) / Median(our_ms),
             cosines / features.size(), 100.0 * same_words / textured);
}

}  // namespace
}  // namespace wayfix

int main() {
  using namespace wayfix;
  openblas_set_num_threads(1);
  cv::setNumThreads(1);
  cv::Mat grey;
  cv::resize(testing::PhotographFrame("leuvenA.jpg").grey, grey, {320, 240}, 0, 0, cv::INTER_AREA);
  DenseSift sift;
  sift.SetImage(grey);
  const Vocabulary vocabulary =
      Vocabulary::Train(sift.Describe({.step_px = 4}).descriptors, kWords, 0.85);

  fmt::print("{} words; OpenBLAS kernels: {}\n\n", vocabulary.size(), openblas_get_corename());
  fmt::print(
      "| Instructions | Wayfix, ms | VLFeat and OpenBLAS, ms | Times as fast | Mean cosine "
      "| Same word |\n|---|---|---|---|---|---|\n");
  for (const InstructionSet set : SupportedInstructionSets()) Compare(grey, vocabulary, set);
}
