// A streamed pass in words. `results` hold one entry for each frame of the recording.
#pragma once

#include <span>
#include <string>

#include "client/recording/recording.h"
#include "wayfix/v1/result.pb.h"

namespace wayfix::client {

// The place, or why there is none: "unknown place".
std::string Answer(const v1::Result& result);

// A table with a row for each stretch of one true place or, without labels, of one answer.
std::string DescribeStretches(const Recording& recording, std::span<const v1::Result> results);

// A line each on places, landmarks, poses and time, where there is something to say.
std::string DescribeTotals(const Recording& recording, std::span<const v1::Result> results);

// "12 added, 30 recognitions of 9 landmarks".
std::string DescribeLandmarks(std::span<const v1::Result> results);

}  // namespace wayfix::client
