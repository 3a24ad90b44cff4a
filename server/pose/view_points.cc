#include "server/structure/view_points.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>
#include <span>

#include "common/status.h"
#include "server/features/sparse/sparse_sift.h"
#include "server/pose/shading.h"
#include "server/pose/synthetic_view.h"

namespace wayfix {
namespace {

constexpr std::size_t kMaxSeenPoints = 800;
constexpr std::size_t kMaxOrbitedPoints = 600;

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

PointSet DescribePoints(const Frame& frame, const Rigid3& view_from_frame, std::size_t limit) {
  const Pinhole& pinhole = *frame.pinhole;
  const Features features = ExtractSparseSift(frame.grey);
  const std::vector<ShortDescriptor> descriptors = Shorten(features.descriptors);
  PointSet set;
  for (std::size_t i = 0; i < features.size() && set.points.size() < limit; ++i) {
    const Keypoint& keypoint = features.keypoints[i];
    const std::optional<float> depth_m = DepthAt(frame.depth_m, keypoint.position);
    if (!depth_m) continue;
    const cv::Vec3d heading(std::cos(keypoint.angle), std::sin(keypoint.angle), 0);
    set.points.push_back(
        {.position = view_from_frame * pinhole.Lift(keypoint.position, *depth_m),
         .axis = view_from_frame.rotation * heading * (keypoint.scale * *depth_m / pinhole.fx)});
    set.descriptors.push_back(descriptors[i]);
  }
  return set;
}

std::vector<Shade> LiftShades(const Frame& frame) {
  const cv::Mat1f image = ShadeImage(frame.grey);
  const Pinhole small = frame.pinhole->Resized(image.size());
  std::vector<Shade> shades;
  for (int y = 0; y < image.rows; ++y) {
    for (int x = y % 2; x < image.cols; x += 2) {
      const cv::Vec3d ray = small.Lift(cv::Point(x, y), 1);
      if (const auto depth_m = DepthAt(frame.depth_m, frame.pinhole->Project(ray))) {
        shades.push_back({.position = ray * *depth_m, .value = image(y, x)});
      }
    }
  }
  return shades;
}

// The camera circles the point on its axis at the mean depth.
Rigid3 ViewFromOrbited(const View& view, const cv::Mat1f& depth_m) {
  const cv::Vec3d up = view.map_from_camera->rotation.t() * cv::Vec3d(0, 0, 1);
  const cv::Vec3d centre(0, 0, cv::mean(depth_m, depth_m > 0)[0]);
  const cv::Matx33d turn = RotationFromAxisAngle(up * OrbitAngle(view.id));
  return {turn, centre - turn * centre};
}

// A part is three counts and then five arrays, all as they lie in memory.
static_assert(std::endian::native == std::endian::little);
using Counts = std::array<std::uint32_t, 3>;

std::size_t PartBytes(const Counts& counts) {
  return sizeof counts +
         (std::size_t{counts[0]} + counts[1]) * (sizeof(ViewPoint) + sizeof(ShortDescriptor)) +
         counts[2] * sizeof(Shade);
}

Counts CountsOf(const ViewPoints& view) {
  return {static_cast<std::uint32_t>(view.seen.points.size()),
          static_cast<std::uint32_t>(view.orbited.points.size()),
          static_cast<std::uint32_t>(view.shades.size())};
}

void Put(const auto& values, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
}

void Take(auto& values, std::string_view& bytes) {
  bytes.remove_prefix(
      bytes.copy(reinterpret_cast<char*>(values.data()), std::span(values).size_bytes()));
}

}  // namespace

ViewPoints ViewPoints::FromView(const View& view, const Frame& frame) {
  const Rigid3 view_from_orbited = ViewFromOrbited(view, frame.depth_m);
  return {.seen = DescribePoints(frame, Rigid3(), kMaxSeenPoints),
          .orbited = DescribePoints(RenderFrom(frame, view_from_orbited.Inverse()),
                                    view_from_orbited, kMaxOrbitedPoints),
          .shades = LiftShades(frame)};
}

absl::StatusOr<ViewPoints> ViewPoints::Parse(std::string_view bytes) {
  const std::size_t size = bytes.size();
  Counts counts{};
  Take(counts, bytes);
  if (size != PartBytes(counts)) {
    return DataLoss("a view's points take {} bytes; their header says {}", size, PartBytes(counts));
  }
  const auto take_set = [&bytes](std::size_t count) {
    PointSet set{std::vector<ViewPoint>(count), std::vector<ShortDescriptor>(count)};
    Take(set.points, bytes);
    Take(set.descriptors, bytes);
    return set;
  };
  ViewPoints view{take_set(counts[0]), take_set(counts[1]), std::vector<Shade>(counts[2])};
  Take(view.shades, bytes);
  return view;
}

std::string ViewPoints::Serialize() const {
  std::string part;
  part.reserve(bytes());
  Put(CountsOf(*this), part);
  for (const PointSet* set : {&seen, &orbited}) {
    Put(set->points, part);
    Put(set->descriptors, part);
  }
  Put(shades, part);
  return part;
}

std::size_t ViewPoints::bytes() const { return PartBytes(CountsOf(*this)); }

}  // namespace wayfix
