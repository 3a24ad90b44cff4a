#include "client/sim/simulate.h"

#include <string>

#include "client/sim/floor_plan.h"
#include "client/sim/pass.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

constexpr int kMaxPasses = 100;

struct Drive {
  std::string name;
  std::vector<sim::Waypoint> route;
  sim::Conditions conditions;
  sim::RecordingOptions recording;
};

absl::StatusOr<std::vector<Drive>> PlanDrives(const sim::Building& building,
                                              const SimulateOptions& options) {
  std::vector<Drive> drives;
  const auto add = [&](const std::string& name, const sim::Pass& pass) -> absl::Status {
    ASSIGN_OR_RETURN(const auto route, sim::PlanRoute(building, pass.route));
    drives.push_back({name, route, pass.conditions, options.recording});
    if (options.rear_camera) {
      drives.push_back({name + "-rear", route, pass.conditions, options.recording});
      drives.back().recording.camera.yaw_deg += 180;
    }
    return absl::OkStatus();
  };
  for (int number = 1; number <= options.passes; ++number) {
    sim::Pass pass = sim::NumberedPass(number, options.building.seed);
    pass.route.reverse = options.both_ways && number % 2 == 0;
    RETURN_IF_ERROR(add(fmt::format("pass-{}", number), pass));
  }
  if (!building.wing().empty()) {
    sim::Pass pass = sim::NumberedPass(options.passes + 1, options.building.seed);
    pass.route.places = building.WayIntoWing();
    RETURN_IF_ERROR(add("wing", pass));
  }
  return drives;
}

}  // namespace

absl::StatusOr<std::vector<SimulatedRecording>> RunSimulate(
    const SimulateOptions& options, const std::function<void(size_t, size_t)>& on_progress) {
  if (options.passes < 1 || options.passes > kMaxPasses) {
    return InvalidArgument("passes is {}; must be from 1 to {}", options.passes, kMaxPasses);
  }
  RETURN_IF_ERROR(options.recording.Validate());
  ASSIGN_OR_RETURN(const sim::Building building, sim::Building::Create(options.building));
  ASSIGN_OR_RETURN(const std::vector<Drive> drives, PlanDrives(building, options));
  RETURN_IF_ERROR(sim::CreateEmptyFolder(options.folder));
  RETURN_IF_ERROR(sim::WriteFloorPlan(building, options.folder));

  size_t total = 0;
  for (const Drive& drive : drives) total += drive.route.size();
  size_t done = 0;
  std::vector<SimulatedRecording> recordings;
  for (const Drive& drive : drives) {
    recordings.push_back({options.folder / drive.name, drive.route.size()});
    RETURN_IF_ERROR(sim::WriteRecording(building, drive.route, drive.conditions, drive.recording,
                                        recordings.back().folder,
                                        [&] { on_progress(++done, total); }));
  }
  return recordings;
}

}  // namespace wayfix::client
