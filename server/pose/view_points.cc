#include "server/pose/view_points.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "common/status.h"
#include "server/features/sparse/sparse_sift.h"

namespace wayfix {
namespace {

static_assert(std::endian::native == std::endian::little, "Parts hold floats as memory does");

constexpr std::size_t kMaxPoints = 800;

// Range sensors leave small holes, above all at the corners and edges that keypoints favour.
constexpr int kDepthRadiusPx = 3;
constexpr int kMinDepthSamples = 4;

// Where a keypoint straddles two surfaces it belongs to the nearer, whose outline made it.
std::optional<float> DepthAt(const cv::Mat1f& depth_m, cv::Point centre) {
  constexpr int kSide = 2 * kDepthRadiusPx + 1;
  const cv::Rect window =
      cv::Rect(centre.x - kDepthRadiusPx, centre.y - kDepthRadiusPx, kSide, kSide) &
      cv::Rect({}, depth_m.size());
  std::array<float, kSide * kSide> known;
  auto end = known.begin();
  for (int y = window.y; y < window.br().y; ++y) {
    end = std::copy_if(depth_m[y] + window.x, depth_m[y] + window.br().x, end,
                       [](float depth) { return depth > 0; });
  }
  if (end - known.begin() < kMinDepthSamples) return std::nullopt;
  const auto near = known.begin() + (end - known.begin()) / 3;
  std::nth_element(known.begin(), near, end);
  return *near;
}

template <typename T>
std::string_view BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <typename T>
std::vector<T> Take(std::size_t count, std::string_view& bytes) {
  std::vector<T> values(count);
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T)));
  return values;
}

}  // namespace

ViewPoints ViewPoints::FromFrame(const Frame& frame) {
  const Pinhole& pinhole = *frame.pinhole;
  const Features features = ExtractSparseSift(frame.grey, {.min_strength = 0.005});
  ViewPoints view;
  for (std::size_t i = 0; i < features.size() && view.points.size() < kMaxPoints; ++i) {
    const Keypoint& keypoint = features.keypoints[i];
    const std::optional<float> depth_m = DepthAt(frame.depth_m, keypoint.position);
    if (!depth_m) continue;
    const double reach = keypoint.scale * *depth_m;
    view.points.push_back({.position = pinhole.Lift(keypoint.position, *depth_m),
                           .axis = cv::Vec2d(reach * std::cos(keypoint.angle) / pinhole.fx,
                                             reach * std::sin(keypoint.angle) / pinhole.fy)});
    view.descriptors.push_back(features.descriptors[i]);
  }
  return view;
}

absl::StatusOr<ViewPoints> ViewPoints::Parse(std::string_view bytes) {
  constexpr std::size_t kPointBytes = sizeof(ViewPoint) + sizeof(Descriptor);
  if (bytes.size() % kPointBytes != 0) {
    return DataLoss("a view's points take {} bytes; must be a multiple of {}", bytes.size(),
                    kPointBytes);
  }
  const std::size_t count = bytes.size() / kPointBytes;
  ViewPoints view;
  view.points = Take<ViewPoint>(count, bytes);
  view.descriptors = Take<Descriptor>(count, bytes);
  const bool sound = std::ranges::all_of(view.points, [](const ViewPoint& point) {
    return point.position[2] > 0 && std::isfinite(cv::norm(point.position) + cv::norm(point.axis));
  });
  if (!sound) return DataLoss("one of a view's points is not finite, or lies behind its camera");
  return view;
}

std::string ViewPoints::Serialize() const {
  return std::string(BytesOf(points)).append(BytesOf(descriptors));
}

}  // namespace wayfix
