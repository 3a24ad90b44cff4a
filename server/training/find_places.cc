#include "server/training/find_places.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "server/place/views/survey.h"
#include "server/training/route_cutting.h"
#include "server/training/survey_encoder.h"

namespace wayfix {
namespace {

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
// Lookalikes this many steps apart are one visit.
constexpr int kVisitSteps = 2;
constexpr std::size_t kCandidates = 2;
constexpr std::size_t kLookalikes = 24;
constexpr std::size_t kStrangers = 4;
// Likeness is in units of alignment score. A match is a revisit if it is this sure and as good as
// the step before, or else this far above chance.
constexpr float kSimilarityWorth = 3.5F;
constexpr float kSureLikeness = 5.5F;
constexpr float kRevisitMargin = 0.7F;
// Within a pass the light is the same, so a revisit is nearly as good as the step before.
constexpr float kSameLightSlack = 1.2F;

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
    return EncodeView(run_, encoder_, view);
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

  // The steps before `end` that are most like `step`, best first, and one for each visit. Down a
  // long corridor a view resembles all those before it, so a step of the same pass counts only if
  // the pass has looked much less similar in between.
  std::vector<int> Lookalikes(int step, int end, std::size_t count) const {
    std::vector<std::pair<float, int>> ranked;
    for (const int direction : {-1, 1}) {
      float least_between = 1;
      for (int other = step + direction; other >= 0 && other < end; other += direction) {
        const float similarity = Similarity(step, other);
        if (!InOnePass(step, other) ||
            (std::abs(step - other) >= kAwaySteps && least_between < similarity / 2)) {
          ranked.emplace_back(similarity, other);
        }
        least_between = std::min(least_between, similarity);
      }
    }
    std::ranges::sort(ranked, std::greater());
    std::vector<int> visits;
    for (const int other : ranked | std::views::values) {
      if (visits.size() == count) break;
      const auto is_near = [&](int visit) { return std::abs(visit - other) <= kVisitSteps; };
      if (std::ranges::none_of(visits, is_near)) visits.push_back(other);
    }
    return visits;
  }

  // The alignment's score, and what the codes add to it.
  absl::StatusOr<float> Likeness(int step, const Probes& probes, int other) const {
    ASSIGN_OR_RETURN(const Encoding view, Encode(*route_[other].view));
    return Alignment(probes, PackedPatches(view.patches)).score() +
           kSimilarityWorth * Similarity(step, other);
  }

  // The likeness of the second best lookalike other than `match`, since the best may be one more
  // lap. So may those of other passes.
  absl::StatusOr<float> Chance(int step, const Probes& probes, int match) const {
    std::vector<float> strangers;
    for (const int other : Lookalikes(step, route_.size(), kLookalikes)) {
      if (std::abs(other - match) <= kVisitSteps || !InOnePass(other, match)) continue;
      ASSIGN_OR_RETURN(strangers.emplace_back(), Likeness(step, probes, other));
      if (strangers.size() == kStrangers) break;
    }
    std::ranges::sort(strangers, std::greater());
    return strangers.size() < 2 ? kUsualChance : std::max(kUsualChance, strangers[1]);
  }

  absl::StatusOr<std::optional<int>> RevisitByAppearance(int step) const {
    std::vector<int> candidates = Lookalikes(step, step, kCandidates);
    std::erase_if(candidates, [&](int other) { return Distance(step, other) > kAwayM; });
    if (candidates.empty()) return std::nullopt;
    ASSIGN_OR_RETURN(const Encoding view, Encode(*route_[step].view));
    const Probes probes(view.patches);
    std::pair<float, int> best;
    for (const int candidate : candidates) {
      ASSIGN_OR_RETURN(const float likeness, Likeness(step, probes, candidate));
      best = std::max(best, {likeness, candidate});
    }
    const auto [likeness, match] = best;
    if (InOnePass(step, step - 1)) {
      ASSIGN_OR_RETURN(const float of_last, Likeness(step, probes, step - 1));
      if (likeness >= std::max(of_last, kSureLikeness)) return match;
      if (InOnePass(step, match) && likeness < of_last - kSameLightSlack) return std::nullopt;
    }
    ASSIGN_OR_RETURN(const float chance, Chance(step, probes, match));
    return likeness >= chance + kRevisitMargin ? std::optional(match) : std::nullopt;
  }

  const TrainingRun& run_;
  ViewEncoder encoder_;
  std::vector<RouteStep> route_;
  std::vector<FrameCode> codes_;  // One for each step.
};

}  // namespace

absl::StatusOr<FoundPlaces> FindPlaces(const TrainingInput& input) {
  std::vector<const View*> views;
  for (const View& view : input.views) views.push_back(&view);
  std::ranges::stable_sort(views, {}, [](const View* view) {
    return std::tuple(!view->place, view->pass, view->index);
  });
  if (views.empty() || views.back()->place) return FoundPlaces{};

  const TrainingRun run(input);
  ASSIGN_OR_RETURN(ViewEncoder encoder, TrainSurveyEncoder(run, views));
  Surveyor surveyor(run, std::move(encoder));
  ASSIGN_OR_RETURN(std::vector<ViewId> redundant, surveyor.Follow(views));
  ASSIGN_OR_RETURN(const std::vector<RouteStep> route, std::move(surveyor).Survey());
  if (route.empty())
    return FailedPrecondition("the views are blank, so there are no places to find");
  return FoundPlaces{.places = CutIntoPlaces(route), .redundant = std::move(redundant)};
}

}  // namespace wayfix
