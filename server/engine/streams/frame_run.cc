#include "server/engine/streams/frame_run.h"

#include <exception>
#include <utility>

#include "server/log/log.h"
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
        map_(bench.map->state()),
        context_{.map = *map_,
                 .shards = *bench.map,
                 .options = bench.setup.options,
                 .memory = bench.memory,
                 .finished = [this](Stage stage) { Lap(stage); }},
        result_{.ticket = std::move(frame.ticket)} {}

  void Start() {
    Lap(kQueueStage);
    Guarded(&FrameRun::Look);
  }

 private:
  using Step = void (FrameRun::*)();

  void Look() {
    absl::StatusOr<Perception> seen = Perceive(sent_, bench_.decoders[sent_.camera], context_);
    if (!seen.ok()) return Refuse(MessageOf(seen.status()));
    seen_ = *std::move(seen);
    if (bench_.setup.options.mode != LandmarkMode::kLearn) return Recognize();
    result_.learning.emplace();
    Learn();
  }

  void Recognize() {
    conclusion_ = Conclude(seen_, nullptr, context_);
    Answer();
  }

  void Learn() {
    if (const absl::Status allowed = CheckMayLearn(); !allowed.ok()) return Pause(allowed);
    if (bench_.end_id.value - bench_.next_id.value < kMaxAdditions) return ReserveIds();
    const Learner learner{bench_.setup.robot, UnixNow(), bench_.shard_capacity, bench_.next_id};
    conclusion_ = Conclude(seen_, &learner, context_);
    // What is learned without the frame's place or pose would be filed wrongly for good.
    if (const absl::Status unread = ModelReadError(); !unread.ok()) return Pause(unread);
    // An unreachable log is left to refuse even an empty change set, and so to say why.
    if (conclusion_.changes.empty() && bench_.map->store().log.health().reachable) {
      return AnswerCommitted();
    }

    ChangeSet change(bench_.map->id());
    change.Expect(Key(change.map, Kind::kEpoch), map_->epoch.version);
    const absl::Status written =
        WriteLandmarkChanges(records(), conclusion_.changes, learner.now, change);
    if (!written.ok()) return Pause(written);
    Lap(kLandmarksStage);
    Commit(std::move(change), [this](const absl::Status& outcome) {
      // Only a conflict proves that the ids were not stored: an overdue commit may yet be.
      if (!absl::IsAborted(outcome)) bench_.next_id.value += conclusion_.changes.additions.size();
      outcome.ok() ? AnswerCommitted() : TryAgainOrPause(outcome);
    });
  }

  void ReserveIds() {
    ChangeSet change(bench_.map->id());
    const absl::StatusOr<LandmarkId> first = ReserveLandmarkIds(records(), kReservedIds, change);
    if (!first.ok()) return Pause(first.status());
    Commit(std::move(change), [this, first = *first](const absl::Status& outcome) {
      if (!outcome.ok()) return TryAgainOrPause(outcome);
      bench_.next_id = first;
      bench_.end_id = {first.value + kReservedIds};
      Resume(&FrameRun::Learn);
    });
  }

  absl::Status CheckMayLearn() const {
    RETURN_IF_ERROR(bench_.map->commits().CheckNoneOverdue(bench_.map->id()));
    RETURN_IF_ERROR(WithContext(map_->read_error, "the map could not be read"));
    RETURN_IF_ERROR(map_->CheckPosesAreTrained());
    ASSIGN_OR_RETURN(const Epoch epoch, ReadEpoch(records(), bench_.map->id()));
    if (epoch.version == map_->epoch.version && epoch.learning_paused_until < UnixNow()) {
      return absl::OkStatus();
    }
    return Unavailable("the map is being edited");
  }

  void Commit(ChangeSet change, ChangeLog::Done then) {
    bench_.map->commits().Commit(
        std::move(change), bench_.map->name(),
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
        {{"map", bench_.setup.map}, {"source", result_.ticket.source}, {"error", error.what()}});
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
      bench_.map->Distrust(*map_->model, conclusion_.model_error);
    }
    if (conclusion_.model_error.ok()) bench_.map->health().Count(conclusion_.answer, *map_);
    bench_.memory = std::move(conclusion_.memory);
    result_.answer = std::move(conclusion_.answer);
    result_.reason = Trouble();
    result_.map = map_;
    const Frame& frame = seen_.frame;
    result_.camera_from_base = frame.base_from_camera.value_or(Rigid3{}).Inverse();
    result_.picture = frame.color.empty() ? cv::Mat(frame.grey) : cv::Mat(frame.color);
    for (const LandmarkReport& landmark : result_.answer.landmarks) {
      result_.sent_boxes.push_back(bench_.decoders[frame.camera].ToSentPixels(landmark.box));
    }
    Finish();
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
    result_.total_time = SteadyClock::now() - arrival_;
    std::exchange(done_, nullptr)(std::move(result_));
  }

  void Lap(Stage stage) {
    const SteadyClock::time_point now = SteadyClock::now();
    result_.times[stage] += now - std::exchange(last_lap_, now);
  }

  const Records& records() const { return bench_.map->store().records(); }

  const SentFrame sent_;
  const SteadyClock::time_point arrival_;
  Workbench& bench_;
  std::function<void(FrameResult)> done_;
  const std::shared_ptr<const MapState> map_;
  const PipelineContext context_;

  SteadyClock::time_point last_lap_ = arrival_;
  Perception seen_;
  Conclusion conclusion_;
  FrameResult result_;
};

}  // namespace

Workbench::Workbench(StreamSetup stream_setup, std::shared_ptr<OpenMap> open_map,
                     const Limits& limits, WorkerPool& worker_pool)
    : setup(std::move(stream_setup)),
      map(std::move(open_map)),
      shard_capacity(limits.shard_landmarks),
      pool(worker_pool) {
  for (const Camera& camera : setup.cameras) decoders.emplace_back(camera, limits.image_pixels);
}

void RunFrame(QueuedFrame frame, Workbench& bench, std::function<void(FrameResult)> done) {
  std::make_shared<FrameRun>(std::move(frame), bench, std::move(done))->Start();
}

}  // namespace wayfix
