#include "server/metrics/metrics.h"

#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "server/metrics/labels.h"
#include "server/metrics/state_metrics.h"

namespace wayfix {
namespace {

using prometheus::Counter;
using prometheus::Histogram;

prometheus::Family<Histogram>& Histograms(prometheus::Registry& registry, const char* name,
                                          const char* help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
}

const Histogram::BucketBoundaries kFrameBuckets = {0.0005, 0.001, 0.002, 0.005, 0.01, 0.02,
                                                   0.05,   0.1,   0.25,  1,     5};
const Histogram::BucketBoundaries kTrainingBuckets = {1, 10, 60, 600, 3600};

}  // namespace

struct Metrics::Series {
  // One counter for each value of a label, for each map. All of a map's start at zero together, so
  // that rate() sees their first step.
  class MapCounters {
   public:
    MapCounters(prometheus::Registry& registry, const char* name, const char* help,
                std::string label, std::vector<std::string> values)
        : family_(prometheus::BuildCounter().Name(name).Help(help).Register(registry)),
          label_(std::move(label)),
          values_(std::move(values)) {}

    const std::vector<Counter*>& Of(const std::string& map) {
      const bool has_room = counters_.size() < kMaxLabelledMaps || counters_.contains(map);
      const auto [entry, is_new] = counters_.try_emplace(has_room ? map : "");
      for (std::size_t i = 0; is_new && i < values_.size(); ++i) {
        entry->second.push_back(&family_.Add({{"map", entry->first}, {label_, values_[i]}}));
      }
      return entry->second;
    }

    void Follow(const OpenMaps& maps) {
      std::erase_if(counters_, [&](const auto& entry) {
        if (entry.first.empty() || !absl::IsNotFound(maps.Find(entry.first).status())) return false;
        for (Counter* counter : entry.second) family_.Remove(counter);
        return true;
      });
      for (const std::shared_ptr<OpenMap>& map : maps.List()) Of(map->name());
    }

   private:
    prometheus::Family<Counter>& family_;
    const std::string label_;
    const std::vector<std::string> values_;
    std::map<std::string, std::vector<Counter*>> counters_;
  };

  enum Event { kAdded, kRecognized, kForgotten };
  enum Outcome { kCommitted, kPaused, kConflict };
  enum Refresh { kOffered, kRefused };
  enum Ending { kSucceeded, kFailed, kCancelled };

  Series() {
    auto& stage_family =
        Histograms(registry, "wayfix_stage_seconds", "Time that a frame spent in a stage.");
    for (const char* stage : kStageNames) {
      stages.push_back(&stage_family.Add({{"stage", stage}}, kFrameBuckets));
    }
    auto& family =
        Histograms(registry, "wayfix_frame_seconds", "Time from a frame's arrival to its result.");
    for (const char* pacing : {"live", "batch"}) {
      latencies.push_back(&family.Add({{"pacing", pacing}}, kFrameBuckets));
    }
  }

  prometheus::Registry registry;
  std::vector<Histogram*> stages;
  std::vector<Histogram*> latencies;  // By Pacing.
  Histogram& training_time =
      Histograms(registry, "wayfix_training_seconds", "Time that a successful training took.")
          .Add({}, kTrainingBuckets);

  std::mutex mutex;  // For the rest.
  MapCounters frames{registry,
                     "wayfix_frames_total",
                     "Frames answered.",
                     "status",
                     {kStatusLabels.begin(), kStatusLabels.end()}};
  MapCounters landmarks{registry,
                        "wayfix_landmark_events_total",
                        "Landmarks in results.",
                        "event",
                        {"added", "recognized", "forgotten"}};
  MapCounters weights{registry,
                      "wayfix_segmentation_weight_total",
                      "Sum of the weights of landmarks in results.",
                      "segmentation",
                      {"color", "saliency", "stereo"}};
  MapCounters learning{registry,
                       "wayfix_learning_attempts_total",
                       "Attempts to commit what a frame learned.",
                       "outcome",
                       {"committed", "paused", "conflict"}};
  MapCounters refreshing{registry,
                         "wayfix_refresh_frames_total",
                         "Frames of refreshing streams.",
                         "outcome",
                         {"offered", "refused"}};
  MapCounters trainings{registry,
                        "wayfix_trainings_total",
                        "Trainings that have ended.",
                        "outcome",
                        {"succeeded", "failed", "cancelled"}};
};

Metrics::Metrics(std::optional<std::chrono::sys_seconds> certificate_expiry)
    : certificate_expiry_(certificate_expiry), series_(std::make_unique<Series>()) {}

Metrics::~Metrics() = default;

void Metrics::OnResult(const StreamSetup& stream, const FrameResult& result) {
  Series& series = *series_;
  if (result.map) {
    series.latencies[static_cast<int>(stream.pacing)]->Observe(result.total_time.count());
    for (std::size_t stage = 0; stage < result.times.size(); ++stage) {
      if (const double time = result.times[stage].count(); time > 0)
        series.stages[stage]->Observe(time);
    }
  }

  const std::lock_guard lock(series.mutex);
  series.frames.Of(result.map_name)[static_cast<int>(result.status())]->Increment();
  const std::vector<Counter*>& events = series.landmarks.Of(result.map_name);
  const std::vector<Counter*>& weights = series.weights.Of(result.map_name);
  for (const LandmarkReport& landmark : result.answer.landmarks) {
    events[landmark.added ? Series::kAdded : Series::kRecognized]->Increment();
    for (const Segmentation each : kSegmentations) weights[each]->Increment(landmark.weights[each]);
  }
  events[Series::kForgotten]->Increment(result.answer.forgotten.size());
  if (result.learning) {
    const std::vector<Counter*>& attempts = series.learning.Of(result.map_name);
    attempts[result.learning->committed ? Series::kCommitted : Series::kPaused]->Increment();
    attempts[Series::kConflict]->Increment(result.learning->conflicts);
  }
  if (result.refreshing) {
    const std::vector<Counter*>& frames = series.refreshing.Of(result.map_name);
    frames[Series::kOffered]->Increment(result.refreshing->views_offered);
    if (!result.refreshing->reason.empty()) frames[Series::kRefused]->Increment();
  }
}

void Metrics::OnTrainingEnded(const std::string& map, const absl::Status& outcome,
                              Seconds duration) {
  if (outcome.ok()) series_->training_time.Observe(duration.count());
  const Series::Ending ending = outcome.ok()                 ? Series::kSucceeded
                                : absl::IsCancelled(outcome) ? Series::kCancelled
                                                             : Series::kFailed;
  const std::lock_guard lock(series_->mutex);
  series_->trainings.Of(map)[ending]->Increment();
}

std::string Metrics::Scrape(Engine& engine) {
  std::vector<prometheus::MetricFamily> families = MeasureState(engine, certificate_expiry_);
  {
    Series& series = *series_;
    const std::lock_guard lock(series.mutex);
    for (Series::MapCounters* counters :
         {&series.frames, &series.landmarks, &series.weights, &series.learning, &series.refreshing,
          &series.trainings}) {
      counters->Follow(engine.maps());
    }
    std::ranges::move(series.registry.Collect(), std::back_inserter(families));
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace wayfix
