#include "server/belief/locate.h"

#include <algorithm>

#include "server/belief/answer.h"
#include "server/belief/search.h"
#include "server/features/dense/working_image.h"
#include "server/place/votes/vote_model.h"

namespace wayfix {
namespace {

constexpr int kLeadingPlaces = 3;
constexpr double kMinLeadingProbability = 0.02;
// A frame's best views name leading places from this margin on, whatever the belief says.
constexpr float kMinLeadingMargin = 0.7F;

// A warp is adopted if it raises the best margin by this much, to at least the second figure.
constexpr float kWarpMarginGain = 0.3F;
constexpr float kMinWarpedMargin = 1.5F;
constexpr float kMaxRollRad = 0.55F;

// One frame on its way through the default recipe.
class Observation {
 public:
  Observation(const Frame& frame, const cv::Mat1b& working, DenseSift& sift,
              const PlaceContext& context, PlaceEvidence& evidence)
      : frame_(frame),
        working_(working),
        sift_(sift),
        context_(context),
        index_(*context.model.view_index()),
        evidence_(evidence) {}

  absl::Status Run() {
    Belief& belief = evidence_.belief;
    Attempt attempt = Prepare(belief.WarpOf(frame_.camera));
    Vote(attempt.shortlist);
    const Distribution& prior = belief.Expect(frame_, &attempt.encoding.code, context_.pose_belief,
                                              index_, context_.topology);
    RETURN_IF_ERROR(Complete(prior, attempt));
    if (context_.options.use_warp && !attempt.search.confirmed_belief) {
      RETURN_IF_ERROR(TryOtherWarps(prior, attempt));
    }
    evidence_.comparisons = std::move(attempt.search.comparisons);
    belief.Absorb(frame_.camera, attempt.encoding.code, evidence_.comparisons, attempt.warp,
                  index_);
    return absl::OkStatus();
  }

 private:
  struct Attempt {
    float margin() const { return search.comparisons.empty() ? 0 : search.comparisons[0].margin; }

    Warp warp;
    Encoding encoding;
    std::vector<Hit> shortlist;
    Search search;
  };

  Attempt Prepare(const Warp& warp) {
    Attempt attempt{.warp = warp,
                    .encoding = index_.encoder().Encode(frame_, working_, sift_, warp)};
    const int length = context_.options.shortlist_length * (evidence_.belief.is_new() ? 2 : 1);
    attempt.shortlist = index_.Shortlist(attempt.encoding.code, length);
    return attempt;
  }

  void Vote(std::span<const Hit> shortlist) {
    std::vector<PlaceId> places;
    for (const Hit& hit : shortlist) places.push_back(index_.route()[hit.station].place);
    VoteTally tally = context_.model.votes().Tally(sift_, places);
    evidence_.votes = std::move(tally.ranking);
    evidence_.possible_votes = tally.possible_votes;
  }

  absl::Status Complete(const Distribution& prior, Attempt& attempt) const {
    const Cues cues{.index = index_,
                    .votes = evidence_.votes,
                    .possible_votes = evidence_.possible_votes,
                    .least_similarity = std::max(0.0F, attempt.shortlist.back().similarity),
                    .options = context_.options};
    ASSIGN_OR_RETURN(attempt.search, SearchViews({.frame = attempt.encoding,
                                                  .shortlist = attempt.shortlist,
                                                  .prior = prior,
                                                  .topology = context_.topology,
                                                  .cues = cues}));
    return absl::OkStatus();
  }

  // A camera keeps a warp only for as long as it does clearly better than none.
  absl::Status TryOtherWarps(const Distribution& prior, Attempt& best) {
    if (best.warp != Warp{}) {
      Attempt plain = Prepare({});
      RETURN_IF_ERROR(Complete(prior, plain));
      if (plain.margin() > best.margin()) best = std::move(plain);
    }
    const std::optional<Warp> further = ProposeWarp(best.search.comparisons);
    if (!further || std::abs(best.warp.Then(*further).roll_rad) > kMaxRollRad) {
      return absl::OkStatus();
    }
    Attempt warped = Prepare(best.warp.Then(*further));
    RETURN_IF_ERROR(Complete(prior, warped));
    if (warped.margin() >= std::max(kMinWarpedMargin, best.margin() + kWarpMarginGain)) {
      best = std::move(warped);
    }
    return absl::OkStatus();
  }

  const Frame& frame_;
  const cv::Mat1b& working_;
  DenseSift& sift_;
  const PlaceContext& context_;
  const ViewIndex& index_;
  PlaceEvidence& evidence_;
};

std::vector<WeightedPlace> LeadingPlaces(const PlaceEvidence& evidence, const ViewIndex* index) {
  std::vector<WeightedPlace> places;
  const auto add = [&](PlaceId place, double weight, std::size_t limit) {
    if (places.size() < limit && std::ranges::count(places, place, &WeightedPlace::place) == 0) {
      places.push_back({.place = place, .weight = weight});
    }
  };
  if (index == nullptr) {
    for (const PlaceVotes& entry : evidence.votes) {
      add(entry.place, (entry.votes + 1.0) / (evidence.possible_votes + 1), kLeadingPlaces);
    }
    return places;
  }
  for (const WeightedPlace& entry : evidence.belief.distribution().Places()) {
    if (entry.weight >= kMinLeadingProbability) add(entry.place, entry.weight, kLeadingPlaces);
  }
  for (const Comparison& comparison : evidence.comparisons) {
    if (comparison.margin < kMinLeadingMargin && !places.empty()) break;
    add(index->route()[comparison.hit.station].place, kMinLeadingProbability, kLeadingPlaces + 1);
  }
  return places;
}

}  // namespace

FrameNeeds PlaceNeeds() { return {.color = false, .range = false, .min_pixels = kWorkingPixels}; }

absl::StatusOr<PlaceEvidence> ObservePlace(const Frame& frame, const PlaceContext& context) {
  const ViewIndex* index = context.model.view_index();
  const cv::Mat1b working = WorkingImage(frame.grey);
  PlaceEvidence evidence{.featureless = !ShowsAnything(frame, working)};
  if (index != nullptr && context.options.use_belief) evidence.belief = context.last_belief;

  thread_local DenseSift sift;
  if (!evidence.featureless) {
    sift.SetImage(working);
    if (index != nullptr) {
      RETURN_IF_ERROR(Observation(frame, working, sift, context, evidence).Run());
    } else {
      VoteTally tally = context.model.votes().Tally(sift);
      evidence.votes = std::move(tally.ranking);
      evidence.possible_votes = tally.possible_votes;
    }
  } else if (index != nullptr) {
    evidence.belief.Expect(frame, nullptr, context.pose_belief, *index, context.topology);
  }
  // The model lags behind a removal.
  std::erase_if(evidence.votes, [&](const PlaceVotes& entry) {
    return context.topology.Find(entry.place) == nullptr;
  });
  evidence.leading_places = LeadingPlaces(evidence, index);
  return evidence;
}

Located Locate(const PlaceEvidence& evidence, std::span<const LandmarkEvidence> landmarks,
               const PlaceContext& context) {
  Located located{.answer = {.votes = evidence.votes, .possible_votes = evidence.possible_votes},
                  .belief = evidence.belief};
  PlaceAnswer& answer = located.answer;
  if (const ViewIndex* index = context.model.view_index()) {
    Distribution distribution = evidence.belief.distribution();
    std::erase_if(distribution.stations, [&](const auto& entry) {
      return context.topology.Find(entry.second.place) == nullptr;
    });
    FavourLandmarks(landmarks, index->route(), distribution);
    Summarize(distribution, evidence.comparisons, *index, answer);
  } else {
    SummarizeVotes(answer);
  }
  if (evidence.featureless) {
    answer.status = FrameStatus::kFeatureless;
    answer.place = {};
  }
  return located;
}

}  // namespace wayfix
