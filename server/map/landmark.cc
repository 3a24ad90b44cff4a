#include "server/map/landmark.h"

namespace wayfix {

Landmark Realigned(Landmark landmark, const Rigid3& new_from_old) {
  if (landmark.position) landmark.position = new_from_old * *landmark.position;
  landmark.map_from_looks = new_from_old * landmark.map_from_looks;
  return landmark;
}

}  // namespace wayfix
