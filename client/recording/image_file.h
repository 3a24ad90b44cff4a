#pragma once

#include <filesystem>
#include <string_view>

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

namespace wayfix::client {

// Orientations go by EXIF's numbers, from 1 to 8. This one leaves a picture as it is stored.
inline constexpr int kAsStored = 1;

inline bool SwapsSides(int orientation) { return orientation > 4; }
cv::Mat TurnUpright(const cv::Mat& stored, int orientation);

// Judges by the extension, in any letter case. Hidden files are not images.
bool IsImageFile(const std::filesystem::path& path);

// Whether a PNG, PGM or PFM has one channel of over 8 bits, as depth has. Reads only its header.
bool IsDeepGreyFile(const std::filesystem::path& path);

// These are what the server decodes itself.
bool IsJpegOrPng(std::string_view bytes);

int FindOrientation(std::string_view bytes);
// Reads no more of the file than it must. One that cannot be read counts as upright.
int ReadOrientation(const std::filesystem::path& path);

// Decodes JPEG, PNG, HEIC, PGM, PPM, PFM, BMP, TIFF or WebP. Keeps the bit depth, except of HEIC.
// Colour is BGR, or BGRA for a BMP, TIFF or WebP with alpha.
absl::StatusOr<cv::Mat> DecodeAsStored(std::string_view bytes);

// Decodes a file and turns it upright.
absl::StatusOr<cv::Mat> ReadImageFile(const std::filesystem::path& path);

}  // namespace wayfix::client
