#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <opencv2/core/mat.hpp>

namespace wayfix::sift {

inline constexpr int kLevelsPerOctave = 3;

// Lowe doubles the image and starts at 1.6 of those pixels. Starting lower in
// the image's own pixels finds most of the same keypoints at a quarter of the
// cost, and shortens every filter.
inline constexpr float kBaseSigma = 1.1F;

// A level's value for a factor of e in brightness. It keeps values within
// +-2^14, so that two can be added in 16 bits.
inline constexpr float kUnitsPerLog = 6000;

// Readable values on each side of a level's rows: one widest vector.
inline constexpr int kRowSlack = 32;

// The blur of a possibly fractional level, in its octave's pixels.
float LevelSigma(float level);

// Images of one size, each more blurred than the last.
struct Octave {
  static constexpr int kLevels = kLevelsPerOctave + 3;

  std::int16_t* Row(int level, int y) const {
    return values + (std::ptrdiff_t{level} * height + y) * stride;
  }

  int width = 0;
  int height = 0;
  std::ptrdiff_t stride = 0;
  std::int16_t* values = nullptr;  // Owned by the ScaleSpace.
};

// The Gaussian pyramid (Lowe 2004, §3) of an image's log brightness, in which
// differences mean the same in shadow and in light. 16-bit fixed point doubles
// the speed of floats. Keeps its memory from one image to the next.
class ScaleSpace {
 public:
  void Build(const cv::Mat& grey);

  // Finest first. Pixel (x, y) of octave n is pixel 2^n (x, y) of the image.
  // Empty for a tiny image.
  std::span<const Octave> octaves() const { return octaves_; }

 private:
  void LayOut(cv::Size size);

  std::vector<Octave> octaves_;
  std::vector<std::int16_t> values_;
  std::vector<std::int16_t> row_;
};

}  // namespace wayfix::sift
