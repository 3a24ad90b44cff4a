#include "client/recording/projector_dots.h"

#include <algorithm>

#include <opencv2/imgproc.hpp>

#include "common/eight_bit.h"

namespace wayfix::client {
namespace {

// The peaks that stand above the whole of a small ring around them.
cv::Mat1b FindSpots(const cv::Mat1b& grey) {
  constexpr int kRingPx = 7;
  constexpr int kLeastContrast = 12;  // Several times a sensor's noise.
  cv::Mat1b ring(kRingPx, kRingPx, 1);
  ring(cv::Rect(1, 1, kRingPx - 2, kRingPx - 2)) = 0;
  cv::Mat1b surround;
  cv::Mat1b peak;
  cv::dilate(grey, surround, ring);
  cv::dilate(grey, peak, cv::Mat());
  cv::Mat1b contrast;
  cv::subtract(grey, surround, contrast);
  return (grey == peak) & (contrast >= kLeastContrast);
}

bool IsGrey(const cv::Mat& image) {
  if (image.channels() == 1) return true;
  std::vector<cv::Mat> channels;
  cv::split(image, channels);
  return cv::norm(channels[0], channels[2], cv::NORM_L1) < 2.0 * image.total();
}

}  // namespace

bool ShowsProjectorDots(const cv::Mat& image) {
  // At this width the dots of the common projectors are about three pixels across.
  const int width = std::min(image.cols, 640);
  const cv::Mat small = ToEightBits(image, {width, std::max(1, image.rows * width / image.cols)});
  if (!IsGrey(small)) return false;
  cv::Mat1b grey;
  cv::extractChannel(small, grey, 0);
  const cv::Mat1b spots = FindSpots(grey);
  // A scene's own specks are dark about as often as bright, and gather where there is texture.
  const int count = cv::countNonZero(spots);
  if (count < 300 || count < 4 * cv::countNonZero(FindSpots(255 - grey))) return false;
  cv::Mat1f cells;
  cv::resize(cv::Mat1f(spots), cells, {12, 8}, 0, 0, cv::INTER_AREA);
  return cv::countNonZero(cells) > 0.7 * cells.total();
}

}  // namespace wayfix::client
