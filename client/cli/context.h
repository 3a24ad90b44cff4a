#pragma once

#include "client/sdk/connection.h"
#include "client/sdk/map_client.h"

namespace wayfix::client {

// What every command gets besides its own options.
struct Context {
  ConnectionOptions server;
  Connection connection;
  MapClient maps;
  bool json = false;
};

}  // namespace wayfix::client
