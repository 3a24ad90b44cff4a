#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/frame.h"
#include "server/map/features.h"
#include "server/map/ids.h"

namespace wayfix {

// How much each segmentation counts in recognising a landmark. They add up to 1.
struct Weights {
  float color = 0;
  float saliency = 0;
  float stereo = 0;
};

// One way that a landmark looks.
struct Appearance {
  Features features;
  std::vector<std::uint8_t> segmentations;  // For each feature, a bit for each mask that held it.
  cv::Rect2f box;                           // In the pixels of the features.
};

// The large part of a landmark, which seldom changes. Stored as a record of its own.
struct Looks {
  std::vector<Appearance> appearances;
};

// Cheap to copy. Everything but `looks` is one small record, which a sighting rewrites.
struct Landmark {
  LandmarkId id;
  PlaceId place;  // Its shard.
  Version version = 0;
  Weights weights;
  std::uint32_t sightings = 0;
  std::optional<cv::Vec3d> position;  // Metres in the map.
  std::string added_by;               // A robot's name.
  Timestamp added_time{};             // Unix time.
  Timestamp last_seen_time{};
  std::shared_ptr<const Looks> looks;
};

// Pictures for people, never read by matching.
struct Thumbnail {
  std::string jpeg;
  std::string masks_png;  // Of the same size; a channel for each segmentation.
};

// The landmark after the map's frame has changed.
Landmark Realigned(Landmark landmark, const Rigid3& new_from_old);

}  // namespace wayfix
