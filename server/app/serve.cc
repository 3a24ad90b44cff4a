#include "server/app/serve.h"

#include <malloc.h>
#include <semaphore.h>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <thread>
#include <utility>

#include "common/blas_threads.h"
#include "common/sleep.h"
#include "server/cluster/membership.h"
#include "server/http/http_server.h"
#include "server/rpc/rpc_server.h"
#include "server/store/local_change_log.h"
#include "server/store/rocks_records.h"

namespace wayfix {
namespace {

using namespace std::chrono_literals;

// Turns the signals into a request to stop. Whatever was reported is already on disk, so a stop
// that drags on is simply cut short. Blocking them and waiting would not do: some BLAS libraries
// start threads before main.
std::stop_token StopOnSignal() {
  static constexpr auto kLongestStop = 4s;
  static sem_t signalled;
  sem_init(&signalled, 0, 0);
  std::signal(SIGPIPE, SIG_IGN);
  for (const int number : {SIGTERM, SIGINT}) std::signal(number, [](int) { sem_post(&signalled); });
  const std::stop_source stop;
  std::thread([stop] {
    while (sem_wait(&signalled) != 0) continue;
    stop.request_stop();
    std::this_thread::sleep_for(kLongestStop);
    std::_Exit(EXIT_SUCCESS);
  }).detach();
  return stop.get_token();
}

// By default glibc hands every image back to the kernel, and the next frame faults it in again.
void KeepFrameBuffers() {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

struct Entrance {
  Address rpc;
  Address http;
  std::optional<TlsSetup> tls;
  std::unique_ptr<Gate> gate = std::make_unique<Gate>();
};

absl::StatusOr<Entrance> PrepareEntrance(const Settings& settings) {
  Entrance entrance;
  ASSIGN_OR_RETURN(entrance.rpc, Address::Parse(settings.listen));
  ASSIGN_OR_RETURN(entrance.http, Address::Parse(settings.http));
  if (settings.mutual_tls && settings.behind_tls_proxy) {
    return InvalidArgument(
        "behind a proxy that ends TLS, client certificates are the proxy's to check");
  }
  if (settings.access.empty()) {
    if (IsLoopback(entrance.rpc.host) && IsLoopback(entrance.http.host) && !settings.mutual_tls &&
        !settings.behind_tls_proxy) {
      return entrance;
    }
    return FailedPrecondition(
        "to be reached from other machines, the server needs TLS and tokens. Make them with\n"
        "  wayfix-server access init FOLDER --host NAME_OR_ADDRESS\n"
        "and start the server with --access FOLDER");
  }
  const AccessFolder folder(settings.access);
  ASSIGN_OR_RETURN(entrance.gate, Gate::Following(folder.grants_file()));
  if (settings.uses_tls()) {
    ASSIGN_OR_RETURN(entrance.tls, folder.LoadTls(settings.mutual_tls));
  }
  return entrance;
}

absl::StatusOr<std::unique_ptr<ChangeLog>> OpenChangeLog(const Settings& settings, LocalCopy& copy,
                                                         const std::stop_token& stop) {
  if (!settings.cluster.url.empty()) {
    return OpenSharedChangeLog(settings.cluster, settings.data, copy, stop);
  }
  RETURN_IF_ERROR(CheckStandsAlone(settings.data));
  return MakeLocalChangeLog(copy);
}

absl::Status ServeFrom(Store store, const Settings& settings, const Entrance& entrance,
                       const std::stop_token& stop) {
  const TlsSetup* tls = entrance.tls ? &*entrance.tls : nullptr;
  Metrics metrics(tls != nullptr ? std::optional(tls->expiry) : std::nullopt);
  const EngineOptions options{
      .workers = settings.workers > 0 ? settings.workers : cv::getNumberOfCPUs(),
      .part_cache_bytes = (settings.cache_megabytes << 20) / 2,
      .limits = settings.limits};
  ASSIGN_OR_RETURN(const auto engine, Engine::Start(store, options, metrics));

  const auto ready = [&] { return !stop.stop_requested() && store.log.health().whole; };
  ASSIGN_OR_RETURN(const auto rpc, RpcServer::Start(entrance.rpc, tls, *engine, *entrance.gate));
  ASSIGN_OR_RETURN(const auto http, HttpServer::Start(entrance.http, tls,
                                                      {*engine, metrics, *entrance.gate, ready}));
  Log(Severity::kInfo, "ready",
      {{"listen", Address{entrance.rpc.host, rpc->port()}.ToString()},
       {"page", fmt::format("{}://{}/", tls != nullptr ? "https" : "http",
                            Address{entrance.http.host, http->port()}.ToString())},
       {"data", settings.data},
       {"workers", std::to_string(options.workers)}});

  for (bool healthy = true; !stop.stop_requested();) {
    SleepFor(500ms, stop);
    if (healthy == ready()) continue;
    healthy = !healthy;
    rpc->SetHealthy(healthy);
  }
  Log(Severity::kInfo, "stopping");
  engine->Stop();
  return absl::OkStatus();
}

absl::Status OpenAndServe(const Settings& settings, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Entrance entrance, PrepareEntrance(settings));
  ASSIGN_OR_RETURN(
      auto records,
      OpenRocksRecords(settings.data, {.reserve_bytes = settings.disk_reserve_megabytes << 20}));
  LocalCopy copy(std::move(records), (settings.cache_megabytes << 20) / 2);
  const absl::StatusOr<std::unique_ptr<ChangeLog>> log = OpenChangeLog(settings, copy, stop);
  if (absl::IsCancelled(log.status())) return absl::OkStatus();
  RETURN_IF_ERROR(log.status());
  return ServeFrom({copy, **log}, settings, entrance, stop);
}

}  // namespace

absl::Status Serve(const Settings& settings) {
  EndBlasThreads();
  KeepFrameBuffers();
  SetLeastSeverity(settings.log_level);
  RETURN_IF_ERROR(OpenAndServe(settings, StopOnSignal()));
  Log(Severity::kInfo, "stopped");
  return absl::OkStatus();
}

absl::Status CheckReady(const Settings& settings) {
  ASSIGN_OR_RETURN(const Address address, Address::Parse(settings.http));
  return ProbeReadiness(address, settings.uses_tls());
}

}  // namespace wayfix
