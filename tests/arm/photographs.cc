// Stands in for tests/support/photographs.cc, which would need many more libraries for Arm.
#include "tests/support/photographs.h"

#include <stb/stb_image.h>

#include <memory>

namespace wayfix::testing {

Frame PhotographFrame(std::string_view name) {
  const std::string path = "/usr/share/doc/opencv-doc/examples/data/" + std::string(name);
  cv::Size size;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load(path.c_str(), &size.width, &size.height, nullptr, 1), stbi_image_free);
  CV_Assert(pixels != nullptr);
  return {.grey = cv::Mat1b(size.height, size.width, pixels.get()).clone()};
}

}  // namespace wayfix::testing
