#include "client/sim/renderer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <vector>

#include <opencv2/imgproc.hpp>

#include "client/sim/interior.h"
#include "client/sim/movers.h"
#include "client/sim/random.h"
#include "client/sim/rasterizer.h"

namespace wayfix::client::sim {
namespace {

// Walks from the robot's place through the doorways in sight, and hands what it finds to the
// rasterizer. The cost of a frame therefore does not depend on the size of the building.
struct PortalWalk {
  const Building& building;
  const Waypoint& robot;
  const Conditions& conditions;
  Viewpoint viewpoint;
  Rasterizer& rasterizer;

  void Draw(const Surface& surface, const Place& place, const cv::Rect& window) const {
    if (const auto projection = Projection::Of(surface, viewpoint, window)) {
      rasterizer.Add(surface, *projection, Lighting(surface, place, conditions));
    }
  }

  // The part of `window` through which the next place shows.
  cv::Rect WindowThrough(const Place& place, int side, const cv::Rect& window) const {
    const double distance_m = cv::norm(place.DoorwayCentre(side) - robot.position);
    // From the sill, the opening is seen edge on or from behind.
    if (distance_m < kDoorwayWidthM) return window;
    if (distance_m > kSightM || place.doorways[side]->has_door) return {};
    const auto opening = Projection::Of(DoorwayOpening(place, side), viewpoint, window);
    return opening ? opening->bounds : cv::Rect();
  }

  void Visit(int index, std::optional<int> came_from, const cv::Rect& window) const {
    const Place& place = building.places()[index];
    std::vector<Surface> surfaces = FixedSurfaces(place, conditions.replacements);
    AddMovers(place, conditions, robot, surfaces);
    for (const Surface& surface : surfaces) Draw(surface, place, window);
    for (int side = 0; side < 4; ++side) {
      const std::optional<Doorway>& doorway = place.doorways[side];
      if (!doorway || doorway->to == came_from) continue;
      if (doorway->has_door) Draw(Door(place, side, robot), place, window);
      const cv::Rect beyond = WindowThrough(place, side, window);
      if (!beyond.empty()) Visit(doorway->to, index, beyond);
    }
  }
};

// Each row takes a stretch of one table of noise, which is far cheaper than a draw for each pixel.
void AddNoise(float deviation, Random random, cv::Mat3b& image) {
  constexpr int kStarts = 4096;
  const int row_length = image.cols * 3;
  std::vector<int16_t> table(kStarts + row_length);
  for (int16_t& value : table) {
    // The ones among 64 random bits are close to normal, with mean 32 and deviation 4.
    value = static_cast<int16_t>(cvRound((std::popcount(random.Next()) - 32) * deviation / 4));
  }
  for (int y = 0; y < image.rows; ++y) {
    const int16_t* noise = &table[random.Between(0, kStarts)];
    uint8_t* row = image.ptr(y);
    for (int x = 0; x < row_length; ++x) {
      row[x] = std::clamp<int16_t>(static_cast<int16_t>(row[x] + noise[x]), 0, 255);
    }
  }
}

}  // namespace

Renderer::Renderer(const Building& building, size_t texture_budget_bytes)
    : building_(building), rasterizer_(std::make_unique<Rasterizer>(texture_budget_bytes)) {}

Renderer::~Renderer() = default;

Picture Renderer::Render(const Waypoint& robot, const CameraMount& camera,
                         const Conditions& conditions) {
  const Rigid3 map_from_camera = camera.MapFromCamera(robot);
  const Viewpoint viewpoint{
      .pixels_from_map = camera.Intrinsics().Matrix() * map_from_camera.rotation.t(),
      .position = map_from_camera.translation};
  rasterizer_->Clear(camera.size);
  PortalWalk{building_, robot, conditions, viewpoint, *rasterizer_}.Visit(robot.place, std::nullopt,
                                                                          {{0, 0}, camera.size});

  Picture picture{.depth_m = rasterizer_->Depth(), .moving = rasterizer_->Moving()};
  // The lens's blur, which also softens the steps along edges.
  cv::GaussianBlur(rasterizer_->Shade(), picture.color, {3, 3}, 0.55);
  if (conditions.noise > 0) {
    const auto exposure =
        std::bit_cast<uint64_t>(robot.time_s) ^ std::bit_cast<uint32_t>(viewpoint.position[0]);
    AddNoise(conditions.noise, Random(conditions.seed, exposure), picture.color);
  }
  return picture;
}

size_t Renderer::texture_bytes() const { return rasterizer_->texture_bytes(); }

}  // namespace wayfix::client::sim
