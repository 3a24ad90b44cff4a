#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>

#include <opencv2/core/mat.hpp>

#include "client/sim/pattern.h"

namespace wayfix::client::sim {

// A painted pattern, with copies halved separately in width and height (a
// ripmap), so that a wall seen at a slant is neither blurred nor aliased.
// Copies are made when first asked for.
class Texture {
 public:
  static constexpr int kLevels = 7;

  explicit Texture(const Pattern& pattern);

  cv::Size size() const { return size_; }
  size_t bytes() const { return bytes_; }

  // BGRA, with a border of one texel on every side for bilinear sampling.
  const cv::Mat& Level(int width_halvings, int height_halvings) {
    const cv::Mat& level = levels_[width_halvings][height_halvings];
    if (level.data == nullptr) Shrink(width_halvings, height_halvings);
    return level;
  }

 private:
  void Shrink(int width_halvings, int height_halvings);
  void Store(const cv::Mat& texels, cv::Mat& level);

  bool tiles_;
  cv::Size size_;
  size_t bytes_ = 0;
  std::array<std::array<cv::Mat, kLevels>, kLevels> levels_;
};

// Paints textures on demand, and forgets those that went longest unseen.
class TextureCache {
 public:
  explicit TextureCache(size_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // Valid until the next call of Trim().
  Texture& Get(const Pattern& pattern);
  // Returns to the budget.
  void Trim();
  size_t bytes() const;

 private:
  struct Entry {
    explicit Entry(const Pattern& pattern) : texture(pattern) {}
    Texture texture;
    uint64_t last_use = 0;
  };

  size_t budget_bytes_;
  uint64_t uses_ = 0;
  std::map<Pattern, Entry> entries_;
};

}  // namespace wayfix::client::sim
