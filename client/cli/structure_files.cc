#include "client/cli/structure_files.h"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>
#include <unordered_set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/cli/terminal.h"
#include "client/site/grid_file.h"
#include "common/files.h"
#include "common/image_codec.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

absl::Status CheckWritable(const fs::path& file, bool replace) {
  if (!fs::exists(file) || (replace && fs::is_regular_file(file))) return absl::OkStatus();
  return AlreadyExists("{} exists; --replace overwrites a file", file.string());
}

// Recording by recording, and in the order taken. Never empty.
absl::StatusOr<std::vector<v1::AdjustedView>> FetchViews(const MapClient& maps,
                                                         const StructureFileOptions& options,
                                                         bool with_points) {
  RETURN_IF_ERROR(CheckWritable(options.file, options.replace));
  ASSIGN_OR_RETURN(const v1::DescribeMapResponse map, maps.DescribeMap(options.map));
  std::set<std::uint64_t> passes;
  for (const v1::PassSummary& pass : map.passes()) {
    if (options.recording.empty() || pass.recording() == options.recording)
      passes.insert(pass.id());
  }
  if (passes.empty() && !options.recording.empty()) {
    return NotFound(R"(map "{}" has no recording "{}")", options.map, options.recording);
  }
  ASSIGN_OR_RETURN(auto views, maps.ListStructure(options.map, with_points));
  std::erase_if(views, [&](const auto& view) { return !passes.contains(view.pass_id()); });
  if (views.empty()) {
    return FailedPrecondition(R"(no view of "{}" has a pose; `wayfix maps show` says why)",
                              options.recording.empty() ? options.map : options.recording);
  }
  std::ranges::stable_sort(views, {}, [](const v1::AdjustedView& view) {
    return std::tuple(view.pass_id(), view.index());
  });
  return views;
}

absl::StatusOr<Pinhole> PinholeOf(const v1::AdjustedView& view, cv::Size size) {
  if (view.intrinsics_size() != 4) return DataLoss("view {} came without intrinsics", view.id());
  return Pinhole{size, view.intrinsics(0), view.intrinsics(1), view.intrinsics(2),
                 view.intrinsics(3)};
}

absl::Status WriteAndReport(const Context& context, const fs::path& file,
                            const std::string& contents) {
  if (!context.json) fmt::print("Wrote {} ({})\n", Printable(file.string()), contents);
  return absl::OkStatus();
}

// The vertices of a PLY file. Positions are doubles, since a map may lie far from its origin.
class PointCloud {
 public:
  absl::Status Add(const v1::AdjustedView& view, const cv::Mat& picture) {
    ASSIGN_OR_RETURN(const Rigid3 map_from_camera, FromWire(view.map_from_camera()));
    ASSIGN_OR_RETURN(const Pinhole pinhole, PinholeOf(view, picture.size()));
    for (int i = 0; i < std::min(view.tracks_size(), view.points_size() / 3); ++i) {
      if (view.tracks(i) != 0 && !tracks_.insert(view.tracks(i)).second) continue;
      const cv::Vec3d point(view.points(3 * i), view.points(3 * i + 1), view.points(3 * i + 2));
      const cv::Vec3d position = map_from_camera * point;
      vertices_.append(reinterpret_cast<const char*>(position.val), sizeof(position.val));
      const cv::Point pixel = pinhole.Project(point);
      const char* colour = picture.ptr<char>(std::clamp(pixel.y, 0, picture.rows - 1),
                                             std::clamp(pixel.x, 0, picture.cols - 1));
      for (const int channel : {2, 1, 0}) vertices_ += colour[channel % picture.channels()];
      ++count_;
    }
    return absl::OkStatus();
  }

  std::size_t size() const { return count_; }

  std::string ToPly() const {
    return fmt::format(
               "ply\nformat binary_{}_endian 1.0\nelement vertex {}\nproperty double x\n"
               "property double y\nproperty double z\nproperty uchar red\nproperty uchar green\n"
               "property uchar blue\nend_header\n",
               std::endian::native == std::endian::little ? "little" : "big", count_) +
           vertices_;
  }

 private:
  std::unordered_set<std::uint64_t> tracks_;
  std::string vertices_;
  std::size_t count_ = 0;
};

}  // namespace

absl::Status RunWriteTrajectory(const Context& context, const StructureFileOptions& options) {
  ASSIGN_OR_RETURN(const auto views, FetchViews(context.maps, options, /*with_points=*/false));
  std::string text = "# timestamp tx ty tz qx qy qz qw\n";
  for (const v1::AdjustedView& view : views) {
    ASSIGN_OR_RETURN(const Rigid3 pose, FromWire(view.map_from_camera()));
    const auto& time = view.capture_time();
    const double seconds = view.has_capture_time()
                               ? static_cast<double>(time.seconds()) + 1e-9 * time.nanos()
                               : view.index();
    const cv::Vec4d xyzw = pose.Quaternion();
    text += fmt::format("{:.6f} {:.6f} {:.8f}\n", seconds, fmt::join(pose.translation.val, " "),
                        fmt::join(xyzw.val, " "));
  }
  RETURN_IF_ERROR(WriteFile(options.file, text));
  return WriteAndReport(context, options.file, Count(views.size(), "pose"));
}

absl::Status RunWritePoints(const Context& context, const StructureFileOptions& options) {
  ASSIGN_OR_RETURN(const auto views, FetchViews(context.maps, options, /*with_points=*/true));
  PointCloud cloud;
  ProgressBar bar;
  for (std::size_t i = 0; i < views.size(); ++i) {
    bar.Update("Colouring points", i, views.size());
    if (views[i].points().empty()) continue;
    ASSIGN_OR_RETURN(const v1::Image jpeg, context.maps.GetViewImage(options.map, views[i].id()));
    ASSIGN_OR_RETURN(const DecodedImage picture, DecodeJpegOrPng(jpeg.data()));
    RETURN_IF_ERROR(cloud.Add(views[i], picture.pixels));
  }
  bar.Clear();
  RETURN_IF_ERROR(WriteFile(options.file, cloud.ToPly()));
  return WriteAndReport(context, options.file, Count(cloud.size(), "point"));
}

absl::Status RunWriteGrid(const Context& context, const StructureFileOptions& options) {
  const fs::path image = fs::path(options.file).replace_extension(".pgm");
  if (image == options.file) {
    return InvalidArgument("{} would be the grid's image; name its YAML file", image.string());
  }
  RETURN_IF_ERROR(CheckWritable(image, options.replace));
  ASSIGN_OR_RETURN(auto views, FetchViews(context.maps, options, /*with_points=*/false));
  std::erase_if(views, [](const v1::AdjustedView& view) { return !view.has_range(); });
  if (views.empty()) {
    return FailedPrecondition("no view with a pose has range, and a grid is drawn from range");
  }
  std::vector<Rigid3> cameras;
  for (const v1::AdjustedView& view : views) {
    ASSIGN_OR_RETURN(cameras.emplace_back(), FromWire(view.map_from_camera()));
  }
  ASSIGN_OR_RETURN(OccupancyMapper mapper, OccupancyMapper::Create(cameras, options.occupancy));
  ProgressBar bar;
  for (std::size_t i = 0; i < views.size(); ++i) {
    bar.Update("Drawing the grid", i, views.size());
    ASSIGN_OR_RETURN(const v1::Image png, context.maps.GetViewDepth(options.map, views[i].id()));
    ASSIGN_OR_RETURN(const DecodedImage depth_mm, DecodeJpegOrPng(png.data(), {.color = false}));
    ASSIGN_OR_RETURN(const Pinhole pinhole, PinholeOf(views[i], depth_mm.pixels.size()));
    cv::Mat1f depth_m;
    depth_mm.pixels.convertTo(depth_m, CV_32F, 0.001);
    mapper.Add(cameras[i], pinhole, depth_m);
  }
  bar.Clear();
  const v1::Grid grid = mapper.Finish();
  RETURN_IF_ERROR(SaveGrid(grid, options.file, image));
  return WriteAndReport(context, options.file,
                        fmt::format("{} x {} cells, in {}", grid.width(), grid.height(),
                                    Printable(image.filename().string())));
}

}  // namespace wayfix::client
