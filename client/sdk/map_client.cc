#include "client/sdk/map_client.h"

#include <zlib.h>

#include <cerrno>
#include <istream>
#include <ostream>
#include <thread>
#include <utility>

#include "client/sdk/backoff.h"
#include "client/sdk/channel.h"
#include "common/status.h"
#include "wayfix/v1/map_service.grpc.pb.h"

namespace wayfix::client {
namespace {

using Stub = v1::MapService::Stub;

template <typename Request = v1::MapRequest>
Request RequestFor(const std::string& map) {
  Request request;
  request.set_map(map);
  return request;
}

template <typename Request, typename Response>
absl::StatusOr<Response> Call(const Channel& channel,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                           Response*),
                              const Request& request) {
  std::string_view map;
  if constexpr (requires { request.map(); }) map = request.map();
  Response response;
  RETURN_IF_ERROR(channel.Explain(
      (Stub(channel.transport()).*method)(channel.NewContext(map).get(), request, &response)));
  return response;
}

// For calls that do no harm when repeated.
template <typename Attempt>
auto RetryWhileUnavailable(const Attempt& attempt) {
  constexpr int kRetries = 10;
  Backoff backoff(std::chrono::milliseconds(200), std::chrono::seconds(3));
  auto outcome = attempt();
  for (int i = 0; i < kRetries && absl::IsUnavailable(outcome.status()); ++i) {
    std::this_thread::sleep_for(backoff.Next());
    outcome = attempt();
  }
  return outcome;
}

absl::StatusOr<v1::TrainingReport> Follow(const Channel& channel,
                                          grpc::ClientReader<v1::TrainingProgress>& reader,
                                          const MapClient::ProgressHandler& on_progress) {
  v1::TrainingReport report;
  for (v1::TrainingProgress progress; reader.Read(&progress);) {
    if (on_progress) on_progress(progress);
    if (progress.has_report()) report = progress.report();
  }
  RETURN_IF_ERROR(channel.Explain(reader.Finish()));
  return report;
}

std::uint32_t Checksum(const std::string& data) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size());
}

absl::Status Append(const v1::ArchiveChunk& chunk, std::ostream& archive) {
  if (Checksum(chunk.data()) != chunk.crc32())
    return DataLoss("the archive was damaged on the way");
  if (archive << chunk.data() << std::flush) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write the archive");
}

}  // namespace

MapClient::MapClient(Connection connection) : connection_(std::move(connection)) {}

absl::StatusOr<v1::MapSummary> MapClient::CreateMap(const std::string& map) const {
  return Call(*connection_, &Stub::CreateMap, RequestFor(map));
}

absl::StatusOr<v1::ListMapsResponse> MapClient::ListMaps() const {
  return Call(*connection_, &Stub::ListMaps, {});
}

absl::StatusOr<v1::DescribeMapResponse> MapClient::DescribeMap(const std::string& map,
                                                               bool with_grid) const {
  auto request = RequestFor<v1::DescribeMapRequest>(map);
  request.set_with_grid(with_grid);
  return Call(*connection_, &Stub::DescribeMap, request);
}

absl::Status MapClient::DeleteMap(const std::string& map) const {
  return Call(*connection_, &Stub::DeleteMap, RequestFor(map)).status();
}

absl::StatusOr<v1::MapSummary> MapClient::SetTopology(const v1::SetTopologyRequest& request) const {
  return Call(*connection_, &Stub::SetTopology, request);
}

absl::StatusOr<v1::MapSummary> MapClient::RemovePlace(const v1::RemovePlaceRequest& request) const {
  return Call(*connection_, &Stub::RemovePlace, request);
}

absl::StatusOr<v1::MapSummary> MapClient::RenamePlace(const v1::RenamePlaceRequest& request) const {
  return Call(*connection_, &Stub::RenamePlace, request);
}

absl::StatusOr<v1::MapSummary> MapClient::MergePlaces(const v1::MergePlacesRequest& request) const {
  return Call(*connection_, &Stub::MergePlaces, request);
}

absl::StatusOr<v1::MapSummary> MapClient::SplitPlace(const v1::SplitPlaceRequest& request) const {
  return Call(*connection_, &Stub::SplitPlace, request);
}

absl::StatusOr<v1::MapSummary> MapClient::Realign(const v1::RealignRequest& request) const {
  return Call(*connection_, &Stub::Realign, request);
}

absl::StatusOr<v1::AddViewsResponse> MapClient::AddViews(const v1::AddViewsRequest::Start& start,
                                                         const ViewSource& views) const {
  return RetryWhileUnavailable([&]() -> absl::StatusOr<v1::AddViewsResponse> {
    const auto context = connection_->NewContext(start.map());
    v1::AddViewsResponse response;
    const auto writer = Stub(connection_->transport()).AddViews(context.get(), &response);
    v1::AddViewsRequest request;
    *request.mutable_start() = start;
    if (writer->Write(request)) {
      views([&](NewView view) {
        *request.mutable_view() = std::move(view);
        return writer->Write(request);
      });
      writer->WritesDone();
    }
    RETURN_IF_ERROR(connection_->Explain(writer->Finish()));
    return response;
  });
}

absl::StatusOr<std::vector<v1::View>> MapClient::ListViews(const std::string& map) const {
  auto request = RequestFor<v1::ListViewsRequest>(map);
  std::vector<v1::View> views;
  do {
    ASSIGN_OR_RETURN(const auto page, Call(*connection_, &Stub::ListViews, request));
    views.insert(views.end(), page.views().begin(), page.views().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return views;
}

absl::StatusOr<v1::Image> MapClient::GetViewImage(const std::string& map,
                                                  std::uint64_t view_id) const {
  auto request = RequestFor<v1::GetViewImageRequest>(map);
  request.set_view_id(view_id);
  return Call(*connection_, &Stub::GetViewImage, request);
}

absl::StatusOr<v1::Image> MapClient::GetViewDepth(const std::string& map,
                                                  std::uint64_t view_id) const {
  auto request = RequestFor<v1::GetViewImageRequest>(map);
  request.set_view_id(view_id);
  request.set_range(true);
  return Call(*connection_, &Stub::GetViewImage, request);
}

absl::StatusOr<std::vector<v1::AdjustedView>> MapClient::ListStructure(const std::string& map,
                                                                       bool with_points) const {
  auto request = RequestFor<v1::ListStructureRequest>(map);
  request.set_with_points(with_points);
  std::vector<v1::AdjustedView> views;
  do {
    ASSIGN_OR_RETURN(const auto page, Call(*connection_, &Stub::ListStructure, request));
    views.insert(views.end(), page.views().begin(), page.views().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return views;
}

absl::StatusOr<v1::MapSummary> MapClient::RemoveViews(const v1::RemoveViewsRequest& request) const {
  return Call(*connection_, &Stub::RemoveViews, request);
}

absl::StatusOr<v1::TrainingReport> MapClient::Train(const v1::TrainRequest& request,
                                                    const ProgressHandler& on_progress) const {
  const absl::StatusOr<v1::DescribeMapResponse> before = DescribeMap(request.map());
  bool begun = false;
  const auto start = [&] {
    const auto context = connection_->NewContext(request.map());
    return Follow(*connection_, *Stub(connection_->transport()).Train(context.get(), request),
                  [&](const v1::TrainingProgress& progress) {
                    begun = true;
                    if (on_progress) on_progress(progress);
                  });
  };
  absl::StatusOr<v1::TrainingReport> report = start();
  if (!begun || !absl::IsUnavailable(report.status())) return report;

  const std::uint64_t old_version = before.ok() ? before->summary().model_version() : 0;
  // Watching a training that failed for want of its database only repeats that failure.
  const auto has_failed = [&] {
    const absl::StatusOr<v1::DescribeMapResponse> now = DescribeMap(request.map());
    return now.ok() && !now->summary().training() && now->summary().model_version() == old_version;
  };
  return RetryWhileUnavailable([&] {
    report = WatchTraining(request.map(), on_progress);
    // A restarted server knows of no training, and another of a cluster may know of an older one.
    if (report.ok() ? report->model_version() <= old_version
                    : absl::IsFailedPrecondition(report.status()) ||
                          (absl::IsUnavailable(report.status()) && has_failed())) {
      report = start();
      // The server that was lost holds the map's training until its lease runs out.
      if (absl::IsAborted(report.status())) report = Unavailable("{}", MessageOf(report.status()));
    }
    return report;
  });
}

absl::StatusOr<v1::TrainingReport> MapClient::WatchTraining(
    const std::string& map, const ProgressHandler& on_progress) const {
  const auto context = connection_->NewContext(map);
  return Follow(*connection_,
                *Stub(connection_->transport()).WatchTraining(context.get(), RequestFor(map)),
                on_progress);
}

absl::Status MapClient::CancelTraining(const std::string& map) const {
  return Call(*connection_, &Stub::CancelTraining, RequestFor(map)).status();
}

absl::StatusOr<v1::MapSummary> MapClient::RollBack(const std::string& map) const {
  return Call(*connection_, &Stub::RollBack, RequestFor(map));
}

absl::StatusOr<v1::MapSummary> MapClient::SetRefreshing(
    const v1::SetRefreshingRequest& request) const {
  return Call(*connection_, &Stub::SetRefreshing, request);
}

absl::StatusOr<v1::UndoLearningResponse> MapClient::UndoLearning(
    const v1::UndoLearningRequest& request) const {
  return Call(*connection_, &Stub::UndoLearning, request);
}

absl::StatusOr<std::vector<v1::Landmark>> MapClient::ListLandmarks(
    v1::ListLandmarksRequest request) const {
  std::vector<v1::Landmark> landmarks;
  do {
    ASSIGN_OR_RETURN(const auto page, Call(*connection_, &Stub::ListLandmarks, request));
    landmarks.insert(landmarks.end(), page.landmarks().begin(), page.landmarks().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return landmarks;
}

absl::StatusOr<v1::Landmark> MapClient::GetLandmark(const std::string& map,
                                                    std::uint64_t id) const {
  auto request = RequestFor<v1::GetLandmarkRequest>(map);
  request.set_id(id);
  return Call(*connection_, &Stub::GetLandmark, request);
}

absl::StatusOr<v1::Landmark> MapClient::AddLandmark(const v1::AddLandmarkRequest& request) const {
  return Call(*connection_, &Stub::AddLandmark, request);
}

absl::StatusOr<v1::Landmark> MapClient::NameLandmark(const v1::NameLandmarkRequest& request) const {
  return Call(*connection_, &Stub::NameLandmark, request);
}

absl::StatusOr<v1::DeleteLandmarksResponse> MapClient::DeleteLandmarks(
    const v1::DeleteLandmarksRequest& request) const {
  return Call(*connection_, &Stub::DeleteLandmarks, request);
}

absl::Status MapClient::ExportMap(const std::string& map, std::ostream& archive,
                                  const TransferHandler& on_progress) const {
  const auto context = connection_->NewContext(map);
  const auto reader = Stub(connection_->transport()).ExportMap(context.get(), RequestFor(map));
  absl::Status outcome;
  std::uint64_t bytes = 0;
  for (v1::ArchiveChunk chunk; outcome.ok() && reader->Read(&chunk);) {
    outcome = Append(chunk, archive);
    bytes += chunk.data().size();
    if (on_progress) on_progress(bytes);
  }
  if (!outcome.ok()) context->TryCancel();
  outcome.Update(connection_->Explain(reader->Finish()));
  return outcome;
}

absl::StatusOr<v1::MapSummary> MapClient::ImportMap(const v1::ImportMapRequest::Start& start,
                                                    std::istream& archive,
                                                    const TransferHandler& on_progress) const {
  const auto context = connection_->NewContext(start.map());
  v1::MapSummary summary;
  const auto writer = Stub(connection_->transport()).ImportMap(context.get(), &summary);
  v1::ImportMapRequest request;
  *request.mutable_start() = start;
  std::uint64_t bytes = 0;
  while (writer->Write(request) && archive.peek() != EOF) {
    std::string& data = *request.mutable_chunk()->mutable_data();
    data.resize(1 << 20);
    data.resize(archive.read(data.data(), std::ssize(data)).gcount());
    request.mutable_chunk()->set_crc32(Checksum(data));
    bytes += data.size();
    if (on_progress) on_progress(bytes);
  }
  absl::Status outcome;
  if (archive.bad()) {
    outcome = absl::ErrnoToStatus(errno, "cannot read the archive");
    context->TryCancel();
  }
  writer->WritesDone();
  outcome.Update(connection_->Explain(writer->Finish()));
  RETURN_IF_ERROR(outcome);
  return summary;
}

}  // namespace wayfix::client
