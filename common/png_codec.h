// Reads PNG files. EncodePng, which common/image_codec.h declares, is defined beside these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/image_codec.h"

namespace wayfix {

// Drops transparency, and ignores gamma and all other metadata.
absl::StatusOr<DecodedImage> DecodePng(std::string_view bytes, const DecodeOptions& options);

// See BytesToDecodeJpegOrPng.
std::size_t BytesToDecodePng(std::string_view bytes, std::int64_t max_pixels);

}  // namespace wayfix
