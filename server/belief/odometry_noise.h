#pragma once

namespace wayfix {

// How a robot's odometry goes wrong. The defaults suit wheel encoders on a hard floor.
struct OdometryNoise {
  // Standard deviations of random walks, after driving one metre or turning one radian.
  double position_m = 0.02;
  double heading_rad = 0.004;
  double turn_rad = 0.015;

  // Standard deviations of its biases before any is estimated: the share by which distances and
  // turns are off, as with worn tyres, and the turn in each metre that unequal wheels hide.
  double distance_bias = 0.02;
  double turn_bias = 0.01;
  double veer_rad_per_m = 0.002;
};

}  // namespace wayfix
