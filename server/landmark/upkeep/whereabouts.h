#pragma once

#include <optional>
#include <string_view>

#include "server/landmark/matches.h"

namespace wayfix {

// The pose from which a frame gives landmarks their positions, and where it came from.
struct Standpoint {
  Rigid3 map_from_camera;
  ViewId view;                       // The view that those landmarks will move with, if any.
  std::optional<Surveyor> surveyor;  // Absent if the map's views verified the pose.
};

// Where the camera is, as far as that is certain enough to change the map by.
struct Whereabouts {
  std::string_view doubt;  // Why nothing may be added or forgotten here; empty if it may.
  PlaceId place;           // kUnplaced in a map without places.
  std::optional<Standpoint> standpoint;

  bool certain() const { return doubt.empty(); }
};

Whereabouts FindWhereabouts(const LandmarkContext& context, const LearningContext& learning,
                            const LandmarkMatches& matches);

// Whether a camera at this pose would see the landmark's position about where the sighting is.
bool AccountsFor(const Rigid3& map_from_camera, const cv::Vec3d& position, const Sighting& sighting,
                 const Pinhole& pinhole);

}  // namespace wayfix
