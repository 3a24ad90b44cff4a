#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "server/engine/engine.h"

namespace wayfix {

// Counts what the engine does, for Prometheus. Thread-safe.
class Metrics : public Observer {
 public:
  explicit Metrics(std::optional<std::chrono::sys_seconds> certificate_expiry);
  ~Metrics() override;

  void OnResult(const StreamSetup& stream, const FrameResult& result) override;
  void OnTrainingEnded(const std::string& map, const absl::Status& outcome,
                       Seconds duration) override;

  // The counts and the engine's present state, in Prometheus's text format.
  std::string Scrape(Engine& engine);

 private:
  struct Series;

  const std::optional<std::chrono::sys_seconds> certificate_expiry_;
  const std::unique_ptr<Series> series_;
};

}  // namespace wayfix
