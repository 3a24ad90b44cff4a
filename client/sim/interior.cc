#include "client/sim/interior.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "client/sim/canvas.h"
#include "client/sim/random.h"

namespace wayfix::client::sim {
namespace {

constexpr float kHalfDoorwayM = kDoorwayWidthM / 2;
constexpr float kTileSizeM = 2;

constexpr std::array kWallMaterials = {Motif::kPlain, Motif::kPlain, Motif::kPlain, Motif::kBricks,
                                       Motif::kTiles};
constexpr std::array kFloorMaterials = {Motif::kPlanks, Motif::kTiles, Motif::kTerrazzo};
constexpr std::array kHangings = {Motif::kPainting,    Motif::kPoster, Motif::kWhiteboard,
                                  Motif::kNoticeBoard, Motif::kWindow, Motif::kPainting,
                                  Motif::kPoster};
constexpr std::array kFurniture = {Motif::kBookshelf, Motif::kGoods, Motif::kLockers,
                                   Motif::kMachine};

cv::Vec3f Tint(const Color& color) { return cv::Vec3d(color[0], color[1], color[2]) / 255; }

// One side of a place, as faced from its middle.
struct Wall {
  Wall(const Place& place, int side)
      : out(static_cast<float>(kSides[side].x), static_cast<float>(kSides[side].y), 0),
        right(out[1], -out[0], 0),
        distance((side % 2 == 0 ? place.size.width : place.size.height) / 2),
        half_length((side % 2 == 0 ? place.size.height : place.size.width) / 2),
        foot(cv::Vec3f(place.centre.x, place.centre.y, 0) + out * distance) {}

  // The rectangle between two offsets from the wall's middle and two heights,
  // `proud` metres in front of the wall.
  Surface Panel(float from, float to, float bottom, float top, float proud = 0) const {
    return {.corner = foot + right * from - out * proud + cv::Vec3f(0, 0, top),
            .across = right * (to - from),
            .down = {0, 0, bottom - top}};
  }

  cv::Vec3f out;
  cv::Vec3f right;
  float distance;
  float half_length;
  cv::Vec3f foot;
};

class Decorator {
 public:
  Decorator(const Place& place, float replacements)
      : place_(place), replacements_(replacements), random_(place.seed) {
    walls_.pattern = Material(random_.Pick(kWallMaterials));
    const float hue = random_.Uniform(0, 1);
    const float saturation = walls_.pattern.motif == Motif::kPlain ? 0.22 : 0.05;
    walls_.tint = Tint(Hsv(hue, random_.Uniform(0.04, saturation), 0.9));
    trim_.tint = Tint(Hsv(hue, 0.4, random_.Uniform(0.25, 0.55)));
  }

  std::vector<Surface> Decorate() && {
    AddFloorAndCeiling();
    for (int side = 0; side < 4; ++side) {
      const Wall wall(place_, side);
      if (place_.doorways[side]) {
        AddDoorway(wall);
        AddStretch(wall, -wall.half_length, -kHalfDoorwayM);
        AddStretch(wall, kHalfDoorwayM, wall.half_length);
      } else {
        AddStretch(wall, -wall.half_length, wall.half_length);
      }
    }
    if (!place_.is_corridor) AddPlant();
    return std::move(surfaces_);
  }

 private:
  // Each pattern is replaced at a moment of its own.
  uint64_t NextPatternSeed() {
    const uint64_t seed = random_.Next();
    return seed + static_cast<uint64_t>(replacements_ + Random(seed).Uniform(0, 1));
  }

  Pattern Material(Motif motif) {
    if (motif == Motif::kPlain) return {};
    return {motif, NextPatternSeed(), kTileSizeM, kTileSizeM};
  }

  Surface Decorated(Surface surface, Motif motif) {
    surface.pattern = {motif, NextPatternSeed(), static_cast<float>(cv::norm(surface.across)),
                       static_cast<float>(cv::norm(surface.down))};
    return surface;
  }

  void Add(Surface surface, const Surface& finish) {
    surface.pattern = finish.pattern;
    surface.tint = finish.tint;
    surfaces_.push_back(surface);
  }

  // A level rectangle about the place's middle, facing up if it is below eye
  // level and down otherwise.
  Surface Level(cv::Size2f size, float height) const {
    const float depth = height < 1 ? -size.height : size.height;
    return {.corner = {place_.centre.x - size.width / 2, place_.centre.y - depth / 2, height},
            .across = {size.width, 0, 0},
            .down = {0, depth, 0}};
  }

  void AddFloorAndCeiling() {
    surfaces_.push_back(Level(place_.Lot().size(), 0));
    surfaces_.back().pattern = Material(random_.Pick(kFloorMaterials));
    surfaces_.push_back(Level(place_.size, kCeilingHeightM));
    surfaces_.back().pattern = Material(Motif::kCeiling);
    const cv::Size2f lamp{place_.size.width * random_.Uniform(0.08, 0.3),
                          place_.size.height * random_.Uniform(0.08, 0.3)};
    surfaces_.push_back(Level(lamp, kCeilingHeightM - 0.01F));
    surfaces_.back().glows = true;
    if (!place_.is_corridor && random_.Chance(0.4)) {
      surfaces_.push_back(Decorated(Level({1.8, 1.4}, 0.005), Motif::kPainting));
      surfaces_.back().tint *= 0.8;
    }
  }

  // The reveals reach to the edge of the lot, where the neighbour's begin.
  void AddDoorway(const Wall& wall) {
    const Surface opening = wall.Panel(-kHalfDoorwayM, kHalfDoorwayM, 0, kDoorwayHeightM);
    const cv::Vec3f through = wall.out * (kLotSizeM / 2 - wall.distance);
    const cv::Vec3f& corner = opening.corner;
    Add({corner, through, opening.down}, trim_);
    Add({corner + opening.across + through, -through, opening.down}, trim_);
    Add({corner, opening.across, through}, trim_);
    Add(wall.Panel(-kHalfDoorwayM, kHalfDoorwayM, kDoorwayHeightM, kCeilingHeightM), walls_);
    const float left = random_.Uniform(-0.7, -0.1);
    surfaces_.push_back(Decorated(wall.Panel(left, left + 0.8F, 2.3, 2.62, 0.01), Motif::kSign));
  }

  // A stretch of unbroken wall, and a row of things along it.
  void AddStretch(const Wall& wall, float from, float to) {
    constexpr float kSkirtingM = 0.1;
    constexpr float kNarrowestM = 0.7;
    Add(wall.Panel(from, to, kSkirtingM, kCeilingHeightM), walls_);
    Add(wall.Panel(from, to, 0, kSkirtingM), trim_);
    // Corners are left to the furniture of the next wall.
    float x = std::max(from, 0.3F - wall.half_length) + random_.Uniform(0.08, 0.2);
    const float end = std::min(to, wall.half_length - 0.3F) - 0.08F;
    while (end - x > kNarrowestM) {
      const float width = std::min(random_.Uniform(0.9, 1.7), end - x);
      AddThing(wall, x, x + width);
      x += width + random_.Uniform(0.15, 0.4);
    }
  }

  void AddThing(const Wall& wall, float from, float to) {
    const float depth = place_.is_corridor ? 0.2 : 0.35;
    const auto add = [&](Motif motif, float bottom, float top, float proud) {
      AddBox(Decorated(wall.Panel(from, to, bottom, top, proud), motif), wall.out * proud, trim_,
             surfaces_);
    };
    const float choice = random_.Uniform(0, 1);
    if (choice < 0.28) {
      const Motif motif = random_.Pick(kFurniture);
      add(motif, 0, random_.Uniform(1.6, 2.2), depth);
      return;
    }
    float bottom = random_.Uniform(0.55, 1.1);
    if (choice < 0.6) {
      add(random_.Pick(kFurniture), 0, bottom, depth);
      bottom += 0.25;
    }
    const Motif motif = random_.Pick(kHangings);
    add(motif, bottom, bottom + random_.Uniform(0.9, 1.3), 0.02);
  }

  // Two crossed cut-outs, in a corner.
  void AddPlant() {
    constexpr float kRadiusM = 0.4;
    const Wall wall(place_, random_.Between(0, 3));
    const float height = random_.Uniform(1.1, 1.7);
    const cv::Vec3f top = wall.foot - wall.out * 0.7F + wall.right * (wall.half_length - 0.7F) +
                          cv::Vec3f(0, 0, height);
    const Pattern pattern{Motif::kPlant, random_.Next(), 2 * kRadiusM, height};
    for (const cv::Vec3f& axis : {wall.out, wall.right}) {
      surfaces_.push_back({.corner = top - axis * kRadiusM,
                           .across = axis * (2 * kRadiusM),
                           .down = {0, 0, -height},
                           .pattern = pattern});
    }
  }

  const Place& place_;
  const float replacements_;
  Random random_;
  // Only their pattern and tint are used.
  Surface walls_;
  Surface trim_;
  std::vector<Surface> surfaces_;
};

}  // namespace

std::vector<Surface> FixedSurfaces(const Place& place, float replacements) {
  return Decorator(place, replacements).Decorate();
}

Surface DoorwayOpening(const Place& place, int side) {
  const Wall wall(place, side);
  return wall.Panel(-kHalfDoorwayM, kHalfDoorwayM, 0, kDoorwayHeightM,
                    wall.distance - kLotSizeM / 2);
}

void AddBox(const Surface& front, const cv::Vec3f& depth, Surface casing,
            std::vector<Surface>& surfaces) {
  surfaces.push_back(front);
  const auto add = [&](const cv::Vec3f& corner, const cv::Vec3f& across, const cv::Vec3f& down) {
    casing.corner = front.corner + corner;
    casing.across = across;
    casing.down = down;
    surfaces.push_back(casing);
  };
  add(depth, -depth, front.down);                        // Left.
  add(front.across, depth, front.down);                  // Right.
  add(depth, front.across, -depth);                      // Top.
  add(front.down, front.across, depth);                  // Bottom.
  add(front.across + depth, -front.across, front.down);  // Back.
}

}  // namespace wayfix::client::sim
