#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "wayfix/v1/localization_service.pb.h"

namespace wayfix::testing {

// A LocalizationService on loopback that shows a test what clients sent. Every frame is in the
// "hall", near view 7, with a probability of 0.8, in the map "upstairs". The other candidate is
// downstairs. A frame with odometry is tracked 100 m further along x.
class ScriptedServer {
 public:
  struct Seen {
    std::vector<v1::StreamStart> starts;
    std::vector<v1::Frame> frames;
    std::vector<std::string> robot_headers;
    std::vector<std::string> authorization_headers;
  };

  ScriptedServer();
  ~ScriptedServer();

  const std::string& address() const;
  Seen seen() const;

  // While held, frames are read but not answered. Releasing answers them.
  void Hold(bool held);
  // New streams end at once with this, unless it is OK.
  void Refuse(const absl::Status& status);

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

// Polls for up to 20 s.
bool Eventually(const std::function<bool()>& condition);

}  // namespace wayfix::testing
