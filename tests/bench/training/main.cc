// How training scales: time and memory for a rendered building of 100 places and for one of 1,000,
// with 20 views each, and the cost of adding one place. One thread. Prints a Markdown table.
//
//   training-bench [PLACES...]
#include <sys/resource.h>

#include <cstdio>
#include <ctime>
#include <fstream>
#include <map>
#include <mutex>

#include <absl/strings/numbers.h>
#include <opencv2/imgproc.hpp>

#include "client/sim/renderer.h"
#include "server/model/model.h"
#include "server/training/train.h"
#include "tests/support/temp_folder.h"

namespace wayfix {
namespace {

namespace sim = client::sim;

// Keeps parts and pixels in a file, as a server keeps them on disk, so that the memory measured is
// training's own.
class FilePartStore : public PartStore {
 public:
  absl::StatusOr<std::string> Read(PartId id) const override {
    const std::lock_guard lock(mutex_);
    const auto [offset, size] = extents_.at(id);
    std::string bytes(size, '\0');
    if (!file_.seekg(offset).read(bytes.data(), size)) return DataLoss("cannot read a part");
    return bytes;
  }

  absl::StatusOr<PartId> Write(std::string_view bytes) override {
    const PartId id = Digest::Of(bytes);
    const std::lock_guard lock(mutex_);
    if (!extents_.try_emplace(id, size_, std::ssize(bytes)).second) return id;
    if (!file_.seekp(size_).write(bytes.data(), std::ssize(bytes))) return DataLoss("disk full");
    size_ += std::ssize(bytes);
    return id;
  }

 private:
  testing::TempFolder folder_;
  mutable std::mutex mutex_;
  mutable std::fstream file_{folder_ / "parts",
                             std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary};
  std::map<PartId, std::pair<std::streamoff, std::streamsize>> extents_;
  std::streamoff size_ = 0;
};

struct RenderedMap {
  Topology topology;
  std::vector<View> views;
  FilePartStore images;  // By each view's content.
};

// One lap, less its closing steps back into the first place.
absl::Status Render(int places, RenderedMap& map) {
  ASSIGN_OR_RETURN(const auto building, sim::Building::Create({.places = places}));
  ASSIGN_OR_RETURN(const auto route, sim::PlanRoute(building, {.speed_mps = 0.58}));
  sim::Renderer renderer(building);
  for (const sim::Waypoint& waypoint : route) {
    const PlaceId place{static_cast<std::uint64_t>(waypoint.place) + 1};
    if (!map.views.empty() && place < map.views.back().place) break;
    Frame frame;
    cv::cvtColor(renderer.Render(waypoint, {}, {}).color, frame.grey, cv::COLOR_BGR2GRAY);
    View view{.id = {map.views.size() + 1},
              .place = place,
              .pass = {1},
              .index = static_cast<int>(map.views.size())};
    ASSIGN_OR_RETURN(view.content, map.images.Write(KeepPixels(frame, view).jpeg));
    map.views.push_back(view);
    map.topology.places[place].id = place;
  }
  return absl::OkStatus();
}

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

absl::Status Measure(int places) {
  RenderedMap map;
  RETURN_IF_ERROR(Render(places + 1, map));
  const auto parts = std::make_shared<FilePartStore>();
  TrainingInput input{.topology = map.topology,
                      .views = {map.views.begin(),
                                std::ranges::find(map.views, map.views.back().place, &View::place)},
                      .read_pixels = [&](ViewId id) -> absl::StatusOr<ViewPixels> {
                        ASSIGN_OR_RETURN(auto jpeg,
                                         map.images.Read(map.views[id.value - 1].content));
                        return ViewPixels{.jpeg = std::move(jpeg)};
                      },
                      .parts = *parts};
  const std::size_t views = input.views.size();
  // A request to stop waits for the step under way, and each step ends with a report.
  double last_report = CpuSeconds();
  double longest_step = 0;
  input.progress = [&](std::string_view /*stage*/, int /*done*/, int /*total*/) {
    longest_step = std::max(longest_step, CpuSeconds() - std::exchange(last_report, CpuSeconds()));
  };

  const double start = CpuSeconds();
  ASSIGN_OR_RETURN(const TrainedModel whole, Train(input, {}));
  const double trained = CpuSeconds();
  input.views = map.views;
  input.previous = &whole.manifest;
  ASSIGN_OR_RETURN(const TrainedModel grown, Train(input, {}));
  const double added = CpuSeconds();
  RETURN_IF_ERROR(Model::Load(grown.manifest, {parts, std::make_shared<PartCache>(0)}).status());
  const double loaded = CpuSeconds();

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("| {} | {} | {:.1f} | {:.2f} ({:.1f}%) | {:.2f} | {:.2f} | {} |\n", places, views,
             trained - start, added - trained, 100 * (added - trained) / (trained - start),
             loaded - added, longest_step, usage.ru_maxrss / 1024);
  std::fflush(stdout);
  return absl::OkStatus();
}

}  // namespace
}  // namespace wayfix

int main(int argc, char** argv) {
  cv::setNumThreads(1);
  std::vector<std::string> sizes(argv + 1, argv + argc);
  if (sizes.empty()) sizes = {"100", "1000"};
  fmt::print(
      "| Places | Views | Training, s | Adding a place, s | Loading, s | Longest step, s "
      "| Peak memory, MB |\n|---|---|---|---|---|---|---|\n");
  for (const std::string& size : sizes) {
    int places = 0;
    const absl::Status status =
        absl::SimpleAtoi(size, &places) && places <= 10'000
            ? wayfix::Measure(places)
            : wayfix::InvalidArgument("'{}' is not a number of places", size);
    if (!status.ok()) {
      fmt::print(stderr, "{}\n", wayfix::MessageOf(status));
      return 1;
    }
  }
}
