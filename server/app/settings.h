#pragma once

#include <cstddef>
#include <string>

#include "server/cluster/shared_change_log.h"
#include "server/engine/limits.h"
#include "server/log/log.h"

namespace wayfix {

// What the command line and the configuration file set. main.cc describes each.
struct Settings {
  bool uses_tls() const { return !access.empty() && !behind_tls_proxy; }

  std::string data = "wayfix-data";
  std::string listen = "127.0.0.1:50051";
  std::string http = "127.0.0.1:9464";
  int workers = 0;
  std::size_t cache_megabytes = 320;
  std::size_t disk_reserve_megabytes = 256;
  Severity log_level = Severity::kInfo;

  std::string access;
  bool mutual_tls = false;
  bool behind_tls_proxy = false;

  ClusterOptions cluster;
  Limits limits;
};

}  // namespace wayfix
