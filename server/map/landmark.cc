#include "server/map/landmark.h"

#include <utility>

namespace wayfix {

Landmark Realigned(Landmark landmark, const Rigid3& new_from_old) {
  if (landmark.position) landmark.position = new_from_old * *landmark.position;
  landmark.map_from_looks = new_from_old * landmark.map_from_looks;
  return landmark;
}

Landmark WithoutPosition(Landmark landmark) {
  Looks looks = *landmark.looks;
  for (Appearance& appearance : looks.appearances) appearance.looks_from_camera.reset();
  landmark.looks = std::make_shared<const Looks>(std::move(looks));
  landmark.position.reset();
  landmark.map_from_looks = {};
  landmark.view = {};
  landmark.predates_views = false;
  landmark.surveyor.reset();
  return landmark;
}

}  // namespace wayfix
