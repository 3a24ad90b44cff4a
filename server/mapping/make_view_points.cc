#include "server/mapping/make_view_points.h"

#include <cmath>
#include <vector>

#include "server/geometry/depth_lookup.h"
#include "server/mapping/synthetic_view.h"
#include "server/structure/shade_image.h"

namespace wayfix {
namespace {

// The time to match a frame against a view is proportional to these.
constexpr std::size_t kMaxSeenPoints = 800;
constexpr std::size_t kMaxOrbitedPoints = 600;

// Turns the keypoints of one picture into points in the view's camera.
struct PointMaker {
  PointSet Make(const ViewFeatures& features, std::span<const TrackedPoint> tracked,
                std::size_t limit) const {
    std::vector<const TrackedPoint*> by_keypoint(features.keypoints.size());
    for (const TrackedPoint& point : tracked) by_keypoint[point.keypoint] = &point;
    PointSet set;
    for (int i = 0; i < std::ssize(by_keypoint) && set.points.size() < limit; ++i) {
      const Keypoint& keypoint = features.keypoints[i];
      const double depth_m = features.depths_m[i] * depth_scale;
      if (by_keypoint[i] == nullptr && depth_m <= 0) continue;
      const TrackedPoint point =
          by_keypoint[i] != nullptr
              ? *by_keypoint[i]
              : TrackedPoint{.position = pinhole.Lift(keypoint.position, depth_m),
                             .range_sigma_share = noise.InverseDepthSigma(1 / depth_m) * depth_m};
      const cv::Vec3d heading(std::cos(keypoint.angle), std::sin(keypoint.angle), 0);
      const double size_m = keypoint.scale * point.position[2] / pinhole.fx;
      set.points.push_back({.position = view_from_picture * point.position,
                            .axis = view_from_picture.rotation * heading * size_m,
                            .range_sigma_share = static_cast<float>(point.range_sigma_share),
                            .keypoint = i,
                            .track = point.track});
      set.descriptors.push_back(features.descriptors[i]);
    }
    return set;
  }

  Pinhole pinhole;
  SensorNoise noise;
  double depth_scale = 1;
  Rigid3 view_from_picture;
};

// Lifts the ShadeImage into the camera's frame: every second pixel where the sensor gives a depth,
// and elsewhere the pixels onto which a point projects.
std::vector<Shade> LiftShades(const Frame& frame, double depth_scale, const PointSet& seen) {
  const cv::Mat1f image = ShadeImage(frame.grey);
  const Pinhole small = frame.pinhole->Resized(image.size());
  cv::Mat1f point_depths_m(image.size(), 0.0F);
  for (const ViewPoint& point : seen.points) {
    const cv::Point pixel = small.Project(point.position);
    if (pixel.inside({{}, image.size()})) point_depths_m(pixel) = point.position[2];
  }
  std::vector<Shade> shades;
  for (int y = 0; y < image.rows; ++y) {
    for (int x = 0; x < image.cols; ++x) {
      const cv::Vec3d ray = small.Lift(cv::Point(x, y), 1);
      const double sensed_m =
          depth_scale * DepthAt(frame.depth_m, frame.pinhole->Project(ray)).value_or(0);
      if (sensed_m > 0 && (x + y) % 2 != 0) continue;
      const double depth_m = sensed_m > 0 ? sensed_m : point_depths_m(y, x);
      if (depth_m > 0) shades.push_back({.position = ray * depth_m, .value = image(y, x)});
    }
  }
  return shades;
}

// The pose of a virtual camera that has circled the point on the view's axis at its mean depth.
Rigid3 ViewFromOrbited(const View& view, const cv::Mat1f& depth_m) {
  const cv::Vec3d up = view.map_from_camera->rotation.t() * cv::Vec3d(0, 0, 1);
  const cv::Vec3d centre(0, 0, cv::mean(depth_m, depth_m > 0)[0]);
  const cv::Matx33d turn = RotationFromAxisAngle(up * OrbitAngle(view.id));
  return {turn, centre - turn * centre};
}

}  // namespace

ViewPoints MakeViewPoints(const View& view, const Frame& frame, const ViewFeatures& features,
                          std::span<const TrackedPoint> tracked, const SensorNoise& noise,
                          double depth_scale) {
  PointMaker maker{.pinhole = *frame.pinhole, .noise = noise, .depth_scale = depth_scale};
  ViewPoints points{.seen = maker.Make(features, tracked, kMaxSeenPoints)};
  points.shades = LiftShades(frame, depth_scale, points.seen);
  if (frame.depth_m.empty()) return points;

  const Rigid3 view_from_orbited = ViewFromOrbited(view, frame.depth_m);
  const Frame orbited = RenderFrom(frame, view_from_orbited.Inverse());
  maker.view_from_picture = {view_from_orbited.rotation,
                             view_from_orbited.translation * depth_scale};
  points.orbited = maker.Make(ExtractViewFeatures(orbited), {}, kMaxOrbitedPoints);
  return points;
}

}  // namespace wayfix
