#include "server/pipeline/options.h"

#include <utility>

namespace wayfix {

absl::Status PipelineOptions::Set(Parameters parameters) {
  ParameterReader reader(std::move(parameters));
  place.ReadFrom(reader);
  pose.ReadFrom(reader);
  tracker.ReadFrom(reader);
  landmarks.ReadFrom(reader);
  return reader.Finish();
}

}  // namespace wayfix
