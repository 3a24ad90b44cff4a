#include "tests/server/engine/engine_rig.h"

#include <latch>
#include <utility>

#include "server/engine/edits/view_upload.h"
#include "server/engine/edits/whole_maps.h"
#include "server/log/log.h"
#include "tests/server/landmark/gallery.h"
#include "tests/server/training/view_set.h"

namespace wayfix::testing {
namespace {

ImageData Raw(const char* encoding, const cv::Mat& pixels) {
  const cv::Mat packed = pixels.clone();
  return {encoding, std::string(packed.datastart, packed.dataend), pixels.cols, pixels.rows};
}

}  // namespace

SentFrame AsSent(const Frame& frame) {
  SentFrame sent{{frame.color.empty() ? Raw("mono8", frame.grey) : Raw("bgr8", frame.color)}};
  if (!frame.depth_m.empty()) sent.data.range = {RangeKind::kDepth, Raw("32FC1", frame.depth_m), 1};
  return sent;
}

void Robot::Send(const Frame& frame, int camera) {
  SentFrame sent = AsSent(frame);
  sent.camera = camera;
  if (const std::shared_ptr<Stream> open = stream.lock()) open->Submit({sent_++}, std::move(sent));
}

std::vector<FrameResult> Robot::Await(std::size_t count) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return results_.size() >= count || end_; });
  return results_;
}

FrameResult Robot::Ask(const Frame& frame) {
  Send(frame);
  return Await(sent_).at(sent_ - 1);
}

absl::Status Robot::AwaitEnd() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return end_.has_value(); });
  return *end_;
}

void Robot::OnResult(const FrameResult& result) {
  const std::lock_guard lock(mutex_);
  results_.push_back(result);
  changed_.notify_all();
}

void Robot::OnEnd(const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  end_ = reason;
  changed_.notify_all();
}

EngineTest::EngineTest() {
  SetLeastSeverity(Severity::kError);
  Restart();
  EXPECT_OK(CreateMap(engine_->maps(), "site", engine_->limits()));
}

void EngineTest::Restart() {
  engine_.reset();
  engine_ = Engine::Start(owned_.store(), {.workers = 2}, observer_).value();
}

std::shared_ptr<Robot> EngineTest::Connect(StreamSetup setup) {
  auto robot = std::make_shared<Robot>();
  setup.map = "site";
  robot->stream = engine_->streams().Open(std::move(setup), robot).value();
  return robot;
}

std::shared_ptr<Robot> EngineTest::ConnectLearner(const std::string& name) {
  return Connect({.robot = name,
                  .cameras = {{Calibration{Gallery::kPinhole}}},
                  .pacing = Pacing::kBatch,
                  .options = {.mode = LandmarkMode::kLearn}});
}

void EngineTest::AddPlaces(int count) {
  constexpr int kViews = 5;
  const auto upload =
      ViewUpload::Begin(map(), "walk", {}, engine_->limits(), engine_->workers()).value();
  for (int place = 1; place <= count; ++place) {
    for (int view = 0; view < kViews; ++view) {
      EXPECT_OK(upload->Add("view", NewView{AsSent(PanAcross(place, view / (kViews - 1.0))).data,
                                            std::to_string(place)}));
    }
  }
  EXPECT_OK(upload->Finish());
}

absl::Status EngineTest::Train() {
  ASSIGN_OR_RETURN(const auto job, engine_->trainer().Train(map(), {}, /*from_scratch=*/false));
  return job->AwaitOutcome().status();
}

std::shared_ptr<void> EngineTest::OccupyWorkers() {
  const auto release = std::make_shared<std::promise<void>>();
  const std::shared_future<void> released = release->get_future();
  const auto occupied = std::make_shared<std::latch>(engine_->workers().size());
  for (int i = 0; i < engine_->workers().size(); ++i) {
    engine_->workers().Post(Pacing::kLive, [released, occupied] {
      occupied->count_down();
      released.wait();
    });
  }
  occupied->wait();
  return release;  // A promise that is dropped wakes those who wait.
}

}  // namespace wayfix::testing
