#pragma once

#include <string_view>

#include "common/image_codec.h"

namespace wayfix {

// Refuses a file if and only if pixels are missing. Padding, a missing end marker and the odd
// headers of some phones and webcams lose none.
absl::StatusOr<DecodedImage> DecodeJpeg(std::string_view bytes, const DecodeOptions& options);

}  // namespace wayfix
