#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/frame.h"
#include "server/map/features.h"
#include "server/map/ids.h"
#include "server/map/persistence.h"

namespace wayfix {

enum Segmentation { kColorSegmentation, kSaliencySegmentation, kStereoSegmentation };

inline constexpr std::array kSegmentations = {kColorSegmentation, kSaliencySegmentation,
                                              kStereoSegmentation};

// A set of segmentations, a bit for each.
using SegmentationSet = std::uint8_t;

inline constexpr SegmentationSet kAllSegmentations = 0b111;

constexpr SegmentationSet Only(Segmentation segmentation) { return 1U << segmentation; }
constexpr bool Has(SegmentationSet set, Segmentation segmentation) {
  return (set & Only(segmentation)) != 0;
}

// How much each segmentation counts in recognising a landmark. They add up to 1.
struct Weights {
  float color = 0;
  float saliency = 0;
  float stereo = 0;

  float& operator[](Segmentation which) { return *std::array{&color, &saliency, &stereo}[which]; }
  float operator[](Segmentation which) const { return std::array{color, saliency, stereo}[which]; }
  bool operator==(const Weights&) const = default;
};

// A map of the plane, with a last row of (0, 0, 1). A landmark has coordinates of its own, in which
// the box it was added with is the square from (-1, -1) to (1, 1), so `image_from_landmark` says
// where it lies in an image however it is turned.
using Affine = cv::Matx33f;

// One appearance of a landmark: its features in one frame.
struct Appearance {
  Features features;                           // Strongest first.
  std::vector<SegmentationSet> segmentations;  // For each feature, the masks that held it.
  // For each feature, and for the landmark's centre: metres from the camera, zero where unknown.
  std::vector<cv::Vec3f> points;
  cv::Vec3f center;
  Affine image_from_landmark;
  float brightness = 0;                     // The mean grey level of its box.
  std::optional<Rigid3> looks_from_camera;  // Absent unless its points have a place in the map.
};

// The large part of a landmark, which seldom changes. Stored as a record of its own.
struct Looks {
  static constexpr int kShapeSide = 16;

  std::vector<Appearance> appearances;  // At least one. The first is the one it was added with.
  // The masks that cover each cell of a grid over the landmark's square, row by row.
  std::array<SegmentationSet, std::size_t{kShapeSide} * kShapeSide> shape{};
};

// Where a landmark lay beside another when both were last seen in one frame.
struct Neighbour {
  LandmarkId id;
  Affine neighbour_from_landmark;
  float distance_m = 0;  // Between their centres; 0 if unknown.
};

// The robot whose reported pose gave a landmark its position.
struct Surveyor {
  std::string robot;
  Timestamp time{};  // Unix time.

  bool operator==(const Surveyor&) const = default;
};

// Cheap to copy. Everything but `looks` is one small record, which a sighting rewrites.
struct Landmark {
  static constexpr int kMaxAppearances = 8;

  // An ordinary landmark that is missing or has moved is forgotten. A named one stays, and says so.
  enum class Condition : std::uint8_t { kPresent, kMissing, kMoved };

  bool named() const { return !name.empty(); }

  LandmarkId id;
  PlaceId place;      // Its shard.
  PlaceId seen_from;  // Where the camera was when the landmark was put in that shard.
  Version version = 0;
  Weights weights;
  // For each segmentation, the sightings in a row that left its weight near zero.
  std::array<std::uint8_t, kSegmentations.size()> idle_sightings{};
  std::uint32_t sightings = 0;
  std::uint32_t passes = 1;  // The passes on which it was added or recognised.
  // For each appearance, the value of `passes` when it last matched best.
  std::array<std::uint32_t, kMaxAppearances> appearance_passes{};
  std::vector<Neighbour> neighbours;  // The latest first.
  std::optional<cv::Vec3d> position;  // Metres in the map.
  // Its appearances' points form one rigid body, so a move rewrites only this small record.
  Rigid3 map_from_looks;
  ViewId view;  // The posed view that it is anchored to and moves with; none if none is near.
  bool predates_views = false;       // Stored in format 1, so its view is yet to be chosen.
  std::optional<Surveyor> surveyor;  // Absent if the map's views verified its position.
  float radius_m = 0;                // Half the side of its square; 0 if unknown.
  std::string added_by;              // A robot's name.
  Timestamp added_time{};            // Unix time.
  Persistence persistence;
  std::string name;  // Given by a user, and unique in the map.
  Condition condition = Condition::kPresent;
  std::shared_ptr<const Looks> looks;
};

// Pictures for people, never read by matching.
struct Thumbnail {
  std::string jpeg;
  // Of the same size. Colour's mask is the red channel, saliency's green and stereo's blue.
  std::string masks_png;
};

// The landmark with its position and points moved.
Landmark Realigned(Landmark landmark, const Rigid3& new_from_old);

// The landmark with no position, and no points in the map. Its `looks` must be loaded.
Landmark WithoutPosition(Landmark landmark);

}  // namespace wayfix
