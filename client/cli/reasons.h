#pragma once

#include <map>
#include <string>

#include "wayfix/v1/result.pb.h"

namespace wayfix::client {

// Why a stream's frames got no fix or no pose. Most frames may have a reason, so each kind is told
// once, on standard error, in the words of its first frame.
class Reasons {
 public:
  void Add(const v1::Result& result);

  // A line for each status but BAD_FRAME, which is an error.
  void NoteMissingFixes() const;
  void NoteMissingPoses() const;

 private:
  struct Kind {
    int frames = 0;
    std::string first_source;
    std::string first_reason;

    void Add(const std::string& source, const std::string& reason);
    void Tell(const std::string& what) const;
  };

  std::map<v1::Status, Kind> by_status_;
  Kind without_pose_;
};

}  // namespace wayfix::client
