#include "server/http/point_cloud.h"

#include <algorithm>
#include <bit>
#include <unordered_set>
#include <vector>

#include "server/model/structure_parts.h"

namespace wayfix {
namespace {

constexpr std::size_t kMaxKeyframes = 1000;
constexpr std::size_t kMaxCloudPoints = 60'000;
// Points whose range is less certain would smear the walls along their rays.
constexpr float kMaxRangeSigmaShare = 0.04F;

std::vector<const Keyframe*> SampleKeyframes(const Model& model) {
  std::vector<const Keyframe*> all;
  for (const View& view : model.views()) {
    if (const Keyframe* keyframe = model.structure().Find(view.id)) all.push_back(keyframe);
  }
  std::vector<const Keyframe*> sample(std::min(all.size(), kMaxKeyframes));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = all[i * all.size() / sample.size()];
  return sample;
}

}  // namespace

absl::StatusOr<std::string> PointCloudBytes(const OpenMap& map) {
  static_assert(std::endian::native == std::endian::little, "as the page reads the floats");
  const std::shared_ptr<const Model> model = map.state()->model;
  if (!model) return "";
  const std::vector<const Keyframe*> keyframes = SampleKeyframes(*model);
  std::vector<cv::Vec3f> cloud;
  std::unordered_set<std::uint64_t> tracks;
  for (std::size_t i = 0; i < keyframes.size(); ++i) {
    // This goes past the part cache, which would otherwise lose what the robots are using.
    ASSIGN_OR_RETURN(const std::string bytes, map.parts().store().Read(keyframes[i]->points));
    ASSIGN_OR_RETURN(const ViewPoints points, ParseViewPoints(bytes));
    const Rigid3& map_from_camera = keyframes[i]->map_from_camera;
    const std::size_t share = kMaxCloudPoints * (i + 1) / keyframes.size();
    for (const ViewPoint& point : points.seen.points) {
      if (cloud.size() == share) break;
      if (point.range_sigma_share > kMaxRangeSigmaShare) continue;
      if (point.track != 0 && !tracks.insert(point.track).second) continue;
      cloud.emplace_back(map_from_camera * cv::Vec3d(point.position) -
                         cv::Vec3d(0, 0, map_from_camera.translation[2]));
    }
  }
  return std::string(reinterpret_cast<const char*>(cloud.data()), cloud.size() * sizeof(cv::Vec3f));
}

}  // namespace wayfix
