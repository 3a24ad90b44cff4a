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

// Reads and writes that end when the client stalls.
class Patience {
 public:
  Patience(grpc::ServerContext& context, IdleWatch& watch)
      : context_(context), timer_(watch, [&context] { context.TryCancel(); }) {
    timer_.Pause();
  }

  // False at the end of the client's messages; Cancelled if the call was cut instead.
  template <typename Message>
  absl::StatusOr<bool> Read(grpc::ServerReader<Message>& reader, Message& message) {
    timer_.Restart();
    const bool more = reader.Read(&message);
    // gRPC reports a cut a moment after the read that it ends. A trip through the transport waits.
    if (!more) reader.SendInitialMetadata();
    timer_.Pause();
    if (context_.IsCancelled()) return Cancelled("the call was cut");
    return more;
  }

  template <typename Message>
  absl::Status Write(grpc::ServerWriter<Message>& writer, const Message& message) {
    timer_.Restart();
    const bool written = writer.Write(message);
    timer_.Pause();
    return written ? absl::OkStatus() : Cancelled("the call was cut");
  }

  // Hands `take` each message after the first, which the caller has read.
  template <typename Message, typename Take>
  absl::Status ReadRest(grpc::ServerReader<Message>& reader, Take take) {
    while (true) {
      Message message;
      ASSIGN_OR_RETURN(const bool more, Read(reader, message));
      if (!more) return absl::OkStatus();
      RETURN_IF_ERROR(take(message));
    }
  }

  template <typename Message>
  absl::StatusOr<typename Message::Start> ReadStart(grpc::ServerReader<Message>& reader) {
    Message message;
    RETURN_IF_ERROR(Read(reader, message).status());
    if (!message.has_start()) return InvalidArgument("the first message must be `start`");
    return message.start();
  }

 private:
  grpc::ServerContext& context_;
  IdleWatch::Timer timer_;
};

std::uint32_t Checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

absl::Status Follow(const TrainingJob& job, MapService::ProgressWriter& writer, Patience patience) {
  for (std::chrono::milliseconds pause{0};; pause = std::chrono::milliseconds(200)) {
    const TrainingProgress progress = job.Await(pause);
    if (progress.outcome) RETURN_IF_ERROR(progress.outcome->status());
    RETURN_IF_ERROR(patience.Write(writer, ToWire(progress)));
    if (progress.outcome) return absl::OkStatus();
  }
}

}  // namespace

grpc::Status MapService::AddViews(Context* context, grpc::ServerReader<v1::AddViewsRequest>* reader,
                                  v1::AddViewsResponse* response) {
  if (const auto grant = backend_.gate.Admit(TokenOf(*context), Role::kAdmin); !grant.ok()) {
    return ToGrpc(grant.status());
  }
  Patience patience(*context, backend_.idle);
  const auto start = patience.ReadStart(*reader);
  if (!start.ok()) return ToGrpc(start.status());
  return WithMap(*context, Role::kAdmin, start->map(), [&](const Map& map) -> absl::Status {
    Camera camera;
    if (start->has_calibration()) {
      ASSIGN_OR_RETURN(camera.calibration, FromWire(start->calibration()));
    }
    ASSIGN_OR_RETURN(const auto upload, ViewUpload::Begin(map, start->recording(), camera,
                                                          engine_.limits(), engine_.workers()));
    RETURN_IF_ERROR(patience.ReadRest(*reader, [&](v1::AddViewsRequest& request) {
      if (!request.has_view()) return InvalidArgument("every message after `start` must be a view");
      std::string source = Shorten(request.view().frame().source(), Limits::kSourceBytes);
      return upload->Add(std::move(source), TakeView(*request.mutable_view()));
    }));
    RETURN_IF_ERROR(Admit(*context, Role::kAdmin, map->name()));  // It may have been revoked.
    ASSIGN_OR_RETURN(const UploadOutcome outcome, upload->Finish());
    *response = ToWire(outcome);
    return absl::OkStatus();
  });
}

grpc::Status MapService::Train(Context* context, const v1::TrainRequest* request,
                               ProgressWriter* writer) {
  if (request->validate_only()) {
    absl::Status status = Admit(*context, Role::kAdmin, request->map());
    status.Update(engine_.limits().CheckName("the map's name", request->map()));
    status.Update(FromWire(*request).status());
    return ToGrpc(status);
  }
  return WithMap(*context, Role::kAdmin, request->map(), [&](const Map& map) -> absl::Status {
    ASSIGN_OR_RETURN(const TrainingSettings settings, FromWire(*request));
    ASSIGN_OR_RETURN(const auto job,
                     engine_.trainer().Train(map, settings, request->from_scratch()));
    return Follow(*job, *writer, {*context, backend_.idle});
  });
}

grpc::Status MapService::WatchTraining(Context* context, const v1::MapRequest* request,
                                       ProgressWriter* writer) {
  return WithMap(*context, Role::kRead, request->map(), [&](const Map& map) {
    const std::shared_ptr<TrainingJob> job = engine_.trainer().Find(map->id());
    if (!job)
      return FailedPrecondition("this server has not trained map '{}' since it started",
                                map->name());
    return Follow(*job, *writer, {*context, backend_.idle});
  });
}

grpc::Status MapService::ExportMap(Context* context, const v1::MapRequest* request,
                                   grpc::ServerWriter<v1::ArchiveChunk>* writer) {
  return WithMap(*context, Role::kAdmin, request->map(), [&](const Map& map) {
    Patience patience(*context, backend_.idle);
    return wayfix::ExportMap(*map, [&](std::string_view bytes) {
      RETURN_IF_ERROR(Admit(*context, Role::kAdmin, map->name()));
      v1::ArchiveChunk chunk;
      chunk.set_data(bytes.data(), bytes.size());
      chunk.set_crc32(Checksum(bytes));
      return patience.Write(*writer, chunk);
    });
  });
}

grpc::Status MapService::ImportMap(Context* context,
                                   grpc::ServerReader<v1::ImportMapRequest>* reader,
                                   v1::MapSummary* summary) {
  return ToGrpc([&]() -> absl::Status {
    RETURN_IF_ERROR(backend_.gate.Admit(TokenOf(*context), Role::kAdmin).status());
    Patience patience(*context, backend_.idle);
    ASSIGN_OR_RETURN(const auto start, patience.ReadStart(*reader));
    RETURN_IF_ERROR(Admit(*context, Role::kAdmin, start.map()));
    ASSIGN_OR_RETURN(const auto import, MapImport::Begin(engine_.maps(), start.map(),
                                                         start.replace(), engine_.limits()));
    RETURN_IF_ERROR(patience.ReadRest(*reader, [&](const v1::ImportMapRequest& request) {
      if (!request.has_chunk())
        return InvalidArgument("every message after `start` must be a chunk");
      if (Checksum(request.chunk().data()) != request.chunk().crc32()) {
        return DataLoss("a chunk does not match its checksum");
      }
      return import->Feed(request.chunk().data());
    }));
    RETURN_IF_ERROR(Admit(*context, Role::kAdmin, start.map()));  // It may have been revoked.
    ASSIGN_OR_RETURN(const Map map, import->Finish());
    *summary = Summarize(*map, engine_);
    return absl::OkStatus();
  }());
}

}  // namespace wayfix
