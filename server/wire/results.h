#pragma once

#include "server/engine/limits.h"
#include "server/engine/streams/frame_result.h"
#include "wayfix/v1/localization_service.pb.h"

namespace wayfix {

v1::Result ToWire(const FrameResult& result);
v1::Status ToWire(FrameStatus status);
v1::Weights ToWire(const Weights& weights);
v1::OdometryNoise ToWire(const OdometryNoise& noise);
v1::Limits ToWire(const Limits& limits);

}  // namespace wayfix
