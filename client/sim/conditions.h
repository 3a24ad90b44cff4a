#pragma once

#include <cstdint>

namespace wayfix::client::sim {

// What differs between two passes through the same building.
struct Conditions {
  // Decides where the loose things (crates and banners) stand, who walks by,
  // and the sensor's noise. Passes with one seed find things where they were.
  uint64_t seed = 1;
  // 1 is noon. At 0 only the ceiling lamps shine: dim, warm and uneven.
  float daylight = 1;
  // How often the pattern of each picture, shelf, floor and wall has been replaced since the
  // survey. At 0.5, half of them have been once.
  float replacements = 0;
  // Multiplies all light; 0 is a covered lens.
  float exposure = 1;
  // The mean number of people walking up and down in each place.
  float people_per_place = 0;
  // The standard deviation of the sensor's noise, in grey levels. It changes
  // with the waypoint's time.
  float noise = 1.5;
};

}  // namespace wayfix::client::sim
