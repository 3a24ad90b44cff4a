#pragma once

#include <cstdint>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "client/sim/lighting.h"
#include "client/sim/projection.h"
#include "client/sim/texture.h"

namespace wayfix::client::sim {

// Light fades to nothing at this depth, so nothing beyond needs drawing.
inline constexpr float kSightM = 18;

// Draws in two steps: Add() finds the nearest surface at each pixel, and
// Shade() then textures each pixel once. What stays hidden is never painted.
class Rasterizer {
 public:
  explicit Rasterizer(size_t texture_budget_bytes) : textures_(texture_budget_bytes) {}

  void Clear(cv::Size size);
  void Add(const Surface& surface, const Projection& projection, const Lighting& lighting);

  // 8-bit BGR, black where nothing was added. Call it once for each Clear().
  cv::Mat Shade();
  // Float metres, 0 where nothing was added.
  cv::Mat Depth() const;
  // 255 where the nearest surface moves, otherwise 0.
  cv::Mat Moving() const;

  size_t texture_bytes() const { return textures_.bytes(); }

 private:
  struct Item {
    Pattern pattern;
    // How often the pattern fits across and down the surface.
    cv::Vec2f repeats;
    bool moves;
    Projection projection;
    Lighting lighting;
    Texture* texture = nullptr;
  };
  static constexpr int32_t kNothing = -1;

  Texture& TextureOf(Item& item);
  void AddCutOut(Item& item, int32_t index);
  void ShadeRun(Item& item, int y, cv::Range run, int32_t* row);

  TextureCache textures_;
  std::vector<Item> items_;
  cv::Mat_<float> inverse_depth_;
  cv::Mat_<int32_t> nearest_;
};

}  // namespace wayfix::client::sim
