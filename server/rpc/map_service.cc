#include "server/rpc/map_service.h"

#include <utility>
#include <vector>

#include "server/engine/edits/landmark_naming.h"
#include "server/engine/edits/place_split.h"
#include "server/engine/edits/whole_maps.h"
#include "server/wire/listings.h"
#include "server/wire/map_wire.h"
#include "server/wire/requests.h"
#include "server/wire/structure_listing.h"

namespace wayfix {
namespace {

template <typename Response>
absl::Status Reply(absl::StatusOr<Response> answer, Response& response) {
  ASSIGN_OR_RETURN(response, std::move(answer));
  return absl::OkStatus();
}

absl::Status Await(const Trainer::Started& job) {
  return job.ok() ? (*job)->AwaitOutcome().status() : job.status();
}

}  // namespace

void MapService::Route(const char* name, std::function<grpc::Status(BlockingCall&)> serve) {
  MarkMethodStreamed(MethodIndex(v1::MapService::service_full_name(), name),
                     NewBlockingHandler(backend_, std::move(serve)));
}

template <typename Request, typename Response>
void MapService::Route(const char* name,
                       grpc::Status (MapService::*method)(Context*, const Request*, Response*)) {
  Route(name, [this, method](BlockingCall& call) {
    Request request;
    if (const absl::Status read = call.ReadOnly(request); !read.ok()) return ToGrpc(read);
    Response response;
    grpc::Status status = (this->*method)(&call.context(), &request, &response);
    if (status.ok()) call.WriteLast(response);
    return status;
  });
}

MapService::MapService(Backend backend) : backend_(backend), engine_(backend.engine) {
  Route("CreateMap", &MapService::CreateMap);
  Route("ListMaps", &MapService::ListMaps);
  Route("DescribeMap", &MapService::DescribeMap);
  Route("DeleteMap", &MapService::DeleteMap);
  Route("SetTopology", &MapService::SetTopology);
  Route("RemovePlace", &MapService::RemovePlace);
  Route("RenamePlace", &MapService::RenamePlace);
  Route("MergePlaces", &MapService::MergePlaces);
  Route("SplitPlace", &MapService::SplitPlace);
  Route("Realign", &MapService::Realign);
  Route("ListViews", &MapService::ListViews);
  Route("GetViewImage", &MapService::GetViewImage);
  Route("RemoveViews", &MapService::RemoveViews);
  Route("ListStructure", &MapService::ListStructure);
  Route("CancelTraining", &MapService::CancelTraining);
  Route("RollBack", &MapService::RollBack);
  Route("SetRefreshing", &MapService::SetRefreshing);
  Route("UndoLearning", &MapService::UndoLearning);
  Route("ListLandmarks", &MapService::ListLandmarks);
  Route("GetLandmark", &MapService::GetLandmark);
  Route("AddLandmark", &MapService::AddLandmark);
  Route("NameLandmark", &MapService::NameLandmark);
  Route("DeleteLandmarks", &MapService::DeleteLandmarks);
  Route("AddViews", std::bind_front(&MapService::ServeAddViews, this));
  Route("Train", std::bind_front(&MapService::ServeTrain, this));
  Route("WatchTraining", std::bind_front(&MapService::ServeWatchTraining, this));
  Route("ExportMap", std::bind_front(&MapService::ServeExportMap, this));
  Route("ImportMap", std::bind_front(&MapService::ServeImportMap, this));
}

grpc::Status MapService::Edit(const Context& context, const std::string& name,
                              v1::MapSummary& summary,
                              const std::function<absl::Status(const Map&)>& edit) {
  return WithMap(context, Role::kAdmin, name, [&](const Map& map) {
    RETURN_IF_ERROR(edit(map));
    summary = Summarize(*map, engine_);
    return absl::OkStatus();
  });
}

grpc::Status MapService::CreateMap(Context* context, const v1::MapRequest* request,
                                   v1::MapSummary* summary) {
  return ToGrpc([&]() -> absl::Status {
    RETURN_IF_ERROR(Admit(*context, Role::kAdmin, request->map()));
    ASSIGN_OR_RETURN(const Map map,
                     wayfix::CreateMap(engine_.maps(), request->map(), engine_.limits()));
    *summary = Summarize(*map, engine_);
    return absl::OkStatus();
  }());
}

grpc::Status MapService::ListMaps(Context* context, const Empty* /*request*/,
                                  v1::ListMapsResponse* response) {
  const auto grant = backend_.gate.Admit(TokenOf(*context), Role::kRead);
  if (!grant.ok()) return ToGrpc(grant.status());
  for (const Map& map : engine_.maps().ListLatest()) {
    if ((*grant)->Covers(map->name())) *response->add_maps() = Summarize(*map, engine_);
  }
  return grpc::Status::OK;
}

grpc::Status MapService::DescribeMap(Context* context, const v1::DescribeMapRequest* request,
                                     v1::DescribeMapResponse* response) {
  return WithMap(*context, Role::kRead, request->map(), [&](const Map& map) {
    *response = Describe(*map, request->with_grid(), engine_);
    return absl::OkStatus();
  });
}

grpc::Status MapService::DeleteMap(Context* context, const v1::MapRequest* request,
                                   Empty* /*response*/) {
  return WithMap(*context, Role::kAdmin, request->map(),
                 [&](const Map& map) { return wayfix::DeleteMap(engine_.maps(), map->name()); });
}

grpc::Status MapService::SetTopology(Context* context, const v1::SetTopologyRequest* request,
                                     v1::MapSummary* summary) {
  return Edit(*context, request->map(), *summary, [&](const Map& map) {
    ASSIGN_OR_RETURN(const TopologyPlan plan, FromWire(request->topology()));
    return wayfix::SetTopology(*map, plan, engine_.limits());
  });
}

grpc::Status MapService::RemovePlace(Context* context, const v1::RemovePlaceRequest* request,
                                     v1::MapSummary* summary) {
  return Edit(*context, request->map(), *summary, [&](const Map& map) {
    return wayfix::RemovePlace(*map, request->place(), engine_.limits());
  });
}

grpc::Status MapService::RenamePlace(Context* context, const v1::RenamePlaceRequest* request,
                                     v1::MapSummary* summary) {
  return Edit(*context, request->map(), *summary, [&](const Map& map) {
    return wayfix::RenamePlace(*map, request->place(), request->new_name(), engine_.limits());
  });
}

// The old model knows nothing of the merged place's new extent, so robots there would be lost.
grpc::Status MapService::MergePlaces(Context* context, const v1::MergePlacesRequest* request,
                                     v1::MapSummary* summary) {
  return Edit(*context, request->map(), *summary, [&](const Map& map) {
    const std::vector<std::string> places(request->places().begin(), request->places().end());
    return Await(engine_.trainer().EditAndRetrain(
        map, [&] { return wayfix::MergePlaces(*map, places, request->into(), engine_.limits()); }));
  });
}

grpc::Status MapService::SplitPlace(Context* context, const v1::SplitPlaceRequest* request,
                                    v1::MapSummary* summary) {
  return Edit(*context, request->map(), *summary, [&](const Map& map) {
    const PlaceSplit split{request->place(), {request->first_view_id()}, request->new_name()};
    return Await(engine_.trainer().EditAndRetrain(
        map, [&] { return wayfix::SplitPlace(*map, split, engine_.limits()); }));
  });
}

grpc::Status MapService::Realign(Context* context, const v1::RealignRequest* request,
                                 v1::MapSummary* summary) {
  return Edit(*context, request->map(), *summary, [&](const Map& map) {
    ASSIGN_OR_RETURN(Realignment realignment, FromWire(*request));
    return Await(engine_.trainer().Realign(map, std::move(realignment)));
  });
}

grpc::Status MapService::ListViews(Context* context, const v1::ListViewsRequest* request,
                                   v1::ListViewsResponse* response) {
  return WithMap(*context, Role::kRead, request->map(), [&](const Map& map) {
    return Reply(wayfix::ListViews(*map, *request), *response);
  });
}

grpc::Status MapService::GetViewImage(Context* context, const v1::GetViewImageRequest* request,
                                      v1::Image* image) {
  return WithMap(*context, Role::kRead, request->map(), [&](const Map& map) {
    image->set_encoding(request->range() ? "png" : "jpeg");
    const auto read = request->range() ? ReadViewDepthPng : ReadViewJpeg;
    return Reply(read(*map, {request->view_id()}), *image->mutable_data());
  });
}

grpc::Status MapService::ListStructure(Context* context, const v1::ListStructureRequest* request,
                                       v1::ListStructureResponse* response) {
  return WithMap(*context, Role::kRead, request->map(), [&](const Map& map) {
    return Reply(wayfix::ListStructure(*map->state(), *request), *response);
  });
}

grpc::Status MapService::RemoveViews(Context* context, const v1::RemoveViewsRequest* request,
                                     v1::MapSummary* summary) {
  return Edit(*context, request->map(), *summary, [&](const Map& map) {
    std::vector<ViewId> views;
    std::vector<PassId> passes;
    for (const std::uint64_t id : request->view_ids()) views.push_back({id});
    for (const std::uint64_t id : request->pass_ids()) passes.push_back({id});
    return wayfix::RemoveViews(*map, views, passes, engine_.limits());
  });
}

grpc::Status MapService::CancelTraining(Context* context, const v1::MapRequest* request,
                                        Empty* /*response*/) {
  return WithMap(*context, Role::kAdmin, request->map(),
                 [&](const Map& map) { return engine_.trainer().Cancel(*map); });
}

grpc::Status MapService::RollBack(Context* context, const v1::MapRequest* request,
                                  v1::MapSummary* summary) {
  return Edit(*context, request->map(), *summary,
              [&](const Map& map) { return engine_.trainer().RollBack(*map); });
}

grpc::Status MapService::SetRefreshing(Context* context, const v1::SetRefreshingRequest* request,
                                       v1::MapSummary* summary) {
  return Edit(*context, request->map(), *summary,
              [&](const Map& map) { return wayfix::SetRefreshing(*map, request->allowed()); });
}

grpc::Status MapService::UndoLearning(Context* context, const v1::UndoLearningRequest* request,
                                      v1::UndoLearningResponse* response) {
  return WithMap(*context, Role::kAdmin, request->map(), [&](const Map& map) -> absl::Status {
    ASSIGN_OR_RETURN(const AdditionFilter filter, FromWire(*request));
    return Await(engine_.trainer().EditAndRetrain(map, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const UndoneAdditions undone, UndoAdditions(*map, filter, engine_.limits()));
      response->set_views(undone.views);
      response->set_landmarks(undone.landmarks);
      return absl::OkStatus();
    }));
  });
}

grpc::Status MapService::ListLandmarks(Context* context, const v1::ListLandmarksRequest* request,
                                       v1::ListLandmarksResponse* response) {
  return WithMap(*context, Role::kRead, request->map(), [&](const Map& map) {
    return Reply(wayfix::ListLandmarks(*map, *request), *response);
  });
}

grpc::Status MapService::GetLandmark(Context* context, const v1::GetLandmarkRequest* request,
                                     v1::Landmark* landmark) {
  return WithMap(*context, Role::kRead, request->map(), [&](const Map& map) {
    return Reply(ResolveLandmark(*map, {request->id()}), *landmark);
  });
}

grpc::Status MapService::AddLandmark(Context* context, const v1::AddLandmarkRequest* request,
                                     v1::Landmark* landmark) {
  return WithMap(*context, Role::kAdmin, request->map(), [&](const Map& map) -> absl::Status {
    const v1::Box& box = request->box();
    ASSIGN_OR_RETURN(
        const LandmarkId id,
        wayfix::AddLandmark(*map, request->name(), {request->view_id()},
                            {box.x(), box.y(), box.width(), box.height()}, engine_.limits()));
    return Reply(ResolveLandmark(*map, id), *landmark);
  });
}

grpc::Status MapService::NameLandmark(Context* context, const v1::NameLandmarkRequest* request,
                                      v1::Landmark* landmark) {
  return WithMap(*context, Role::kAdmin, request->map(), [&](const Map& map) -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Landmark found, ResolveLandmark(*map, {request->id()}));
    RETURN_IF_ERROR(wayfix::NameLandmark(*map, {found.id()}, request->name(),
                                         request->accept_move(), engine_.limits()));
    return Reply(ResolveLandmark(*map, {found.id()}), *landmark);
  });
}

grpc::Status MapService::DeleteLandmarks(Context* context,
                                         const v1::DeleteLandmarksRequest* request,
                                         v1::DeleteLandmarksResponse* response) {
  return WithMap(*context, Role::kAdmin, request->map(), [&](const Map& map) -> absl::Status {
    ASSIGN_OR_RETURN(const LandmarkFilter filter, FromWire(*request, *map->state()));
    ASSIGN_OR_RETURN(const std::uint64_t deleted, wayfix::DeleteLandmarks(*map, filter));
    response->set_deleted(deleted);
    return absl::OkStatus();
  });
}

}  // namespace wayfix
