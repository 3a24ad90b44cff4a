// What the benchmark beside this file needs and `wayfix` cannot make.
//
//   large-map render FOLDER PLACES DRIVEN  survey/ of the first PLACES of a building, with 20
//   frames
//                                          in each, and drive/, another pass through the first
//                                          DRIVEN
//   large-map copy DATA LANDMARKS          copies the only map's landmarks over all its places
#include <cmath>

#include <absl/strings/numbers.h>

#include "client/sim/pass.h"
#include "client/sim/recording_writer.h"
#include "server/store/catalog.h"
#include "server/store/landmark_records.h"
#include "server/store/layout_records.h"
#include "server/store/local_change_log.h"
#include "server/store/rocks_records.h"

namespace wayfix {
namespace {

namespace sim = client::sim;

absl::Status RenderPass(const sim::Building& building, const sim::Pass& pass, int places,
                        const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(std::vector<sim::Waypoint> route, sim::PlanRoute(building, pass.route));
  route.erase(std::ranges::find(route, places, &sim::Waypoint::place), route.end());
  return sim::WriteRecording(building, route, pass.conditions, {.range = sim::RangeOutput::kNone},
                             folder);
}

absl::Status Render(const std::filesystem::path& folder, int places, int driven) {
  constexpr float kSpeedFor20FramesMps = 0.58F;
  // An even number makes one loop, and the spare places keep the lap from closing.
  ASSIGN_OR_RETURN(const auto building, sim::Building::Create({.places = places / 2 * 2 + 2}));
  sim::Pass survey = sim::NumberedPass(1, 1);
  survey.route.speed_mps = kSpeedFor20FramesMps;
  RETURN_IF_ERROR(RenderPass(building, survey, places, folder / "survey"));
  return RenderPass(building, sim::NumberedPass(2, 1), driven, folder / "drive");
}

// One lap at 30 frames a second and about 0.7 m/s, with depth.
absl::Status RenderLap(const std::filesystem::path& folder, int frames) {
  constexpr int kFramesPerPlace = 270;
  ASSIGN_OR_RETURN(
      const auto building,
      sim::Building::Create({.places = std::max(4, frames / kFramesPerPlace / 2 * 2)}));
  sim::Pass lap = sim::NumberedPass(1, 1);
  lap.route.frame_rate_hz = 30;
  ASSIGN_OR_RETURN(std::vector<sim::Waypoint> route, sim::PlanRoute(building, lap.route));
  // Slightly too many frames, so that none is missing.
  lap.route.speed_mps *= 0.995F * static_cast<float>(route.size()) / static_cast<float>(frames);
  ASSIGN_OR_RETURN(route, sim::PlanRoute(building, lap.route));
  return sim::WriteRecording(building, route, lap.conditions, {}, folder);
}

// Lap 0 is the survey. Daylight fades to none and returns every 25 laps, and the loose things move
// every fifth.
absl::Status RenderSeasons(const std::filesystem::path& folder, int laps) {
  ASSIGN_OR_RETURN(const auto building, sim::Building::Create({.places = 4}));
  for (int lap = 0; lap <= laps; ++lap) {
    sim::Pass pass = sim::NumberedPass(lap + 1, 1);
    pass.conditions.daylight = 0.5F + 0.5F * static_cast<float>(std::cos(lap * CV_2PI / 25));
    pass.conditions.seed = sim::NumberedPass(lap / 5 + 1, 1).conditions.seed;
    ASSIGN_OR_RETURN(const auto route, sim::PlanRoute(building, pass.route));
    RETURN_IF_ERROR(sim::WriteRecording(building, route, pass.conditions,
                                        {.range = sim::RangeOutput::kNone},
                                        folder / std::to_string(lap)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<LandmarkChanges::Addition>> ReadOriginals(const Records& records,
                                                                     MapId map) {
  std::vector<LandmarkChanges::Addition> originals;
  RETURN_IF_ERROR(ScanLandmarks(records, map, std::nullopt, [&](Landmark landmark) {
    originals.push_back({.landmark = std::move(landmark)});
    return true;
  }));
  if (originals.empty()) return FailedPrecondition("the map has no landmarks to copy");
  for (auto& [landmark, thumbnail] : originals) {
    ASSIGN_OR_RETURN(landmark.looks, ReadLooks(records, map, landmark.id));
    ASSIGN_OR_RETURN(thumbnail, ReadThumbnail(records, map, landmark.id));
    landmark.neighbours.clear();
  }
  return originals;
}

absl::Status CopyLandmarks(const std::filesystem::path& data, std::size_t count) {
  ASSIGN_OR_RETURN(auto opened, OpenRocksRecords(data));
  LocalCopy copy(std::move(opened), 0);
  const std::unique_ptr<ChangeLog> log = MakeLocalChangeLog(copy);
  const Records& records = copy.records();
  ASSIGN_OR_RETURN(const auto catalog, ReadCatalog(records));
  if (catalog.size() != 1) return FailedPrecondition("the data folder must hold one map");
  const MapId map = catalog.begin()->second;
  ASSIGN_OR_RETURN(const Topology topology, ReadTopology(records, map));
  ASSIGN_OR_RETURN(const auto originals, ReadOriginals(records, map));

  const std::size_t each = (count + topology.places.size() - 1) / topology.places.size();
  for (const auto& [place, unused] : topology.places) {
    ChangeSet change(map);
    ASSIGN_OR_RETURN(const LandmarkId first, ReserveLandmarkIds(records, each, change));
    LandmarkChanges changes;
    for (std::uint64_t id = first.value; id < first.value + each; ++id) {
      Landmark& landmark =
          changes.additions.emplace_back(originals[id % originals.size()]).landmark;
      landmark.id = {id};
      landmark.place = landmark.seen_from = place;
    }
    RETURN_IF_ERROR(WriteLandmarkChanges(records, changes, {}, change));
    RETURN_IF_ERROR(log->CommitAndWait(std::move(change)));
  }
  return absl::OkStatus();
}

absl::Status Run(const std::vector<std::string>& words) {
  int count = 0;
  int driven = 0;
  if (words.size() >= 3 && absl::SimpleAtoi(words[2], &count) && count > 0) {
    if (words[0] == "copy") return CopyLandmarks(words[1], count);
    if (words[0] == "seasons") return RenderSeasons(words[1], count);
    if (words[0] == "lap") return RenderLap(words[1], count);
    if (words[0] == "render" && absl::SimpleAtoi(words.back(), &driven)) {
      return Render(words[1], count, driven);
    }
  }
  return InvalidArgument(
      "usage: large-map render FOLDER PLACES DRIVEN | lap FOLDER FRAMES | seasons FOLDER LAPS | "
      "copy DATA LANDMARKS");
}

}  // namespace
}  // namespace wayfix

int main(int argc, char** argv) {
  const absl::Status status = wayfix::Run({argv + 1, argv + argc});
  if (!status.ok()) fmt::print(stderr, "{}\n", wayfix::MessageOf(status));
  return status.ok() ? 0 : 1;
}
