#include "client/cli/maps.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <numbers>

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/cli/arguments.h"
#include "client/cli/geometry_report.h"
#include "client/cli/json.h"
#include "client/cli/landmarks.h"
#include "client/cli/refreshing.h"
#include "client/cli/terminal.h"
#include "client/site/grid_file.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

std::string DescribeContents(const v1::MapSummary& map) {
  return fmt::format("{}, {}, {}", Count(map.places(), "place"), Count(map.views(), "view"),
                     Count(map.landmarks(), "landmark"));
}

std::string DescribeModel(const v1::MapSummary& map) {
  if (map.model_version() == 0) return "no model";
  return fmt::format("model {}{}", map.model_version(),
                     map.recipe() == v1::RECIPE_PAPER ? " (paper)" : "");
}

std::string DescribeState(const v1::MapSummary& map) {
  if (!map.problem().empty()) return map.problem();
  if (map.training()) return "training";
  return map.needs_training() ? "needs training" : "";
}

std::string Describe(const v1::MapSummary& map) {
  const std::string state = DescribeState(map);
  return Printable(fmt::format("{}: {}, {}{}{}", map.name(), DescribeContents(map),
                               DescribeModel(map), state.empty() ? "" : "; ", state));
}

// Says how a map stands after a change.
absl::Status Conclude(const Context& context, std::string_view done,
                      const absl::StatusOr<v1::MapSummary>& map) {
  RETURN_IF_ERROR(map.status());
  fmt::print("{}\n", context.json ? ToJson(*map) : fmt::format("{} {}", done, Describe(*map)));
  return absl::OkStatus();
}

void PrintPlaces(const v1::DescribeMapResponse& map) {
  Table table({"PLACE", "VIEWS", "LANDMARKS", "MATCHING", "NEIGHBOURS"});
  std::vector<std::string> changed;
  for (int i = 0; i < map.places_size(); ++i) {
    const v1::PlaceSummary& place = map.places(i);
    table.AddRow({place.name(), std::to_string(place.views()), std::to_string(place.landmarks()),
                  place.has_recent_match_share()
                      ? fmt::format("{:.0f}%", 100 * place.recent_match_share())
                      : "-",
                  fmt::format("{}", fmt::join(map.topology().places(i).neighbours(), ", "))});
    if (place.views_stopped_matching()) changed.push_back(place.name());
  }
  if (map.unplaced_landmarks() > 0) {
    table.AddRow({"(unplaced)", "-", std::to_string(map.unplaced_landmarks()), "-"});
  }
  fmt::print("\n{}", table.ToString());
  if (changed.empty()) return;
  fmt::print("\nThe views of these places have stopped matching; train on new ones: {}\n",
             Printable(fmt::format("{}", fmt::join(changed, ", "))));
}

// A backup that a power cut can empty is no backup.
absl::Status SyncAndRename(const std::string& from, const std::filesystem::path& to) {
  const int descriptor = open(from.c_str(), O_RDONLY | O_CLOEXEC);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  if (fsync(descriptor) == 0 && std::rename(from.c_str(), to.c_str()) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write " + to.string());
}

absl::Status RemoveRecording(const Context& context, const RemoveOptions& options) {
  ASSIGN_OR_RETURN(const v1::DescribeMapResponse map, context.maps.DescribeMap(options.map));
  v1::RemoveViewsRequest request;
  request.set_map(options.map);
  std::uint64_t views = 0;
  for (const v1::PassSummary& pass : map.passes()) {
    if (pass.recording() != options.recording) continue;
    request.add_pass_ids(pass.id());
    views += pass.views();
  }
  if (request.pass_ids().empty()) {
    return NotFound(R"(map "{}" has no recording "{}")", options.map, options.recording);
  }
  RETURN_IF_ERROR(
      Confirm(fmt::format(R"(Remove the {} of "{}"?)", Count(views, "view"), options.recording),
              options.yes));
  return Conclude(context, "Changed", context.maps.RemoveViews(request));
}

}  // namespace

absl::Status RunListMaps(const Context& context) {
  ASSIGN_OR_RETURN(const v1::ListMapsResponse list, context.maps.ListMaps());
  Table table({"MAP", "PLACES", "VIEWS", "LANDMARKS", "STREAMS", "MODEL", ""});
  for (const v1::MapSummary& map : list.maps()) {
    if (context.json) fmt::print("{}\n", ToJson(map));
    table.AddRow({map.name(), std::to_string(map.places()), std::to_string(map.views()),
                  std::to_string(map.landmarks()), std::to_string(map.streams()),
                  DescribeModel(map), DescribeState(map)});
  }
  if (context.json) return absl::OkStatus();
  fmt::print("{}", list.maps().empty() ? "No maps yet. Make one with: wayfix train MAP RECORDING\n"
                                       : table.ToString());
  return absl::OkStatus();
}

absl::Status RunCreateMap(const Context& context, const std::string& map) {
  return Conclude(context, "Created", context.maps.CreateMap(map));
}

absl::Status RunShowMap(const Context& context, const std::string& map) {
  ASSIGN_OR_RETURN(const v1::DescribeMapResponse description, context.maps.DescribeMap(map));
  if (context.json) {
    fmt::print("{}\n", ToJson(description));
    return absl::OkStatus();
  }
  fmt::print("{}\n", Describe(description.summary()));
  if (!description.places().empty()) PrintPlaces(description);
  fmt::print("{}", DescribeNamedLandmarks(description));
  Table passes({"RECORDING", "VIEWS"});
  for (const v1::PassSummary& pass : description.passes()) {
    if (!pass.has_refreshed_by()) passes.AddRow({pass.recording(), std::to_string(pass.views())});
  }
  if (!description.passes().empty()) fmt::print("\n{}", passes.ToString());
  fmt::print("{}", DescribeRefreshing(description));
  fmt::print("{}", DescribeGeometry(description.geometry(), map));
  return absl::OkStatus();
}

absl::Status RunDeleteMap(const Context& context, const DeleteMapOptions& options) {
  if (!options.yes) {
    ASSIGN_OR_RETURN(const v1::DescribeMapResponse map, context.maps.DescribeMap(options.map));
    RETURN_IF_ERROR(Confirm(
        fmt::format(R"(Delete "{}" ({}) for good?)", options.map, DescribeContents(map.summary())),
        options.yes));
  }
  RETURN_IF_ERROR(context.maps.DeleteMap(options.map));
  if (!context.json) fmt::print("Deleted {}\n", Printable(options.map));
  return absl::OkStatus();
}

absl::Status RunExport(const Context& context, const ArchiveOptions& options) {
  const std::string file = options.file.string();
  if (std::filesystem::exists(file) &&
      !(options.replace && std::filesystem::is_regular_file(file))) {
    return AlreadyExists("{} exists; --replace overwrites a file", file);
  }
  const std::string partial = fmt::format("{}.{}.partial", file, getpid());
  std::ofstream archive(partial, std::ios::binary);
  if (!archive) return absl::ErrnoToStatus(errno, "cannot write " + file);
  const absl::Cleanup remover = [&] { std::remove(partial.c_str()); };
  ProgressBar bar;
  RETURN_IF_ERROR(context.maps.ExportMap(options.map, archive, [&](std::uint64_t bytes) {
    bar.Update("Exporting, MB", bytes / 1'000'000, 0);
  }));
  RETURN_IF_ERROR(SyncAndRename(partial, file));
  bar.Clear();
  if (!context.json) {
    fmt::print("Wrote {} ({:.1f} MB)\n", Printable(file), std::filesystem::file_size(file) / 1e6);
  }
  return absl::OkStatus();
}

absl::Status RunImport(const Context& context, const ArchiveOptions& options) {
  std::ifstream archive(options.file, std::ios::binary);
  if (!archive) return absl::ErrnoToStatus(errno, "cannot read " + options.file.string());
  const std::uintmax_t size =
      std::filesystem::is_regular_file(options.file) ? std::filesystem::file_size(options.file) : 0;
  v1::ImportMapRequest::Start start;
  start.set_map(options.map);
  start.set_replace(options.replace);
  ProgressBar bar;
  const absl::StatusOr<v1::MapSummary> map = context.maps.ImportMap(
      start, archive, [&](std::uint64_t bytes) { bar.Update("Importing", bytes, size); });
  bar.Clear();
  if (absl::IsAlreadyExists(map.status())) {
    return AlreadyExists(R"(map "{}" exists; choose another name, or add --replace)", options.map);
  }
  return Conclude(context, "Imported", map);
}

absl::Status RunRollBack(const Context& context, const std::string& map) {
  const absl::StatusOr<v1::MapSummary> summary = context.maps.RollBack(map);
  if (summary.ok() && summary->refresh_mode() == v1::REFRESH_MODE_PAUSED) {
    Note("refreshing is paused; `wayfix maps undo` removes views that it added");
  }
  return Conclude(context, "Rolled back", summary);
}

absl::Status RunCancel(const Context& context, const std::string& map) {
  RETURN_IF_ERROR(context.maps.CancelTraining(map));
  if (!context.json) fmt::print("Any training of {} is cancelled\n", Printable(map));
  return absl::OkStatus();
}

absl::Status RunRename(const Context& context, const RenameOptions& options) {
  v1::RenamePlaceRequest request;
  request.set_map(options.map);
  request.set_place(options.place);
  request.set_new_name(options.new_name);
  return Conclude(context, "Changed", context.maps.RenamePlace(request));
}

absl::Status RunMerge(const Context& context, const MergeOptions& options) {
  v1::MergePlacesRequest request;
  request.set_map(options.map);
  request.mutable_places()->Assign(options.places.begin(), options.places.end());
  request.set_into(options.into);
  return Conclude(context, "Merged places of", context.maps.MergePlaces(request));
}

absl::Status RunRemove(const Context& context, const RemoveOptions& options) {
  if (!options.recording.empty()) return RemoveRecording(context, options);
  RETURN_IF_ERROR(
      Confirm(fmt::format(R"(Remove "{}" and its views?)", options.place), options.yes));
  v1::RemovePlaceRequest request;
  request.set_map(options.map);
  request.set_place(options.place);
  return Conclude(context, "Changed", context.maps.RemovePlace(request));
}

absl::Status RunRealign(const Context& context, const RealignOptions& options) {
  const auto about = [](const cv::Vec3d& axis, double degrees) {
    return RotationFromAxisAngle(axis * (degrees * std::numbers::pi / 180));
  };
  const Rigid3 new_from_old = {about({0, 0, 1}, options.yaw_deg) *
                                   about({0, 1, 0}, options.pitch_deg) *
                                   about({1, 0, 0}, options.roll_deg),
                               {options.x_m, options.y_m, options.z_m}};
  if (new_from_old == Rigid3{} && options.grid.empty()) {
    // That still declares a solved frame to be the one that the robots use.
    ASSIGN_OR_RETURN(const v1::DescribeMapResponse map, context.maps.DescribeMap(options.map));
    if (!map.summary().solved_frame()) {
      return InvalidArgument("nothing would move; give --x, --y, --yaw or --grid");
    }
  }
  v1::RealignRequest request;
  request.set_map(options.map);
  *request.mutable_new_from_old() = ToWire(new_from_old);
  if (!options.grid.empty()) {
    ASSIGN_OR_RETURN(*request.mutable_grid(), LoadGrid(options.grid));
  }
  return Conclude(context, "Realigned", context.maps.Realign(request));
}

}  // namespace wayfix::client
