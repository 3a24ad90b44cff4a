#include "client/sim/lighting.h"

#include <algorithm>
#include <cmath>

namespace wayfix::client::sim {

Lighting::Lighting(const Surface& surface, const Place& place, const Conditions& conditions)
    : corner_(surface.corner - cv::Vec3f(place.centre.x, place.centre.y, kCeilingHeightM / 2)),
      across_(surface.across),
      down_(surface.down),
      half_size_(place.size.width / 2, place.size.height / 2, kCeilingHeightM / 2) {
  const cv::Vec3f lamp_color(0.66, 0.87, 1);
  if (surface.glows) {
    even_light_ = lamp_color * (1.4F * conditions.exposure);
    return;
  }
  const cv::Vec3f normal = cv::normalize(surface.down.cross(surface.across));
  for (int axis = 0; axis < 3; ++axis) {
    shadow_[axis] = 0.22F * (1 - std::abs(normal[axis]));
  }
  const float facing_sun = normal.dot({0.07, -0.04, 0.04});
  const float daylight = (0.76F + facing_sun) * conditions.daylight;
  const cv::Vec3f tint = surface.tint * conditions.exposure;
  even_light_ = tint.mul(cv::Vec3f(1.06, 1, 0.97) * (0.08F + daylight));
  lamp_light_ = tint.mul(lamp_color * (0.85F - 0.5F * conditions.daylight));
}

cv::Vec3f Lighting::At(float u, float v) const {
  constexpr float kShadowReachM = 0.7;
  constexpr float kLampHalfLightM = 2.4;
  float unshaded = 1;
  float lamp_distance_squared = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const float offset = corner_[axis] + u * across_[axis] + v * down_[axis];
    const float clearance = half_size_[axis] - std::abs(offset);
    const float closeness = std::clamp(1 - clearance * (1 / kShadowReachM), 0.F, 1.F);
    unshaded *= 1 - shadow_[axis] * closeness * closeness;
    const float from_lamp = axis == 2 ? half_size_[2] - offset : offset;
    lamp_distance_squared += from_lamp * from_lamp;
  }
  constexpr float kHalfSquared = kLampHalfLightM * kLampHalfLightM;
  const float lamp = kHalfSquared / (kHalfSquared + lamp_distance_squared);
  return (even_light_ + lamp_light_ * lamp) * unshaded;
}

}  // namespace wayfix::client::sim
