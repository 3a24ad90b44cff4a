#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/pose/estimate_pose.h"
#include "server/pose/point_matcher.h"

namespace wayfix {

// The poses found for one frame so far. Each Try finds a rough pose from a few matches, then looks
// for all that should be in view from there, and keeps the pose if that verifies it.
class PoseSearch {
 public:
  // `input` must outlive the search.
  explicit PoseSearch(const PoseInput& input);

  // From the frame's likeness to one vantage. A second try of the same one does nothing.
  absl::Status TryVantage(const Vantage& vantage);

  // From the assumption that the camera has moved little since `last`.
  absl::Status TryNear(const VerifiedPose& last);

  // From the points of recognised landmarks.
  absl::Status TryLandmarks();

  // Whether the best pose has so many inliers that a second look could add nothing.
  bool settled() const;

  // Most inliers first. No two are at the same location.
  std::span<const VerifiedPose> found() const { return found_; }

 private:
  absl::StatusOr<std::vector<Correspondence>> MatchByLooks(const Vantage& vantage,
                                                           float max_ratio) const;
  absl::Status Pursue(std::span<const Correspondence> matches, const Rigid3& camera_from_map);
  // Fits the pose again to all that it says should be in view.
  absl::StatusOr<std::optional<VerifiedPose>> Rematch(const VerifiedPose& rough,
                                                      std::span<const Vantage> vantages) const;
  absl::StatusOr<double> CompareShading(const Rigid3& map_from_camera,
                                        std::span<const Vantage> vantages) const;
  void Keep(const VerifiedPose& pose);
  std::vector<Vantage> Covering(const VerifiedPose& pose, int count) const;

  const PoseInput& input_;
  const Pinhole& pinhole_;
  PointMatcher matcher_;
  std::vector<Correspondence> landmark_matches_;
  std::vector<Vantage> tried_;
  std::vector<VerifiedPose> found_;
};

}  // namespace wayfix
