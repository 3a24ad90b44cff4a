#include "server/training/find_places.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "server/features/dense/working_image.h"
#include "server/place/views/survey.h"
#include "server/training/route_cutting.h"
#include "server/training/sampling.h"
#include "server/training/training_run.h"

namespace wayfix {
namespace {

constexpr FrameNeeds kGrey = {.color = false, .range = false, .min_pixels = kWorkingPixels};
constexpr int kEncoderSample = 48;
constexpr int kLeastPatches = 20;
// A view repeats the last if their codes are this similar, and any poses are this close.
constexpr float kRepeatSimilarity = 0.55F;
constexpr double kRepeatM = 0.3;
constexpr int kContinuitySteps = 3;
// A pass comes back only after leaving: for this many steps, and this far if it has poses.
constexpr int kAwaySteps = 10;
constexpr double kAwayM = 4;
// Poses this close are one spot, whichever way they face. Past kAwayM, lookalikes are twins.
constexpr double kSameSpotM = 1;
// A match must align this much better than the view of this rank, which shows somewhere else.
constexpr float kRevisitMargin = 0.8F;
constexpr int kStrangerRank = 20;
constexpr int kAlignedCandidates = 3;

// Compares the views of a route. Only their codes stay in memory.
class Surveyor {
 public:
  Surveyor(const TrainingRun& run, ViewEncoder encoder) : run_(run), encoder_(std::move(encoder)) {}

  // Returns the views that it left out of the route.
  absl::StatusOr<std::vector<ViewId>> Follow(const std::vector<const View*>& views) {
    std::vector<std::optional<FrameCode>> codes(views.size());
    RETURN_IF_ERROR(run_.ForEach("comparing views", views.size(), [&](int i) -> absl::Status {
      ASSIGN_OR_RETURN(const Encoding encoding, Encode(*views[i]));
      if (views[i]->place || encoding.patches.size() >= kLeastPatches) codes[i] = encoding.code;
      return absl::OkStatus();
    }));
    std::vector<ViewId> redundant;
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (!codes[i] || RepeatsLast(*views[i], *codes[i])) {
        redundant.push_back(views[i]->id);
        continue;
      }
      route_.push_back({.view = views[i]});
      codes_.push_back(*codes[i]);
    }
    return redundant;
  }

  absl::StatusOr<std::vector<RouteStep>> Survey() && {
    RETURN_IF_ERROR(run_.ForEach("finding revisits", route_.size(), [&](int step) -> absl::Status {
      if (route_[step].view->place) return absl::OkStatus();
      route_[step].continuity = Continuity(step);
      route_[step].revisits = RevisitByPose(step);
      if (route_[step].revisits) return absl::OkStatus();
      ASSIGN_OR_RETURN(route_[step].revisits, RevisitByAppearance(step));
      return absl::OkStatus();
    }));
    return std::move(route_);
  }

 private:
  absl::StatusOr<Encoding> Encode(const View& view) const {
    ASSIGN_OR_RETURN(const Frame frame, run_.Decode(view, kGrey));
    return encoder_.Encode(frame);
  }

  bool RepeatsLast(const View& view, const FrameCode& code) const {
    return !view.place && !route_.empty() && route_.back().view->pass == view.pass &&
           code.Similarity(codes_.back().signs) > kRepeatSimilarity &&
           DistanceBetween(view, *route_.back().view).value_or(0) < kRepeatM;
  }

  float Similarity(int a, int b) const { return codes_[a].Similarity(codes_[b].signs); }
  std::optional<double> Distance(int a, int b) const {
    return DistanceBetween(*route_[a].view, *route_[b].view);
  }
  bool InOnePass(int a, int b) const { return route_[a].view->pass == route_[b].view->pass; }

  float Continuity(int step) const {
    float sum = 0;
    for (int before = std::max(0, step - kContinuitySteps); before < step; ++before) {
      for (int after = step; after < std::min<int>(route_.size(), step + kContinuitySteps);
           ++after) {
        sum += Similarity(after, before);
      }
    }
    return sum / (kContinuitySteps * kContinuitySteps);
  }

  std::optional<int> RevisitByPose(int step) const {
    std::optional<int> nearest;
    double nearest_m = kSameSpotM;
    bool was_away = false;
    for (int earlier = step - 1; earlier >= 0; --earlier) {
      const std::optional<double> distance_m = Distance(step, earlier);
      was_away = was_away || distance_m > kAwayM || !InOnePass(step, earlier);
      if (!was_away || !distance_m || *distance_m >= nearest_m) continue;
      nearest = earlier;
      nearest_m = *distance_m;
    }
    return nearest;
  }

  // The earlier steps, most similar first. Down a long corridor a view resembles all those before
  // it, so a step of the same pass counts only if the pass has since looked much less similar.
  std::vector<int> Candidates(int step) const {
    std::vector<std::pair<float, int>> ranked;
    float least_since = 1;
    for (int earlier = step - 1; earlier >= 0; --earlier) {
      const float similarity = Similarity(step, earlier);
      if (!InOnePass(step, earlier) ||
          (step - earlier >= kAwaySteps && least_since < similarity / 2)) {
        ranked.emplace_back(similarity, earlier);
      }
      least_since = std::min(least_since, similarity);
    }
    const auto last = ranked.begin() + std::min<std::ptrdiff_t>(kStrangerRank, ranked.size());
    std::ranges::partial_sort(ranked, last, std::greater());
    std::vector<int> candidates;
    for (const auto& entry : std::span(ranked.begin(), last)) candidates.push_back(entry.second);
    return candidates;
  }

  absl::StatusOr<std::optional<int>> RevisitByAppearance(int step) const {
    const std::vector<int> candidates = Candidates(step);
    if (candidates.empty()) return std::nullopt;
    ASSIGN_OR_RETURN(const Encoding encoding, Encode(*route_[step].view));
    const auto align = [&](int earlier) -> absl::StatusOr<float> {
      ASSIGN_OR_RETURN(const Encoding other, Encode(*route_[earlier].view));
      return Alignment(Probes(encoding.patches), PackedPatches(other.patches)).score();
    };
    float chance = kUsualChance;
    if (candidates.size() == kStrangerRank) {
      ASSIGN_OR_RETURN(const float stranger, align(candidates.back()));
      chance = std::max(chance, stranger);
    }
    for (int rank = 0; rank < std::min<int>(kAlignedCandidates, candidates.size()); ++rank) {
      if (Distance(step, candidates[rank]) > kAwayM) continue;
      ASSIGN_OR_RETURN(const float score, align(candidates[rank]));
      if (score > chance + kRevisitMargin) return candidates[rank];
    }
    return std::nullopt;
  }

  const TrainingRun& run_;
  ViewEncoder encoder_;
  std::vector<RouteStep> route_;
  std::vector<FrameCode> codes_;  // One for each step.
};

absl::StatusOr<ViewEncoder> TrainEncoder(const TrainingRun& run,
                                         const std::vector<const View*>& views) {
  std::vector<Frame> sample;
  for (const View* view : SpreadEvenly(views, kEncoderSample)) {
    ASSIGN_OR_RETURN(sample.emplace_back(), run.Decode(*view, kGrey));
  }
  return ViewEncoder::Train(sample, std::ssize(views)).WithFixedPartOf(sample);
}

}  // namespace

absl::StatusOr<FoundPlaces> FindPlaces(const TrainingInput& input) {
  std::vector<const View*> views;
  for (const View& view : input.views) views.push_back(&view);
  std::ranges::stable_sort(views, {}, [](const View* view) {
    return std::tuple(!view->place, view->pass, view->index);
  });
  if (views.empty() || views.back()->place) return FoundPlaces{};

  const TrainingRun run(input);
  ASSIGN_OR_RETURN(ViewEncoder encoder, TrainEncoder(run, views));
  Surveyor surveyor(run, std::move(encoder));
  ASSIGN_OR_RETURN(std::vector<ViewId> redundant, surveyor.Follow(views));
  ASSIGN_OR_RETURN(const std::vector<RouteStep> route, std::move(surveyor).Survey());
  if (route.empty())
    return FailedPrecondition("the views are blank, so there are no places to find");
  return FoundPlaces{.places = CutIntoPlaces(route), .redundant = std::move(redundant)};
}

}  // namespace wayfix
