#include "server/evidence/evidence.h"

#include <algorithm>

namespace wayfix {
namespace {

// A pose's log odds are capped here. Poses in two identical corridors both reach the cap, so
// neither gains on the other by a few inliers.
constexpr double kCertainLogOdds = 5;

}  // namespace

Terms EvidenceModel::TermsOf(const Measurement& measurement) const {
  Terms terms{};
  std::ranges::copy(measurement.appearance, terms.begin());
  if (measurement.pose == Measurement::Pose::kMissing) terms[kPoseMissing] = 1;
  if (measurement.pose == Measurement::Pose::kVerified) {
    PoseCues alone = measurement.pose_cues;
    alone[kFollowsLast] = 0;
    terms[kPoseVerified] = 1;
    terms[kPoseLogOdds] = std::min(kCertainLogOdds, pose(measurement.pose_cues));
    terms[kPoseLogOddsAlone] = std::min(kCertainLogOdds, pose(alone));
  }
  return terms;
}

double EvidenceModel::LogRatioOf(const Terms& terms) const {
  double sum = 0;
  for (const StationNetwork& network : stations) sum += network(terms);
  return sum / stations.size();
}

double EvidenceModel::Weigh(const PlaceCues& cues) const {
  return LogRatioOf(TermsOf({.appearance = cues}));
}

Evidence EvidenceModel::Weigh(std::span<const Measurement> measurements) const {
  Evidence evidence{.elsewhere = LogRatioOf(Terms{})};
  evidence.stations.reserve(measurements.size());
  for (const Measurement& measurement : measurements) {
    evidence.stations.push_back(
        {measurement.station, std::min(kMostLogRatio, LogRatioOf(TermsOf(measurement)))});
  }
  return evidence;
}

}  // namespace wayfix
