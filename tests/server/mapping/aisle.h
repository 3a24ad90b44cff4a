#pragma once

#include <deque>
#include <map>
#include <vector>

#include "server/mapping/build_structure.h"

namespace wayfix::testing {

// A seeded scene without pictures: two walls of points, at y = -1.5 and 1.5 m from x = -5 to 30 m,
// and a few points 500 m away. Views see them with 0.3 px of noise.
class Aisle {
 public:
  static constexpr double kHalfWidthM = 1.5;

  Aisle();

  // A level camera, 1 m up. At a yaw of 0 it looks along the aisle.
  static Rigid3 CameraAt(double x_m, double y_m = 0, double yaw_rad = 0);

  // Appends a view. `depth_scale` multiplies its depths, so 0 gives none.
  ViewId Add(PassId pass, const Rigid3& truth, const Rigid3& given, double depth_scale = 0);
  // Appends views 20 cm apart from `from_m` on, whose given poses are off by `offset`, and by
  // Gaussian noise of `jitter` times 5 cm and 1°.
  void Drive(PassId pass, double from_m, int views, double jitter, const cv::Vec3d& offset = {},
             double depth_scale = 0);

  // Valid until a view is added. It works on the calling thread.
  MappingInput Input();

  const View& view(ViewId id) const { return views_.at(id.value - 1); }
  const Rigid3& truth(ViewId id) const { return truths_.at(id); }
  const ViewFeatures& features(ViewId id) const { return *features_.at(id); }
  const ViewPoints& points(const SolvedView& view) const { return parts_.at(view.points.value()); }

 private:
  struct Point {
    cv::Vec3d position;
    double size_m = 0;
    float angle = 0;
    ShortDescriptor descriptor{};
  };

  cv::RNG random_{1};
  std::vector<Point> points_;
  std::deque<View> views_;
  std::vector<const View*> order_;
  std::map<ViewId, Rigid3> truths_;
  std::map<ViewId, std::shared_ptr<const ViewFeatures>> features_;
  std::map<PartId, ViewPoints> parts_;
};

}  // namespace wayfix::testing
