#include "server/engine/jobs/trainer.h"

#include <malloc.h>

#include <utility>

#include "common/sleep.h"
#include "server/engine/edits/refresh_edits.h"
#include "server/log/log.h"

namespace wayfix {
namespace {

absl::StatusOr<Lease> ClaimTraining(const OpenMap& map) {
  absl::StatusOr<Lease> lease = map.store().log.Begin(Job::kTraining, map.id());
  if (absl::IsAborted(lease.status())) return Aborted("map '{}' is already training", map.name());
  return lease;
}

absl::Status CheckTrainable(const OpenMap& map) {
  const std::shared_ptr<const MapState> state = map.state();
  RETURN_IF_ERROR(state->view_damage);
  if (state->views == 0) return FailedPrecondition("map '{}' has no views to train on", map.name());
  return absl::OkStatus();
}

// The outcome of a job that finds nothing to train.
TrainingOutcome Untrained(const MapState& state) {
  return {.model_version = state.model ? state.model->version() : 0,
          .places = state.views_in_place.size(),
          .views = state.views};
}

}  // namespace

Trainer::Trainer(const Limits& limits, int threads, Observer& observer)
    : limits_(limits), threads_(threads), observer_(observer) {}

Trainer::~Trainer() {
  for (const auto& [map, entry] : jobs_) entry.job->AwaitOutcome().IgnoreError();
}

Trainer::Started Trainer::Train(const std::shared_ptr<OpenMap>& map,
                                const TrainingSettings& settings, bool from_scratch) {
  RETURN_IF_ERROR(ValidateTrainingSettings(settings));
  RETURN_IF_ERROR(CheckTrainable(*map));
  return Start(
      map,
      [settings, from_scratch](const BuildContext& context) -> absl::StatusOr<TrainingOutcome> {
        RETURN_IF_ERROR(StoreOfferedViews(context.map, context.blobs, context.limits));
        return TrainMap(context, settings, from_scratch);
      });
}

Trainer::Started Trainer::Repair(const std::shared_ptr<OpenMap>& map) {
  const ModelEntry damaged = map->state()->models.current.value_or(ModelEntry{});
  RETURN_IF_ERROR(ValidateTrainingSettings(damaged.settings));
  RETURN_IF_ERROR(CheckTrainable(*map));
  const auto build = [damaged](const BuildContext& context) {
    return TrainMap(context, damaged.settings, /*from_scratch=*/true, damaged.automatic);
  };
  return Start(map, build, /*by_server=*/true);
}

Trainer::Started Trainer::TrainRefreshed(const std::shared_ptr<OpenMap>& map) {
  const auto build = [](const BuildContext& context) -> absl::StatusOr<TrainingOutcome> {
    RETURN_IF_ERROR(StoreOfferedViews(context.map, context.blobs, context.limits));
    context.map.Refresh();
    const std::shared_ptr<const MapState> state = context.map.state();
    if (!CheckMayRefresh(*state).ok() || !state->needs_training()) return Untrained(*state);
    return TrainMap(context, state->models.current->settings, /*from_scratch=*/false,
                    /*automatic=*/true);
  };
  return Start(map, build, /*by_server=*/true);
}

Trainer::Started Trainer::EditAndRetrain(const std::shared_ptr<OpenMap>& map,
                                         std::function<absl::Status()> edit) {
  return Start(
      map,
      [edit = std::move(edit)](const BuildContext& context) -> absl::StatusOr<TrainingOutcome> {
        const std::uint64_t revision = context.map.state()->layout.revision;
        RETURN_IF_ERROR(edit());
        const std::shared_ptr<const MapState> state = context.map.state();
        // A needless training would cost the map the model that a rollback returns to.
        if (!state->models.current || state->views == 0 || state->layout.revision == revision) {
          return Untrained(*state);
        }
        auto trained = TrainMap(context, state->models.current->settings, /*from_scratch=*/false);
        RETURN_IF_ERROR(
            WithContext(trained.status(), "the change was made, but the training after it failed"));
        return trained;
      });
}

Trainer::Started Trainer::Realign(const std::shared_ptr<OpenMap>& map, Realignment realignment) {
  if (realignment.grid) RETURN_IF_ERROR(realignment.grid->Validate());
  return Start(map, [realignment = std::move(realignment)](const BuildContext& context) {
    return RealignMap(context, realignment);
  });
}

absl::Status Trainer::RollBack(OpenMap& map) {
  ASSIGN_OR_RETURN(const Lease lease, ClaimForPerson(map));
  RETURN_IF_ERROR(SwapWithPreviousModel(map));
  Log(Severity::kInfo, "model rolled back", {{"map", map.name()}});
  return absl::OkStatus();
}

absl::Status Trainer::Cancel(const OpenMap& map) const {
  if (const std::shared_ptr<TrainingJob> job = Find(map.id()); job && job->running()) {
    job->Cancel();
    job->AwaitOutcome().IgnoreError();
  } else if (absl::IsAborted(ClaimTraining(map).status())) {
    return FailedPrecondition("map '{}' is training on another server", map.name());
  }
  return absl::OkStatus();
}

absl::StatusOr<Lease> Trainer::ClaimForPerson(const OpenMap& map) const {
  // Whose job another server runs is not known, so on a map that refreshes any is waited for.
  const auto is_servers_own = [&] {
    const std::lock_guard lock(mutex_);
    const auto found = jobs_.find(map.id());
    if (found != jobs_.end() && found->second.job->running()) return found->second.by_server;
    return map.state()->layout.refresh_mode == RefreshMode::kOn;
  };
  while (true) {
    const bool was_own = is_servers_own();  // It may end just after the claim has failed.
    absl::StatusOr<Lease> lease = ClaimTraining(map);
    if (!absl::IsAborted(lease.status()) || !(was_own || is_servers_own())) return lease;
    SleepFor(std::chrono::milliseconds(100), map.closed());
    RETURN_IF_ERROR(map.why_closed());
  }
}

Trainer::Started Trainer::Start(const std::shared_ptr<OpenMap>& map, Build build, bool by_server) {
  ASSIGN_OR_RETURN(Lease lease, by_server ? ClaimTraining(*map) : ClaimForPerson(*map));
  auto job = std::make_shared<TrainingJob>(
      [this, map, lease = std::move(lease), build = std::move(build)](const JobControl& control) {
        return Run(*map, build, control);
      });
  const std::lock_guard lock(mutex_);
  jobs_[map->id()] = {map->closed(), job, by_server};
  return job;
}

absl::StatusOr<TrainingOutcome> Trainer::Run(OpenMap& map, const Build& build,
                                             const JobControl& control) {
  const SteadyClock::time_point start = SteadyClock::now();
  Log(Severity::kInfo, "training started", {{"map", map.name()}});
  std::stop_source stop;
  const auto request_stop = [&stop] { stop.request_stop(); };
  const std::stop_callback on_cancel(control.stop, request_stop);
  const std::stop_callback on_close(map.closed(), request_stop);

  absl::StatusOr<TrainingOutcome> outcome = [&]() -> absl::StatusOr<TrainingOutcome> {
    ASSIGN_OR_RETURN(const auto blobs, BlobWriter::Begin(map.store(), map.id()));
    return build({map, *blobs, limits_, threads_, {stop.get_token(), control.progress}});
  }();
  malloc_trim(0);  // Training needs far more memory than serving.

  const Seconds duration = SteadyClock::now() - start;
  if (outcome.ok()) {
    outcome->duration = duration;
    const std::shared_ptr<const MapState> state = map.state();
    outcome->topology = state->topology;
    outcome->passes = {state->passes.begin(), state->passes.end()};
    outcome->solved_frame = state->solved_frame();
    Log(Severity::kInfo, "training finished",
        {{"map", map.name()}, {"model_version", std::to_string(outcome->model_version)}});
  } else {
    if (map.closed().stop_requested()) outcome = map.why_closed();
    Log(Severity::kWarning, "training failed",
        {{"map", map.name()}, {"error", MessageOf(outcome.status())}});
  }
  observer_.OnTrainingEnded(map.name(), outcome.status(), duration);
  return outcome;
}

std::shared_ptr<TrainingJob> Trainer::Find(MapId map) const {
  const std::lock_guard lock(mutex_);
  const auto found = jobs_.find(map);
  return found == jobs_.end() ? nullptr : found->second.job;
}

bool Trainer::IsTraining(MapId map) const {
  const std::shared_ptr<TrainingJob> job = Find(map);
  return job && job->running();
}

void Trainer::Tidy() {
  const std::lock_guard lock(mutex_);
  std::erase_if(jobs_, [](const auto& entry) {
    return entry.second.map_closed.stop_requested() && !entry.second.job->running();
  });
}

}  // namespace wayfix
