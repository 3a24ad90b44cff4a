#include "server/mapping/synthetic_view.h"

#include <algorithm>
#include <limits>
#include <vector>

#include <opencv2/imgproc.hpp>

namespace wayfix {
namespace {

constexpr int kMeshPx = 6;
constexpr float kNearM = 0.1F;

// A triangle that is stretched beyond the first limit spans a step in depth or shows too little
// detail, so it gets no depth. It is still drawn up to the second limit, since a hole would make
// edges of its own.
constexpr double kMaxReliableStretch = 4;
constexpr double kMaxDrawnStretch = 12;

constexpr double kMinKnownShare = 0.05;

cv::Mat1f Shrunk(const cv::Mat1f& image, cv::Size size) {
  cv::Mat1f shrunk;
  cv::resize(image, shrunk, size, 0, 0, cv::INTER_AREA);
  return shrunk;
}

// `sums` over `known`, with gaps filled smoothly from ever coarser surroundings.
cv::Mat1f FillGaps(const cv::Mat1f& sums, const cv::Mat1f& known) {
  cv::Mat1f filled = sums / cv::max(known, 1e-6);
  if (sums.total() == 1) return filled;
  const cv::Size half = (sums.size() + cv::Size(1, 1)) / 2;
  cv::Mat1f coarse;
  cv::resize(FillGaps(Shrunk(sums, half), Shrunk(known, half)), coarse, sums.size());
  coarse.copyTo(filled, known < kMinKnownShare);
  return filled;
}

cv::Mat1f OnesWhere(const cv::Mat& mask) {
  cv::Mat1f ones;
  mask.convertTo(ones, CV_32F, 1.0 / 255);
  return ones;
}

struct Vertex {
  cv::Point2f from;   // In the frame.
  cv::Point2f to;     // In the new image.
  float depth_m = 0;  // In the new camera.
  bool measured = false;
};

// For each pixel of the new image, the nearest surface: where the frame shows it, and its depth.
struct Canvas {
  explicit Canvas(cv::Size size)
      : source(size, cv::Vec2f(-2, -2)), depth_m(size, 0.0F), z_buffer(size, kEmpty) {}

  // Draws the triangle unless it faces away. `a` is its right-angled corner in the frame.
  void Draw(const Vertex& a, const Vertex& b, const Vertex& c) {
    const cv::Point2f ab = b.to - a.to;
    const cv::Point2f ac = c.to - a.to;
    const float area = ab.cross(ac);
    const double stretch = std::max(cv::norm(ab), cv::norm(ac)) / kMeshPx;
    if (std::min({a.depth_m, b.depth_m, c.depth_m}) < kNearM || area < 1e-3F ||
        stretch > kMaxDrawnStretch) {
      return;
    }
    const bool reliable = a.measured && b.measured && c.measured && stretch < kMaxReliableStretch;
    const auto [left, right] = std::minmax({a.to.x, b.to.x, c.to.x});
    const auto [top, bottom] = std::minmax({a.to.y, b.to.y, c.to.y});
    for (int y = std::max(0, cvCeil(top)); y <= bottom && y < source.rows; ++y) {
      for (int x = std::max(0, cvCeil(left)); x <= right && x < source.cols; ++x) {
        const cv::Point2f offset = cv::Point2f(x, y) - a.to;
        const float u = static_cast<float>(offset.cross(ac)) / area;
        const float v = static_cast<float>(ab.cross(offset)) / area;
        if (std::min({u, v, 1 - u - v}) < -1e-4F) continue;
        const float z = a.depth_m + u * (b.depth_m - a.depth_m) + v * (c.depth_m - a.depth_m);
        const float order = reliable ? z : z + kUnreliableOffsetM;
        if (order >= z_buffer(y, x)) continue;
        z_buffer(y, x) = order;
        depth_m(y, x) = reliable ? z : 0;
        source(y, x) = a.from + u * (b.from - a.from) + v * (c.from - a.from);
      }
    }
  }

  static constexpr float kEmpty = std::numeric_limits<float>::max();
  // Added to an unreliable triangle's depth, so that it hides no reliable one.
  static constexpr float kUnreliableOffsetM = 1000;

  cv::Mat2f source;
  cv::Mat1f depth_m;
  cv::Mat1f z_buffer;
};

// A grid of vertices over the frame, row by row, projected into the new camera.
std::vector<Vertex> MakeMesh(const Frame& frame, const Rigid3& new_from_frame, cv::Size mesh) {
  const Pinhole& pinhole = *frame.pinhole;
  const Pinhole coarse = pinhole.Resized(mesh);
  const cv::Mat1f known = Shrunk(OnesWhere(frame.depth_m > 0), mesh);
  const cv::Mat1f depth_m = FillGaps(Shrunk(frame.depth_m, mesh), known);
  std::vector<Vertex> vertices;
  vertices.reserve(mesh.area());
  for (int y = 0; y < mesh.height; ++y) {
    for (int x = 0; x < mesh.width; ++x) {
      const cv::Vec3d ray = coarse.Lift(cv::Point(x, y), 1);
      const cv::Vec3d point = new_from_frame * (ray * depth_m(y, x));
      vertices.push_back({.from = pinhole.Project(ray),
                          .to = pinhole.Project(point),
                          .depth_m = static_cast<float>(point[2]),
                          .measured = known(y, x) >= kMinKnownShare});
    }
  }
  return vertices;
}

}  // namespace

Frame RenderFrom(const Frame& frame, const Rigid3& new_from_frame) {
  const cv::Size size = frame.grey.size();
  const cv::Size mesh = size / kMeshPx + cv::Size(1, 1);
  const std::vector<Vertex> vertices = MakeMesh(frame, new_from_frame, mesh);
  Canvas canvas(size);
  for (int y = 0; y + 1 < mesh.height; ++y) {
    for (int x = 0; x + 1 < mesh.width; ++x) {
      const Vertex* top = &vertices[y * mesh.width + x];
      const Vertex* bottom = top + mesh.width;
      canvas.Draw(top[0], top[1], bottom[0]);
      canvas.Draw(bottom[1], bottom[0], top[1]);
    }
  }

  Frame rendered{.depth_m = canvas.depth_m, .pinhole = frame.pinhole};
  cv::remap(frame.grey, rendered.grey, canvas.source, cv::noArray(), cv::INTER_LINEAR);
  const cv::Mat drawn = canvas.z_buffer < Canvas::kEmpty;
  const cv::Size half = (size + cv::Size(1, 1)) / 2;
  cv::Mat1b backdrop = FillGaps(Shrunk(rendered.grey, half), Shrunk(OnesWhere(drawn), half));
  cv::resize(backdrop, backdrop, size);
  backdrop.copyTo(rendered.grey, ~drawn);
  return rendered;
}

}  // namespace wayfix
