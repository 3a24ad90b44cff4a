#include "server/posing/upright_frame.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "server/mapping/median.h"

namespace wayfix {
namespace {

// A surface element: a small plane fitted to a view's depth.
struct Surfel {
  cv::Vec3d centre;
  cv::Vec3d normal;  // Towards the camera.
};

// The unit vector v with the least v' M v, and that value.
std::pair<cv::Vec3d, double> LeastAxis(const cv::Matx33d& matrix) {
  cv::Vec3d values;
  cv::Matx33d vectors;  // In rows, largest first.
  cv::eigen(matrix, values, vectors);
  return {cv::Vec3d(&vectors(2, 0)), values[2]};
}

cv::Vec3d AxisOf(const View& view, int axis) {
  return cv::Vec3d(view.map_from_camera->rotation.col(axis).val);
}

// The plane through one cell of the depth image, in the camera's frame. Empty if the cell is not
// flat.
std::optional<Surfel> FitSurfel(const Frame& frame, const cv::Rect& cell) {
  constexpr int kSamplesASide = 12;
  constexpr double kMaxThicknessShare = 0.3;  // Of its width. Stereo needs this much.
  const int stride = std::max(1, cell.width / kSamplesASide);
  cv::Vec3d sum;
  cv::Matx33d products;
  int count = 0;
  for (int y = cell.y; y < cell.br().y; y += stride) {
    for (int x = cell.x; x < cell.br().x; x += stride) {
      if (!(frame.depth_m(y, x) > 0)) continue;
      const cv::Vec3d point = frame.pinhole->Lift(cv::Point(x, y), frame.depth_m(y, x));
      sum += point;
      products += point * point.t();
      ++count;
    }
  }
  if (3 * count < kSamplesASide * kSamplesASide) return std::nullopt;
  const cv::Vec3d centre = sum / count;
  const auto [normal, variance] = LeastAxis(products * (1.0 / count) - centre * centre.t());
  // Points spread evenly over a width w have a variance of w² / 12.
  const double width_m = cell.width * centre[2] / frame.pinhole->fx;
  if (12 * variance > std::pow(kMaxThicknessShare * width_m, 2)) return std::nullopt;
  return Surfel{centre, normal.dot(centre) < 0 ? normal : -normal};
}

absl::StatusOr<std::vector<Surfel>> FindSurfels(const MappingInput& input) {
  constexpr std::size_t kMostViews = 100;
  constexpr int kCellsAcross = 10;
  std::vector<const View*> ranged;
  std::ranges::copy_if(input.views, std::back_inserter(ranged), &View::has_depth);
  std::vector<std::vector<Surfel>> found(std::min(ranged.size(), kMostViews));
  RETURN_IF_ERROR(input.for_each("finding the floor", found.size(), [&](int i) -> absl::Status {
    const View& view = *ranged[i * ranged.size() / found.size()];
    const Rigid3& pose = *view.map_from_camera;
    ASSIGN_OR_RETURN(const Frame frame, input.decode(view));
    const int side = std::max(1, frame.depth_m.cols / kCellsAcross);
    for (int bottom = frame.depth_m.rows; bottom >= side; bottom -= side) {
      for (int right = frame.depth_m.cols; right >= side; right -= side) {
        if (const auto surfel = FitSurfel(frame, {right - side, bottom - side, side, side})) {
          found[i].push_back({pose * surfel->centre, pose.rotation * surfel->normal});
        }
      }
    }
    return absl::OkStatus();
  }));
  std::vector<Surfel> surfels;
  for (const std::vector<Surfel>& some : found)
    surfels.insert(surfels.end(), some.begin(), some.end());
  return surfels;
}

std::optional<cv::Vec3d> UpByOdometry(std::span<const View* const> views) {
  cv::Vec3d sum;
  for (const View* view : views) {
    if (!view->odom_from_camera) continue;
    sum += view->map_from_camera->rotation *
           (view->odom_from_camera->rotation.t() * cv::Vec3d(0, 0, 1));
  }
  return sum == cv::Vec3d() ? std::nullopt : std::optional(cv::normalize(sum));
}

// Estimates up as the direction most nearly perpendicular to the camera's motion and to its image
// rows (or its columns, if it is mounted on its side). Where that is ambiguous, the top of the
// picture is up.
cv::Vec3d UpByCameraPoses(std::span<const View* const> views, std::span<const Surfel> surfels) {
  constexpr double kMotionWeight = 0.5;
  constexpr double kTieBreakWeight = 0.002;
  cv::Matx33d motion;
  std::array<cv::Matx33d, 2> axes;
  cv::Vec3d top;
  double travelled_m = 1;  // Starting above 0 gives mere shaking little weight.
  const double share = 1.0 / static_cast<double>(views.size());
  for (std::size_t i = 0; i < views.size(); ++i) {
    for (const int k : {0, 1}) axes[k] += share * (AxisOf(*views[i], k) * AxisOf(*views[i], k).t());
    // Cameras look down more often than up.
    top -= share * (AxisOf(*views[i], 1) + 0.3 * AxisOf(*views[i], 2));
    if (i == 0 || views[i]->pass != views[i - 1]->pass) continue;
    const cv::Vec3d step =
        views[i]->map_from_camera->translation - views[i - 1]->map_from_camera->translation;
    motion += cv::normalize(step) * step.t();
    travelled_m += cv::norm(step);
  }
  const cv::Matx33d common = kMotionWeight / travelled_m * motion +
                             kTieBreakWeight * (top.dot(top) * cv::Matx33d::eye() - top * top.t());
  const auto [upright, upright_misfit] = LeastAxis(common + axes[0]);
  const auto [sideways, sideways_misfit] = LeastAxis(common + axes[1]);
  constexpr double kClearMisfit = 0.05;
  const bool on_its_side = upright_misfit > kClearMisfit && upright_misfit > 10 * sideways_misfit;
  const cv::Vec3d up = on_its_side ? sideways : upright;
  // More level surfaces are seen from above than from below.
  double facing = 0;
  for (const Surfel& surfel : surfels)
    facing += std::pow(surfel.normal.dot(up), 5) / surfels.size();
  return top.dot(up) + facing > 0 ? up : -up;
}

// Turns `up` until floors and tables face along it and walls across it.
cv::Vec3d RefineBySurfels(cv::Vec3d up, std::span<const Surfel> surfels) {
  constexpr double kGuessSurfels = 20;  // The weight of the initial estimate, in surfels.
  const cv::Matx33d eye = cv::Matx33d::eye();
  const cv::Matx33d guess = kGuessSurfels * (eye - up * up.t());
  for (const double tolerance_deg : {15, 12, 9, 6, 6, 4, 4}) {
    cv::Matx33d misfit = guess;
    for (const Surfel& surfel : surfels) {
      const double cosine = std::abs(surfel.normal.dot(up));
      const cv::Matx33d along = surfel.normal * surfel.normal.t();
      if (cosine > std::cos(tolerance_deg * kDegree)) misfit += eye - along;
      if (cosine < std::sin(tolerance_deg * kDegree)) misfit += along;
    }
    const cv::Vec3d axis = LeastAxis(misfit).first;
    up = axis.dot(up) > 0 ? axis : -axis;
  }
  return up;
}

// The height of the lowest level surface of which a fair amount is seen from above.
std::optional<double> FindFloor(const cv::Vec3d& up, std::span<const Surfel> surfels) {
  constexpr double kThicknessM = 0.1;
  constexpr std::size_t kLeastSurfels = 10;
  constexpr std::size_t kLeastShare = 20;  // One in this many of the level surfels.
  std::vector<double> heights_m;
  for (const Surfel& surfel : surfels) {
    if (surfel.normal.dot(up) > std::cos(10 * kDegree)) heights_m.push_back(surfel.centre.dot(up));
  }
  std::ranges::sort(heights_m);
  const std::size_t needed = std::max(kLeastSurfels, heights_m.size() / kLeastShare);
  for (std::size_t i = 0; i + needed <= heights_m.size(); ++i) {
    if (heights_m[i + needed - 1] - heights_m[i] > kThicknessM) continue;
    const auto end = std::ranges::upper_bound(heights_m, heights_m[i] + 3 * kThicknessM);
    return MedianOf({heights_m.begin() + static_cast<std::ptrdiff_t>(i), end});
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Rigid3> FindUprightFrame(const MappingInput& input) {
  ASSIGN_OR_RETURN(const std::vector<Surfel> surfels, FindSurfels(input));
  const std::optional<cv::Vec3d> by_odometry = UpByOdometry(input.views);
  const cv::Vec3d z =
      by_odometry ? *by_odometry : RefineBySurfels(UpByCameraPoses(input.views, surfels), surfels);

  const View& first = *input.views.front();
  // A camera that looks straight up or down faces the way of its picture's top.
  const bool is_steep = std::abs(AxisOf(first, 2).dot(z)) > std::cos(10 * kDegree);
  const cv::Vec3d y = cv::normalize(z.cross(is_steep ? -AxisOf(first, 1) : AxisOf(first, 2)));
  const cv::Vec3d x = y.cross(z);
  const cv::Matx33d rotation(x[0], x[1], x[2], y[0], y[1], y[2], z[0], z[1], z[2]);
  cv::Vec3d origin = rotation * first.map_from_camera->translation;
  if (first.odom_from_camera) origin[2] -= first.odom_from_camera->translation[2];
  origin[2] = FindFloor(z, surfels).value_or(origin[2]);
  return Rigid3{rotation, -origin};
}

}  // namespace wayfix
