#include "server/mapping/bundle_errors.h"

#include <cmath>
#include <vector>

#include <gtest/gtest.h>

namespace wayfix {
namespace {

using Unknowns = std::vector<std::vector<double>>;

std::vector<double*> PointersTo(Unknowns& blocks) {
  std::vector<double*> pointers;
  pointers.reserve(blocks.size());
  for (std::vector<double>& block : blocks) pointers.push_back(block.data());
  return pointers;
}

std::vector<double> ErrorAt(const ceres::CostFunction& cost, Unknowns unknowns) {
  std::vector<double> error(cost.num_residuals());
  cost.Evaluate(PointersTo(unknowns).data(), error.data(), nullptr);
  return error;
}

void ExpectCentralDifferences(const ceres::CostFunction& cost, Unknowns unknowns) {
  constexpr double kStep = 1e-6;
  std::vector<double> error(cost.num_residuals());
  Unknowns jacobians;
  for (const std::vector<double>& block : unknowns) {
    jacobians.emplace_back(error.size() * block.size());
  }
  cost.Evaluate(PointersTo(unknowns).data(), error.data(), PointersTo(jacobians).data());
  for (std::size_t block = 0; block < unknowns.size(); ++block) {
    const std::size_t size = unknowns[block].size();
    for (std::size_t i = 0; i < size; ++i) {
      Unknowns more = unknowns;
      Unknowns less = unknowns;
      more[block][i] += kStep;
      less[block][i] -= kStep;
      for (std::size_t row = 0; row < error.size(); ++row) {
        const double slope = (ErrorAt(cost, more)[row] - ErrorAt(cost, less)[row]) / (2 * kStep);
        EXPECT_NEAR(jacobians[block][row * size + i], slope, 1e-5 * (1 + std::abs(slope)))
            << "block " << block << ", row " << row << ", column " << i;
      }
    }
  }
}

TEST(BundleErrors, AreInStandardDeviations) {
  const std::vector<double> unmoved(kViewUnknowns);
  // The point is 2 m ahead. Its keypoint lies 0.01 to the right, at a depth of 2.5 m.
  const InverseRangePoint point{.direction = {0, 0, 1}, .inverse_range = 0.5};
  const Ray ray{
      .slope = {0.01, 0}, .sigma = 0.002, .inverse_depth = 0.4, .inverse_depth_sigma = 0.05};
  EXPECT_NEAR(ErrorAt(ReprojectionError(point, {}, ray), {unmoved, {0, 0, 0.5}})[0], -5, 1e-3);
  EXPECT_NEAR(ErrorAt(InverseDepthError(point, {}, ray), {unmoved, {0, 0, 0.5}, {1}})[0], 2, 1e-3);

  // Views that are 1 m apart were measured at 1.03 m, to a centimetre.
  const ViewMotion motion{
      .first_from_second = {{.translation = {1.03, 0, 0}}, cv::Matx66d::eye() * 1e-4}};
  const MotionError error({}, {.translation = {1, 0, 0}}, motion);
  EXPECT_NEAR(cv::norm(ErrorAt(error, {unmoved, unmoved, {0, 0, 0}})), 3, 1e-9);
  EXPECT_NEAR(cv::norm(ErrorAt(error, {unmoved, unmoved, {0.03, 0, 0}})), 0, 1e-9);
}

TEST(BundleErrors, HaveTheDerivativesThatCentralDifferencesGive) {
  cv::RNG random(1);
  const auto numbers = [&](std::size_t count, double sigma) {
    std::vector<double> drawn(count);
    for (double& number : drawn) number = random.gaussian(sigma);
    return drawn;
  };
  const auto vector = [&](double sigma) { return cv::Vec3d(numbers(3, sigma).data()); };
  const auto pose = [&] { return Rigid3{RotationFromAxisAngle(vector(0.4)), vector(1)}; };
  // Every view starts with a correction of zero.
  for (const double sigma : {0.0, 1e-5, 0.01, 0.3}) {
    const InverseRangePoint point{vector(1), cv::normalize(vector(1))};
    const Ray ray{
        .slope = {0.3, -0.2}, .sigma = 0.01, .inverse_depth = 0.4, .inverse_depth_sigma = 0.05};
    const std::vector<double> view = numbers(kViewUnknowns, sigma);
    ExpectCentralDifferences(ReprojectionError(point, pose(), ray), {view, {0.1, -0.05, 0.3}});
    ExpectCentralDifferences(InverseDepthError(point, pose(), ray),
                             {view, {0.1, -0.05, 0.3}, {1.02}});

    const cv::Matx66d root(numbers(36, 0.1).data());
    const ViewMotion motion{
        .first_from_second = {pose(), root * root.t() + cv::Matx66d::eye() * 0.01},
        .odometry = OdometryLeg{cv::normalize(vector(1)), 0.7, 0.2}};
    ExpectCentralDifferences(MotionError(pose(), pose(), motion),
                             {view, numbers(kViewUnknowns, sigma), numbers(3, 0.02)});
    ExpectCentralDifferences(PriorError<3>(vector(1), {1, 2, 3}), {numbers(3, 1)});
  }
}

}  // namespace
}  // namespace wayfix
