#include "client/sim/simulate.h"

#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "client/sim/floor_plan.h"
#include "client/sim/pass.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxPasses = 100;
constexpr int kMaxFloors = 16;  // As many maps as one stream can name.
constexpr double kLiftRideS = 20;

struct Drive {
  fs::path folder;
  std::vector<sim::Leg> legs;
  sim::RecordingOptions recording;

  size_t frames() const {
    size_t frames = 0;
    for (const sim::Leg& leg : legs) frames += leg.route.size();
    return frames;
  }
};

fs::path FloorFolder(const SimulateOptions& options, size_t index) {
  if (options.floors == 1) return options.folder;
  return options.folder / fmt::format("floor-{}", index + 1);
}

absl::StatusOr<sim::Leg> PlanLeg(const sim::Building& floor, const sim::Pass& pass) {
  ASSIGN_OR_RETURN(auto route, sim::PlanRoute(floor, pass.route));
  return sim::Leg{&floor, std::move(route), pass.conditions};
}

// A lap of each floor. The lift stands where laps begin and end.
absl::StatusOr<std::vector<sim::Leg>> PlanRide(const std::vector<sim::Building>& floors,
                                               const SimulateOptions& options) {
  std::vector<sim::Leg> legs;
  for (const sim::Building& floor : floors) {
    const int number = static_cast<int>(legs.size()) + 1;
    // The numbers up to passes + 1 belong to the laps and the wing.
    const sim::Pass pass = sim::NumberedPass(options.passes + 1 + number, options.building.seed);
    ASSIGN_OR_RETURN(sim::Leg leg, PlanLeg(floor, pass));
    const double start_s = legs.empty() ? 0 : legs.back().route.back().time_s + kLiftRideS;
    for (sim::Waypoint& robot : leg.route) robot.time_s += start_s;
    leg.name_suffix = fmt::format("-floor-{}", number);
    legs.push_back(std::move(leg));
  }
  return legs;
}

absl::StatusOr<std::vector<Drive>> PlanDrives(const std::vector<sim::Building>& floors,
                                              const SimulateOptions& options) {
  std::vector<Drive> drives;
  const auto add = [&](const fs::path& folder, const std::vector<sim::Leg>& legs) {
    drives.push_back({folder, legs, options.recording});
    if (options.rear_camera) {
      drives.push_back({folder.string() + "-rear", legs, options.recording});
      drives.back().recording.camera.yaw_deg += 180;
    }
  };
  for (size_t i = 0; i < floors.size(); ++i) {
    for (int number = 1; number <= options.passes; ++number) {
      sim::Pass pass = sim::NumberedPass(number, options.building.seed + i);
      pass.route.reverse = options.both_ways && number % 2 == 0;
      if (options.change > 0) {
        const double replacements = options.change * (number - 1);
        pass.conditions.replacements = static_cast<float>(replacements);
        pass.conditions.daylight =
            static_cast<float>((1 + std::cos(2 * std::numbers::pi * replacements)) / 2);
      }
      ASSIGN_OR_RETURN(const sim::Leg lap, PlanLeg(floors[i], pass));
      add(FloorFolder(options, i) / fmt::format("pass-{}", number), {lap});
    }
    if (!floors[i].wing().empty()) {
      sim::Pass pass = sim::NumberedPass(options.passes + 1, options.building.seed + i);
      pass.route.places = floors[i].WayIntoWing();
      ASSIGN_OR_RETURN(const sim::Leg way, PlanLeg(floors[i], pass));
      add(FloorFolder(options, i) / "wing", {way});
    }
  }
  if (floors.size() > 1) {
    ASSIGN_OR_RETURN(const std::vector<sim::Leg> ride, PlanRide(floors, options));
    add(options.folder / "ride", ride);
  }
  return drives;
}

}  // namespace

absl::StatusOr<std::vector<SimulatedRecording>> RunSimulate(
    const SimulateOptions& options, const std::function<void(size_t, size_t)>& on_progress) {
  if (options.passes < 1 || options.passes > kMaxPasses) {
    return InvalidArgument("passes is {}; must be from 1 to {}", options.passes, kMaxPasses);
  }
  if (options.floors < 1 || options.floors > kMaxFloors) {
    return InvalidArgument("floors is {}; must be from 1 to {}", options.floors, kMaxFloors);
  }
  if (!(options.change >= 0 && options.change <= 1)) {
    return InvalidArgument("change is {}; must be from 0 to 1", options.change);
  }
  RETURN_IF_ERROR(options.recording.Validate());
  std::vector<sim::Building> floors;
  for (int number = 1; number <= options.floors; ++number) {
    sim::BuildingOptions building = options.building;
    building.floor = number;
    ASSIGN_OR_RETURN(sim::Building floor, sim::Building::Create(building));
    floors.push_back(std::move(floor));
  }
  ASSIGN_OR_RETURN(const std::vector<Drive> drives, PlanDrives(floors, options));
  RETURN_IF_ERROR(sim::CreateEmptyFolder(options.folder));
  for (size_t i = 0; i < floors.size(); ++i) {
    RETURN_IF_ERROR(sim::CreateEmptyFolder(FloorFolder(options, i)));
    RETURN_IF_ERROR(sim::WriteFloorPlan(floors[i], FloorFolder(options, i)));
  }

  size_t total = 0;
  for (const Drive& drive : drives) total += drive.frames();
  size_t done = 0;
  std::vector<SimulatedRecording> recordings;
  for (const Drive& drive : drives) {
    recordings.push_back({drive.folder, drive.frames()});
    RETURN_IF_ERROR(sim::WriteRecording(drive.legs, drive.recording, drive.folder,
                                        [&] { on_progress(++done, total); }));
  }
  return recordings;
}

}  // namespace wayfix::client
