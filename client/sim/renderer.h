// The rendered building, in memory:
//
//   const Building building = *Building::Create({.places = 50});
//   Renderer renderer(building);
//   const std::vector<Waypoint> route = *PlanRoute(building, {.seed = 2});
//   const Picture picture = renderer.Render(route[0], CameraMount{}, {.seed = 2, .daylight = 0.3});
#pragma once

#include <cstddef>
#include <memory>

#include <opencv2/core/mat.hpp>

#include "client/sim/building.h"
#include "client/sim/camera_mount.h"
#include "client/sim/conditions.h"
#include "client/sim/route.h"

namespace wayfix::client::sim {

class Rasterizer;

struct Picture {
  cv::Mat3b color;    // BGR.
  cv::Mat1f depth_m;  // Exact, along the optical axis. 0 out of sight, which is past 18 m.
  // 255 on people, loose things and doors in motion; 0 on what every pass finds in its place.
  cv::Mat1b moving;
};

// Draws a building. A picture depends only on the arguments that asked for it, never on earlier
// calls; but textures are painted when first seen, so following a route is faster than jumping
// about. Use one renderer for each thread.
class Renderer {
 public:
  // `building` must outlive the renderer. The default budget holds about 25 places.
  explicit Renderer(const Building& building, size_t texture_budget_bytes = size_t{96} << 20);
  ~Renderer();

  // `camera` is valid, and `robot` stands in its place. For a stereo pair, call it again with
  // camera.RightCamera(baseline_m).
  Picture Render(const Waypoint& robot, const CameraMount& camera, const Conditions& conditions);

  size_t texture_bytes() const;

 private:
  const Building& building_;
  std::unique_ptr<Rasterizer> rasterizer_;
};

}  // namespace wayfix::client::sim
