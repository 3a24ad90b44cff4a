#include "client/eval/fleet.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <mutex>
#include <thread>

#include "client/eval/judge.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;
using Seconds = std::chrono::duration<double>;

// A frame's capture time is when it was submitted, so its result says how long it took.
Timestamp Now() { return Clock::now().time_since_epoch(); }

// Collects every robot's results. Thread-safe.
class Tally {
 public:
  void Begin(int robots) {
    const std::lock_guard lock(mutex_);
    began_ = Now();
    last_answers_.assign(robots, began_);
  }

  void Add(int robot, const v1::Result& result) {
    const std::lock_guard lock(mutex_);
    const Timestamp now = Now();
    latencies_ms_.push_back(
        Milliseconds(now - FromWire(result.capture_time()).value_or(now)).count());
    NoteGap(now - std::exchange(last_answers_[robot], now));
    AddTiming(result.timing());
    ++report_.frames_by_status[StatusInWords(result.status())];
    report_.landmarks_added += std::ranges::count(
        result.landmarks(), v1::LandmarkReport::EVENT_ADDED, &v1::LandmarkReport::event);
    report_.learning_paused += result.learning().outcome() == v1::Learning::OUTCOME_PAUSED;
    if (result.status() == v1::STATUS_BAD_FRAME && report_.first_bad_frame.empty()) {
      report_.first_bad_frame = fmt::format("{}: {}", result.source(), result.reason());
    }
  }

  FleetReport Finish(Seconds planned) {
    const std::lock_guard lock(mutex_);
    for (const Timestamp last : last_answers_) NoteGap(began_ + planned - last);
    const Seconds taken = std::max<Seconds>(planned, std::ranges::max(last_answers_) - began_);
    report_.frames_per_second = latencies_ms_.size() / taken.count();
    for (std::size_t i = 0; i < timing_sums_.size(); ++i) {
      const std::string name(v1::Timing::descriptor()->field(i)->name());
      report_.server_ms.emplace_back(
          name.substr(0, name.rfind('_')),
          timing_sums_[i] / std::max<std::size_t>(latencies_ms_.size(), 1));
    }
    report_.latency_ms = Percentiles::Of(std::move(latencies_ms_));
    return std::move(report_);
  }

 private:
  void NoteGap(Milliseconds gap) {
    report_.longest_gap_ms = std::max(report_.longest_gap_ms, gap.count());
  }

  void AddTiming(const v1::Timing& timing) {
    for (std::size_t i = 0; i < timing_sums_.size(); ++i) {
      timing_sums_[i] +=
          v1::Timing::GetReflection()->GetFloat(timing, v1::Timing::descriptor()->field(i));
    }
  }

  std::mutex mutex_;
  Timestamp began_{};
  std::vector<Timestamp> last_answers_;
  std::vector<double> latencies_ms_;
  std::vector<double> timing_sums_ = std::vector<double>(v1::Timing::descriptor()->field_count());
  FleetReport report_;
};

absl::Status WaitUntilOpen(const std::deque<LiveClient>& robots) {
  const Clock::time_point deadline = Clock::now() + 30s;
  for (const LiveClient& robot : robots) {
    while (absl::IsUnavailable(robot.status()) && Clock::now() < deadline) {
      std::this_thread::sleep_for(5ms);
    }
    RETURN_IF_ERROR(robot.status());
  }
  return absl::OkStatus();
}

std::uint64_t Unsettled(const LiveCounts& counts) {
  return counts.submitted - counts.answered - counts.skipped - counts.late - counts.lost;
}

// Whatever is still out after this would be late.
void WaitForLastResults(const std::deque<LiveClient>& robots) {
  const Clock::time_point deadline = Clock::now() + LiveOptions().max_age;
  for (const LiveClient& robot : robots) {
    while (Unsettled(robot.counts()) > 0 && Clock::now() < deadline) {
      std::this_thread::sleep_for(5ms);
    }
  }
}

// 0, 1, ..., count - 1, count - 2, ..., 1, 0, 1, ...
std::size_t ToAndFro(std::size_t step, std::size_t count) {
  const std::size_t lap = std::max<std::size_t>(2 * (count - 1), 1);
  return std::min(step % lap, lap - (step % lap));
}

}  // namespace

double FleetReport::Fairness() const {
  double sum = 0;
  double squares = 0;
  for (const double answered : answered_by_robot) {
    sum += answered;
    squares += answered * answered;
  }
  return squares > 0 ? sum * sum / (answered_by_robot.size() * squares) : 0;
}

absl::StatusOr<FleetReport> DriveFleet(const ConnectionOptions& server,
                                       const v1::StreamStart& start,
                                       std::span<const v1::Frame> frames,
                                       const FleetOptions& options,
                                       const std::function<void(double)>& on_progress) {
  Tally tally;
  std::deque<LiveClient> robots;
  for (int i = 0; i < options.robots; ++i) {
    v1::StreamStart own = start;
    own.set_robot(fmt::format("{}-{}", start.robot(), i + 1));
    robots.emplace_back(server, std::move(own),
                        [&tally, i](const v1::Result& result) { tally.Add(i, result); });
  }
  RETURN_IF_ERROR(WaitUntilOpen(robots));

  tally.Begin(options.robots);
  const Clock::time_point began = Clock::now();
  const double turns_per_second = options.rate_hz * options.robots;
  for (std::size_t turn = 0; turn / turns_per_second < options.seconds; ++turn) {
    const std::size_t robot = turn % robots.size();
    const std::size_t step = (robot * frames.size() / robots.size()) + (turn / robots.size());
    v1::Frame frame = frames[ToAndFro(step, frames.size())];
    on_progress(turn / turns_per_second);
    std::this_thread::sleep_until(began + Seconds(turn / turns_per_second));
    if (robots[robot].gave_up()) return robots[robot].status();
    *frame.mutable_capture_time() = ToWire(Now());
    robots[robot].Submit(std::move(frame));
  }
  WaitForLastResults(robots);

  std::vector<LiveCounts> counts;
  for (; !robots.empty(); robots.pop_front()) counts.push_back(robots.front().counts());
  FleetReport report = tally.Finish(Seconds(options.seconds));
  for (const LiveCounts& each : counts) {
    report.answered_by_robot.push_back(each.answered);
    report.counts.submitted += each.submitted;
    report.counts.answered += each.answered;
    report.counts.skipped += each.skipped;
    report.counts.late += each.late + Unsettled(each);
    report.counts.lost += each.lost;
    report.counts.streams += each.streams;
  }
  return report;
}

}  // namespace wayfix::client
