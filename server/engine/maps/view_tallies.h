#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "server/pipeline/frame_answer.h"
#include "server/pipeline/map_snapshot.h"

namespace wayfix {

// How many of some frames had a fix, and a pose. A frame may count in part.
struct FrameTally {
  void Add(const FrameTally& other, double weight = 1);

  double frames = 0;
  double fixes = 0;
  double poses_sought = 0;
  double poses = 0;
};

// What the recent frames taken near each view were given. It is kept in memory only. Thread-safe.
class ViewTallies {
 public:
  // Beyond this many frames of a view, the older ones fade.
  static constexpr double kRecentFrames = 5;

  // A fix counts for its closest view. A miss counts for the view at its tracked pose or, without
  // one, for each candidate's view by that candidate's probability.
  void Count(const FrameAnswer& answer, bool pose_sought,
             const std::optional<Rigid3>& base_from_camera, const MapSnapshot& map);

  std::unordered_map<ViewId, FrameTally> ByView() const;

 private:
  void Add(ViewId view, const FrameTally& frame, double weight, const Model& model);

  mutable std::mutex mutex_;
  std::unordered_map<ViewId, FrameTally> tallies_;
  std::uint64_t model_version_ = 0;  // Whose views the tallies are of.
};

}  // namespace wayfix
