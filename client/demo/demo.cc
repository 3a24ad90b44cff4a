#include "client/demo/demo.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <absl/cleanup/cleanup.h>

#include "client/cli/terminal.h"
#include "client/demo/contact_sheet.h"
#include "client/demo/own_server.h"
#include "client/demo/pass_report.h"
#include "client/demo/scenario.h"
#include "client/demo/unposed_map.h"
#include "client/recording/frame_loader.h"
#include "client/recording/replay.h"
#include "client/sdk/stream.h"
#include "common/files.h"
#include "common/image_codec.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

constexpr char kMap[] = "demo";
constexpr char kUnposedMap[] = "demo-without-poses";
constexpr size_t kPicturedFrames = 9;

std::atomic<bool> interrupted = false;

template <typename... Args>
void Say(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print(format, std::forward<Args>(args)...);
  std::fflush(stdout);
}

absl::StatusOr<fs::path> MakeTemporaryFolder() {
  std::error_code error;
  std::string pattern = fs::temp_directory_path(error) / "wayfix-demo-XXXXXX";
  if (error) return FailedPrecondition("there is no temporary folder: {}", error.message());
  if (mkdtemp(pattern.data()) == nullptr)
    return absl::ErrnoToStatus(errno, "cannot create " + pattern);
  return pattern;
}

absl::Status Train(const MapClient& maps, const Scenario& scenario) {
  RETURN_IF_ERROR(maps.CreateMap(kMap).status());
  if (scenario.topology) {
    v1::SetTopologyRequest request;
    request.set_map(kMap);
    *request.mutable_topology() = *scenario.topology;
    RETURN_IF_ERROR(maps.SetTopology(request).status());
  }
  ProgressBar bar;
  ASSIGN_OR_RETURN(const auto upload, Upload(maps, kMap, scenario.survey, [&](size_t done) {
                     bar.Update("Adding views", done, scenario.survey.frames.size());
                   }));
  bar.Clear();
  for (const auto& rejected : upload.rejected()) {
    Note(Printable(fmt::format("Left out {}: {}", rejected.source(), rejected.reason())));
  }
  v1::TrainRequest request;
  request.set_map(kMap);
  ASSIGN_OR_RETURN(const auto report, maps.Train(request, [&](const v1::TrainingProgress& step) {
    bar.Update(step.stage(), step.done(), step.total());
  }));
  bar.Clear();
  Say("Trained {} on {} of {} in {:.1f} s.\n", Count(report.places(), "place"),
      Count(report.views(), "view"), Printable(scenario.survey.name), report.seconds());
  for (const v1::PassGeometry& pass : report.geometry().passes()) {
    if (pass.fit() != v1::PassGeometry::FIT_CONTRADICTED) continue;
    Note(Printable(fmt::format("{} contradicts its pictures, and gives no poses. {}",
                               pass.recording(), pass.finding())));
  }
  return absl::OkStatus();
}

// Only the survey tells the server its poses.
absl::StatusOr<std::vector<v1::Result>> Drive(const Connection& connection,
                                              const Recording& recording, bool is_survey) {
  ReplayOptions options;
  options.start.set_map(kMap);
  options.start.set_robot(is_survey ? "surveyor" : "visitor");
  options.start.set_landmarks(v1::LANDMARK_MODE_LEARN);
  options.use_poses = is_survey && recording.frames.front().map_from_camera.has_value();
  // Photographs sorted into folders are no drive.
  options.start.set_independent(fs::path(recording.frames.front().name).has_parent_path());
  ProgressBar bar;
  std::vector<v1::Result> results;
  RETURN_IF_ERROR(Replay(connection, std::span(&recording, 1), options, [&](const Replayed& frame) {
    results.push_back(frame.result);
    bar.Update("Streaming", results.size(), recording.frames.size());
  }));
  return results;
}

// Evenly spaced, so that the picture is a fair sample.
void SampleFrames(const Recording& recording, std::span<const v1::Result> results, size_t count,
                  std::vector<AnsweredFrame>& sample) {
  FrameLoader loader(recording, /*with_range=*/false);
  const size_t skipped = recording.frames.size() - results.size();
  count = std::min(count, results.size());
  for (size_t i = 0; i < count; ++i) {
    const size_t index = (2 * i + 1) * results.size() / (2 * count);
    if (const absl::StatusOr<cv::Mat> image = loader.LoadPixels(skipped + index); image.ok()) {
      sample.push_back({*image, results[index]});
    }
  }
}

absl::StatusOr<std::vector<AnsweredFrame>> Visit(const Connection& connection,
                                                 const Scenario& scenario) {
  ASSIGN_OR_RETURN(const auto results, Drive(connection, scenario.query, /*is_survey=*/false));
  Say("\nStreamed {}:\n\n{}\n{}", Printable(scenario.query.name),
      DescribeStretches(scenario.query, results), DescribeTotals(scenario.query, results));
  std::vector<AnsweredFrame> sample;
  SampleFrames(scenario.query, results, kPicturedFrames - (scenario.stray ? 1 : 0), sample);
  if (scenario.stray) {
    ASSIGN_OR_RETURN(const auto strayed, Drive(connection, *scenario.stray, /*is_survey=*/false));
    Say("\nThen drove into a wing that is not on the map:\n\n{}",
        DescribeStretches(*scenario.stray, strayed));
    SampleFrames(*scenario.stray, std::span(strayed).subspan(strayed.size() * 3 / 4), 1, sample);
  }
  return sample;
}

absl::Status SavePicture(const std::vector<AnsweredFrame>& sample, fs::path path) {
  if (sample.empty()) return InvalidArgument("no frame of the query could be read for the picture");
  if (path.empty()) {
    ASSIGN_OR_RETURN(const fs::path folder, MakeTemporaryFolder());
    path = folder / "frames.jpg";
  }
  RETURN_IF_ERROR(WriteFile(path, EncodeJpeg(DrawContactSheet(sample))));
  Say("\nAnnotated frames: {}\n", path.string());
  return absl::OkStatus();
}

absl::Status KeepDriving(const OwnServer& server, const Recording& recording) {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { interrupted = true; });
  v1::StreamStart start;
  start.set_map(kMap);
  start.set_robot("visitor");
  if (const std::optional<Calibration> calibration = recording.SentCalibration()) {
    *start.add_cameras()->mutable_calibration() = ToWire(*calibration);
  }
  ASSIGN_OR_RETURN(const auto stream, Stream::Open(server.connection(), start));
  Say("\nThe robot keeps driving. Watch it at http://{}/\nOr try: wayfix --server {} maps show {}\n"
      "Ctrl-C stops the server and deletes its map.\n",
      server.http_address(), server.address(), kMap);
  FrameLoader loader(recording, /*with_range=*/false);
  for (size_t i = 0; !interrupted; ++i) {
    if (absl::StatusOr<v1::Frame> frame = loader.Load(i % recording.frames.size()); frame.ok()) {
      frame->clear_capture_time();  // It would run backwards at each lap.
      stream->Send(*std::move(frame));
      RETURN_IF_ERROR(stream->Receive().status());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunDemo(const DemoOptions& options) {
  if (options.train.empty() != options.query.empty()) {
    return InvalidArgument("give a recording to train on and one to ask about, or neither");
  }
  ASSIGN_OR_RETURN(const fs::path folder, MakeTemporaryFolder());
  const absl::Cleanup remove_folder = [&] {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  };
  if (options.train.empty()) {
    Say("Rendering a building: pass-1 at noon; pass-2 on another path and in other light, with "
        "things moved\nand people walking by. All of it is simulated.\n");
  }
  ASSIGN_OR_RETURN(const Scenario scenario, options.train.empty()
                                                ? RenderScenario(folder / "building")
                                                : OpenScenario(options.train, options.query));
  ASSIGN_OR_RETURN(const auto server, OwnServer::Start(folder));
  Say("Started a server on {}.\n", server->address());
  RETURN_IF_ERROR(Train(MapClient(server->connection()), scenario));
  ASSIGN_OR_RETURN(const auto lap,
                   Drive(server->connection(), scenario.survey, /*is_survey=*/true));
  Say("Learned landmarks on the same pass: {}.\n", DescribeLandmarks(lap));
  ASSIGN_OR_RETURN(const auto sample, Visit(server->connection(), scenario));
  if (CanBeMappedWithoutPoses(scenario.survey)) {
    ASSIGN_OR_RETURN(const std::string outcome, MapWithoutPoses(MapClient(server->connection()),
                                                                kUnposedMap, scenario.survey));
    Say("\n{}", outcome);
  }
  RETURN_IF_ERROR(SavePicture(sample, options.picture));
  return options.keep_serving ? KeepDriving(*server, scenario.query) : absl::OkStatus();
}

}  // namespace wayfix::client
