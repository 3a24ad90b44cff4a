#include "server/map/landmark.h"

#include <utility>

namespace wayfix {

Landmark Realigned(Landmark landmark, const Rigid3& new_from_old) {
  if (landmark.position) landmark.position = new_from_old * *landmark.position;
  Looks looks = *landmark.looks;
  bool posed = false;
  for (Appearance& appearance : looks.appearances) {
    if (!appearance.map_from_camera) continue;
    appearance.map_from_camera = new_from_old * *appearance.map_from_camera;
    posed = true;
  }
  if (posed) landmark.looks = std::make_shared<const Looks>(std::move(looks));
  return landmark;
}

}  // namespace wayfix
