#include "server/structure/shade_image.h"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

namespace wayfix {

cv::Mat1f ShadeImage(const cv::Mat1b& grey) {
  constexpr double kPixels = 1200;
  constexpr double kSurroundingsPx = 5;
  const int step = std::max(1, cvRound(std::sqrt(grey.total() / kPixels)));
  const cv::Size size(std::max(1, grey.cols / step), std::max(1, grey.rows / step));
  cv::Mat1b small;
  cv::resize(grey, small, size, 0, 0, cv::INTER_AREA);
  cv::Mat1f image;
  small.convertTo(image, CV_32F, 1, 1 + cv::mean(small)[0] / 4);
  cv::log(image, image);
  cv::Mat1f surroundings;
  cv::GaussianBlur(image, surroundings, {}, kSurroundingsPx);
  return image - surroundings;
}

}  // namespace wayfix
