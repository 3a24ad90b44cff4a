#include "server/mapping/bundle_solver.h"

#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/normal_prior.h>
#include <ceres/problem.h>
#include <ceres/rotation.h>
#include <ceres/solver.h>

#include <Eigen/Cholesky>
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
// A motion's error has six numbers, and is about twice as long as a keypoint's.
constexpr double kMotionLossScales = 2;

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

// In the order that Ceres has: w first.
template <typename T>
std::array<T, 4> QuaternionOf(const cv::Matx33d& rotation) {
  std::array<double, 4> wxyz{};
  ceres::RotationMatrixToQuaternion(ceres::RowMajorAdapter3x3(rotation.val), wxyz.data());
  return {T(wxyz[0]), T(wxyz[1]), T(wxyz[2]), T(wxyz[3])};
}

// The motion that two views' estimates imply, as a biased odometry would report it, less the
// measured one. It is laid out as the measurement's covariance is.
class MotionError {
 public:
  MotionError(const Rigid3& first, const Rigid3& second, const ViewMotion& motion)
      : to_first_(first.rotation.t()),
        baseline_(second.translation - first.translation),
        from_measured_(second.rotation * motion.first_from_second.pose.rotation.t()),
        measured_(motion.first_from_second.pose.translation),
        step_(motion.odometry.value_or(OdometryStep{})) {
    const Matrix6 covariance(motion.first_from_second.covariance.val);
    whiten_ = covariance.llt().matrixL().solve(Matrix6::Identity());
  }

  template <typename T>
  bool operator()(const T* first, const T* second, const T* bias, T* error) const {
    const auto product = [](const std::array<T, 4>& a, const std::array<T, 4>& b) {
      std::array<T, 4> ab;
      ceres::QuaternionProduct(a.data(), b.data(), ab.data());
      return ab;
    };
    const auto turn = [](const std::array<T, 3>& axis_angle) {
      std::array<T, 4> quaternion;
      ceres::AngleAxisToQuaternion(axis_angle.data(), quaternion.data());
      return quaternion;
    };
    const std::array<T, 4> to_first =
        product(QuaternionOf<T>(to_first_), turn({-first[3], -first[4], -first[5]}));
    const std::array<T, 4> left_over =
        product(product(to_first, turn({second[3], second[4], second[5]})),
                QuaternionOf<T>(from_measured_));
    std::array<T, 3> baseline;
    for (int i = 0; i < 3; ++i) baseline[i] = baseline_[i] + second[i] - first[i];

    Eigen::Matrix<T, kViewUnknowns, 1> raw;
    ceres::UnitQuaternionRotatePoint(to_first.data(), baseline.data(), raw.data());
    ceres::QuaternionToAngleAxis(left_over.data(), raw.data() + 3);
    for (int i = 0; i < 3; ++i) {
      raw[i] = raw[i] * (1.0 + bias[0]) - measured_[i];
      raw[3 + i] += step_.up[i] * (bias[1] * step_.travelled_m + bias[2] * step_.turn_rad);
    }
    for (int row = 0; row < kViewUnknowns; ++row) {
      error[row] = T(0);
      for (int i = 0; i <= row; ++i) error[row] += whiten_(row, i) * raw[i];
    }
    return true;
  }

 private:
  using Matrix6 = Eigen::Matrix<double, kViewUnknowns, kViewUnknowns>;

  cv::Matx33d to_first_;
  cv::Vec3d baseline_;
  cv::Matx33d from_measured_;
  cv::Vec3d measured_;
  OdometryStep step_;
  Matrix6 whiten_;  // Lower triangular.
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
      PointBlock& block = points_.emplace_back(
          PointBlock{&point, TangentBasis(point.direction), {0, 0, point.inverse_range}});
      for (const Observation& observation : track) AddObservation(observation, block);
      ordering_->AddElementToGroup(block.unknowns.data(), 0);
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
      // Motions stand in for priors, and leave a long pass far easier to bend than to stretch. Only
      // exact steps bend it, and a pose graph's must go far, so they are hardly damped.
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

  void AddMotion(const ViewMotion& motion) {
    const View& first = *bundle_.views[motion.first].view;
    const View& second = *bundle_.views[motion.second].view;
    double* const bias = (motion.odometry ? biases_[pass_numbers_.at(first.pass)] : no_bias_).val;
    problem_.AddResidualBlock(
        new ceres::AutoDiffCostFunction<MotionError, kViewUnknowns, kViewUnknowns, kViewUnknowns,
                                        OdometryBias::channels>(
            new MotionError(*first.map_from_camera, *second.map_from_camera, motion)),
        &motion_loss_, views_[motion.first].val, views_[motion.second].val, bias);
    if (!motion.odometry) problem_.SetParameterBlockConstant(bias);
    ordering_->AddElementToGroup(bias, 3);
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
    const SensorNoise& noise = bundle_.noise;
    const Eigen::Vector3d bias_sigmas(noise.odometry_scale_share, noise.odometry_veer_rad_per_m,
                                      noise.odometry_turn_share);
    for (OdometryBias& bias : biases_) {
      if (!problem_.HasParameterBlock(bias.val)) continue;
      problem_.AddResidualBlock(
          new ceres::NormalPrior(bias_sigmas.cwiseInverse().asDiagonal(), ceres::Vector::Zero(3)),
          nullptr, bias.val);
    }
  }

  const Bundle& bundle_;
  std::vector<cv::Vec6d> views_;
  std::vector<PointBlock> points_;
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
  const cv::Matx33d turn = view.map_from_camera.rotation * given.rotation.t();
  cv::Vec6d correction(shift[0], shift[1], shift[2], 0, 0, 0);
  ceres::RotationMatrixToAngleAxis(ceres::RowMajorAdapter3x3(turn.val), &correction[3]);
  return correction;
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
