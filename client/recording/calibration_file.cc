#include "client/recording/calibration_file.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <absl/strings/ascii.h>

#include "client/recording/text_file.h"
#include "client/recording/trajectory.h"
#include "client/recording/yaml_file.h"

namespace wayfix::client {
namespace {

// A YAML mapping whose errors name its file.
class Fields {
 public:
  static absl::StatusOr<Fields> Read(const std::filesystem::path& path) {
    ASSIGN_OR_RETURN(const YAML::Node root, ReadYamlFile(path));
    return Fields(root, path.string());
  }

  bool Has(const char* key) const { return node_.IsMap() && node_[key]; }
  Fields Child(const char* key) const { return {node_[key], fmt::format("{}: {}", where_, key)}; }
  std::string Word(const char* key) const {
    return Has(key) ? absl::AsciiStrToLower(node_[key].Scalar()) : "";
  }
  absl::Status Locate(const absl::Status& status) const { return WithContext(status, where_); }

  // A number, a list, a list of rows or a matrix with `data`. A `count` of 0 accepts any.
  absl::StatusOr<std::vector<double>> Numbers(const char* key, std::size_t count = 0) const {
    if (!Has(key)) return Locate(InvalidArgument("{} is missing", key));
    std::vector<double> numbers;
    Flatten(Child(key).Has("data") ? node_[key]["data"] : node_[key], 2, numbers);
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) {
      return Locate(InvalidArgument("{} holds something other than numbers", key));
    }
    if (count != 0 && numbers.size() != count) {
      return Locate(InvalidArgument("{} has {} numbers; must have {}", key, numbers.size(), count));
    }
    return numbers;
  }

  absl::StatusOr<Rigid3> Transform(const char* key) const {
    ASSIGN_OR_RETURN(const std::vector<double> numbers, Numbers(key));
    absl::StatusOr<Rigid3> transform = PoseFromMatrix(numbers);
    RETURN_IF_ERROR(Child(key).Locate(transform.status()));
    return transform;
  }

 private:
  Fields(const YAML::Node& node, std::string where) : node_(node), where_(std::move(where)) {}

  static void Flatten(const YAML::Node& node, int depth, std::vector<double>& numbers) {
    if (!node.IsSequence() || depth == 0) return numbers.push_back(node.as<double>(NAN));
    for (const YAML::Node& item : node) Flatten(item, depth - 1, numbers);
  }

  YAML::Node node_;
  std::string where_;
};

cv::Size ToSize(double width, double height) {
  return {cv::saturate_cast<int>(width), cv::saturate_cast<int>(height)};
}

absl::StatusOr<Calibration> AddLens(const Fields& fields, const Pinhole& pinhole) {
  Calibration calibration{.pinhole = pinhole};
  const std::string model = fields.Word("distortion_model");
  if (model == "equidistant" || model == "equi" || model == "fisheye") {
    calibration.lens = Lens::kEquidistant;
  } else if (model != "plumb_bob" && model != "rational_polynomial" && model != "radtan" &&
             model != "radial-tangential" && model != "none" && !model.empty()) {
    return fields.Locate(InvalidArgument(
        R"(distortion_model is "{}"; must be plumb_bob, rational_polynomial, radtan or equidistant)",
        model));
  }
  const char* key =
      fields.Has("distortion_coeffs") ? "distortion_coeffs" : "distortion_coefficients";
  if (fields.Has(key) || (!model.empty() && model != "none")) {
    ASSIGN_OR_RETURN(calibration.distortion, fields.Numbers(key));
  }
  RETURN_IF_ERROR(fields.Locate(calibration.Validate()));
  return calibration;
}

// ROS puts -fx times the baseline in the projection matrix.
absl::StatusOr<Rig> ReadRosCamera(const Fields& fields) {
  ASSIGN_OR_RETURN(const auto width, fields.Numbers("image_width", 1));
  ASSIGN_OR_RETURN(const auto height, fields.Numbers("image_height", 1));
  ASSIGN_OR_RETURN(const auto k, fields.Numbers("camera_matrix", 9));
  const cv::Size size = ToSize(width[0], height[0]);
  ASSIGN_OR_RETURN(const Calibration raw, AddLens(fields, {size, k[0], k[4], k[2], k[5]}));
  Rig rig = Rig::Mono(raw);
  if (!fields.Has("projection_matrix")) return rig;
  ASSIGN_OR_RETURN(const auto p, fields.Numbers("projection_matrix", 12));
  if (p[0] == 0) return rig;  // Drivers leave it zero when they do not rectify.
  ASSIGN_OR_RETURN(const auto r, fields.Numbers("rectification_matrix", 9));
  rig.left.rectified = {size, p[0], p[5], p[2], p[6]};
  rig.left.rectified_from_raw = cv::Matx33d(r.data());
  rig.baseline_m = std::abs(p[3] / p[0]);
  return rig;
}

absl::StatusOr<Rig> ReadRos(const Fields& left, const std::optional<Fields>& right) {
  ASSIGN_OR_RETURN(Rig rig, ReadRosCamera(left));
  if (!right) return rig;
  ASSIGN_OR_RETURN(const Rig second, ReadRosCamera(*right));
  if (second.baseline_m == 0) {
    return right->Locate(InvalidArgument(
        "projection_matrix has no baseline as its fourth number; is this the left camera?"));
  }
  rig.baseline_m = second.baseline_m;
  rig.right = second.left;
  // With one principal point for both, disparity is zero at infinity, as the server takes it.
  rig.right->rectified = rig.left.rectified;
  return rig;
}

// Kalibr and EuRoC describe a camera alike.
absl::StatusOr<Calibration> ReadAslCamera(const Fields& fields) {
  if (const std::string model = fields.Word("camera_model"); model != "pinhole") {
    return fields.Locate(InvalidArgument(R"(camera_model is "{}"; must be pinhole)", model));
  }
  ASSIGN_OR_RETURN(const auto size, fields.Numbers("resolution", 2));
  ASSIGN_OR_RETURN(const auto k, fields.Numbers("intrinsics", 4));
  return AddLens(fields, {ToSize(size[0], size[1]), k[0], k[1], k[2], k[3]});
}

absl::StatusOr<Rigid3> ReadBodyFromCamera(const Fields& fields) {
  if (fields.Has("T_BS")) return fields.Transform("T_BS");
  if (fields.Has("T_imu_cam")) return fields.Transform("T_imu_cam");
  ASSIGN_OR_RETURN(const Rigid3 camera_from_body, fields.Transform("T_cam_imu"));
  return camera_from_body.Inverse();
}

absl::StatusOr<Rigid3> ReadRightFromLeft(const Fields& left, const Fields& right) {
  if (right.Has("T_cn_cnm1")) return right.Transform("T_cn_cnm1");
  ASSIGN_OR_RETURN(const Rigid3 body_from_left, ReadBodyFromCamera(left));
  ASSIGN_OR_RETURN(const Rigid3 body_from_right, ReadBodyFromCamera(right));
  return body_from_right.Inverse() * body_from_left;
}

absl::StatusOr<Rig> ReadAsl(const Fields& left, const std::optional<Fields>& right) {
  ASSIGN_OR_RETURN(const Calibration first, ReadAslCamera(left));
  if (!right) return Rig::Mono(first);
  ASSIGN_OR_RETURN(const Calibration second, ReadAslCamera(*right));
  ASSIGN_OR_RETURN(const Rigid3 right_from_left, ReadRightFromLeft(left, *right));
  absl::StatusOr<Rig> rig = Rig::Stereo(first, second, right_from_left);
  RETURN_IF_ERROR(right->Locate(rig.status()));
  return rig;
}

absl::StatusOr<cv::Matx34d> FindProjection(const std::vector<Row>& rows, int camera) {
  const std::string title = fmt::format("P{}:", camera);
  for (const Row& row : rows) {
    if (row.cells.front() != title) continue;
    ASSIGN_OR_RETURN(const std::vector<double> numbers, ParseNumbers(row, 1));
    if (numbers.size() == 12) return cv::Matx34d(numbers.data());
  }
  return InvalidArgument(R"(no line is "{}" and 12 numbers, as in KITTI's calib.txt)", title);
}

}  // namespace

absl::StatusOr<Rig> ReadYamlCalibration(const std::filesystem::path& path,
                                        const std::filesystem::path& right) {
  ASSIGN_OR_RETURN(const Fields fields, Fields::Read(path));
  std::optional<Fields> second;
  if (!right.empty()) {
    ASSIGN_OR_RETURN(const Fields read, Fields::Read(right));
    second.emplace(read);
  }
  if (fields.Has("camera_matrix")) return ReadRos(fields, second);
  if (fields.Has("intrinsics")) return ReadAsl(fields, second);
  if (!fields.Has("cam0")) {
    return fields.Locate(InvalidArgument(
        "not a camera calibration: it has none of camera_matrix (ROS), cam0 (Kalibr) and "
        "intrinsics (EuRoC)"));
  }
  if (fields.Has("cam1")) second.emplace(fields.Child("cam1"));
  return ReadAsl(fields.Child("cam0"), second);
}

absl::StatusOr<Rigid3> ReadBodyFromSensor(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const Fields fields, Fields::Read(path));
  return fields.Transform("T_BS");
}

absl::StatusOr<KittiCalibration> ReadKittiCalibration(const std::filesystem::path& path, int left,
                                                      cv::Size image_size) {
  return ParseFile(path, [&](std::string_view text) -> absl::StatusOr<KittiCalibration> {
    const std::vector<Row> rows = SplitFields(text);
    ASSIGN_OR_RETURN(const cv::Matx34d p, FindProjection(rows, left));
    ASSIGN_OR_RETURN(const cv::Matx34d right, FindProjection(rows, left + 1));
    const Calibration calibration{.pinhole = {image_size, p(0, 0), p(1, 1), p(0, 2), p(1, 2)}};
    RETURN_IF_ERROR(calibration.Validate());
    // The file does not give a size, so this is the only sign of images that were shrunk.
    if (p(0, 2) >= image_size.width || p(1, 2) >= image_size.height) {
      return InvalidArgument("it is not for images of {}x{}: its principal point is ({:g}, {:g})",
                             image_size.width, image_size.height, p(0, 2), p(1, 2));
    }
    // Each matrix is K [I | t], where t is camera 0 as this camera sees it.
    const cv::Vec3d t = calibration.pinhole.Matrix().inv() * cv::Vec3d(p(0, 3), p(1, 3), p(2, 3));
    KittiCalibration kitti{.rig = Rig::Mono(calibration),
                           .reference_from_left = {.translation = -t}};
    kitti.rig.right = kitti.rig.left;
    kitti.rig.baseline_m = (p(0, 3) - right(0, 3)) / p(0, 0);
    return kitti;
  });
}

}  // namespace wayfix::client
