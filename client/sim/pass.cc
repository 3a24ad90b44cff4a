#include "client/sim/pass.h"

#include "client/sim/random.h"

namespace wayfix::client::sim {

Pass NumberedPass(int number, uint64_t seed) {
  Random random(seed, number);
  Pass pass{.route = {.seed = random.Next()}, .conditions = {.seed = random.Next()}};
  if (number == 1) {
    pass.route.wander_m = 0.1;
    return pass;
  }
  pass.route.wander_m = 0.35;
  pass.route.speed_mps *= random.Uniform(0.7, 1.4);
  pass.conditions.daylight = random.Uniform(0.15, 0.9);
  pass.conditions.people_per_place = 0.5;
  return pass;
}

}  // namespace wayfix::client::sim
