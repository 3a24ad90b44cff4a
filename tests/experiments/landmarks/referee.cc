#include "tests/experiments/landmarks/referee.h"

#include <algorithm>
#include <cmath>

#include "server/landmark/affine.h"
#include "server/landmark/depth.h"

namespace wayfix::testing {
namespace {

constexpr int kGridSide = 12;
constexpr std::size_t kMinPoints = 16;
constexpr double kToleranceM = 0.1;

Referee::Record Describe(const Landmark& landmark, int pass, const Shot& shot) {
  const Appearance& appearance = landmark.looks->appearances.front();
  Referee::Record record{.first_pass = pass, .passes = {pass}};
  for (int row = 0; row < kGridSide; ++row) {
    for (int column = 0; column < kGridSide; ++column) {
      const cv::Point2f on_square((2.0F * column + 1) / kGridSide - 1,
                                  (2.0F * row + 1) / kGridSide - 1);
      const cv::Vec3f point = PointAt(shot.frame, Apply(appearance.image_from_landmark, on_square));
      if (IsKnown(point)) record.points.push_back(shot.map_from_camera * point);
    }
  }
  const std::vector<Keypoint>& keypoints = appearance.features.keypoints;
  record.on_mover =
      !shot.moving.empty() && 2 * std::ranges::count_if(keypoints, [&](const Keypoint& keypoint) {
                                return shot.moving(cv::Point(keypoint.position)) != 0;
                              }) > std::ssize(keypoints);
  return record;
}

bool Holds(const cv::Rect2f& box, const std::vector<cv::Vec3d>& points, const Shot& shot) {
  const Pinhole& pinhole = *shot.frame.pinhole;
  const Rigid3 camera_from_map = shot.map_from_camera.Inverse();
  int in_image = 0;
  int in_box = 0;
  for (const cv::Vec3d& point : points) {
    const cv::Vec3d seen = camera_from_map * point;
    if (seen[2] <= 0) continue;
    const cv::Point2f pixel = pinhole.Project(seen);
    if (!cv::Rect2f({}, cv::Size2f(pinhole.size)).contains(pixel)) continue;
    ++in_image;
    const auto slack = static_cast<float>(kToleranceM * pinhole.fx / seen[2]);
    const cv::Point2f corner(slack, slack);
    in_box += cv::Rect2f(box.tl() - corner, box.br() + corner).contains(pixel) ? 1 : 0;
  }
  return in_image > 0 && 2 * in_box >= in_image;
}

}  // namespace

void Referee::Judge(int pass, const Shot& shot, const Step& step) {
  for (const Sighting& sighting : step.matches.search.sightings) {
    Record& record = records_.at(sighting.landmark->id);
    if (record.points.size() < kMinPoints) continue;
    if (!Holds(VisibleBoxOf(sighting.image_from_landmark, shot.frame.grey.size()), record.points,
               shot)) {
      ++wrong_;
      continue;
    }
    ++correct_;
    record.passes.insert(pass);
    for (const Segmentation each : kSegmentations) {
      const float similarity = Similarity(sighting.inliers_by_segmentation[each]);
      record.recognitions[each] += similarity >= MatchingOptions{}.min_score ? 1 : 0;
    }
  }
  for (const auto& [landmark, thumbnail] : step.outcome.changes.additions) {
    records_[landmark.id] = Describe(landmark, pass, shot);
  }
  for (const ForgottenLandmark& gone : step.outcome.forgotten) {
    if (!gone.merged_into) continue;
    records_.at(gone.merged_into).passes.merge(records_.at(gone.id).passes);
    records_.erase(gone.id);
  }
}

}  // namespace wayfix::testing
