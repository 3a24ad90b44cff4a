// A frame of the API as the pipeline's value. Checks what a stranger sent.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/engine/limits.h"
#include "server/pipeline/sent_frame.h"
#include "wayfix/v1/frame.pb.h"

namespace wayfix {

// Also checks the length of the source.
absl::StatusOr<std::optional<Timestamp>> CheckedCaptureTime(const v1::Frame& frame);

// Moves the image and range out. `cameras` are the stream's names, or null to ignore them.
absl::StatusOr<SentFrame> TakeFrame(v1::Frame& frame, const std::vector<std::string>* cameras,
                                    const Limits& limits);

}  // namespace wayfix
