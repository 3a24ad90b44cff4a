// From cues to log-likelihood ratios, by a small fitted model. docs/places.md gives its equations.
#pragma once

#include <array>
#include <span>

#include "server/belief/distribution.h"
#include "server/evidence/network.h"
#include "server/place/search/place_cues.h"
#include "server/pose/pose_cues.h"

namespace wayfix {

// All that a frame showed about one station.
struct Measurement {
  enum class Pose {
    kNotSought,  // The frame or the station cannot give a pose.
    kMissing,
    kVerified,  // A verified pose lies at the station or just beside it.
  };

  int station = kNoStation;
  PlaceCues appearance{};  // All zero unless it was compared.
  Pose pose = Pose::kNotSought;
  PoseCues pose_cues{};  // Of the verified pose.
};

// The terms of a station's evidence are its PlaceCues, and then these.
enum Term {
  kPoseMissing = kPlaceCueCount,
  kPoseVerified,
  kPoseLogOdds,
  kPoseLogOddsAlone,  // Ignoring the last pose, since a wrong pose also follows a wrong one.
  kTermCount,
};

using Terms = std::array<float, kTermCount>;

// No frame counts for more than this, since even a perfect match may be of a copy. It is enough for
// one frame to localize a robot that was lost.
inline constexpr double kMostLogRatio = 13;

struct EvidenceModel {
  Terms TermsOf(const Measurement& measurement) const;

  // The log-likelihood ratio of a station by its appearance alone.
  double Weigh(const PlaceCues& cues) const;
  Evidence Weigh(std::span<const Measurement> measurements) const;

  // The log odds that a pose with these cues is right.
  double JudgePose(const PoseCues& cues) const { return pose(cues); }

  // The mean of `stations`. Fits from different starts disagree most on unfamiliar sites.
  double LogRatioOf(const Terms& terms) const;

  using StationNetwork = Network<kTermCount, 7>;
  std::array<StationNetwork, 3> stations;
  Network<kPoseCueCount, 3> pose;
};

// The weights that `./dev fit` wrote.
const EvidenceModel& FittedEvidence();

}  // namespace wayfix
