#include "server/pipeline/default_recipe.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "server/belief/twins.h"
#include "server/belief/verdict.h"
#include "server/features/dense/working_image.h"
#include "server/place/votes/vote_model.h"

namespace wayfix {
namespace {

// A frame repeats its camera's last picture if their codes are this similar: it has hardly moved.
constexpr float kRepeatSimilarity = 0.62F;
// A pose belief, or a frame's landmarks, raise the odds of a place by at most this factor.
constexpr double kOutsideOdds = 20;
constexpr double kInliersToDouble = 10;
// From these probabilities on, a station is worth aligning, and a location worth searching.
constexpr double kExpectedProbability = 0.003;
constexpr double kLikelyProbability = 0.02;
constexpr std::size_t kLeadingPlaces = 3;
constexpr std::size_t kSimilarViews = 10;

using Odds = std::map<PlaceId, double>;

Odds OddsOf(const PoseBelief& pose_belief) {
  Odds odds;
  for (const WeightedPlace& entry : pose_belief.places) {
    odds.try_emplace(entry.place, 1).first->second += (kOutsideOdds - 1) * entry.weight;
  }
  return odds;
}

// Twins share the landmarks' odds: they hold the same things, even if only one has learned them.
Odds OddsOf(std::span<const LandmarkEvidence> landmarks, std::span<const Comparison> comparisons,
            const RouteGraph& route) {
  std::map<PlaceId, int> inliers;
  for (const LandmarkEvidence& landmark : landmarks) inliers[landmark.place] += landmark.inliers;
  for (const Comparison& comparison : comparisons) {
    if (comparison.twin == kNoStation || inliers.empty()) continue;
    int& own = inliers[route[comparison.hit.station].place];
    int& other = inliers[route[comparison.twin].place];
    own = other = std::max(own, other);
  }
  Odds odds;
  for (const auto& [place, count] : inliers) {
    odds[place] = std::min(kOutsideOdds, std::exp2(count / kInliersToDouble));
  }
  return odds;
}

Expectation Expect(const Distribution& prior, const PoseBelief* pose_belief,
                   const RouteGraph& route) {
  constexpr double kLikelyAsAWhole = 0.1;
  Expectation expectation;
  for (const auto& [station, hypothesis] : prior.stations) {
    if (hypothesis.probability >= kExpectedProbability) {
      expectation.stations.push_back({station, hypothesis.probability});
    }
  }
  for (const auto& [place, probability] : prior.somewhere_in) {
    if (probability >= kLikelyAsAWhole) expectation.places.push_back(place);
  }
  for (const WeightedPlace& entry :
       pose_belief != nullptr ? pose_belief->places : std::span<const WeightedPlace>()) {
    if (entry.weight < kLikelyAsAWhole) break;
    expectation.places.push_back(entry.place);
    if (const int station = route.StationOf(entry.view); station != kNoStation) {
      expectation.stations.push_back({station, kExpectedProbability});
    }
  }
  return expectation;
}

// Of the views at a location, the one that this frame is closest to; null if none was compared.
// Neighbours score much alike, so it is their median by likelihood, and not just the best.
const Comparison* ClosestAt(int station, std::span<const Comparison> comparisons,
                            const RouteGraph& route) {
  // The log-likelihood that a unit of each is worth, between views of one spot.
  constexpr double kScoreWorth = 5;
  constexpr double kSimilarityWorth = 17;
  constexpr int kSteps = 3;
  const std::vector<int> around = route.Around(station, kSteps);
  std::vector<const Comparison*> near;
  for (const Comparison& comparison : comparisons) {
    if (std::ranges::binary_search(around, comparison.hit.station)) near.push_back(&comparison);
  }
  const auto expected_error = [&](const Comparison* chosen) {
    double error = 0;
    for (const Comparison* other : near) {
      error += std::min(kSteps, std::abs(other->hit.station - chosen->hit.station)) *
               std::exp(kScoreWorth * other->score() + kSimilarityWorth * other->hit.similarity);
    }
    return error;
  };
  return near.empty() ? nullptr : std::ranges::min(near, {}, expected_error);
}

// The belief chooses the location, and this frame chooses the closest view there.
Candidate CandidateAt(const Location& location, std::span<const Comparison> comparisons,
                      const ViewIndex& index) {
  const RouteGraph& route = index.route();
  const Comparison* closest = ClosestAt(location.station, comparisons, route);
  const Station& station = route[closest != nullptr ? closest->hit.station : location.station];
  Candidate candidate{
      .place = station.place, .view = station.view, .probability = location.probability};
  if (closest == nullptr) return candidate;
  candidate.view = index.IdOf(closest->hit.view);
  if (closest->alignment) candidate.heading_offset_rad = closest->alignment->HeadingOffsetRad();
  return candidate;
}

// The candidate that a verified pose names in place of `rough`, the belief's.
Candidate CandidateAt(const Rigid3& map_from_camera, const Keyframe& keyframe, Candidate rough,
                      const MapSnapshot& map) {
  const auto heading = [](const Rigid3& pose) {
    return std::atan2(pose.rotation(1, 2), pose.rotation(0, 2));
  };
  const PlaceId place = map.place_finder->PlaceAt(map_from_camera.translation);
  return {.place = place ? place : map.FindView(keyframe.id)->place,
          .view = keyframe.id,
          .probability = rough.probability,
          .heading_offset_rad = std::remainder(
              heading(map_from_camera) - heading(keyframe.map_from_camera), 2 * std::numbers::pi)};
}

absl::Status CompareViews(const Frame& frame, const cv::Mat1b& working, const PlaceContext& context,
                          PlaceObservation& seen) {
  const Model& model = *context.map.model;
  const Topology& topology = *context.map.topology;
  const ViewIndex& index = *model.view_index();
  PlaceMemory::Camera& camera = seen.memory.cameras[frame.camera];
  thread_local DenseSift sift;
  sift.SetImage(working);
  const auto encode = [&](const Warp& warp) {
    return index.encoder().Encode(frame, working, sift, warp);
  };
  WarpedFrame warped(encode(camera.mount.warp), camera.mount.warp, index);

  std::vector<PlaceId> shortlisted;
  shortlisted.reserve(warped.shortlist.size());
  for (const Hit& hit : warped.shortlist) shortlisted.push_back(index.route()[hit.station].place);
  VoteTally tally = model.votes().Tally(sift, shortlisted);
  // The model still has a place that was removed after it was trained.
  std::erase_if(tally.ranking,
                [&](const PlaceVotes& entry) { return topology.Find(entry.place) == nullptr; });
  seen.votes = std::move(tally.ranking);
  seen.possible_votes = tally.possible_votes;

  seen.moment.repeats =
      camera.picture && warped.encoding.code.Similarity(*camera.picture) >= kRepeatSimilarity;
  if (!seen.moment.repeats) camera.earlier_history = std::move(camera.history);
  seen.memory.belief.Advance(seen.moment, index.route(), topology);

  const Expectation expectation =
      Expect(seen.memory.belief.distribution(), context.pose_belief, index.route());
  const SearchQuery query{
      .index = index,
      .topology = topology,
      .expectation = expectation,
      .first_picture = camera.earlier_history.empty(),
      .recent = std::move(camera.rival_scores),
      .votes = seen.votes,
      .possible_votes = seen.possible_votes,
      .options = context.options.place,
      // The search ignores the penalty for zoom, which marks a poster. That is applied afterwards.
      .weigh = [&](PlaceCues cues) {
        cues[kMagnified] = 0;
        return context.options.evidence->Weigh(cues);
      }};
  ASSIGN_OR_RETURN(SearchResult result, SearchViews(warped, query));
  if (context.options.place.use_warp && !result.as_expected) {
    RETURN_IF_ERROR(SearchWarps(encode, query, camera.mount, warped, result));
  }
  seen.comparisons = std::move(result.comparisons);
  seen.warp = warped.warp;
  camera.rival_scores = std::move(result.rival_scores);
  camera.earlier_history.AddCues(seen.comparisons);

  if (!seen.moment.repeats) camera.picture = warped.encoding.code.signs;
  camera.history = camera.earlier_history.Then(seen.comparisons);
  return absl::OkStatus();
}

// Ranks locations by appearance alone, and as if the camera were surely on the map.
void ChooseWhereToLook(const PlaceContext& context, PlaceObservation& seen) {
  const ViewIndex& index = *context.map.model->view_index();
  const RouteGraph& route = index.route();
  Belief belief = seen.memory.belief;
  if (!seen.featureless) {
    belief.Absorb(context.options.evidence->Weigh(Measure(seen.comparisons, nullptr, context.map)),
                  route);
  }
  const Distribution distribution = Favour(belief.distribution(), seen.memory.pose_belief_odds);
  const Distribution& prior = seen.memory.belief.distribution();
  for (const auto& [station, hypothesis] : prior.stations) {
    const auto after = distribution.stations.find(station);
    if (after == distribution.stations.end()) continue;
    seen.continuity +=
        after->second.probability * hypothesis.probability / prior.At(route, station);
  }
  const double likely = kLikelyProbability * (1 - distribution.off_map);

  for (const Location& location : Decide(distribution, route, *context.map.topology).locations) {
    if (location.probability < likely) break;
    const Comparison* closest = ClosestAt(location.station, seen.comparisons, route);
    seen.likely_views.push_back(closest != nullptr ? index.IdOf(closest->hit.view)
                                                   : route[location.station].view);
  }
  for (const WeightedPlace& entry : distribution.Places()) {
    if (entry.weight >= likely && seen.leading_places.size() < kLeadingPlaces)
      seen.leading_places.push_back(entry);
  }
  for (const Comparison& comparison : seen.comparisons) {
    if (seen.similar_views.size() < kSimilarViews)
      seen.similar_views.push_back(index.IdOf(comparison.hit.view));
  }
  // The frame's own best view counts whatever the belief says.
  if (seen.comparisons.empty()) return;
  const PlaceId best = route[seen.comparisons.front().hit.station].place;
  if (std::ranges::count(seen.leading_places, best, &WeightedPlace::place) == 0) {
    seen.leading_places.push_back({.place = best, .weight = kLikelyProbability});
  }
}

// Gives a fix the likeliest verified pose at its location. A pose from landmarks, far from any
// keyframe, is accepted unless it lies in another place.
void AttachPose(const PoseFindings& poses, int station, const MapSnapshot& map, Located& located) {
  const RouteGraph& route = map.model->view_index()->route();
  const std::vector<int> location = route.Around(station, RouteGraph::kLocationSteps);
  Candidate& leader = located.answer.candidates.front();
  for (const PoseHypothesis& hypothesis : poses.hypotheses) {
    if (hypothesis.log_odds < VerifiedLogOdds()) return;
    const Rigid3& pose = hypothesis.map_from_camera.pose;
    if (const Keyframe* keyframe = NearestKeyframe(pose, map)) {
      if (!std::ranges::binary_search(location, route.StationOf(keyframe->id))) continue;
      leader = CandidateAt(pose, *keyframe, leader, map);
    } else if (const PlaceId place = map.place_finder->PlaceAt(pose.translation)) {
      const auto lies_there = [&](int near) { return route[near].place == place; };
      if (std::ranges::none_of(location, lies_there)) continue;
      leader.place = place;
    }
    located.pose = &hypothesis;
    return;
  }
}

Evidence EvidenceOf(std::span<const Measurement> measurements, const PlaceObservation& seen,
                    const PlaceContext& context) {
  const EvidenceModel& model = *context.options.evidence;
  Evidence evidence = model.Weigh(measurements);
  if (seen.comparisons.empty()) return evidence;
  const int best = seen.comparisons.front().hit.station;
  std::vector<int> twins;
  for (const Comparison& comparison : seen.comparisons) {
    if (comparison.twin == best) twins.push_back(comparison.hit.station);
  }
  if (twins.empty()) return evidence;
  EqualizeTwins(best, twins, seen.memory.belief.distribution(),
                model.Weigh(Measure(seen.comparisons, nullptr, context.map)),
                context.map.model->view_index()->route(), evidence);
  return evidence;
}

}  // namespace

absl::StatusOr<PlaceObservation> ObservePlace(const Frame& frame, const PlaceMemory& memory,
                                              const PlaceContext& context) {
  const Model& model = *context.map.model;
  const cv::Mat1b working = WorkingImage(frame.grey);
  PlaceObservation seen{
      .featureless = !ShowsAnything(frame, working),
      .moment = {
          .camera = frame.camera, .capture_time = frame.capture_time, .travel = context.travel}};
  if (context.options.place.use_belief) seen.memory = memory;
  if (std::exchange(seen.memory.model_version, model.version()) != model.version()) {
    for (auto& [id, camera] : seen.memory.cameras) camera = {.mount = camera.mount};
  }
  // A robot's pose belief includes its earlier ones, so each replaces the last and is not
  // multiplied in. It enters the belief only when the robot stops sending any.
  if (context.pose_belief == nullptr) seen.memory.belief.Adopt(seen.memory.pose_belief_odds);
  seen.memory.pose_belief_odds =
      context.pose_belief != nullptr ? OddsOf(*context.pose_belief) : Odds();

  if (seen.featureless) {
    seen.memory.cameras[frame.camera].picture.reset();
    seen.memory.belief.Advance(seen.moment, model.view_index()->route(), *context.map.topology);
  } else {
    RETURN_IF_ERROR(CompareViews(frame, working, context, seen));
  }
  ChooseWhereToLook(context, seen);
  return seen;
}

Located Locate(const PlaceObservation& observation, const PoseFindings* poses,
               std::span<const LandmarkEvidence> landmarks, const PlaceContext& context) {
  const ViewIndex& index = *context.map.model->view_index();
  const RouteGraph& route = index.route();
  Located located{.answer = {.votes = observation.votes,
                             .possible_votes = observation.possible_votes,
                             .similar_views = observation.similar_views},
                  .memory = observation.memory};
  Belief& belief = located.memory.belief;
  if (!observation.featureless) {
    located.measurements = Measure(observation.comparisons, poses, context.map);
    belief.Absorb(EvidenceOf(located.measurements, observation, context), route);
  }
  const Distribution distribution =
      Favour(Favour(belief.distribution(), located.memory.pose_belief_odds),
             OddsOf(landmarks, observation.comparisons, route));
  Verdict verdict = Decide(distribution, route, *context.map.topology, context.map_probability);
  // Even a lost frame gets a best guess.
  if (verdict.locations.empty() && !observation.comparisons.empty()) {
    verdict.locations.push_back({observation.comparisons.front().hit.station});
  }

  PlaceAnswer& answer = located.answer;
  answer.status = observation.featureless ? FrameStatus::kFeatureless : verdict.status;
  answer.off_map_probability = distribution.off_map;
  // A camera with little trust does not choose the closest view.
  const std::span<const Comparison> heard =
      belief.trust() >= 0.5 ? observation.comparisons : std::span<const Comparison>();
  for (const Location& location : verdict.locations) {
    answer.candidates.push_back(CandidateAt(location, heard, index));
  }
  if (answer.status != FrameStatus::kLocalized) return located;
  if (poses != nullptr) AttachPose(*poses, verdict.locations.front().station, context.map, located);
  // A station also stands for a direction, so to the belief a camera that faces away from it is off
  // the map. The frame is a fix only if its pose can be reported, since the view alone faces the
  // wrong way.
  if (located.pose != nullptr &&
      std::abs(answer.candidates.front().heading_offset_rad.value_or(0)) > std::numbers::pi / 2) {
    belief = observation.memory.belief;
    belief.Absorb({.elsewhere = -kMostLogRatio}, route);
    if (PositionSigma(located.pose->map_from_camera) > context.options.pose.max_sigma_m) {
      answer.status = FrameStatus::kUnknownPlace;
      return located;
    }
  }
  answer.place = answer.candidates.front().place;
  if (!observation.comparisons.empty() && observation.comparisons.front().evidence > 0)
    located.memory.cameras[observation.moment.camera].mount.proven = true;
  return located;
}

}  // namespace wayfix
