#include "client/sim/texture.h"

#include <algorithm>

#include <opencv2/imgproc.hpp>

namespace wayfix::client::sim {

Texture::Texture(const Pattern& pattern) : tiles_(pattern.IsMaterial()) {
  const cv::Mat texels = Paint(pattern);
  size_ = texels.size();
  Store(texels, levels_[0][0]);
}

void Texture::Shrink(int width_halvings, int height_halvings) {
  int across = 0;
  int down = 0;
  while (across < width_halvings || down < height_halvings) {
    const cv::Mat& larger = levels_[across][down];
    across = std::min(across + 1, width_halvings);
    down = std::min(down + 1, height_halvings);
    if (!levels_[across][down].empty()) continue;
    // Bilinear sampling at half the size averages neighbouring texels.
    cv::Mat texels;
    cv::resize(larger(cv::Rect(1, 1, larger.cols - 2, larger.rows - 2)), texels,
               {std::max(1, size_.width >> across), std::max(1, size_.height >> down)});
    Store(texels, levels_[across][down]);
  }
}

void Texture::Store(const cv::Mat& texels, cv::Mat& level) {
  cv::copyMakeBorder(texels, level, 1, 1, 1, 1, tiles_ ? cv::BORDER_WRAP : cv::BORDER_REPLICATE);
  bytes_ += level.total() * level.elemSize();
}

Texture& TextureCache::Get(const Pattern& pattern) {
  Entry& entry = entries_.try_emplace(pattern, pattern).first->second;
  entry.last_use = ++uses_;
  return entry.texture;
}

void TextureCache::Trim() {
  size_t held = bytes();
  while (held > budget_bytes_) {
    const auto oldest = std::ranges::min_element(
        entries_, {}, [](const auto& entry) { return entry.second.last_use; });
    held -= oldest->second.texture.bytes();
    entries_.erase(oldest);
  }
}

size_t TextureCache::bytes() const {
  size_t total = 0;
  for (const auto& [pattern, entry] : entries_) total += entry.texture.bytes();
  return total;
}

}  // namespace wayfix::client::sim
