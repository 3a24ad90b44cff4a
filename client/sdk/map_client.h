#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "client/sdk/connection.h"
#include "wayfix/v1/map_service.pb.h"

namespace wayfix::client {

// The calls of MapService, whose proto file documents each. Safe to share between threads.
class MapClient {
 public:
  using NewView = v1::AddViewsRequest::NewView;
  // Hands each view of an upload to `send`, in order, and stops if that returns false.
  using ViewSource = std::function<void(const std::function<bool(NewView)>& send)>;
  using ProgressHandler = std::function<void(const v1::TrainingProgress&)>;
  // Told the number of bytes moved so far.
  using TransferHandler = std::function<void(std::uint64_t)>;

  explicit MapClient(Connection connection);

  absl::StatusOr<v1::MapSummary> CreateMap(const std::string& map) const;
  absl::StatusOr<v1::ListMapsResponse> ListMaps() const;
  absl::StatusOr<v1::DescribeMapResponse> DescribeMap(const std::string& map,
                                                      bool with_grid = false) const;
  absl::Status DeleteMap(const std::string& map) const;

  absl::StatusOr<v1::MapSummary> SetTopology(const v1::SetTopologyRequest& request) const;
  absl::StatusOr<v1::MapSummary> RemovePlace(const v1::RemovePlaceRequest& request) const;
  absl::StatusOr<v1::MapSummary> RenamePlace(const v1::RenamePlaceRequest& request) const;
  absl::StatusOr<v1::MapSummary> MergePlaces(const v1::MergePlacesRequest& request) const;
  absl::StatusOr<v1::MapSummary> SplitPlace(const v1::SplitPlaceRequest& request) const;
  absl::StatusOr<v1::MapSummary> Realign(const v1::RealignRequest& request) const;

  // If the connection is cut, runs `views` again from the start, for up to about 15 s of pauses.
  // The server adds no image twice.
  absl::StatusOr<v1::AddViewsResponse> AddViews(const v1::AddViewsRequest::Start& start,
                                                const ViewSource& views) const;
  // Every page.
  absl::StatusOr<std::vector<v1::View>> ListViews(const std::string& map) const;
  absl::StatusOr<v1::Image> GetViewImage(const std::string& map, std::uint64_t view_id) const;
  // A 16-bit PNG of millimetres.
  absl::StatusOr<v1::Image> GetViewDepth(const std::string& map, std::uint64_t view_id) const;
  absl::StatusOr<v1::MapSummary> RemoveViews(const v1::RemoveViewsRequest& request) const;
  // Every page.
  absl::StatusOr<std::vector<v1::AdjustedView>> ListStructure(const std::string& map,
                                                              bool with_points = false) const;

  // Returns when the new model serves. If the connection is cut, picks the training up again, or
  // starts it again on a server that does not have it.
  absl::StatusOr<v1::TrainingReport> Train(const v1::TrainRequest& request,
                                           const ProgressHandler& on_progress = {}) const;
  absl::StatusOr<v1::TrainingReport> WatchTraining(const std::string& map,
                                                   const ProgressHandler& on_progress = {}) const;
  absl::Status CancelTraining(const std::string& map) const;
  absl::StatusOr<v1::MapSummary> RollBack(const std::string& map) const;
  absl::StatusOr<v1::MapSummary> SetRefreshing(const v1::SetRefreshingRequest& request) const;
  absl::StatusOr<v1::UndoLearningResponse> UndoLearning(
      const v1::UndoLearningRequest& request) const;

  // Every page from `request.page_token` on.
  absl::StatusOr<std::vector<v1::Landmark>> ListLandmarks(v1::ListLandmarksRequest request) const;
  absl::StatusOr<v1::Landmark> GetLandmark(const std::string& map, std::uint64_t id) const;
  absl::StatusOr<v1::Landmark> AddLandmark(const v1::AddLandmarkRequest& request) const;
  absl::StatusOr<v1::Landmark> NameLandmark(const v1::NameLandmarkRequest& request) const;
  absl::StatusOr<v1::DeleteLandmarksResponse> DeleteLandmarks(
      const v1::DeleteLandmarksRequest& request) const;

  // After an error, what was written to `archive` is useless.
  absl::Status ExportMap(const std::string& map, std::ostream& archive,
                         const TransferHandler& on_progress = {}) const;
  absl::StatusOr<v1::MapSummary> ImportMap(const v1::ImportMapRequest::Start& start,
                                           std::istream& archive,
                                           const TransferHandler& on_progress = {}) const;

 private:
  Connection connection_;
};

}  // namespace wayfix::client
