#pragma once

#include "server/mapping/view_motion.h"
#include "server/posing/posing_options.h"

namespace wayfix {

// The motion between two views, from their poses in their odometry's frame.
ViewMotion MotionByOdometry(int first, const Rigid3& odom_from_first, int second,
                            const Rigid3& odom_from_second, const OdometryDrift& noise);

}  // namespace wayfix
