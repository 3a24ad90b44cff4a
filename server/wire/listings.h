// A map's views and landmarks, as the API lists them.
#pragma once

#include <cstdint>
#include <string>

#include "server/engine/maps/open_map.h"
#include "wayfix/v1/map_service.pb.h"

namespace wayfix {

v1::View ToWire(const View& view, const MapState& map);

absl::StatusOr<v1::ListViewsResponse> ListViews(const OpenMap& map,
                                                const v1::ListViewsRequest& request);
absl::StatusOr<std::string> ReadViewJpeg(const OpenMap& map, ViewId id);
absl::StatusOr<std::string> ReadViewDepthPng(const OpenMap& map, ViewId id);

absl::StatusOr<v1::ListLandmarksResponse> ListLandmarks(const OpenMap& map,
                                                        const v1::ListLandmarksRequest& request);
absl::Status AddNamedLandmarks(const OpenMap& map, v1::DescribeMapResponse& description);
// Follows merges to the landmark that stands for `id`.
absl::StatusOr<v1::Landmark> ResolveLandmark(const OpenMap& map, LandmarkId id);

}  // namespace wayfix
