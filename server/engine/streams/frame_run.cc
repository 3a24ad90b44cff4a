#include "server/engine/streams/frame_run.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "server/log/log.h"
#include "server/pipeline/map_choice.h"
#include "server/store/landmark_records.h"

namespace wayfix {
namespace {

// A conflict means that another robot got through, so only a crowd on one spot comes to this many.
constexpr int kMaxConflicts = 16;
constexpr std::uint64_t kReservedIds = 256;

class FrameRun : public std::enable_shared_from_this<FrameRun> {
 public:
  FrameRun(QueuedFrame frame, Workbench& bench, std::function<void(FrameResult)> done)
      : sent_(**std::move(frame.frame)),
        arrival_(frame.arrival),
        bench_(bench),
        done_(std::move(done)),
        result_{.ticket = std::move(frame.ticket)} {}

  void Start() {
    Lap(kQueueStage);
    Guarded(&FrameRun::Look);
  }

 private:
  using Step = void (FrameRun::*)();

  OpenMap& open_map() const { return *bench_.map().open; }

  PipelineContext Context() {
    return {.map = *map_,
            .shards = open_map(),
            .options = bench_.setup.options,
            .memory = bench_.memory,
            .finished = [this](Stage stage) { Lap(stage); }};
  }

  absl::Status PerceiveInLikeliestMap() {
    map_ = open_map().state();
    ASSIGN_OR_RETURN(seen_, Perceive(sent_, bench_.decoders[sent_.camera], Context()));
    return absl::OkStatus();
  }

  absl::Status ChooseMap() {
    std::vector<std::shared_ptr<const MapState>> states;
    std::vector<const MapSnapshot*> snapshots;
    snapshots.reserve(bench_.maps.size());
    for (const Workbench::Map& each : bench_.maps) {
      snapshots.push_back(
          states.emplace_back(&each == &bench_.map() ? map_ : each.open->state()).get());
    }
    MapBelief& belief = bench_.map_belief;
    const int perceived = belief.leader();
    for (const auto& [map, candidate] : CompareMaps(seen_, snapshots, belief)) {
      result_.other_maps.push_back({bench_.maps[map].open->name(), states[map], candidate});
    }
    Lap(kPlaceStage);
    if (belief.leader() != perceived) {
      bench_.memory = InAnotherMap(bench_.memory);
      // The robot's estimate was of the other map.
      sent_.pose_belief.reset();
      RETURN_IF_ERROR(PerceiveInLikeliestMap());
    }
    seen_.map_probability = belief.probability(belief.leader());
    return absl::OkStatus();
  }

  void Look() {
    // Each camera without a mount sends its own odometry, and only one can stand for the robot.
    if (sent_.camera != 0 && !bench_.setup.cameras[sent_.camera].base_from_camera)
      sent_.odom_from_base.reset();
    const bool several = bench_.maps.size() > 1;
    if (several && bench_.setup.options.independent)
      bench_.map_belief = MapBelief(bench_.maps.size());
    if (!sent_.belief_map.empty() && !bench_.TellMap(sent_.belief_map)) {
      return Refuse(fmt::format("the pose belief: the stream has no map '{}'", sent_.belief_map));
    }
    absl::Status seen = PerceiveInLikeliestMap();
    if (seen.ok() && several) seen = ChooseMap();
    if (!seen.ok()) return Refuse(MessageOf(seen));
    if (bench_.setup.options.mode != LandmarkMode::kLearn) return Recognize();
    result_.learning.emplace();
    Learn();
  }

  void Recognize() {
    conclusion_ = Conclude(seen_, nullptr, Context());
    Answer();
  }

  void Learn() {
    if (const absl::Status allowed = CheckMayLearn(); !allowed.ok()) return Pause(allowed);
    if (bench_.map().end_id.value - bench_.map().next_id.value < kMaxAdditions) return ReserveIds();
    const Learner learner{bench_.setup.robot, UnixNow(), bench_.shard_capacity,
                          bench_.map().next_id};
    conclusion_ = Conclude(seen_, &learner, Context());
    // What is learned without the frame's place or pose would be filed wrongly for good.
    if (const absl::Status unread = ModelReadError(); !unread.ok()) return Pause(unread);
    if (bench_.maps.size() > 1 && conclusion_.answer.place.status != FrameStatus::kLocalized) {
      return Pause(Unavailable("a stream with several maps learns only where it is localized"));
    }
    // An unreachable log is left to refuse even an empty change set, and so to say why.
    if (conclusion_.changes.empty() && open_map().store().log.health().reachable) {
      return AnswerCommitted();
    }

    ChangeSet change(open_map().id());
    change.Expect(Key(change.map, Kind::kEpoch), map_->epoch.version);
    const absl::Status written =
        WriteLandmarkChanges(records(), conclusion_.changes, learner.now, change);
    if (!written.ok()) return Pause(written);
    Lap(kLandmarksStage);
    Commit(std::move(change), [this](const absl::Status& outcome) {
      // Only a conflict proves that the ids were not stored: an overdue commit may yet be.
      if (!absl::IsAborted(outcome))
        bench_.map().next_id.value += conclusion_.changes.additions.size();
      outcome.ok() ? AnswerCommitted() : TryAgainOrPause(outcome);
    });
  }

  void ReserveIds() {
    ChangeSet change(open_map().id());
    const absl::StatusOr<LandmarkId> first = ReserveLandmarkIds(records(), kReservedIds, change);
    if (!first.ok()) return Pause(first.status());
    Commit(std::move(change), [this, first = *first](const absl::Status& outcome) {
      if (!outcome.ok()) return TryAgainOrPause(outcome);
      bench_.map().next_id = first;
      bench_.map().end_id = {first.value + kReservedIds};
      Resume(&FrameRun::Learn);
    });
  }

  absl::Status CheckMayLearn() const {
    RETURN_IF_ERROR(open_map().commits().CheckNoneOverdue(open_map().id()));
    RETURN_IF_ERROR(WithContext(map_->read_error, "the map could not be read"));
    RETURN_IF_ERROR(map_->CheckPosesAreTrained());
    ASSIGN_OR_RETURN(const Epoch epoch, ReadEpoch(records(), open_map().id()));
    if (epoch.version == map_->epoch.version && epoch.learning_paused_until < UnixNow()) {
      return absl::OkStatus();
    }
    return Unavailable("the map is being edited");
  }

  void Commit(ChangeSet change, ChangeLog::Done then) {
    open_map().commits().Commit(
        std::move(change), open_map().name(),
        CommitWatch::kFramePatience - result_.times[kCommitStage],
        [self = shared_from_this(), then = std::move(then)](absl::Status outcome) {
          self->Lap(kCommitStage);
          then(std::move(outcome));
        });
  }

  void TryAgainOrPause(const absl::Status& outcome) {
    const bool conflict = absl::IsAborted(outcome);
    if (conflict && ++result_.learning->conflicts < kMaxConflicts) return Resume(&FrameRun::Learn);
    result_.learning->reason =
        conflict ? "other robots keep changing these landmarks" : MessageOf(outcome);
    Resume(&FrameRun::Recognize);
  }

  void Pause(const absl::Status& why) {
    result_.learning->reason = MessageOf(why);
    Recognize();
  }

  void Resume(Step step) {
    bench_.pool.Post(bench_.setup.pacing, [self = shared_from_this(), step] {
      self->Lap(kQueueStage);
      self->Guarded(step);
    });
  }

  // One odd frame must not end the process, whatever OpenCV makes of it.
  void Guarded(Step step) try { (this->*step)(); } catch (const std::exception& error) {
    Log(Severity::kError, "frame failed",
        {{"map", open_map().name()}, {"source", result_.ticket.source}, {"error", error.what()}});
    Refuse(fmt::format("the server could not process the frame ({})", error.what()));
  }

  void AnswerCommitted() {
    const absl::Status& error = conclusion_.landmark_error;
    result_.learning->committed = error.ok();
    result_.learning->reason =
        error.ok() ? std::string(conclusion_.answer.not_adding) : MessageOf(error);
    Answer();
  }

  void Answer() {
    if (absl::IsDataLoss(conclusion_.model_error)) {
      open_map().Distrust(*map_->model, conclusion_.model_error);
    }
    if (conclusion_.model_error.ok()) open_map().health().Count(conclusion_.answer, *map_);
    TallyFrame();
    if (conclusion_.answer.place.status == FrameStatus::kLocalized)
      bench_.map_belief.Found(conclusion_.answer.tracked.has_value());
    if (bench_.setup.options.refresh) {
      result_.refreshing =
          bench_.refresher.Consider({open_map(), *map_, result_.ticket, bench_.setup.robot, sent_,
                                     seen_, conclusion_, bench_.pool.memory().offered_views});
    }
    bench_.memory = std::move(conclusion_.memory);
    result_.answer = std::move(conclusion_.answer);
    result_.reason = Trouble();
    result_.map = map_;
    result_.matches = FrameMatches(seen_, conclusion_, result_.answer, *map_);
    const Frame& frame = seen_.frame;
    result_.camera_from_base = frame.base_from_camera.value_or(Rigid3{}).Inverse();
    result_.picture = frame.color.empty() ? cv::Mat(frame.grey) : cv::Mat(frame.color);
    for (const LandmarkReport& landmark : result_.answer.landmarks) {
      result_.sent_boxes.push_back(bench_.decoders[frame.camera].ToSentPixels(landmark.box));
    }
    Finish();
  }

  // A parked robot's frames do not count, and a moving one's do even if they are blank.
  void TallyFrame() {
    constexpr double kLeastTravel = 0.01;  // In metres and radians, by odometry.
    const bool moving =
        conclusion_.answer.shows_something_new || seen_.travel.value_or(0) > kLeastTravel;
    if (!moving || bench_.setup.options.independent) return;
    const bool pose_sought = seen_.frame.pinhole && bench_.setup.options.mode != LandmarkMode::kOff;
    open_map().tallies().Count(conclusion_.answer, pose_sought, seen_.frame.base_from_camera,
                               *map_);
  }

  absl::Status ModelReadError() const {
    if (absl::IsDataLoss(conclusion_.model_error)) return absl::OkStatus();
    return WithContext(conclusion_.model_error, "the model could not be read for this frame");
  }

  std::string Trouble() const {
    constexpr std::string_view kUnusable = "the model cannot be used until it is trained again";
    absl::Status first = ModelReadError();
    first.Update(WithContext(conclusion_.model_error, kUnusable));
    first.Update(WithContext(map_->model_damage, kUnusable));
    first.Update(WithContext(conclusion_.landmark_error, "the landmarks cannot be used"));
    if (!first.ok() || map_->model) return MessageOf(first);
    return map_->read_error.ok() ? "the map has not been trained" : map_->Problem();
  }

  void Refuse(std::string reason) {
    result_.answer = {.place = {.status = FrameStatus::kBadFrame}};
    result_.reason = std::move(reason);
    result_.learning.reset();
    Finish();
  }

  void Finish() {
    result_.map_name = open_map().name();
    result_.total_time = SteadyClock::now() - arrival_;
    std::exchange(done_, nullptr)(std::move(result_));
  }

  void Lap(Stage stage) {
    const SteadyClock::time_point now = SteadyClock::now();
    result_.times[stage] += now - std::exchange(last_lap_, now);
  }

  const Records& records() const { return open_map().store().records(); }

  SentFrame sent_;
  const SteadyClock::time_point arrival_;
  Workbench& bench_;
  std::function<void(FrameResult)> done_;
  std::shared_ptr<const MapState>
      map_;  // The likeliest, as it was when the frame was perceived in it.

  SteadyClock::time_point last_lap_ = arrival_;
  Perception seen_;
  Conclusion conclusion_;
  FrameResult result_;
};

}  // namespace

Workbench::Workbench(StreamSetup stream_setup, std::span<const std::shared_ptr<OpenMap>> open_maps,
                     const Limits& limits, WorkerPool& worker_pool)
    : setup(std::move(stream_setup)),
      shard_capacity(limits.shard_landmarks),
      pool(worker_pool),
      map_belief(open_maps.size()),
      refresher(limits) {
  for (const std::shared_ptr<OpenMap>& open : open_maps) maps.push_back({open});
  for (const Camera& camera : setup.cameras) decoders.emplace_back(camera, limits.image_pixels);
  if (setup.resume && TellMap(setup.resume->map)) {
    memory.tracker =
        Tracker(setup.resume->map_from_base, setup.resume->odom_from_base, setup.options.tracker);
  }
}

bool Workbench::TellMap(std::string_view name) {
  const auto named = std::ranges::find(
      maps, name, [](const Map& each) -> std::string_view { return each.open->name(); });
  if (named == maps.end()) return false;
  if (&*named != &map()) memory = InAnotherMap(memory);
  map_belief.Tell(named - maps.begin());
  return true;
}

void RunFrame(QueuedFrame frame, Workbench& bench, std::function<void(FrameResult)> done) {
  std::make_shared<FrameRun>(std::move(frame), bench, std::move(done))->Start();
}

}  // namespace wayfix
