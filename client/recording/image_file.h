#pragma once

#include <filesystem>
#include <string_view>

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

namespace wayfix::client {

// Judges by the extension, in any letter case. Hidden files are not images.
bool IsImageFile(const std::filesystem::path& path);

// True for JPEG and PNG that need no EXIF rotation, which is what the server
// decodes itself.
bool IsUprightJpegOrPng(std::string_view bytes);

// Decodes JPEG, PNG, PGM, PPM, PFM, BMP, TIFF or WebP, turned upright. Keeps
// the bit depth. Colour is BGR, or BGRA for a BMP, TIFF or WebP with alpha.
absl::StatusOr<cv::Mat> DecodeImageFile(std::string_view bytes);

absl::StatusOr<cv::Mat> ReadImageFile(const std::filesystem::path& path);

}  // namespace wayfix::client
