// The terms of SolveBundle's cost, each in its own standard deviations and with its derivatives.
//
// A view's unknowns are its CorrectionOf: a shift t and a rotation vector w, which put it at
// exp(w) R and p + t if it was given at R and p. A point's are two steps u along the tangents of
// its first direction, and its inverse range r.
#pragma once

#include <ceres/sized_cost_function.h>

#include <algorithm>

#include "server/geometry/triangulation.h"
#include "server/mapping/view_motion.h"

namespace wayfix {

inline constexpr int kViewUnknowns = 6;
inline constexpr int kPointUnknowns = 3;

// The line from a view's camera to a point, as a function of the unknowns of both.
struct LineOfSight {
  // `given` is the view's given pose, and `slope` is as in Ray.
  LineOfSight(const InverseRangePoint& start, const Rigid3& given, const cv::Vec2d& slope);

  // From the camera to the point, times r, in the map's axes: direction + tangents u + r baseline.
  cv::Vec3d Offset(const double* view, const double* point) const;
  // The chain rule: from a derivative by Offset to those by the view's shift and by the point.
  void Chain(const cv::Vec3d& by_offset, const double* view, const double* point, double* by_shift,
             double* by_point) const;

  cv::Vec3d direction;
  cv::Matx32d tangents;
  cv::Vec3d baseline;  // From the camera as given to the point's origin.
  double ray_length;   // Of (slope, 1).
};

// Where a point appears in a view, less where its keypoint is. The unknowns are the view's and the
// point's.
//
// This error and the next divide by the range along the keypoint's ray, where a pinhole divides by
// z. The two agree at the solution, and the range stays positive for a point that starts beside the
// camera.
class ReprojectionError final : public ceres::SizedCostFunction<2, kViewUnknowns, kPointUnknowns> {
 public:
  ReprojectionError(const InverseRangePoint& start, const Rigid3& given, const Ray& ray);
  bool Evaluate(const double* const* unknowns, double* error, double** jacobians) const override;

 private:
  LineOfSight line_;
  // In rows, the normals of the two planes that meet in the ray as given, scaled to give the error.
  cv::Matx23d normals_;
};

// A point's inverse depth in a view, less the measured one. The unknowns are the view's, the
// point's and the scale of the pass's depths. `ray` has the sensor's reading, with no scale
// applied.
class InverseDepthError final
    : public ceres::SizedCostFunction<1, kViewUnknowns, kPointUnknowns, 1> {
 public:
  InverseDepthError(const InverseRangePoint& start, const Rigid3& given, const Ray& ray);
  bool Evaluate(const double* const* unknowns, double* error, double** jacobians) const override;

 private:
  LineOfSight line_;
  double measured_;
  double sigma_;
};

// The motion between two views as the biased odometry would report it, less the measured motion.
// The unknowns are the two views' and an OdometryBias.
class MotionError final : public ceres::SizedCostFunction<kViewUnknowns, kViewUnknowns,
                                                          kViewUnknowns, OdometryBias::channels> {
 public:
  // `first` and `second` are the views' given poses.
  MotionError(const Rigid3& first, const Rigid3& second, const ViewMotion& motion);
  bool Evaluate(const double* const* unknowns, double* error, double** jacobians) const override;

 private:
  Rigid3 first_;
  Rigid3 second_;
  Rigid3 measured_;
  OdometryLeg step_;
  cv::Matx66d whiten_;  // Its transpose times itself is the inverse of the covariance.
};

// A Gaussian prior: how far each unknown lies from its mean.
template <int kSize>
class PriorError final : public ceres::SizedCostFunction<kSize, kSize> {
 public:
  using Vector = cv::Vec<double, kSize>;

  PriorError(const Vector& means, const Vector& sigmas) : means_(means), sigmas_(sigmas) {}

  bool Evaluate(const double* const* unknowns, double* error, double** jacobians) const override {
    for (int i = 0; i < kSize; ++i) error[i] = (unknowns[0][i] - means_[i]) / sigmas_[i];
    if (jacobians == nullptr || jacobians[0] == nullptr) return true;
    std::fill_n(jacobians[0], kSize * kSize, 0.0);
    for (int i = 0; i < kSize; ++i) jacobians[0][i * kSize + i] = 1 / sigmas_[i];
    return true;
  }

 private:
  Vector means_;
  Vector sigmas_;
};

}  // namespace wayfix
