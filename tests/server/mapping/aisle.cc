#include "tests/server/mapping/aisle.h"

#include <memory>
#include <string>

namespace wayfix::testing {
namespace {

const Pinhole kPinhole = {.size = {400, 300}, .fx = 250, .fy = 250, .cx = 199.5, .cy = 149.5};

}  // namespace

Aisle::Aisle() {
  constexpr int kNear = 2000;
  constexpr int kFar = 20;
  for (int i = 0; i < kNear + kFar; ++i) {
    Point& point = points_.emplace_back();
    if (i < kNear) {
      point.position = {random_.uniform(-5.0, 30.0), i % 2 == 0 ? kHalfWidthM : -kHalfWidthM,
                        random_.uniform(0.0, 2.5)};
    } else {
      point.position = {500, random_.uniform(-60.0, 60.0), random_.uniform(0.0, 60.0)};
    }
    point.size_m = i < kNear ? 0.02 : 4;
    point.angle = random_.uniform(-3.0F, 3.0F);
    for (std::int8_t& number : point.descriptor) number = random_.uniform(-20, 21);
  }
}

Rigid3 Aisle::CameraAt(double x_m, double y_m, double yaw_rad) {
  return Rigid3::FromPlanar(x_m, y_m, yaw_rad) * Rigid3{{0, 0, 1, -1, 0, 0, 0, -1, 0}, {0, 0, 1}};
}

ViewId Aisle::Add(PassId pass, const Rigid3& truth, const Rigid3& given, double depth_scale) {
  const ViewId id{views_.size() + 1};
  order_.push_back(&views_.emplace_back(View{.id = id,
                                             .pass = pass,
                                             .index = static_cast<int>(id.value),
                                             .map_from_camera = given,
                                             .pinhole = kPinhole}));
  truths_[id] = truth;
  ViewFeatures features;
  for (const Point& point : points_) {
    const cv::Vec3d seen = truth.Inverse() * point.position;
    const cv::Point2d pixel = kPinhole.Project(seen);
    const double scale = kPinhole.fx * point.size_m / seen[2];
    if (scale < 0.8 || !cv::Rect2d(0, 0, 399, 299).contains(pixel)) continue;
    features.keypoints.push_back(
        {.position = pixel + cv::Point2d{random_.gaussian(0.3), random_.gaussian(0.3)},
         .scale = static_cast<float>(scale),
         .angle = point.angle});
    features.descriptors.push_back(point.descriptor);
    features.depths_m.push_back(seen[2] < 10 ? depth_scale * seen[2] : 0);
  }
  features_[id] = std::make_shared<const ViewFeatures>(std::move(features));
  return id;
}

void Aisle::Drive(PassId pass, double from_m, int views, double jitter, const cv::Vec3d& offset,
                  double depth_scale) {
  for (int i = 0; i < views; ++i) {
    const Rigid3 truth = CameraAt(from_m + 0.2 * i);
    const cv::Vec3d noise{random_.gaussian(0.05 * jitter), random_.gaussian(0.05 * jitter), 0};
    const cv::Matx33d turn = RotationFromAxisAngle({0, 0, random_.gaussian(kDegree * jitter)});
    Add(pass, truth, {turn * truth.rotation, truth.translation + offset + noise}, depth_scale);
  }
}

MappingInput Aisle::Input() {
  return {
      .views = order_,
      .features = [this](ViewId id) { return features_.at(id); },
      .decode =
          [](const View& /*view*/) {
            return Frame{.grey = cv::Mat1b(kPinhole.size, 100), .pinhole = kPinhole};
          },
      .read_points = [this](PartId id) { return parts_.at(id); },
      .write_points =
          [this](const ViewPoints& points) {
            const PartId id = Digest::Of(std::to_string(parts_.size()));
            parts_[id] = points;
            return id;
          },
      .for_each =
          [](std::string_view /*stage*/, int count, const std::function<absl::Status(int)>& step) {
            for (int i = 0; i < count; ++i) RETURN_IF_ERROR(step(i));
            return absl::OkStatus();
          },
      .proceed = [](std::string_view /*stage*/, int /*done*/,
                    int /*total*/) { return absl::OkStatus(); }};
}

}  // namespace wayfix::testing
