#include "tests/client/sdk/scripted_server.h"

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <thread>

#include <grpcpp/server_builder.h>

#include "common/status.h"
#include "tests/client/sdk/planar_poses.h"
#include "wayfix/v1/localization_service.grpc.pb.h"

namespace wayfix::testing {
namespace {

std::string Header(const grpc::ServerContext& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

v1::LocalizeResponse Answer(const v1::Frame& frame) {
  v1::LocalizeResponse response;
  if (frame.has_odom_from_base()) {
    *response.mutable_result() = TrackedAt(100 + frame.odom_from_base().position().x(), 0, 0);
  }
  response.mutable_result()->set_sequence(frame.sequence());
  response.mutable_result()->set_map("upstairs");
  response.mutable_result()->set_status(v1::STATUS_LOCALIZED);
  v1::Candidate& candidate = *response.mutable_result()->add_candidates();
  candidate.set_place("hall");
  candidate.set_view_id(7);
  candidate.set_probability(0.8);
  candidate.set_map("upstairs");
  response.mutable_result()->add_candidates()->set_map("downstairs");
  return response;
}

}  // namespace

class ScriptedServer::Service : public v1::LocalizationService::Service {
 public:
  grpc::Status Localize(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::LocalizeResponse, v1::LocalizeRequest>* stream) override {
    {
      const std::lock_guard lock(mutex);
      seen.robot_headers.push_back(Header(*context, "x-robot-id"));
      seen.authorization_headers.push_back(Header(*context, "authorization"));
      if (!refusal.ok()) return {static_cast<grpc::StatusCode>(refusal.code()), MessageOf(refusal)};
    }
    v1::LocalizeRequest request;
    stream->Read(&request);
    {
      const std::lock_guard lock(mutex);
      seen.starts.push_back(request.start());
    }
    v1::LocalizeResponse started;
    started.mutable_started()->mutable_odometry_noise()->set_position_m(0.1);
    started.mutable_started()->set_max_sigma_m(3);
    stream->Write(started);

    // Each answer waits for the one before it, while the reading goes on.
    std::future<void> last_answer;
    while (stream->Read(&request)) {
      const std::lock_guard lock(mutex);
      seen.frames.push_back(request.frame());
      last_answer = std::async(std::launch::async, [=, this, before = std::move(last_answer),
                                                    answer = Answer(request.frame())] {
        if (before.valid()) before.wait();
        Eventually([&] { return !held || context->IsCancelled(); });
        stream->Write(answer);
      });
    }
    return grpc::Status::OK;
  }

  std::mutex mutex;
  Seen seen;
  absl::Status refusal;
  std::atomic<bool> held = false;
  std::string address;
  std::unique_ptr<grpc::Server> server;
};

ScriptedServer::ScriptedServer() : service_(std::make_unique<Service>()) {
  int port = 0;
  service_->server = grpc::ServerBuilder()
                         .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                         .RegisterService(service_.get())
                         .BuildAndStart();
  service_->address = fmt::format("127.0.0.1:{}", port);
}

ScriptedServer::~ScriptedServer() { service_->server->Shutdown(std::chrono::system_clock::now()); }

const std::string& ScriptedServer::address() const { return service_->address; }

ScriptedServer::Seen ScriptedServer::seen() const {
  const std::lock_guard lock(service_->mutex);
  return service_->seen;
}

void ScriptedServer::Hold(bool held) { service_->held = held; }

void ScriptedServer::Refuse(const absl::Status& status) {
  const std::lock_guard lock(service_->mutex);
  service_->refusal = status;
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace wayfix::testing
