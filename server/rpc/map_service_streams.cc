// The calls of MapService that stream, and so can be left waiting by their client.
#include <zlib.h>

#include <utility>

#include "common/wire/convert.h"
#include "server/engine/edits/whole_maps.h"
#include "server/rpc/map_service.h"
#include "server/wire/map_wire.h"
#include "server/wire/requests.h"

namespace wayfix {
namespace {

// Hands `take` each message after the first, which the caller has read.
template <typename Message, typename Take>
absl::Status ReadRest(BlockingCall& call, Take take) {
  while (true) {
    Message message;
    ASSIGN_OR_RETURN(const bool more, call.Read(message));
    if (!more) return absl::OkStatus();
    RETURN_IF_ERROR(take(message));
  }
}

template <typename Message>
absl::StatusOr<typename Message::Start> ReadStart(BlockingCall& call) {
  Message message;
  RETURN_IF_ERROR(call.Read(message).status());
  if (!message.has_start()) return InvalidArgument("the first message must be `start`");
  return std::move(*message.mutable_start());
}

std::uint32_t Checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

absl::Status Follow(const TrainingJob& job, BlockingCall& call) {
  for (std::chrono::milliseconds pause{0};; pause = std::chrono::milliseconds(200)) {
    const TrainingProgress progress = job.Await(pause);
    if (progress.outcome) RETURN_IF_ERROR(progress.outcome->status());
    RETURN_IF_ERROR(call.Write(ToWire(progress)));
    if (progress.outcome) return absl::OkStatus();
  }
}

}  // namespace

grpc::Status MapService::ServeAddViews(BlockingCall& call) {
  if (const auto grant = backend_.gate.Admit(TokenOf(call.context()), Role::kAdmin); !grant.ok()) {
    return ToGrpc(grant.status());
  }
  MemoryBudget& memory = engine_.workers().memory();
  const absl::StatusOr<Reservation> turn = call.Await(memory.uploads, MemoryBudget::kWorkingFrame);
  if (!turn.ok()) return ToGrpc(turn.status());
  call.SetPacing(Pacing::kBatch);
  const auto start = ReadStart<v1::AddViewsRequest>(call);
  if (!start.ok()) return ToGrpc(start.status());
  return WithMap(call.context(), Role::kAdmin, start->map(), [&](const Map& map) -> absl::Status {
    Camera camera;
    if (start->has_calibration()) {
      ASSIGN_OR_RETURN(camera.calibration, FromWire(start->calibration()));
    }
    ASSIGN_OR_RETURN(const auto upload, ViewUpload::Begin(map, start->recording(), camera,
                                                          engine_.limits(), engine_.workers()));
    RETURN_IF_ERROR(
        ReadRest<v1::AddViewsRequest>(call, [&](v1::AddViewsRequest& request) -> absl::Status {
          if (!request.has_view())
            return InvalidArgument("every message after `start` must be a view");
          std::string source = Shorten(request.view().frame().source(), Limits::kSourceBytes);
          absl::StatusOr<NewView> view = TakeView(*request.mutable_view());
          const std::size_t bytes =
              view.ok() ? MemoryBudget::ToProcess(view->data, engine_.limits().image_pixels) : 0;
          ASSIGN_OR_RETURN(const Reservation processing, call.Await(memory.processing, bytes));
          return upload->Add(std::move(source), std::move(view));
        }));
    RETURN_IF_ERROR(Admit(call.context(), Role::kAdmin, map->name()));  // It may have been revoked.
    ASSIGN_OR_RETURN(const UploadOutcome outcome, upload->Finish());
    call.WriteLast(ToWire(outcome));
    return absl::OkStatus();
  });
}

grpc::Status MapService::ServeTrain(BlockingCall& call) {
  v1::TrainRequest request;
  if (const absl::Status read = call.ReadOnly(request); !read.ok()) return ToGrpc(read);
  if (request.validate_only()) {
    absl::Status status = Admit(call.context(), Role::kAdmin, request.map());
    status.Update(engine_.limits().CheckName("the map's name", request.map()));
    status.Update(FromWire(request).status());
    return ToGrpc(status);
  }
  return WithMap(call.context(), Role::kAdmin, request.map(), [&](const Map& map) -> absl::Status {
    ASSIGN_OR_RETURN(const TrainingSettings settings, FromWire(request));
    ASSIGN_OR_RETURN(const auto job,
                     engine_.trainer().Train(map, settings, request.from_scratch()));
    return Follow(*job, call);
  });
}

grpc::Status MapService::ServeWatchTraining(BlockingCall& call) {
  v1::MapRequest request;
  if (const absl::Status read = call.ReadOnly(request); !read.ok()) return ToGrpc(read);
  return WithMap(call.context(), Role::kRead, request.map(), [&](const Map& map) {
    const std::shared_ptr<TrainingJob> job = engine_.trainer().Find(map->id());
    if (!job)
      return FailedPrecondition("this server has not trained map '{}' since it started",
                                map->name());
    return Follow(*job, call);
  });
}

grpc::Status MapService::ServeExportMap(BlockingCall& call) {
  v1::MapRequest request;
  if (const absl::Status read = call.ReadOnly(request); !read.ok()) return ToGrpc(read);
  return WithMap(call.context(), Role::kAdmin, request.map(), [&](const Map& map) {
    return wayfix::ExportMap(*map, [&](std::string_view bytes) {
      RETURN_IF_ERROR(Admit(call.context(), Role::kAdmin, map->name()));
      v1::ArchiveChunk chunk;
      chunk.set_data(bytes.data(), bytes.size());
      chunk.set_crc32(Checksum(bytes));
      return call.Write(chunk);
    });
  });
}

grpc::Status MapService::ServeImportMap(BlockingCall& call) {
  return ToGrpc([&]() -> absl::Status {
    RETURN_IF_ERROR(backend_.gate.Admit(TokenOf(call.context()), Role::kAdmin).status());
    ASSIGN_OR_RETURN(const Reservation turn, call.Await(engine_.workers().memory().imports, 1));
    call.SetPacing(Pacing::kBatch);
    ASSIGN_OR_RETURN(const auto start, ReadStart<v1::ImportMapRequest>(call));
    RETURN_IF_ERROR(Admit(call.context(), Role::kAdmin, start.map()));
    ASSIGN_OR_RETURN(const auto import, MapImport::Begin(engine_.maps(), start.map(),
                                                         start.replace(), engine_.limits()));
    RETURN_IF_ERROR(ReadRest<v1::ImportMapRequest>(call, [&](const v1::ImportMapRequest& request) {
      if (!request.has_chunk())
        return InvalidArgument("every message after `start` must be a chunk");
      if (Checksum(request.chunk().data()) != request.chunk().crc32()) {
        return DataLoss("a chunk does not match its checksum");
      }
      return import->Feed(request.chunk().data());
    }));
    RETURN_IF_ERROR(Admit(call.context(), Role::kAdmin, start.map()));  // It may have been revoked.
    ASSIGN_OR_RETURN(const Map map, import->Finish());
    call.WriteLast(Summarize(*map, engine_));
    return absl::OkStatus();
  }());
}

}  // namespace wayfix
