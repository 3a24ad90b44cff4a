#include "client/recording/calibration_file.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "client/recording/calibration_fields.h"
#include "client/recording/text_file.h"
#include "client/recording/trajectory.h"

namespace wayfix::client {
namespace {

using Fields = CalibrationFields;

// The keys under which programs keep one camera's matrix and distortion.
struct CameraKeys {
  std::string matrix;
  std::string distortion;
};

CameraKeys KeysOfOnlyCamera(const Fields& fields) {
  return {fields.Spelling({"camera_matrix", "K", "mtx", "intrinsic_matrix"}),
          fields.Spelling({"distortion_coefficients", "distortion_coeffs", "dist_coeffs",
                           "dist_coeff", "dist", "distortion", "D"})};
}

CameraKeys KeysOfPair(const Fields& fields, bool left) {
  if (left)
    return {fields.Spelling({"M1", "K1", "camera_matrix_1"}),
            fields.Spelling({"D1", "dist_coeffs_1"})};
  return {fields.Spelling({"M2", "K2", "camera_matrix_2"}),
          fields.Spelling({"D2", "dist_coeffs_2"})};
}

bool IsYes(const std::string& word) { return word == "1" || word == "true" || word == "yes"; }

cv::Size ToSize(double width, double height) {
  return {cv::saturate_cast<int>(width), cv::saturate_cast<int>(height)};
}

// Empty if the file does not say.
absl::StatusOr<std::optional<Lens>> ReadLensModel(const Fields& fields) {
  const std::string model = fields.Word("distortion_model");
  const std::string fisheye = fields.Word(fields.Spelling({"fisheye_model", "fisheye"}));
  if (model == "equidistant" || model == "equi" || model == "fisheye" || IsYes(fisheye))
    return Lens::kEquidistant;
  if (model.empty()) return fisheye.empty() ? std::nullopt : std::optional(Lens::kRadialTangential);
  for (const char* name :
       {"plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "none"}) {
    if (model == name) return Lens::kRadialTangential;
  }
  return fields.Locate(InvalidArgument(
      R"(distortion_model is "{}"; must be plumb_bob, rational_polynomial, radtan or equidistant)",
      model));
}

absl::StatusOr<Calibration> AddLens(const Fields& fields, const std::string& key,
                                    const Pinhole& pinhole) {
  ASSIGN_OR_RETURN(const std::optional<Lens> lens, ReadLensModel(fields));
  Calibration calibration{.pinhole = pinhole, .lens = lens.value_or(Lens::kRadialTangential)};
  std::vector<double>& distortion = calibration.distortion;
  if (fields.Has(key) || (lens && fields.Word("distortion_model") != "none")) {
    ASSIGN_OR_RETURN(distortion, fields.Numbers(key));
  }
  if (!lens && distortion.size() == 4 && calibration.distorts()) {
    return fields.Locate(
        InvalidArgument("{} has four numbers, as both a fisheye's and an ordinary lens's may; add "
                        R"("distortion_model: equidistant" or "distortion_model: plumb_bob")",
                        key));
  }
  // Drivers pad the list to OpenCV's longest model.
  const std::size_t most = lens == Lens::kEquidistant ? 4 : 8;
  while (distortion.size() > most && distortion.back() == 0) distortion.pop_back();
  RETURN_IF_ERROR(fields.Locate(calibration.Validate()));
  return calibration;
}

// A matrix that was made for another resolution has both coordinates of its principal point off the
// middle by one factor, and a swap of the sides exchanges them. A crop may put it anywhere, but is
// then stated at the images' own size.
absl::Status CheckSizeFitsMatrix(const Fields& fields, const Pinhole& pinhole,
                                 std::optional<cv::Size> image_size) {
  const auto& [size, fx, fy, cx, cy] = pinhole;
  const auto is_central = [](double position, int side) {
    return std::abs(position / side - 0.5) < 0.15;
  };
  if (IsYes(fields.Word("cropped")) || (is_central(cx, size.width) && is_central(cy, size.height)))
    return absl::OkStatus();
  const bool scaled = cx > 0 && cy > 0 && std::abs(cx / size.width * size.height / cy - 1) < 0.15;
  const bool swapped = is_central(cx, size.height) && is_central(cy, size.width);
  if (!scaled && !swapped && image_size.value_or(size) == size) return absl::OkStatus();
  return fields.Locate(InvalidArgument(
      "the principal point ({:g}, {:g}) lies far from the middle of {}x{}, and would fit about "
      "{:.0f}x{:.0f}; state the size that was calibrated, or add \"cropped: true\" if the images "
      "are such a crop",
      cx, cy, size.width, size.height, 2 * cx, 2 * cy));
}

// OpenCV's examples often leave the size out, and drivers leave it zero.
absl::StatusOr<cv::Size> ReadSize(const Fields& fields, std::optional<cv::Size> image_size) {
  const std::string both = fields.Spelling({"image_size", "resolution", "camera_resolution"});
  const std::string prefix =
      fields.Has("image_width") || fields.Has("image_height") || !fields.Has("width") ? "image_"
                                                                                      : "";
  cv::Size size;
  if (fields.Has(both)) {
    ASSIGN_OR_RETURN(const auto sides, fields.Numbers(both, 2));
    size = ToSize(sides[0], sides[1]);
  } else if (fields.Has(prefix + "width") || fields.Has(prefix + "height") || !image_size) {
    ASSIGN_OR_RETURN(const auto width, fields.Numbers(prefix + "width", 1));
    ASSIGN_OR_RETURN(const auto height, fields.Numbers(prefix + "height", 1));
    size = ToSize(width[0], height[0]);
  }
  return size == cv::Size() ? image_size.value_or(size) : size;
}

absl::StatusOr<Calibration> ReadMatrixCamera(const Fields& fields, const CameraKeys& keys,
                                             std::optional<cv::Size> image_size) {
  ASSIGN_OR_RETURN(const cv::Size size, ReadSize(fields, image_size));
  ASSIGN_OR_RETURN(const auto k, fields.Numbers(keys.matrix, 9));
  constexpr double kLargestSkew = 0.01;  // Of the focal length.
  if (k[3] != 0 || k[6] != 0 || k[7] != 0 || (k[0] >= 1 && std::abs(k[1]) > kLargestSkew * k[0])) {
    return fields.Locate(InvalidArgument(
        "{} is transposed or skewed; must be fx 0 cx, 0 fy cy, 0 0 1", keys.matrix));
  }
  ASSIGN_OR_RETURN(Calibration camera,
                   AddLens(fields, keys.distortion, {size, k[0], k[4], k[2], k[5]}));
  RETURN_IF_ERROR(CheckSizeFitsMatrix(fields, camera.pinhole, image_size));
  return camera;
}

// ROS puts -fx times the baseline in the projection matrix.
absl::StatusOr<Rig> ReadRosCamera(const Fields& fields, std::optional<cv::Size> image_size) {
  ASSIGN_OR_RETURN(const Calibration raw,
                   ReadMatrixCamera(fields, KeysOfOnlyCamera(fields), image_size));
  Rig rig = Rig::Mono(raw);
  const std::string projection = fields.Spelling({"projection_matrix", "P"});
  if (!fields.Has(projection)) return rig;
  ASSIGN_OR_RETURN(const auto p, fields.Numbers(projection, 12));
  const auto r = fields.Numbers(fields.Spelling({"rectification_matrix", "R"}), 9);
  if (p[0] == 0) return rig;  // Drivers leave it zero when they do not rectify.
  RETURN_IF_ERROR(r.status());
  rig.left.rectified = {raw.pinhole.size, p[0], p[5], p[2], p[6]};
  rig.left.rectified_from_raw = cv::Matx33d(r->data());
  rig.baseline_m = std::abs(p[3] / p[0]);
  return rig;
}

// What cv::stereoCalibrate gives, under the names of its arguments or of OpenCV's example.
absl::StatusOr<Rig> ReadOpenCvPair(const Fields& cameras, const Fields& extrinsics,
                                   std::optional<cv::Size> image_size) {
  ASSIGN_OR_RETURN(const Calibration left,
                   ReadMatrixCamera(cameras, KeysOfPair(cameras, true), image_size));
  ASSIGN_OR_RETURN(const Calibration right,
                   ReadMatrixCamera(cameras, KeysOfPair(cameras, false), image_size));
  ASSIGN_OR_RETURN(const auto r, extrinsics.Numbers("R", 9));
  ASSIGN_OR_RETURN(const auto t, extrinsics.Numbers("T", 3));
  const auto right_from_left =
      PoseFromMatrix({r[0], r[1], r[2], t[0], r[3], r[4], r[5], t[1], r[6], r[7], r[8], t[2]});
  RETURN_IF_ERROR(extrinsics.Child("R").Locate(right_from_left.status()));
  // T is in whatever unit the board's squares were measured in.
  if (const double length = cv::norm(right_from_left->translation); length > 1.5) {
    return extrinsics.Locate(InvalidArgument(
        "T is {:.4g} long, so it may be in millimetres or squares; must be in metres", length));
  }
  absl::StatusOr<Rig> rig = Rig::Stereo(left, right, *right_from_left);
  RETURN_IF_ERROR(extrinsics.Locate(rig.status()));
  return rig;
}

absl::StatusOr<Rig> ReadRos(const Fields& left, const std::optional<Fields>& right,
                            std::optional<cv::Size> image_size) {
  ASSIGN_OR_RETURN(Rig rig, ReadRosCamera(left, image_size));
  if (!right) return rig;
  ASSIGN_OR_RETURN(const Rig second, ReadRosCamera(*right, image_size));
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
absl::StatusOr<Calibration> ReadAslCamera(const Fields& fields,
                                          std::optional<cv::Size> image_size) {
  if (const std::string model = fields.Word("camera_model"); model != "pinhole") {
    return fields.Locate(InvalidArgument(R"(camera_model is "{}"; must be pinhole)", model));
  }
  ASSIGN_OR_RETURN(const auto size, fields.Numbers("resolution", 2));
  ASSIGN_OR_RETURN(const auto k, fields.Numbers("intrinsics", 4));
  ASSIGN_OR_RETURN(Calibration camera, AddLens(fields, KeysOfOnlyCamera(fields).distortion,
                                               {ToSize(size[0], size[1]), k[0], k[1], k[2], k[3]}));
  RETURN_IF_ERROR(CheckSizeFitsMatrix(fields, camera.pinhole, image_size));
  return camera;
}

absl::StatusOr<Rigid3> ReadBodyFromCamera(const Fields& fields) {
  if (fields.Has("T_BS")) return fields.Transform("T_BS");
  if (fields.Has("T_imu_cam")) return fields.Transform("T_imu_cam");
  if (!fields.Has("T_cam_imu")) return fields.Locate(NotFound("T_cam_imu is missing"));
  ASSIGN_OR_RETURN(const Rigid3 camera_from_body, fields.Transform("T_cam_imu"));
  return camera_from_body.Inverse();
}

absl::StatusOr<Rigid3> ReadRightFromLeft(const Fields& left, const Fields& right) {
  if (right.Has("T_cn_cnm1")) return right.Transform("T_cn_cnm1");
  ASSIGN_OR_RETURN(const Rigid3 body_from_left, ReadBodyFromCamera(left));
  ASSIGN_OR_RETURN(const Rigid3 body_from_right, ReadBodyFromCamera(right));
  return body_from_right.Inverse() * body_from_left;
}

absl::StatusOr<Rig> ReadAsl(const Fields& left, const std::optional<Fields>& right,
                            std::optional<cv::Size> image_size) {
  ASSIGN_OR_RETURN(const Calibration first, ReadAslCamera(left, image_size));
  if (!right) return Rig::Mono(first);
  ASSIGN_OR_RETURN(const Calibration second, ReadAslCamera(*right, image_size));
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

// Adds the parts of a chain to `parts`, which starts with the files.
absl::StatusOr<Rig> ReadRig(std::vector<Fields>& parts, std::optional<cv::Size> image_size) {
  const Fields first = parts.front();
  std::optional<Fields> second;
  if (parts.size() > 1) second.emplace(parts.back());
  if (first.Has(KeysOfOnlyCamera(first).matrix)) return ReadRos(first, second, image_size);
  if (first.Has("intrinsics")) return ReadAsl(first, second, image_size);
  if (first.Numbers(KeysOfPair(first, true).matrix, 9).ok())
    return ReadOpenCvPair(first, parts.back(), image_size);
  if (!first.Has("cam0")) {
    return first.Locate(
        InvalidArgument("not a camera calibration: it has none of camera_matrix (ROS, OpenCV), M1 "
                        "(an OpenCV pair), "
                        "cam0 (Kalibr) and intrinsics (EuRoC)"));
  }
  if (first.Has("cam1")) second.emplace(parts.emplace_back(first.Child("cam1")));
  return ReadAsl(parts.emplace_back(first.Child("cam0")), second, image_size);
}

}  // namespace

absl::StatusOr<Rig> ReadCalibration(const std::vector<std::filesystem::path>& files,
                                    std::optional<cv::Size> image_size, Notes& notes) {
  std::vector<Fields> parts;
  for (const std::filesystem::path& file : files) {
    ASSIGN_OR_RETURN(const Fields fields, Fields::Read(file));
    parts.push_back(fields);
  }
  ASSIGN_OR_RETURN(Rig rig, ReadRig(parts, image_size));
  for (const Fields& fields : parts) RETURN_IF_ERROR(fields.CheckUnreadKeys(notes));
  return rig;
}

absl::StatusOr<Rigid3> ReadBodyFromSensor(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const Fields fields, Fields::Read(path));
  return ReadBodyFromCamera(fields.Has("cam0") ? fields.Child("cam0") : fields);
}

absl::StatusOr<KittiCalibration> ReadKittiCalibration(const std::filesystem::path& path, int left,
                                                      std::optional<cv::Size> image_size) {
  if (!image_size)
    return InvalidArgument("KITTI's calibration needs an image for its size, and none can be read");
  return ParseFile(path, [&](std::string_view text) -> absl::StatusOr<KittiCalibration> {
    const std::vector<Row> rows = SplitFields(text);
    ASSIGN_OR_RETURN(const cv::Matx34d p, FindProjection(rows, left));
    ASSIGN_OR_RETURN(const cv::Matx34d right, FindProjection(rows, left + 1));
    const Calibration calibration{.pinhole = {*image_size, p(0, 0), p(1, 1), p(0, 2), p(1, 2)}};
    RETURN_IF_ERROR(calibration.Validate());
    // The file does not give a size, so this is the only sign of images that were shrunk.
    if (p(0, 2) >= image_size->width || p(1, 2) >= image_size->height) {
      return InvalidArgument("it is not for images of {}x{}: its principal point is ({:g}, {:g})",
                             image_size->width, image_size->height, p(0, 2), p(1, 2));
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
