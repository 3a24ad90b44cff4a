#pragma once

#include <memory>
#include <string>

#include "server/rpc/blocking_call.h"
#include "wayfix/v1/map_service.grpc.pb.h"

namespace wayfix {

// Each call has a thread of gRPC's to wait on. Computing is left to the workers and to training.
class MapService final : public v1::MapService::Service {
 public:
  using Context = grpc::ServerContext;
  using Empty = google::protobuf::Empty;

  explicit MapService(Backend backend);

  grpc::Status CreateMap(Context*, const v1::MapRequest*, v1::MapSummary*) override;
  grpc::Status ListMaps(Context*, const Empty*, v1::ListMapsResponse*) override;
  grpc::Status DescribeMap(Context*, const v1::DescribeMapRequest*,
                           v1::DescribeMapResponse*) override;
  grpc::Status DeleteMap(Context*, const v1::MapRequest*, Empty*) override;
  grpc::Status SetTopology(Context*, const v1::SetTopologyRequest*, v1::MapSummary*) override;
  grpc::Status RemovePlace(Context*, const v1::RemovePlaceRequest*, v1::MapSummary*) override;
  grpc::Status RenamePlace(Context*, const v1::RenamePlaceRequest*, v1::MapSummary*) override;
  grpc::Status MergePlaces(Context*, const v1::MergePlacesRequest*, v1::MapSummary*) override;
  grpc::Status SplitPlace(Context*, const v1::SplitPlaceRequest*, v1::MapSummary*) override;
  grpc::Status Realign(Context*, const v1::RealignRequest*, v1::MapSummary*) override;
  grpc::Status ListViews(Context*, const v1::ListViewsRequest*, v1::ListViewsResponse*) override;
  grpc::Status GetViewImage(Context*, const v1::GetViewImageRequest*, v1::Image*) override;
  grpc::Status RemoveViews(Context*, const v1::RemoveViewsRequest*, v1::MapSummary*) override;
  grpc::Status ListStructure(Context*, const v1::ListStructureRequest*,
                             v1::ListStructureResponse*) override;
  grpc::Status CancelTraining(Context*, const v1::MapRequest*, Empty*) override;
  grpc::Status RollBack(Context*, const v1::MapRequest*, v1::MapSummary*) override;
  grpc::Status SetRefreshing(Context*, const v1::SetRefreshingRequest*, v1::MapSummary*) override;
  grpc::Status UndoLearning(Context*, const v1::UndoLearningRequest*,
                            v1::UndoLearningResponse*) override;
  grpc::Status ListLandmarks(Context*, const v1::ListLandmarksRequest*,
                             v1::ListLandmarksResponse*) override;
  grpc::Status GetLandmark(Context*, const v1::GetLandmarkRequest*, v1::Landmark*) override;
  grpc::Status AddLandmark(Context*, const v1::AddLandmarkRequest*, v1::Landmark*) override;
  grpc::Status NameLandmark(Context*, const v1::NameLandmarkRequest*, v1::Landmark*) override;
  grpc::Status DeleteLandmarks(Context*, const v1::DeleteLandmarksRequest*,
                               v1::DeleteLandmarksResponse*) override;

 private:
  using Map = std::shared_ptr<OpenMap>;

  // These are in map_service_streams.cc.
  grpc::Status ServeAddViews(BlockingCall& call);
  grpc::Status ServeTrain(BlockingCall& call);
  grpc::Status ServeWatchTraining(BlockingCall& call);
  grpc::Status ServeExportMap(BlockingCall& call);
  grpc::Status ServeImportMap(BlockingCall& call);

  // Has a BlockingCall serve the method `name`, in place of gRPC's generated handler.
  void Route(const char* name, std::function<grpc::Status(BlockingCall&)> serve);
  template <typename Request, typename Response>
  void Route(const char* name,
             grpc::Status (MapService::*method)(Context*, const Request*, Response*));

  absl::Status Admit(const Context& context, Role role, const std::string& map) const {
    return backend_.gate.Admit(TokenOf(context), role, map).status();
  }

  // The one way from a name to a map, so that no call can forget to ask the gate.
  template <typename Handle>
  grpc::Status WithMap(const Context& context, Role role, const std::string& name, Handle handle) {
    return ToGrpc([&]() -> absl::Status {
      RETURN_IF_ERROR(Admit(context, role, name));
      ASSIGN_OR_RETURN(const Map map, engine_.maps().FindLatest(name));
      return handle(map);
    }());
  }

  // Runs an admin's `edit`, and answers with how the map then stands.
  grpc::Status Edit(const Context& context, const std::string& name, v1::MapSummary& summary,
                    const std::function<absl::Status(const Map&)>& edit);

  const Backend backend_;
  Engine& engine_;
};

}  // namespace wayfix
