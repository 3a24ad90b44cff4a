#include "server/metrics/state_metrics.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "server/metrics/labels.h"
#include "server/store/landmark_records.h"

namespace wayfix {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

// A robot counts as lost after this many new pictures without a fix, for as long as it keeps
// sending.
constexpr int kLostFrames = 20;
constexpr std::chrono::seconds kSilence{30};

class Readings {
 public:
  // By Prometheus's convention, a name that ends in _total is a counter.
  void Add(const std::string& name, const char* help, Labels labels, double value) {
    const bool counts = name.ends_with("_total");
    prometheus::MetricFamily& family = families_[name];
    family.name = name;
    family.help = help;
    family.type = counts ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    metric.label = std::move(labels);
    (counts ? metric.counter.value : metric.gauge.value) = value;
  }

  std::vector<prometheus::MetricFamily> Take() && {
    std::vector<prometheus::MetricFamily> families;
    families.reserve(families_.size());
    for (auto& [name, family] : families_) families.push_back(std::move(family));
    return families;
  }

 private:
  std::map<std::string, prometheus::MetricFamily> families_;
};

void MeasureMap(OpenMap& map, Engine& engine, std::span<const RobotStatus> robots, Readings& out) {
  const std::shared_ptr<const MapState> state = map.state();
  const Labels labels = {{"map", map.name()}};
  const auto counts = CountLandmarks(map.store().records(), map.id());
  std::uint64_t landmarks = 0;
  if (counts.ok()) {
    for (const auto& [place, count] : *counts) landmarks += count;
  }
  const auto is_lost = [&](const RobotStatus& robot) {
    return robot.map == map.name() && robot.lost_frames >= kLostFrames &&
           SteadyClock::now() - robot.last_frame < kSilence;
  };
  out.Add("wayfix_map_places", "Places in a map.", labels, state->topology->places.size());
  out.Add("wayfix_map_views", "Views in a map.", labels, state->views);
  out.Add("wayfix_map_refreshed_views", "Views that streams have added to a map.", labels,
          state->refreshed.size());
  out.Add("wayfix_map_landmarks", "Landmarks in a map.", labels, landmarks);
  out.Add("wayfix_map_model_version", "The model that serves; 0 for none.", labels,
          state->model ? state->model->version() : 0);
  out.Add("wayfix_map_training", "1 while this server trains a map.", labels,
          engine.trainer().IsTraining(map.id()));
  out.Add("wayfix_map_damaged", "1 while a map or its model is damaged.", labels,
          !state->Problem().empty() || !counts.ok());
  out.Add("wayfix_streams", "Open streams.", labels, engine.streams().CountOn(map.id()));
  out.Add("wayfix_lost_robots", "Live robots that are sending frames and have no fix.", labels,
          std::ranges::count_if(robots, is_lost));
}

// Damage shows in the map's description, and leaves these series out.
void MeasureNamedLandmarks(OpenMap& map, Readings& out) {
  constexpr std::array kConditionLabels = {"present", "missing", "moved"};
  const auto named = ReadNamedLandmarks(*map.store().records().Snapshot(), map.id());
  if (!named.ok()) return;
  std::array<int, kConditionLabels.size()> counts{};
  for (const Landmark& landmark : *named) ++counts[static_cast<int>(landmark.condition)];
  for (std::size_t i = 0; i < counts.size(); ++i) {
    out.Add("wayfix_named_landmarks", "Landmarks that users have named.",
            {{"map", map.name()}, {"condition", kConditionLabels[i]}}, counts[i]);
  }
}

void MeasurePlaces(std::span<const std::shared_ptr<OpenMap>> maps, Readings& out) {
  std::vector<std::tuple<double, std::string, std::string>> places;
  for (const std::shared_ptr<OpenMap>& map : maps) {
    const std::shared_ptr<const MapState> state = map->state();
    for (const auto& [place, share] : map->health().RecentMatchShares(*state)) {
      places.emplace_back(share, map->name(), state->NameOf(place));
    }
  }
  std::ranges::sort(places);
  places.resize(std::min(places.size(), kMaxLabelledPlaces));
  for (const auto& [share, map, place] : places) {
    out.Add("wayfix_place_match_ratio",
            "Of recent frames known to be in a place, those localized there.",
            {{"map", map}, {"place", place}}, share);
  }
}

void MeasureRobots(std::vector<RobotStatus> robots, Readings& out) {
  std::ranges::stable_sort(robots, std::greater{}, [](const RobotStatus& robot) {
    return std::pair(robot.lost_frames + robot.contradicting_frames,
                     robot.status != FrameStatus::kLocalized);
  });
  robots.resize(std::min(robots.size(), kMaxLabelledRobots));
  for (const RobotStatus& robot : robots) {
    Labels labels = {{"map", robot.map}, {"robot", robot.robot}};
    out.Add("wayfix_robot_last_frame_age_seconds", "Time since a robot's last frame.", labels,
            Seconds(SteadyClock::now() - robot.last_frame).count());
    out.Add("wayfix_robot_lost_frames", "New pictures in a row without a fix.", labels,
            robot.lost_frames);
    out.Add("wayfix_robot_contradicting_frames",
            "New pictures in a row localized where the pose belief rules out.", labels,
            robot.contradicting_frames);
    labels.push_back({"status", kStatusLabels[static_cast<int>(robot.status)]});
    labels.push_back({"place", robot.place});
    out.Add("wayfix_robot_info", "A robot's status, and where it was last localized.", labels, 1);
  }
}

void MeasureStore(OpenMaps& maps, Readings& out) {
  const Store store = maps.store();
  for (const auto& [cache, usage] : {std::pair("shards", store.copy.shard_cache_usage()),
                                     std::pair("model_parts", maps.part_cache_usage())}) {
    const Labels labels = {{"cache", cache}};
    out.Add("wayfix_cache_bytes", "Memory that a cache holds.", labels, usage.bytes);
    out.Add("wayfix_cache_hits_total", "Reads that a cache answered.", labels, usage.hits);
    out.Add("wayfix_cache_misses_total", "Reads that went to RocksDB.", labels, usage.misses);
  }
  const DiskUsage disk = store.records().usage();
  out.Add("wayfix_rocksdb_disk_bytes", "Size of table and blob files.", {}, disk.used_bytes);
  out.Add("wayfix_rocksdb_memtable_bytes", "Size of write buffers.", {}, disk.memory_bytes);
  out.Add("wayfix_rocksdb_pending_compaction_bytes", "What compaction has yet to rewrite.", {},
          disk.pending_compaction_bytes);
  out.Add("wayfix_disk_free_bytes", "Free space for the data folder.", {}, disk.free_bytes);
  out.Add("wayfix_change_log_reachable", "0 while PostgreSQL is away or commits do not finish.", {},
          maps.commits().healthy());
}

void MeasureProcess(Readings& out) {
  std::uint64_t virtual_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  out.Add("process_resident_memory_bytes", "Resident memory size in bytes.", {},
          resident_pages * sysconf(_SC_PAGESIZE));
  out.Add("process_cpu_seconds_total", "Total user and system CPU time spent in seconds.", {},
          static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

}  // namespace

std::vector<prometheus::MetricFamily> MeasureState(
    Engine& engine, std::optional<std::chrono::sys_seconds> certificate_expiry) {
  Readings out;
  // A replayed recording is no robot for anyone to be woken about.
  std::vector<RobotStatus> robots = engine.streams().board().List();
  std::erase_if(robots, [](const RobotStatus& robot) { return !robot.live; });
  std::vector<std::shared_ptr<OpenMap>> maps = engine.maps().List();
  MeasurePlaces(maps, out);
  maps.resize(std::min(maps.size(), kMaxLabelledMaps));
  for (const std::shared_ptr<OpenMap>& map : maps) {
    MeasureMap(*map, engine, robots, out);
    MeasureNamedLandmarks(*map, out);
  }
  MeasureRobots(std::move(robots), out);
  MeasureStore(engine.maps(), out);
  MeasureProcess(out);
  out.Add("wayfix_workers", "Threads that answer frames.", {}, engine.workers().size());
  if (certificate_expiry) {
    out.Add("wayfix_certificate_expiry_timestamp_seconds", "When the TLS certificate expires.", {},
            certificate_expiry->time_since_epoch().count());
  }
  return std::move(out).Take();
}

}  // namespace wayfix
