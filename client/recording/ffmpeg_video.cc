// FFmpeg is called directly because OpenCV's versions turn a tagged video in opposite directions,
// and none tells the end of a video from a cut.
#include "client/recording/ffmpeg_video.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include <fmt/core.h>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libswscale/swscale.h>
}

namespace wayfix::client {
namespace {

template <typename T, void (*kFree)(T**)>
struct Freer {
  void operator()(T* object) const { kFree(&object); }
};
template <typename T, void (*kFree)(T**)>
using Owned = std::unique_ptr<T, Freer<T, kFree>>;

std::string Describe(int error) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(error, text.data(), text.size());
  return text.data();
}

const std::uint8_t* FindDisplayMatrix(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData* data =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  return data != nullptr ? data->data : nullptr;
#else
  return av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
}

// A player shows the stored pixel (p, q) at (a p + c q, b p + d q) (ISO 14496-12, 6.2.2).
int ToExifOrientation(const std::uint8_t* display_matrix) {
  std::array<std::int32_t, 9> matrix{};
  std::memcpy(matrix.data(), display_matrix, sizeof matrix);
  const double a = matrix[0];
  const double b = matrix[1];
  const double c = matrix[3];
  const double d = matrix[4];
  const bool transposed = std::abs(b) > std::abs(a);
  const bool leftward = (transposed ? c : a) < 0;
  const bool upward = (transposed ? b : d) < 0;
  const int flips = leftward ? (upward ? 3 : 2) : (upward ? 4 : 1);
  return transposed ? flips + 4 : flips;
}

class FfmpegVideo : public Video {
 public:
  explicit FfmpegVideo(const std::filesystem::path& path) : fault_(Open(path)) {}

  bool Advance() override {
    while (fault_.empty()) {
      const int outcome = avcodec_receive_frame(decoder_.get(), frame_.get());
      if (outcome == 0) return true;
      if (outcome == AVERROR_EOF) return false;
      if (outcome == AVERROR(EAGAIN)) {
        Feed();
      } else if (++lost_packets_ > packets_) {
        fault_ = Describe(outcome);
      }
    }
    return false;
  }

  std::string Fault() const override { return fault_; }
  int LostPackets() const override { return lost_packets_; }

  std::optional<double> Seconds() const override {
    if (frame_->best_effort_timestamp == AV_NOPTS_VALUE) return std::nullopt;
    const double start = stream_->start_time == AV_NOPTS_VALUE ? 0 : stream_->start_time;
    return (frame_->best_effort_timestamp - start) * av_q2d(stream_->time_base);
  }

  cv::Mat Picture() override {
    const AVFrame& frame = *frame_;
    if (frame.decode_error_flags != 0) return {};
    scaler_.reset(sws_getCachedContext(
        scaler_.release(), frame.width, frame.height, static_cast<AVPixelFormat>(frame.format),
        frame.width, frame.height, AV_PIX_FMT_BGR24, SWS_BICUBIC, nullptr, nullptr, nullptr));
    const Owned<AVFrame, av_frame_free> bgr(av_frame_alloc());
    bgr->format = AV_PIX_FMT_BGR24;
    bgr->width = frame.width;
    bgr->height = frame.height;
    if (!scaler_ || av_frame_get_buffer(bgr.get(), 0) < 0) return {};
    if (frame.color_range != AVCOL_RANGE_UNSPECIFIED) {
      constexpr int kUnchanged = 1 << 16;  // Contrast and saturation, in 16.16 fixed point.
      const int* coefficients = sws_getCoefficients(frame.colorspace);
      sws_setColorspaceDetails(scaler_.get(), coefficients, frame.color_range == AVCOL_RANGE_JPEG,
                               coefficients, 1, 0, kUnchanged, kUnchanged);
    }
    sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, bgr->data, bgr->linesize);
    return cv::Mat(frame.height, frame.width, CV_8UC3, bgr->data[0], bgr->linesize[0]).clone();
  }

  int Orientation() const override {
    const std::uint8_t* matrix = stream_ != nullptr ? FindDisplayMatrix(*stream_) : nullptr;
    return matrix != nullptr ? ToExifOrientation(matrix) : 1;
  }

 private:
  // Gives the fault, if there is one.
  std::string Open(const std::filesystem::path& path) {
    av_log_set_level(AV_LOG_QUIET);
    // Neither a name such as "rtsp:yard.mp4" nor a playlist may lead to the network.
    AVDictionary* options = nullptr;
    av_dict_set(&options, "protocol_whitelist", "file", 0);
    AVFormatContext* file = nullptr;
    const int opened =
        avformat_open_input(&file, ("file:" + path.string()).c_str(), nullptr, &options);
    av_dict_free(&options);
    file_.reset(file);
    if (opened == AVERROR_INVALIDDATA || opened == AVERROR_EOF) {
      return "it is in no known format, or is cut short before its index";
    }
    if (opened < 0) return Describe(opened);
    // FFmpeg would render a text file as a film of a terminal.
    if (std::string_view(file->iformat->name) == "tty") return "it is text";
    avformat_find_stream_info(file, nullptr);
    const AVCodec* codec = nullptr;
    const int index = av_find_best_stream(file, AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0);
    if (index < 0) return Describe(index);
    stream_ = file->streams[index];
    decoder_.reset(avcodec_alloc_context3(codec));
    avcodec_parameters_to_context(decoder_.get(), stream_->codecpar);
    decoder_->pkt_timebase = stream_->time_base;
    decoder_->thread_count = 0;  // One for each core.
    const int ready = avcodec_open2(decoder_.get(), codec, nullptr);
    return ready < 0 ? Describe(ready) : "";
  }

  // Gives the decoder the next packet of any pictures, or tells it that there are no more.
  void Feed() {
    const Owned<AVPacket, av_packet_free> packet(av_packet_alloc());
    const int outcome = av_read_frame(file_.get(), packet.get());
    if (outcome < 0) {
      if (outcome != AVERROR_EOF || ends_in_a_packet_ || PromisesMore()) {
        fault_ = fmt::format("it is cut short or damaged after {:.1f} s", reached_s_);
      }
      avcodec_send_packet(decoder_.get(), nullptr);
      return;
    }
    ends_in_a_packet_ = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
    if (const std::int64_t time = std::max(packet->pts, packet->dts); time != AV_NOPTS_VALUE) {
      const double tick_s = av_q2d(file_->streams[packet->stream_index]->time_base);
      reached_s_ = std::max(reached_s_, tick_s * time + tick_s * packet->duration);
    }
    if (packet->stream_index != stream_->index) return;
    ++packets_;
    if (avcodec_send_packet(decoder_.get(), packet.get()) < 0) ++lost_packets_;
  }

  // Whether the container's index or header tells of pictures past the end of the file.
  bool PromisesMore() const {
    const std::string_view format = file_->iformat->name;
    if (format.starts_with("mov")) {
      const AVIndexEntry* last =
          avformat_index_get_entry(stream_, avformat_index_get_entries_count(stream_) - 1);
      return last != nullptr && last->pos + last->size > avio_size(file_->pb);
    }
    if (format == "mpegts") {
      // A transport stream has no index, but is made of packets of one of these sizes.
      const std::int64_t size = avio_size(file_->pb);
      return size % 188 != 0 && size % 192 != 0 && size % 204 != 0;
    }
    double promised_s = 0;
    if (format == "avi") {
      // FFmpeg scales an AVI's duration to the file's size, but leaves its count of frames.
      promised_s = stream_->nb_frames * av_q2d(stream_->time_base);
    } else if (file_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM) {
      // Some containers count their duration from zero, and others from their first picture.
      const double start = file_->start_time > file_->duration ? file_->start_time : 0;
      promised_s = (start + file_->duration) / AV_TIME_BASE;
    }
    // The last frame's own duration may be unknown, and sound may be padded.
    return promised_s > reached_s_ + std::max(0.25, 1.5 * reached_s_ / std::max(1, packets_ - 1));
  }

  Owned<AVFormatContext, avformat_close_input> file_;
  AVStream* stream_ = nullptr;
  Owned<AVCodecContext, avcodec_free_context> decoder_;
  Owned<AVFrame, av_frame_free> frame_{av_frame_alloc()};
  std::unique_ptr<SwsContext, decltype(&sws_freeContext)> scaler_{nullptr, sws_freeContext};
  int packets_ = 0;
  int lost_packets_ = 0;
  double reached_s_ = 0;  // In any stream.
  bool ends_in_a_packet_ = false;
  std::string fault_;  // Last, because Open sets the others.
};

}  // namespace

std::unique_ptr<Video> OpenFfmpegVideo(const std::filesystem::path& path) {
  return std::make_unique<FfmpegVideo>(path);
}

}  // namespace wayfix::client
