#include "tests/experiments/evidence/fit.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "tests/experiments/evidence/descent.h"
#include "tests/experiments/evidence/filter_loss.h"

namespace wayfix::fitting {
namespace {

constexpr int kEpochs = 40;
// The filter is run over stretches of about this many frames.
constexpr int kStretchFrames = 40;
constexpr int kStretchesOfStep = 8;
constexpr float kStationDecay = 1e-5F;
constexpr float kPoseDecay = 3e-4F;
// How far a cue of the site is shifted for each stretch, in its standard deviations.
constexpr float kSiteShift = 0.25F;
// A kind of trial with fewer frames than this is not blown up to full size.
constexpr double kFewFrames = 700;

struct Stretch {
  const Run* run = nullptr;
  std::span<const RecordedFrame> frames;
  double importance = 0;  // Of each frame. Those of one step add up to about 1.
};

std::vector<Stretch> CutIntoStretches(std::span<const Run* const> runs) {
  std::map<std::pair<std::string, std::string>, double> frames_of_kind;
  for (const Run* run : runs)
    frames_of_kind[{run->trial->site, run->trial->kind}] += run->frames.size();
  std::vector<Stretch> stretches;
  double total = 0;
  for (const Run* run : runs) {
    const Trial& trial = *run->trial;
    const double importance = trial.importance * run->importance /
                              std::max(kFewFrames, frames_of_kind[{trial.site, trial.kind}]);
    const std::size_t size = run->frames.size();
    const std::size_t count = (size + kStretchFrames - 1) / kStretchFrames;
    for (std::size_t i = 0; i < count; ++i) {
      stretches.push_back(
          {run,
           {run->frames.begin() + size * i / count, run->frames.begin() + size * (i + 1) / count},
           importance});
    }
    total += importance * size;
  }
  for (Stretch& stretch : stretches)
    stretch.importance *= stretches.size() / total / kStretchesOfStep;
  return stretches;
}

// `add_slopes(network, stretch)` tells `descent` of one stretch's loss.
template <typename Net, typename AddSlopes>
Net Descend(Descent<Net>& descent, std::vector<Stretch> stretches, float decay,
            std::mt19937& random, AddSlopes add_slopes) {
  const std::size_t count = stretches.size();
  Net network = descent.network();
  for (std::size_t done = 0; done < kEpochs * count; ++done) {
    if (done % count == 0) std::ranges::shuffle(stretches, random);
    add_slopes(network, stretches[done % count]);
    if ((done + 1) % kStretchesOfStep != 0) continue;
    descent.Step(static_cast<double>(done) / (kEpochs * count), decay);
    network = descent.network();
  }
  return network;
}

// Logistic regression of whether each pose is right.
auto FitPoses(std::vector<Stretch> stretches, std::mt19937& random) {
  using Net = decltype(EvidenceModel::pose);
  std::vector<PoseCues> sample;
  for (Stretch& stretch : stretches) {
    // Counted many times over, posters would make it refuse every pose from a new direction.
    stretch.importance /= stretch.run->importance;
    for (const RecordedFrame& frame : stretch.frames) {
      for (const LabelledPose& pose : frame.poses) sample.push_back(pose.cues);
    }
  }
  Descent<Net> descent(kPoseCueFacts, sample, random);
  return Descend(descent, std::move(stretches), kPoseDecay, random,
                 [&](const Net& network, const Stretch& stretch) {
                   for (const RecordedFrame& frame : stretch.frames) {
                     for (const auto& [cues, right] : frame.poses) {
                       const double probability = 1 / (1 + std::exp(-network(cues)));
                       descent.Add(cues, stretch.importance * (probability - (right ? 1 : 0)));
                     }
                   }
                 });
}

// Minimizes the loss of the filter's own answers, so that the weights allow for errors that last
// from frame to frame.
auto FitStations(std::vector<Stretch> stretches, const EvidenceModel& with_poses,
                 std::mt19937& random) {
  using Net = EvidenceModel::StationNetwork;
  std::vector<Terms> sample;
  for (const Stretch& stretch : stretches) {
    for (const RecordedFrame& frame : stretch.frames) {
      for (const Measurement& each : frame.measurements) sample.push_back(with_poses.TermsOf(each));
    }
  }
  Descent<Net> descent(kTermFacts, sample, random);
  std::normal_distribution<float> normal(0, kSiteShift);
  return Descend(
      descent, std::move(stretches), kStationDecay, random,
      [&](const Net& network, const Stretch& stretch) {
        Terms shifts{};
        for (int i = 0; i < kTermCount; ++i) {
          if (kTermFacts[i].of_site) shifts[i] = descent.spread(i) * normal(random);
        }
        const auto shifted = [&](const Measurement& measurement) {
          Terms terms = with_poses.TermsOf(measurement);
          for (int i = 0; i < kTermCount; ++i) terms[i] += terms[kCompared] * shifts[i];
          return terms;
        };
        std::vector<Evidence> evidence;
        for (const RecordedFrame& frame : stretch.frames) {
          evidence.push_back({.elsewhere = network(Terms{})});
          for (const Measurement& each : frame.measurements) {
            evidence.back().stations.push_back(
                {each.station, std::min(kMostLogRatio, network(shifted(each)))});
          }
        }
        const std::vector<Evidence> slopes = LossSlopes(*stretch.run, stretch.frames, evidence);
        for (std::size_t k = 0; k < slopes.size(); ++k) {
          descent.Add({}, stretch.importance * slopes[k].elsewhere);
          for (std::size_t i = 0; i < slopes[k].stations.size(); ++i) {
            const double slope = slopes[k].stations[i].log_ratio;
            if (std::abs(slope) < 1e-4) continue;  // Most stations are far too unlikely to matter.
            if (slope < 0 && evidence[k].stations[i].log_ratio >= kMostLogRatio) continue;
            descent.Add(shifted(stretch.frames[k].measurements[i]), stretch.importance * slope);
          }
        }
      });
}

}  // namespace

EvidenceModel Fit(std::span<const Run* const> runs, unsigned seed) {
  std::mt19937 random(seed);
  const std::vector<Stretch> stretches = CutIntoStretches(runs);
  EvidenceModel model{.pose = FitPoses(stretches, random)};
  for (auto& station : model.stations) station = FitStations(stretches, model, random);
  return model;
}

}  // namespace wayfix::fitting
