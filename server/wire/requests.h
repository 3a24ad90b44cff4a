// The API's requests as the engine's values. Each checks what a stranger sent.
#pragma once

#include <string>
#include <vector>

#include "server/engine/edits/landmark_edits.h"
#include "server/engine/edits/place_edits.h"
#include "server/engine/edits/refresh_edits.h"
#include "server/engine/edits/view_upload.h"
#include "server/engine/jobs/realignment.h"
#include "server/engine/streams/frame_result.h"
#include "server/engine/streams/stream_setup.h"
#include "server/wire/frame_request.h"
#include "wayfix/v1/localization_service.pb.h"
#include "wayfix/v1/map_service.pb.h"

namespace wayfix {

absl::StatusOr<StreamSetup> FromWire(const v1::StreamStart& start, const Limits& limits);
absl::StatusOr<StreamSetup> SetupFor(const v1::LocalizeFrameRequest& request, const Limits& limits);

Ticket TicketFor(const v1::Frame& frame);

// Moves the image and range out.
absl::StatusOr<NewView> TakeView(v1::AddViewsRequest::NewView& view);

absl::StatusOr<TopologyPlan> FromWire(const v1::Topology& topology);
absl::StatusOr<Realignment> FromWire(const v1::RealignRequest& request);
absl::StatusOr<AdditionFilter> FromWire(const v1::UndoLearningRequest& request);
absl::StatusOr<TrainingSettings> FromWire(const v1::TrainRequest& request);
absl::StatusOr<LandmarkFilter> FromWire(const v1::DeleteLandmarksRequest& request,
                                        const MapState& map);

// Empty text names the unplaced shard.
absl::StatusOr<PlaceId> ShardNamed(const std::string& place, const MapState& map);

}  // namespace wayfix
