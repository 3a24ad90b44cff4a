#include "common/image_codec.h"

#include <turbojpeg.h>

#include <memory>

#include <opencv2/core/utility.hpp>

#include "common/jpeg_decoder.h"
#include "common/png_codec.h"
#include "common/status.h"

namespace wayfix {
namespace {

using JpegHandle = std::unique_ptr<void, decltype(&tjDestroy)>;

}  // namespace

absl::Status CheckImageSize(std::int64_t width, std::int64_t height, std::int64_t max_pixels) {
  if (width <= 0 || height <= 0) {
    return InvalidArgument("the image is {}x{}; both must be positive", width, height);
  }
  if (width > max_pixels / height) {
    return ResourceExhausted("the image is {}x{}; the limit is {:g} megapixels", width, height,
                             max_pixels / 1e6);
  }
  return absl::OkStatus();
}

absl::StatusOr<DecodedImage> DecodeJpegOrPng(std::string_view bytes, const DecodeOptions& options) {
  if (bytes.empty()) return InvalidArgument("the image is empty");
  if (bytes.starts_with("\xff\xd8")) return DecodeJpeg(bytes, options);
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes, options);
  return InvalidArgument("the image is neither JPEG nor PNG");
}

std::size_t BytesToDecodeJpegOrPng(std::string_view bytes, std::int64_t max_pixels) {
  if (bytes.starts_with("\x89PNG")) return BytesToDecodePng(bytes, max_pixels);
  const JpegHandle jpeg(tjInitDecompress(), tjDestroy);
  cv::Size size;
  int subsampling = 0;
  int colorspace = 0;
  tjDecompressHeader3(jpeg.get(), reinterpret_cast<const unsigned char*>(bytes.data()),
                      bytes.size(), &size.width, &size.height, &subsampling, &colorspace);
  if (!CheckImageSize(size.width, size.height, max_pixels).ok()) return 0;
  // A file of several scans keeps two bytes for each sample, and the header does not tell.
  const bool four_inks = colorspace == TJCS_CMYK || colorspace == TJCS_YCCK;
  const std::size_t pixel_bytes = four_inks ? 11 : subsampling == TJSAMP_420 ? 6 : 9;
  return pixel_bytes * size.width * size.height;
}

std::string EncodeJpeg(const cv::Mat& image, int quality) {
  CV_Assert(!image.empty() && (image.type() == CV_8UC1 || image.type() == CV_8UC3));
  const JpegHandle jpeg(tjInitCompress(), tjDestroy);
  const bool color = image.channels() == 3;
  const int subsampling = color ? TJSAMP_420 : TJSAMP_GRAY;
  unsigned long size = tjBufSize(image.cols, image.rows, subsampling);
  cv::AutoBuffer<unsigned char> buffer(size);
  unsigned char* data = buffer.data();
  CV_Assert(tjCompress2(jpeg.get(), image.data, image.cols, image.step, image.rows,
                        color ? TJPF_BGR : TJPF_GRAY, &data, &size, subsampling, quality,
                        TJFLAG_NOREALLOC) == 0);
  return {data, data + size};
}

}  // namespace wayfix
