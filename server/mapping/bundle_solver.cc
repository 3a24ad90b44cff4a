#include "server/mapping/bundle_solver.h"

#include <ceres/loss_function.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "common/status.h"
#include "server/mapping/bundle_errors.h"
#include "server/mapping/rotation_vector.h"

namespace wayfix {
namespace {

// The scale of the priors' Huber loss, in standard deviations.
constexpr double kPriorLossSigmas = 3;
// A motion's error has six dimensions, so it is about twice as long as a keypoint's, which has two.
constexpr double kMotionLossScales = 2;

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

// Ceres orders the unknowns of an elimination group by address. Each group is therefore stored in
// one vector, which makes the result repeatable.
class BundleProblem {
 public:
  BundleProblem(const Bundle& bundle, std::span<const BundlePoint> points, double loss_sigmas,
                double independent_keypoints)
      : bundle_(bundle),
        measurement_loss_(loss_sigmas),
        motion_loss_(kMotionLossScales * loss_sigmas),
        problem_(ProblemOptions()) {
    for (const BundleView& view : bundle.views) {
      views_.push_back(CorrectionOf(view));
      if (pass_numbers_.emplace(view.view->pass, depth_scales_.size()).second) {
        depth_scales_.push_back(bundle.DepthScale(view.view->pass));
        const auto bias = bundle.odometry_biases.find(view.view->pass);
        biases_.push_back(bias == bundle.odometry_biases.end() ? OdometryBias() : bias->second);
      }
    }
    WeighViews(points, independent_keypoints);
    points_.reserve(points.size());
    for (const auto& [track, point] : points) {
      double* const unknowns = points_.emplace_back(0, 0, point.inverse_range).val;
      for (const Observation& observation : track) AddObservation(observation, point, unknowns);
      ordering_->AddElementToGroup(unknowns, 0);
    }
    for (const ViewMotion& motion : bundle.motions) AddMotion(motion);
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
    if (!points_.empty()) options.linear_solver_ordering = ordering_;
    if (!bundle_.motions.empty()) {
      // With relative motions in place of priors, bending a long pass costs almost nothing, and the
      // problem is too badly conditioned for conjugate gradients. A pose graph also starts far from
      // its solution, so its steps are hardly damped.
      options.linear_solver_type =
          points_.empty() ? ceres::SPARSE_NORMAL_CHOLESKY : ceres::SPARSE_SCHUR;
      options.use_explicit_schur_complement = false;
      if (points_.empty()) options.initial_trust_region_radius = 1e8;
    }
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
      bundle.odometry_biases[pass] = biases_[number];
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto& [across, up, inverse_range] = points_[i].val;
      InverseRangePoint& point = points[i].point;
      const cv::Vec3d moved =
          point.direction + TangentBasis(point.direction) * cv::Vec2d(across, up);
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

  // Scales each view's loss so that all its observations weigh as much as `independent_keypoints`.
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

  void AddObservation(const Observation& observation, const InverseRangePoint& start,
                      double* point) {
    const View& view = *bundle_.views[observation.view].view;
    Ray ray = bundle_.RayOf(observation);
    double* const correction = views_[observation.view].val;
    ceres::LossFunction* const loss = &view_losses_[observation.view];
    problem_.AddResidualBlock(new ReprojectionError(start, *view.map_from_camera, ray), loss,
                              correction, point);
    if (observation.depth_m <= 0) return;
    ray.inverse_depth = 1.0 / observation.depth_m;
    problem_.AddResidualBlock(new InverseDepthError(start, *view.map_from_camera, ray), loss,
                              correction, point, &depth_scales_[pass_numbers_.at(view.pass)]);
  }

  void AddMotion(const ViewMotion& motion) {
    const View& first = *bundle_.views[motion.first].view;
    const View& second = *bundle_.views[motion.second].view;
    double* const bias = (motion.odometry ? biases_[pass_numbers_.at(first.pass)] : no_bias_).val;
    problem_.AddResidualBlock(
        new MotionError(*first.map_from_camera, *second.map_from_camera, motion), &motion_loss_,
        views_[motion.first].val, views_[motion.second].val, bias);
    if (!motion.odometry) problem_.SetParameterBlockConstant(bias);
    ordering_->AddElementToGroup(bias, 3);
  }

  void AddPriors() {
    for (std::size_t i = 0; i < views_.size(); ++i) {
      double* const correction = views_[i].val;
      const auto& [mean, noise] = bundle_.views[i].prior;
      const auto [m, rad] = noise;
      problem_.AddResidualBlock(new PriorError<kViewUnknowns>(mean, {m, m, m, rad, rad, rad}),
                                &prior_loss_, correction);
      if (bundle_.views[i].role == ViewRole::kFixed) problem_.SetParameterBlockConstant(correction);
      ordering_->AddElementToGroup(correction, 1);
    }
    const SensorNoise& noise = bundle_.noise;
    for (double& scale : depth_scales_) {
      if (!problem_.HasParameterBlock(&scale)) continue;
      problem_.AddResidualBlock(new PriorError<1>(1.0, noise.depth_scale_share), nullptr, &scale);
      ordering_->AddElementToGroup(&scale, 2);
    }
    const OdometryBias bias_sigmas(noise.odometry_scale_share, noise.odometry_veer_rad_per_m,
                                   noise.odometry_turn_share);
    for (OdometryBias& bias : biases_) {
      if (!problem_.HasParameterBlock(bias.val)) continue;
      problem_.AddResidualBlock(new PriorError<OdometryBias::channels>({}, bias_sigmas), nullptr,
                                bias.val);
    }
  }

  const Bundle& bundle_;
  std::vector<cv::Vec6d> views_;
  std::vector<cv::Vec3d> points_;
  std::vector<double> depth_scales_;
  std::vector<OdometryBias> biases_;
  OdometryBias no_bias_;
  std::map<PassId, std::size_t> pass_numbers_;
  ceres::CauchyLoss measurement_loss_;
  ceres::CauchyLoss motion_loss_;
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
  const cv::Vec3d turn = RotationVectorOf(view.map_from_camera.rotation * given.rotation.t());
  return {shift[0], shift[1], shift[2], turn[0], turn[1], turn[2]};
}

absl::Status SolveBundle(Bundle& bundle, std::span<BundlePoint> points, double loss_sigmas,
                         const AdjustmentOptions& options,
                         const std::function<absl::Status()>& proceed) {
  if (points.empty() && bundle.motions.empty()) return absl::OkStatus();
  BundleProblem problem(bundle, points, loss_sigmas, options.independent_keypoints);
  RETURN_IF_ERROR(problem.Solve(options.iterations_per_round, proceed));
  problem.CopyTo(bundle, points);
  return absl::OkStatus();
}

}  // namespace wayfix
