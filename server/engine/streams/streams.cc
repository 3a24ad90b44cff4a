#include "server/engine/streams/streams.h"

#include <algorithm>
#include <future>
#include <utility>

namespace wayfix {
namespace {

class FirstResult : public StreamListener {
 public:
  void OnResult(const FrameResult& result) override { Settle(result); }
  void OnEnd(const absl::Status& reason) override {
    if (!reason.ok()) Settle(reason);
  }

  absl::StatusOr<FrameResult> Await() { return future_.get(); }

 private:
  void Settle(absl::StatusOr<FrameResult> outcome) {
    std::call_once(settled_, [&] { promise_.set_value(std::move(outcome)); });
  }

  std::once_flag settled_;
  std::promise<absl::StatusOr<FrameResult>> promise_;
  std::future<absl::StatusOr<FrameResult>> future_ = promise_.get_future();
};

}  // namespace

Streams::Streams(const OpenMaps& maps, const Limits& limits, WorkerPool& pool, Observer& observer)
    : maps_(maps), limits_(limits), pool_(pool), observer_(observer) {}

Streams::~Streams() {
  std::unique_lock lock(living_mutex_);
  gone_.wait(lock, [this] { return living_ == 0; });
}

absl::StatusOr<std::shared_ptr<Stream>> Streams::Open(StreamSetup setup,
                                                      std::shared_ptr<StreamListener> listener) {
  if (!setup.robot.empty()) RETURN_IF_ERROR(limits_.CheckName("the robot's name", setup.robot));
  std::vector<std::shared_ptr<OpenMap>> maps;
  for (const std::string& name : setup.Maps()) {
    ASSIGN_OR_RETURN(maps.emplace_back(), maps_.Find(name));
    RETURN_IF_ERROR(maps.back()->state()->topology_damage);
  }

  std::unique_lock lock(mutex_);
  const std::shared_ptr<Stream> replaced = FindReplaced(setup, maps.front()->id());
  if (!replaced) RETURN_IF_ERROR(CheckCount("streams", open_.size() + 1, limits_.streams));
  auto stream = std::make_shared<Stream>(Workbench(std::move(setup), maps, limits_, pool_), limits_,
                                         std::move(listener), MakeHooks());
  open_.erase(replaced.get());
  open_.emplace(stream.get(), stream);
  lock.unlock();

  if (replaced) {
    replaced->End(
        Aborted("a newer stream of robot '{}' has replaced this one", stream->setup().robot));
  }
  stream->EndWhenAMapCloses();
  return stream;
}

std::shared_ptr<Stream> Streams::FindReplaced(const StreamSetup& setup, MapId map) const {
  if (setup.pacing != Pacing::kLive || setup.robot.empty()) return nullptr;
  for (const auto& [key, stream] : open_) {
    const StreamSetup& older = stream->setup();
    if (older.pacing == Pacing::kLive && older.robot == setup.robot && older.owner == setup.owner &&
        stream->Uses(map)) {
      return stream;
    }
  }
  return nullptr;
}

Stream::Hooks Streams::MakeHooks() {
  const auto count = [this](int change) {
    const std::lock_guard lock(living_mutex_);
    living_ += change;
    gone_.notify_all();
  };
  count(1);
  return {.answered =
              [this](const StreamSetup& setup, const FrameResult& result) {
                board_.Note(setup, result);
                observer_.OnResult(setup, result);
              },
          .ended =
              [this](Stream& stream) {
                const std::lock_guard lock(mutex_);
                open_.erase(&stream);
              },
          .held = std::shared_ptr<void>(this, [count](void*) { count(-1); })};
}

absl::StatusOr<FrameResult> Streams::AnswerOne(StreamSetup setup, Ticket ticket,
                                               absl::StatusOr<SentFrame> frame) {
  const auto listener = std::make_shared<FirstResult>();
  ASSIGN_OR_RETURN(const std::shared_ptr<Stream> stream, Open(std::move(setup), listener));
  stream->Submit(std::move(ticket), std::move(frame));
  absl::StatusOr<FrameResult> result = listener->Await();
  stream->End(absl::OkStatus());
  return result;
}

std::size_t Streams::CountOn(MapId map) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(open_, [&](const auto& entry) { return entry.second->Uses(map); });
}

}  // namespace wayfix
