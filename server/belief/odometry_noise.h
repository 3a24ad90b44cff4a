#pragma once

namespace wayfix {

// How a robot's odometry goes wrong. The defaults suit wheel encoders on a hard floor.
struct OdometryNoise {
  // Standard deviations of random walks, after driving one metre or turning one radian.
  double position_m = 0.02;
  double heading_rad = 0.004;
  double turn_rad = 0.015;

  // Standard deviations of its biases before they are estimated: the relative errors of distances
  // and turns, as from worn tyres, and the unreported turn in each metre, as from unequal wheels.
  double distance_bias = 0.02;
  double turn_bias = 0.01;
  double veer_rad_per_m = 0.002;
};

}  // namespace wayfix
