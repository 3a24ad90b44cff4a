#include <libheif/heif_cxx.h>

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "client/recording/ffmpeg_video.h"
#include "client/recording/media.h"

namespace wayfix::client {
namespace {

cv::Mat Decode(std::string_view bytes) try {
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  return cv::imdecode(cv::_InputArray(reinterpret_cast<const uchar*>(bytes.data()), bytes.size()),
                      cv::IMREAD_UNCHANGED);
} catch (const cv::Exception&) {
  return {};
}

// The handle keeps its context alive, but not the bytes.
heif::ImageHandle OpenHeif(std::string_view bytes) {
  [[maybe_unused]] static const heif_error kPluginsLoaded = heif_init(nullptr);
  heif::Context context;
  context.read_from_memory_without_copy(bytes.data(), bytes.size());
  return context.get_primary_image_handle();
}

cv::Mat DecodeHeif(std::string_view bytes, std::int64_t max_pixels) try {
  heif::ImageHandle handle = OpenHeif(bytes);
  if (std::int64_t{handle.get_width()} * handle.get_height() > max_pixels) return {};
  heif::Image image = handle.decode_image(heif_colorspace_RGB, heif_chroma_interleaved_RGB);
  int stride = 0;
  std::uint8_t* rgb = image.get_plane(heif_channel_interleaved, &stride);
  if (rgb == nullptr) return {};
  cv::Mat bgr;
  cv::cvtColor(cv::Mat(image.get_height(heif_channel_interleaved),
                       image.get_width(heif_channel_interleaved), CV_8UC3, rgb, stride),
               bgr, cv::COLOR_RGB2BGR);
  return bgr;
} catch (const heif::Error&) {
  return {};
}

std::string FindHeifExif(std::string_view bytes) try {
  const heif::ImageHandle handle = OpenHeif(bytes);
  const std::vector<heif_item_id> ids = handle.get_list_of_metadata_block_IDs("Exif");
  if (ids.empty()) return "";
  // Four bytes, the highest first, tell how many more come before the TIFF header.
  const std::vector<std::uint8_t> block = handle.get_metadata(ids.front());
  if (block.size() < 4) return "";
  std::size_t offset = 0;
  for (int i = 0; i < 4; ++i) offset = offset << 8 | block[i];
  return {block.begin() + std::min(block.size(), 4 + offset), block.end()};
} catch (const heif::Error&) {
  return "";
}

}  // namespace

extern "C" const Media kWayfixMedia = {.decode_image = Decode,
                                       .decode_heif = DecodeHeif,
                                       .find_heif_exif = FindHeifExif,
                                       .open_video = OpenFfmpegVideo};

}  // namespace wayfix::client
