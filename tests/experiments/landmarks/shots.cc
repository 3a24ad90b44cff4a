#include "tests/experiments/landmarks/shots.h"

#include <stdexcept>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "client/recording/frame_loader.h"
#include "client/sim/pass.h"
#include "common/files.h"
#include "common/frame_decoder.h"
#include "common/status.h"
#include "common/wire/convert.h"
#include "server/features/sparse/sparse_sift.h"

namespace wayfix::testing {
namespace {

namespace sim = client::sim;

class Rendered : public Site {
 public:
  Rendered(int places, std::uint64_t seed)
      : building_(sim::Building::Create({.seed = seed, .places = places}).value()),
        renderer_(building_) {}

  std::string name() const override {
    return fmt::format("a rendered building of {} places", building_.places().size());
  }

  Topology topology() const override {
    Topology topology;
    for (std::uint64_t id = 1; const sim::Place& place : building_.places()) {
      const cv::Rect2d lot = place.Lot();
      Place& added = topology.places[{id}];
      added = {{id++}, place.name, {lot.tl(), {lot.br().x, lot.y}, lot.br(), {lot.x, lot.br().y}}};
      for (const auto& doorway : place.doorways) {
        if (doorway) added.neighbours.push_back({static_cast<std::uint64_t>(doorway->to) + 1});
      }
    }
    return topology;
  }

  void Drive(int pass, const std::function<void(const Shot&)>& see) override {
    const sim::Pass plan = sim::NumberedPass(pass);
    const std::vector<sim::Waypoint> route = sim::PlanRoute(building_, plan.route).value();
    for (const sim::Waypoint& robot : route) see(RenderShot(renderer_, robot, plan.conditions));
  }

 private:
  sim::Building building_;
  sim::Renderer renderer_;
};

void Relight(int pass, cv::RNG& random, Frame& frame) {
  constexpr double kNoise = 2;
  cv::Mat image = frame.color.empty() ? cv::Mat(frame.grey) : cv::Mat(frame.color);
  cv::Mat noise(image.size(), CV_16SC(image.channels()));
  random.fill(noise, cv::RNG::NORMAL, cv::Scalar::all(0), cv::Scalar::all(kNoise));
  const double gain = 0.6 + 0.07 * (7 * pass % 10);
  cv::addWeighted(image, gain, noise, 1, 0, image, CV_8U);
  if (!frame.color.empty()) cv::cvtColor(frame.color, frame.grey, cv::COLOR_BGR2GRAY);
}

class Recorded : public Site {
 public:
  explicit Recorded(const std::filesystem::path& path)
      : recording_(client::OpenRecording(path).value()) {
    if (!recording_.range_kind || !recording_.SentCalibration()) {
      throw std::invalid_argument(path.string() + " needs range and a calibration");
    }
  }

  std::string name() const override { return recording_.name; }
  Topology topology() const override { return {}; }

  void Drive(int pass, const std::function<void(const Shot&)>& see) override {
    constexpr std::size_t kStride = 3;
    client::FrameLoader loader(recording_);
    FrameDecoder decoder({.calibration = recording_.SentCalibration()});
    cv::RNG random(pass);
    for (std::size_t i = (pass - 1) % kStride; i < recording_.frames.size(); i += kStride) {
      const client::RecordedFrame& recorded = recording_.frames[i];
      if (!recorded.map_from_camera || recorded.range.empty()) {
        throw std::invalid_argument(recording_.Source(recorded) + " needs range and a pose");
      }
      v1::Frame sent = loader.Load(i).value();
      Shot shot{.frame = decoder.Decode(TakeFrameData(sent).value()).value(),
                .map_from_camera = *recorded.map_from_camera};
      if (pass > 1) Relight(pass, random, shot.frame);
      shot.features = ExtractSparseSift(shot.frame.grey);
      see(shot);
    }
  }

 private:
  client::Recording recording_;
};

}  // namespace

std::unique_ptr<Site> RenderedSite(int places, std::uint64_t seed) {
  return std::make_unique<Rendered>(places, seed);
}

std::unique_ptr<Site> RecordedSite(const std::filesystem::path& path) {
  return std::make_unique<Recorded>(path);
}

Shot RenderShot(sim::Renderer& renderer, const sim::Waypoint& robot,
                const sim::Conditions& conditions) {
  const sim::CameraMount camera;
  const sim::Picture picture = renderer.Render(robot, camera, conditions);
  Shot shot{
      .frame = {.color = picture.color, .depth_m = picture.depth_m, .pinhole = camera.Intrinsics()},
      .map_from_camera = camera.MapFromCamera(robot),
      .moving = picture.moving};
  cv::cvtColor(picture.color, shot.frame.grey, cv::COLOR_BGR2GRAY);
  shot.features = ExtractSparseSift(shot.frame.grey);
  return shot;
}

Frame ReadFrame(const std::filesystem::path& path) {
  return DecodeFrame(ReadFile(path).value()).value();
}

}  // namespace wayfix::testing
