#pragma once

#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "server/engine/engine.h"
#include "tests/server/engine/faulty_records.h"
#include "tests/support/expect.h"

namespace wayfix::testing {

SentFrame AsSent(const Frame& frame);

// The far end of one stream.
class Robot : public StreamListener {
 public:
  void Send(const Frame& frame, int camera = 0);
  // Waits for that many results, or for the end.
  std::vector<FrameResult> Await(std::size_t count);
  FrameResult Ask(const Frame& frame);
  absl::Status AwaitEnd();

  void OnResult(const FrameResult& result) override;
  void OnEnd(const absl::Status& reason) override;

  std::weak_ptr<Stream> stream;

 private:
  std::uint64_t sent_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<FrameResult> results_;
  std::optional<absl::Status> end_;
};

// An engine with two workers and an empty map "site", on records in memory.
class EngineTest : public ::testing::Test {
 protected:
  EngineTest();

  void Restart();
  std::shared_ptr<Robot> Connect(StreamSetup setup = {});
  std::shared_ptr<Robot> ConnectLearner(const std::string& name);
  // A place for each of PanAcross's first photographs.
  void AddPlaces(int count);
  absl::Status Train();
  // No frame is looked at until the result is destroyed.
  std::shared_ptr<void> OccupyWorkers();

  std::shared_ptr<OpenMap> map() const { return engine_->maps().Find("site").value(); }

  FaultyRecords* records_ = new FaultyRecords;
  OwnedStore owned_{std::unique_ptr<Records>(records_)};
  Observer observer_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace wayfix::testing
