#pragma once

#include <compare>
#include <cstdint>

#include <opencv2/core/mat.hpp>

namespace wayfix::client::sim {

enum class Motif : uint8_t {
  // Materials, which tile without a seam.
  kPlain,
  kBricks,
  kTiles,
  kPlanks,
  kTerrazzo,
  kCeiling,
  // Flat things that hang on a wall.
  kPainting,
  kPoster,
  kWhiteboard,
  kNoticeBoard,
  kWindow,
  kSign,
  // The fronts of furniture.
  kBookshelf,
  kGoods,
  kLockers,
  kMachine,
  kCrate,
  kDoor,
  // Cut-outs, transparent around their shape.
  kPlant,
  kPerson,
};

// The recipe for a texture. It is a few bytes, so a building of any size can be
// described whole while only the textures in sight are painted.
struct Pattern {
  Motif motif = Motif::kPlain;
  uint64_t seed = 0;
  // The size of what it covers; for a material, of one tile.
  float width_m = 1;
  float height_m = 1;

  bool IsMaterial() const { return motif <= Motif::kCeiling; }
  bool IsCutOut() const { return motif >= Motif::kPlant; }
  auto operator<=>(const Pattern&) const = default;
};

// 8-bit BGRA. Alpha matters only for cut-outs.
cv::Mat Paint(const Pattern& pattern);

}  // namespace wayfix::client::sim
