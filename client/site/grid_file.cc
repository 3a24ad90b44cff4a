#include "client/site/grid_file.h"

#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <opencv2/core.hpp>

#include "client/recording/image_file.h"
#include "client/recording/media.h"
#include "client/recording/yaml_file.h"
#include "client/site/yaml_fields.h"
#include "common/files.h"
#include "common/geometry.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

constexpr int8_t kUnknown = -1;
constexpr int8_t kFree = 0;
constexpr int8_t kOccupied = 100;

enum class Mode { kTrinary, kScale, kRaw };

struct GridHeader {
  std::string image;
  double resolution_m = 0;
  Rigid3 map_from_grid;
  Mode mode = Mode::kTrinary;
  bool negate = false;
  double free_thresh = 0;
  double occupied_thresh = 0;
};

absl::StatusOr<Mode> ParseMode(const YamlFields& fields) {
  if (!fields.Has("mode")) return Mode::kTrinary;
  ASSIGN_OR_RETURN(const std::string given, fields.Text("mode"));
  const std::string mode = absl::AsciiStrToLower(given);
  if (mode == "trinary") return Mode::kTrinary;
  if (mode == "scale") return Mode::kScale;
  if (mode == "raw") return Mode::kRaw;
  return InvalidArgument("mode is \"{}\"; must be trinary, scale or raw", given);
}

absl::StatusOr<GridHeader> ParseHeader(const YAML::Node& root) {
  ASSIGN_OR_RETURN(const YamlFields fields, YamlFields::Of(root, "a map_server file"));
  GridHeader header;
  ASSIGN_OR_RETURN(header.image, fields.Text("image"));
  ASSIGN_OR_RETURN(header.resolution_m, fields.Number("resolution"));
  if (header.resolution_m <= 0) {
    return InvalidArgument("resolution is {}; must be positive", header.resolution_m);
  }
  ASSIGN_OR_RETURN(const YAML::Node origin_node, fields.Get("origin"));
  ASSIGN_OR_RETURN(const auto origin, AsNumbers(origin_node, 3, "origin (x, y, yaw)"));
  header.map_from_grid = Rigid3::FromPlanar(origin[0], origin[1], origin[2]);
  ASSIGN_OR_RETURN(header.mode, ParseMode(fields));
  ASSIGN_OR_RETURN(const std::string negate, fields.Text("negate"));
  if (!absl::SimpleAtob(negate, &header.negate)) {
    return InvalidArgument("negate is \"{}\"; must be 0 or 1", negate);
  }
  ASSIGN_OR_RETURN(header.free_thresh, fields.Number("free_thresh"));
  ASSIGN_OR_RETURN(header.occupied_thresh, fields.Number("occupied_thresh"));
  if (header.free_thresh < 0 || header.free_thresh >= header.occupied_thresh ||
      header.occupied_thresh > 1) {
    return InvalidArgument("free_thresh is {} and occupied_thresh {}; they must rise within 0 to 1",
                           header.free_thresh, header.occupied_thresh);
  }
  return header;
}

// `shade` and `alpha` run from 0 to 1.
int8_t Occupancy(const GridHeader& header, double shade, double alpha) {
  if (header.mode == Mode::kRaw) {
    const double percent = std::round(shade * 255);
    return percent <= kOccupied ? static_cast<int8_t>(percent) : kUnknown;
  }
  if (alpha < 1) return kUnknown;
  const double darkness = header.negate ? shade : 1 - shade;
  if (darkness >= header.occupied_thresh) return kOccupied;
  if (darkness <= header.free_thresh) return kFree;
  if (header.mode == Mode::kTrinary) return kUnknown;
  return static_cast<int8_t>(std::rint(kOccupied * (darkness - header.free_thresh) /
                                       (header.occupied_thresh - header.free_thresh)));
}

// The reader for frames checks a PNG's size and soundness, but drops its alpha.
absl::StatusOr<cv::Mat> ReadWithAlpha(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(cv::Mat checked, ReadImageFile(path));
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  if (!bytes.starts_with("\x89PNG")) return checked;
  ASSIGN_OR_RETURN(const Media* media, LoadMedia());
  cv::Mat image = media->decode_image(bytes);
  if (image.empty()) return InvalidArgument("{} is damaged", path.string());
  return image;
}

// Rows from the bottom of the image, as in nav_msgs/OccupancyGrid.
std::string ToCells(const GridHeader& header, const cv::Mat& image) {
  const double white = image.depth() == CV_8U ? 255 : 65535;
  const int channels = image.channels();
  const int colors = channels == 4 ? 3 : channels;
  std::string cells;
  cells.reserve(image.total());
  cv::Mat row;
  for (int y = image.rows - 1; y >= 0; --y) {
    image.row(y).convertTo(row, CV_64F);
    for (int x = 0; x < image.cols; ++x) {
      const double* pixel = row.ptr<double>(0, x);
      const double shade = std::accumulate(pixel, pixel + colors, 0.0) / colors / white;
      cells.push_back(Occupancy(header, shade, channels == 4 ? pixel[3] / white : 1));
    }
  }
  return cells;
}

}  // namespace

absl::StatusOr<v1::Grid> LoadGrid(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const YAML::Node root, ReadYamlFile(path));
  const absl::StatusOr<GridHeader> header = ParseHeader(root);
  RETURN_IF_ERROR(WithContext(header.status(), path.string()));
  const absl::StatusOr<cv::Mat> image = ReadWithAlpha(path.parent_path() / header->image);
  RETURN_IF_ERROR(WithContext(image.status(), path.string()));
  if (image->depth() != CV_8U && image->depth() != CV_16U) {
    return InvalidArgument("{}: the image must have 8 or 16 bits a channel", path.string());
  }
  v1::Grid grid;
  grid.set_width(image->cols);
  grid.set_height(image->rows);
  grid.set_resolution_m(header->resolution_m);
  *grid.mutable_map_from_grid() = ToWire(header->map_from_grid);
  grid.set_occupancy(ToCells(*header, *image));
  return grid;
}

absl::Status SaveGrid(const v1::Grid& grid, const std::filesystem::path& path,
                      const std::filesystem::path& image) {
  // The shades and thresholds are those that map_saver writes.
  std::string pgm = fmt::format("P5\n{} {}\n255\n", grid.width(), grid.height());
  for (std::size_t row = grid.height(); row-- > 0;) {
    for (std::size_t x = 0; x < grid.width(); ++x) {
      const auto cell = static_cast<int8_t>(grid.occupancy()[row * grid.width() + x]);
      pgm += static_cast<char>(cell == kFree ? 254 : cell == kOccupied ? 0 : 205);
    }
  }
  RETURN_IF_ERROR(WriteFile(image, pgm));
  YAML::Emitter name;
  name << YAML::DoubleQuoted << image.filename().string();
  const v1::Vector3& origin = grid.map_from_grid().position();
  return WriteFile(path, fmt::format("image: {}\nmode: trinary\nresolution: {}\n"
                                     "origin: [{:.4f}, {:.4f}, 0]\nnegate: 0\n"
                                     "occupied_thresh: 0.65\nfree_thresh: 0.196\n",
                                     name.c_str(), grid.resolution_m(), origin.x(), origin.y()));
}

}  // namespace wayfix::client
