#include "client/recording/image_file.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <memory>
#include <span>
#include <sstream>
#include <string>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <opencv2/core.hpp>

#include "client/recording/media.h"
#include "common/files.h"
#include "common/image_codec.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

bool IsJpeg(std::string_view bytes) { return bytes.starts_with("\xff\xd8"); }
bool IsPng(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }
bool IsHeif(std::string_view bytes) { return bytes.size() > 8 && bytes.substr(4, 4) == "ftyp"; }

// Empty if the file cannot be read.
std::string ReadStart(const std::filesystem::path& path, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::ifstream(path, std::ios::binary).read(bytes.data(), size).gcount());
  return bytes;
}

// The payload of the first chunk called `type` in a PNG or WebP file; empty if there is none.
std::string_view FindChunk(std::string_view bytes, std::string_view type) {
  const bool png = IsPng(bytes);
  for (std::size_t at = png ? 8 : 12; at + 8 <= bytes.size();) {
    std::uint32_t size = 0;
    std::memcpy(&size, &bytes[png ? at : at + 4], sizeof size);
    if (png) size = __builtin_bswap32(size);
    if (bytes.substr(png ? at + 4 : at, 4) == type) return bytes.substr(at + 8, size);
    at += std::size_t{8} + size + (png ? 4 : size % 2);  // A checksum, or padding.
  }
  return {};
}

// `bytes` is a JPEG, or EXIF data with its "Exif" header.
int ReadOrientationTag(std::string_view bytes) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()),
      exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return kAsStored;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : kAsStored;
}

// libheif does the turning, as the file's boxes say. Undoing what its EXIF says gives the sensor's
// picture, and turning that upright gives libheif's again whether or not the two agree.
absl::StatusOr<cv::Mat> DecodeHeif(std::string_view bytes) {
  ASSIGN_OR_RETURN(const Media* media, LoadMedia());
  const cv::Mat upright = media->decode_heif(bytes, kDefaultMaxImagePixels);
  if (upright.empty()) {
    return InvalidArgument("the HEIC is cut short or damaged, or has over {:g} megapixels",
                           kDefaultMaxImagePixels / 1e6);
  }
  constexpr std::array kInverses = {1, 2, 3, 4, 5, 8, 7, 6};
  return TurnUpright(upright, kInverses[FindOrientation(bytes) - 1]);
}

// Not left to OpenCV, which divides by the header's scale. Stereo data sets mean only its sign.
absl::StatusOr<cv::Mat> DecodePfm(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  std::istringstream header(std::string(bytes.substr(2, 100)));
  int width = 0;
  int height = 0;
  double scale = 0;
  if (!(header >> width >> height >> scale)) return InvalidArgument("the PFM header is damaged");
  RETURN_IF_ERROR(CheckImageSize(width, height, kDefaultMaxImagePixels));
  const std::size_t size = sizeof(float) * width * height;
  if (header.eof() || bytes.size() < size + 3 + header.tellg()) {
    return InvalidArgument("the PFM is cut short");
  }
  cv::Mat image(height, width, CV_32F);
  std::memcpy(image.data, bytes.data() + bytes.size() - size, size);
  if (scale > 0) {
    for (std::uint32_t& word : std::span(image.ptr<std::uint32_t>(), image.total())) {
      word = __builtin_bswap32(word);
    }
  }
  cv::flip(image, image, 0);  // Rows run from the bottom.
  return image;
}

}  // namespace

// EXIF's orientations 5 to 8 are 1 to 4 after a transposition.
cv::Mat TurnUpright(const cv::Mat& stored, int orientation) {
  cv::Mat transposed = SwapsSides(orientation) ? cv::Mat(stored.t()) : stored;
  const int flip = (orientation - 1) % 4;
  if (flip == 0) return transposed;
  constexpr std::array kFlipCodes = {/*left-right*/ 1, /*both*/ -1, /*top-bottom*/ 0};
  cv::Mat upright;
  cv::flip(transposed, upright, kFlipCodes[flip - 1]);
  return upright;
}

bool IsImageFile(const std::filesystem::path& path) {
  constexpr std::array kExtensions = {".jpg", ".jpeg", ".png",  ".pgm",  ".ppm",  ".pfm",
                                      ".bmp", ".tif",  ".tiff", ".webp", ".heic", ".heif"};
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  return !path.filename().string().starts_with('.') &&
         std::ranges::find(kExtensions, extension) != kExtensions.end();
}

bool IsDeepGreyFile(const std::filesystem::path& path) {
  const std::string start = ReadStart(path, 256);
  constexpr std::size_t kPngBitDepthOffset = 24;  // The colour type follows, and 0 is grey.
  if (IsPng(start))
    return start.find(std::string_view("\x10\0", 2), kPngBitDepthOffset) == kPngBitDepthOffset;
  if (!start.starts_with("P5")) return start.starts_with("Pf");
  std::istringstream header(start.substr(2));
  int number = 0;  // The width, the height, and then the largest value.
  for (int i = 0; i < 3; ++i) {
    while ((header >> std::ws).peek() == '#') header.ignore(start.size(), '\n');
    header >> number;
  }
  return number > 255;
}

bool IsJpegOrPng(std::string_view bytes) { return IsJpeg(bytes) || IsPng(bytes); }

// TIFF is absent because its decoder does the turning.
int FindOrientation(std::string_view bytes) {
  if (IsJpeg(bytes)) return ReadOrientationTag(bytes);
  std::string exif;
  if (IsPng(bytes) || bytes.starts_with("RIFF")) {
    exif = FindChunk(bytes, IsPng(bytes) ? "eXIf" : "EXIF");
  } else if (IsHeif(bytes) && LoadMedia().ok()) {
    exif = (*LoadMedia())->find_heif_exif(bytes);
  }
  if (exif.empty()) return kAsStored;
  const std::string header("Exif\0\0", 6);
  return ReadOrientationTag(exif.starts_with(header) ? exif : header + exif);
}

int ReadOrientation(const std::filesystem::path& path) {
  // Robots' cameras write no EXIF, and those that do put it first in a JPEG or PNG.
  const std::string start = ReadStart(path, 16 << 10);
  const bool may_have_one = IsHeif(start) || start.starts_with("RIFF") ||
                            absl::StrContains(start, IsPng(start) ? "eXIf" : "Exif");
  return may_have_one ? FindOrientation(ReadFile(path).value_or("")) : kAsStored;
}

absl::StatusOr<cv::Mat> DecodeAsStored(std::string_view bytes) {
  if (bytes.empty() || IsJpeg(bytes) || IsPng(bytes)) {
    ASSIGN_OR_RETURN(const DecodedImage image, DecodeJpegOrPng(bytes));
    return image.pixels;
  }
  if (IsHeif(bytes)) return DecodeHeif(bytes);
  if (bytes.starts_with("Pf")) return DecodePfm(bytes);
  ASSIGN_OR_RETURN(const Media* media, LoadMedia());
  cv::Mat image = media->decode_image(bytes);
  if (image.empty()) return InvalidArgument("the file is not an image, or is cut short or damaged");
  RETURN_IF_ERROR(CheckImageSize(image.cols, image.rows, kDefaultMaxImagePixels));
  return image;
}

absl::StatusOr<cv::Mat> ReadImageFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  const absl::StatusOr<cv::Mat> image = DecodeAsStored(bytes);
  RETURN_IF_ERROR(WithContext(image.status(), path.string()));
  return TurnUpright(*image, FindOrientation(bytes));
}

}  // namespace wayfix::client
