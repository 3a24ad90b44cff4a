// Landmarks to and from their stored records. Decoding checks everything: DataLoss says what is
// wrong.
#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "server/map/shard.h"

namespace wayfix {

// The id, place and version stand in the record's key, and the looks in a record of their own.
std::string EncodeLandmark(const Landmark& landmark);
absl::StatusOr<Landmark> DecodeLandmark(std::string_view bytes);

std::string EncodeLooks(const Looks& looks);
absl::StatusOr<Looks> DecodeLooks(std::string_view bytes);

// InvalidArgument if a landmark that is added or updated would not decode again.
absl::Status CheckReadable(const LandmarkChanges& changes);

std::string EncodeThumbnail(const Thumbnail& thumbnail);
absl::StatusOr<Thumbnail> DecodeThumbnail(std::string_view bytes);

}  // namespace wayfix
