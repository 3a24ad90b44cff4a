#include "server/place/search/warp_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/geometry.h"

namespace wayfix {
namespace {

// Turns too large for any patch to match: upside down, sideways, rolled and tilted.
constexpr Warp Rolled(double degrees) {
  return {.roll_rad = static_cast<float>(degrees * kDegree)};
}
constexpr Warp Tilted(double degrees) {
  return {.tilt_rad = static_cast<float>(degrees * kDegree)};
}

constexpr std::array kGrossTurns = {Rolled(180), Rolled(90), Rolled(-90), Rolled(30),
                                    Rolled(-30), Tilted(20), Tilted(-20)};
// A camera's first frame tries them all, and each later one this many.
constexpr int kTurnsOfLaterFrame = 2;

// Finer warps are read from the matches of this many views, on a grid.
constexpr std::size_t kWarpedViews = 4;
constexpr float kRollStepRad = 7.5F * kDegree;
constexpr float kZoomStep = 1.2F;
constexpr int kRollSteps = 2;
constexpr int kZoomSteps = 3;
// A warp must gain this much score, since parallax and chance alone can give smaller gains.
constexpr float kWarpGain = 0.2F;
// A new warp must give the best station this much evidence, and must gain at least kLeastGain.
constexpr double kConvincingEvidence = 4;
constexpr double kLeastGain = 1.5;

// A further warp under which the best views would align clearly better.
std::optional<Warp> ProposeWarp(std::span<const Comparison> comparisons) {
  float best_score = 0;
  for (const Comparison& comparison : comparisons) {
    best_score = std::max(best_score, comparison.score() + kWarpGain);
  }
  std::optional<Warp> best;
  for (const Comparison& comparison :
       comparisons.first(std::min(comparisons.size(), kWarpedViews))) {
    if (!comparison.alignment) continue;
    for (int roll = -kRollSteps; roll <= kRollSteps; ++roll) {
      for (int zoom = -kZoomSteps; zoom <= kZoomSteps; ++zoom) {
        const Warp warp{roll * kRollStepRad, static_cast<float>(std::pow(kZoomStep, zoom))};
        if (const float score = comparison.alignment->ScoreIfWarped(warp); score > best_score) {
          best_score = score;
          best = warp;
        }
      }
    }
  }
  return best;
}

}  // namespace

absl::Status SearchWarps(const std::function<Encoding(const Warp&)>& encode,
                         const SearchQuery& query, Mount& mount, WarpedFrame& frame,
                         SearchResult& result) {
  const auto warped = [&](const Warp& warp) {
    return WarpedFrame(encode(warp), warp, query.index);
  };
  const auto challenge = [&](WarpedFrame other) -> absl::Status {
    ASSIGN_OR_RETURN(SearchResult found, SearchViews(other, query));
    const double needed = other.warp != Warp{}
                              ? std::max(kConvincingEvidence, result.best_evidence() + kLeastGain)
                              : result.best_evidence();
    if (found.best_evidence() <= needed) return absl::OkStatus();
    frame = std::move(other);
    result = std::move(found);
    return absl::OkStatus();
  };

  // The unwarped picture is tried too, and wins only if it matches better.
  if (frame.warp != Warp{}) RETURN_IF_ERROR(challenge(warped({})));

  if (!mount.proven && result.best_evidence() < kConvincingEvidence) {
    // The codes alone choose among the turns, and only the best is aligned.
    std::optional<WarpedFrame> likeliest;
    const int count = mount.searches == 0 ? kGrossTurns.size() : kTurnsOfLaterFrame;
    for (int i = 0; i < count; ++i) {
      WarpedFrame turned = warped(kGrossTurns[mount.searches++ % kGrossTurns.size()]);
      if (turned.shortlist[0].similarity >
          (likeliest ? *likeliest : frame).shortlist[0].similarity) {
        likeliest = std::move(turned);
      }
    }
    mount.searches = 1 + (mount.searches - 1) % kGrossTurns.size();
    if (likeliest) RETURN_IF_ERROR(challenge(*std::move(likeliest)));
  }

  if (const std::optional<Warp> further = ProposeWarp(result.comparisons)) {
    RETURN_IF_ERROR(challenge(warped(frame.warp.Then(*further))));
  }
  if (!mount.proven || result.best_evidence() >= kConvincingEvidence) mount.warp = frame.warp;
  return absl::OkStatus();
}

}  // namespace wayfix
