#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/videoio.hpp>

#include "client/recording/media.h"

namespace wayfix::client {
namespace {

class OpenCvVideo : public Video {
 public:
  // An absolute path, because FFmpeg would take "rtsp:yard.mp4" for an address.
  explicit OpenCvVideo(const std::filesystem::path& path)
      : capture_(std::filesystem::absolute(path), cv::CAP_FFMPEG) {}

  bool is_open() const { return capture_.isOpened(); }
  bool Advance() override { return capture_.grab(); }
  double Seconds() const override { return capture_.get(cv::CAP_PROP_POS_MSEC) / 1000; }

  cv::Mat Picture() override {
    cv::Mat picture;
    capture_.retrieve(picture);
    return picture;
  }

 private:
  cv::VideoCapture capture_;
};

cv::Mat Decode(std::string_view bytes) try {
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  return cv::imdecode(cv::_InputArray(reinterpret_cast<const uchar*>(bytes.data()), bytes.size()),
                      cv::IMREAD_UNCHANGED);
} catch (const cv::Exception&) {
  return {};
}

std::unique_ptr<Video> OpenVideo(const std::filesystem::path& path) {
  auto video = std::make_unique<OpenCvVideo>(path);
  return video->is_open() ? std::move(video) : nullptr;
}

}  // namespace

extern "C" const Media kWayfixMedia = {.decode_image = Decode, .open_video = OpenVideo};

}  // namespace wayfix::client
