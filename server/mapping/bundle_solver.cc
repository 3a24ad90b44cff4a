#include "server/mapping/bundle_solver.h"

#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/normal_prior.h>
#include <ceres/problem.h>
#include <ceres/rotation.h>
#include <ceres/solver.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "common/status.h"

namespace wayfix {
namespace {

// A prior that is further off than this many standard deviations pulls no harder.
constexpr double kPriorLossSigmas = 3;

// The unknowns of a view are its CorrectionOf. Those of a point are two steps along the tangents of
// its first direction, and its inverse range.
constexpr int kViewUnknowns = 6;
constexpr int kPointUnknowns = 3;

struct PointBlock {
  const InverseRangePoint* start = nullptr;
  cv::Matx32d tangents;
  std::array<double, kPointUnknowns> unknowns{};
};

// What both kinds of measurement share.
struct Sight {
  // From the camera to the point, times the point's inverse range, in the map's axes.
  template <typename T>
  std::array<T, 3> Offset(const T* view, const T* unknowns) const {
    std::array<T, 3> offset;
    for (int i = 0; i < 3; ++i) {
      const double baseline = point->start->origin[i] - given->translation[i];
      offset[i] = point->start->direction[i] + point->tangents(i, 0) * unknowns[0] +
                  point->tangents(i, 1) * unknowns[1] + unknowns[2] * (baseline - view[i]);
    }
    return offset;
  }

  const PointBlock* point = nullptr;
  const Rigid3* given = nullptr;
  cv::Vec2d slope;
  double ray_length = 0;  // Of (slope, 1).
};

template <typename T>
T Length(const std::array<T, 3>& vector) {
  return ceres::sqrt(ceres::DotProduct(vector.data(), vector.data()));
}

// Both errors divide by the range along the measured ray where a pinhole divides by z. The two
// agree at the solution, and this stays finite for a point that starts beside the camera.
struct ReprojectionError {
  template <typename T>
  bool operator()(const T* view, const T* point, T* error) const {
    const std::array<T, 3> offset = sight.Offset(view, point);
    const std::array<T, 3> turn_back = {-view[3], -view[4], -view[5]};
    std::array<T, 3> turned;
    ceres::AngleAxisRotatePoint(turn_back.data(), offset.data(), turned.data());
    const cv::Matx33d& axes = sight.given->rotation;
    const T scale = (sight.ray_length / sigma) / Length(offset);
    for (int k = 0; k < 2; ++k) {
      const auto across = [&](int i) { return axes(i, k) - sight.slope[k] * axes(i, 2); };
      error[k] = scale * (across(0) * turned[0] + across(1) * turned[1] + across(2) * turned[2]);
    }
    return true;
  }

  Sight sight;
  double sigma = 0;
};

struct InverseDepthError {
  template <typename T>
  bool operator()(const T* view, const T* point, const T* depth_scale, T* error) const {
    const T expected = point[2] * sight.ray_length / Length(sight.Offset(view, point));
    error[0] = (expected * depth_scale[0] - measured) / sigma;
    return true;
  }

  Sight sight;
  double measured = 0;
  double sigma = 0;
};

ceres::CostFunction* NewPosePrior(const PosePrior& prior) {
  ceres::Vector weights(kViewUnknowns);
  weights.head<3>().fill(1 / prior.noise.position_m);
  weights.tail<3>().fill(1 / prior.noise.rotation_rad);
  return new ceres::NormalPrior(weights.asDiagonal(),
                                ceres::ConstVectorRef(prior.correction.val, kViewUnknowns));
}

class Progress : public ceres::IterationCallback {
 public:
  explicit Progress(const std::function<absl::Status()>& proceed) : proceed_(proceed) {}

  ceres::CallbackReturnType operator()(const ceres::IterationSummary& /*summary*/) override {
    status_ = proceed_();
    return status_.ok() ? ceres::SOLVER_CONTINUE : ceres::SOLVER_ABORT;
  }
  const absl::Status& status() const { return status_; }

 private:
  const std::function<absl::Status()>& proceed_;
  absl::Status status_;
};

// Ceres orders the unknowns of a group by their addresses, so each group lies in one vector.
class BundleProblem {
 public:
  BundleProblem(const Bundle& bundle, std::span<const BundlePoint> points, double loss_sigmas,
                double independent_keypoints)
      : bundle_(bundle), measurement_loss_(loss_sigmas), problem_(ProblemOptions()) {
    for (const BundleView& view : bundle.views) {
      views_.push_back(CorrectionOf(view));
      if (pass_numbers_.emplace(view.view->pass, depth_scales_.size()).second) {
        depth_scales_.push_back(bundle.DepthScale(view.view->pass));
      }
    }
    WeighViews(points, independent_keypoints);
    points_.reserve(points.size());
    for (const auto& [track, point] : points) {
      PointBlock& block = points_.emplace_back(
          PointBlock{&point, TangentBasis(point.direction), {0, 0, point.inverse_range}});
      for (const Observation& observation : track) AddObservation(observation, block);
      ordering_->AddElementToGroup(block.unknowns.data(), 0);
    }
    AddPriors();
  }

  absl::Status Solve(int max_iterations, const std::function<absl::Status()>& proceed) {
    Progress progress(proceed);
    ceres::Solver::Options options;
    // The priors keep the problem well conditioned, so conjugate gradients need few steps. Unlike a
    // factorisation, their cost does not grow with the number of loops.
    options.linear_solver_type = ceres::ITERATIVE_SCHUR;
    options.preconditioner_type = ceres::SCHUR_JACOBI;
    options.use_explicit_schur_complement = true;
    // Tighter than the default, or the slow bending of a long pass is left unsolved.
    options.eta = 0.01;
    options.max_linear_solver_iterations = 200;
    options.linear_solver_ordering = ordering_;
    options.max_num_iterations = max_iterations;
    options.function_tolerance = 1e-3;
    options.logging_type = ceres::SILENT;
    options.callbacks.push_back(&progress);
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem_, &summary);
    // Should the solver fail, it leaves the unknowns as they were, which is the best that is known.
    return progress.status();
  }

  void CopyTo(Bundle& bundle, std::span<BundlePoint> points) const {
    for (std::size_t i = 0; i < views_.size(); ++i) {
      if (bundle.views[i].role == ViewRole::kFixed) continue;
      const Rigid3& given = *bundle.views[i].view->map_from_camera;
      bundle.views[i].map_from_camera = {
          RotationFromAxisAngle(cv::Vec3d(&views_[i][3])) * given.rotation,
          given.translation + cv::Vec3d(views_[i].val)};
    }
    for (const auto& [pass, number] : pass_numbers_) {
      bundle.depth_scales[pass] = depth_scales_[number];
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto& [across, up, inverse_range] = points_[i].unknowns;
      InverseRangePoint& point = points[i].point;
      const cv::Vec3d moved = point.direction + points_[i].tangents * cv::Vec2d(across, up);
      point.direction = cv::normalize(moved);
      point.inverse_range = inverse_range / cv::norm(moved);
    }
  }

 private:
  static ceres::Problem::Options ProblemOptions() {
    ceres::Problem::Options options;
    options.loss_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
    return options;
  }

  void WeighViews(std::span<const BundlePoint> points, double independent_keypoints) {
    std::vector<double> observations(views_.size());
    for (const BundlePoint& point : points) {
      for (const Observation& observation : point.track) ++observations[observation.view];
    }
    for (const double count : observations) {
      view_losses_.emplace_back(&measurement_loss_,
                                independent_keypoints / std::max(count, independent_keypoints),
                                ceres::DO_NOT_TAKE_OWNERSHIP);
    }
  }

  void AddObservation(const Observation& observation, PointBlock& point) {
    const View& view = *bundle_.views[observation.view].view;
    const Ray ray = bundle_.RayOf(observation);
    const Sight sight{&point, &*view.map_from_camera, ray.slope,
                      std::sqrt(1 + ray.slope.dot(ray.slope))};
    double* const correction = views_[observation.view].val;
    problem_.AddResidualBlock(
        new ceres::AutoDiffCostFunction<ReprojectionError, 2, kViewUnknowns, kPointUnknowns>(
            new ReprojectionError{sight, ray.sigma}),
        &view_losses_[observation.view], correction, point.unknowns.data());
    if (observation.depth_m <= 0) return;
    problem_.AddResidualBlock(
        new ceres::AutoDiffCostFunction<InverseDepthError, 1, kViewUnknowns, kPointUnknowns, 1>(
            new InverseDepthError{sight, 1.0 / observation.depth_m, ray.inverse_depth_sigma}),
        &view_losses_[observation.view], correction, point.unknowns.data(),
        &depth_scales_[pass_numbers_.at(view.pass)]);
  }

  void AddPriors() {
    for (std::size_t i = 0; i < views_.size(); ++i) {
      double* const correction = views_[i].val;
      problem_.AddResidualBlock(NewPosePrior(bundle_.views[i].prior), &prior_loss_, correction);
      if (bundle_.views[i].role == ViewRole::kFixed) problem_.SetParameterBlockConstant(correction);
      ordering_->AddElementToGroup(correction, 1);
    }
    const ceres::Matrix weight = ceres::Matrix::Constant(1, 1, 1 / bundle_.noise.depth_scale_share);
    for (double& scale : depth_scales_) {
      if (!problem_.HasParameterBlock(&scale)) continue;
      problem_.AddResidualBlock(new ceres::NormalPrior(weight, ceres::Vector::Ones(1)), nullptr,
                                &scale);
      ordering_->AddElementToGroup(&scale, 2);
    }
  }

  const Bundle& bundle_;
  std::vector<cv::Vec6d> views_;
  std::vector<PointBlock> points_;
  std::vector<double> depth_scales_;
  std::map<PassId, std::size_t> pass_numbers_;
  ceres::CauchyLoss measurement_loss_;
  std::deque<ceres::ScaledLoss> view_losses_;
  ceres::HuberLoss prior_loss_{kPriorLossSigmas};
  std::shared_ptr<ceres::ParameterBlockOrdering> ordering_ =
      std::make_shared<ceres::ParameterBlockOrdering>();
  ceres::Problem problem_;
};

}  // namespace

cv::Vec6d CorrectionOf(const BundleView& view) {
  const Rigid3& given = *view.view->map_from_camera;
  const cv::Vec3d shift = view.map_from_camera.translation - given.translation;
  const cv::Matx33d turn = view.map_from_camera.rotation * given.rotation.t();
  cv::Vec6d correction(shift[0], shift[1], shift[2], 0, 0, 0);
  ceres::RotationMatrixToAngleAxis(ceres::RowMajorAdapter3x3(turn.val), &correction[3]);
  return correction;
}

absl::Status SolveBundle(Bundle& bundle, std::span<BundlePoint> points, double loss_sigmas,
                         const AdjustmentOptions& options,
                         const std::function<absl::Status()>& proceed) {
  if (points.empty()) return absl::OkStatus();
  BundleProblem problem(bundle, points, loss_sigmas, options.independent_keypoints);
  RETURN_IF_ERROR(problem.Solve(options.iterations_per_round, proceed));
  problem.CopyTo(bundle, points);
  return absl::OkStatus();
}

}  // namespace wayfix
