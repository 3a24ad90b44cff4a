#include "server/features/dense/working_image.h"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

namespace wayfix {

cv::Size WorkingSize(cv::Size size, int pixels) {
  const double longest_side = 16 * std::sqrt(pixels);
  const double scale = std::min(std::sqrt(1.0 * pixels / size.width / size.height),
                                longest_side / std::max(size.width, size.height));
  return {std::max(1, cvRound(size.width * scale)), std::max(1, cvRound(size.height * scale))};
}

cv::Mat WorkingImage(const cv::Mat& grey, int pixels) {
  const cv::Size size = WorkingSize(grey.size(), pixels);
  cv::Mat image = grey;
  // Area averaging is fast only for exact halves. Interpolation does the rest,
  // and at less than a half it still reads every pixel.
  while (image.cols >= 2 * size.width && image.rows >= 2 * size.height) {
    const cv::Size half = image.size() / 2;
    cv::Mat halved;
    cv::resize(image(cv::Rect({}, half * 2)), halved, half, 0, 0, cv::INTER_AREA);
    image = halved;
  }
  if (image.size() == size) return image;
  cv::Mat resized;
  cv::resize(image, resized, size, 0, 0, cv::INTER_LINEAR);
  return resized;
}

}  // namespace wayfix
