// Frames with their truth, pass after pass.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "client/sim/renderer.h"
#include "tests/server/landmark/rig.h"

namespace wayfix::testing {

struct Shot {
  Frame frame;  // With depth and a pinhole.
  Features features;
  Rigid3 map_from_camera;
  cv::Mat1b moving;  // On people and loose things. Empty if unknown.
};

class Site {
 public:
  virtual ~Site() = default;

  virtual std::string name() const = 0;
  virtual Topology topology() const = 0;

  // Passes are numbered from 1.
  virtual void Drive(int pass, const std::function<void(const Shot&)>& see) = 0;
};

// Each pass has its own path, speed and light, with things moved and people walking by.
std::unique_ptr<Site> RenderedSite(int places, std::uint64_t seed = 1);

// A recording is only one pass. The others replay it with their own exposure and noise, and each
// takes another third of its frames.
std::unique_ptr<Site> RecordedSite(const std::filesystem::path& path);

Shot RenderShot(client::sim::Renderer& renderer, const client::sim::Waypoint& robot,
                const client::sim::Conditions& conditions);

// A picture file as the server would decode it.
Frame ReadFrame(const std::filesystem::path& path);

}  // namespace wayfix::testing
