#include "server/model/structure_parts.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "server/model/part_message.h"

namespace wayfix {
namespace {

using Floats = google::protobuf::RepeatedField<float>;

constexpr std::string_view kPassPrefix = "structure/pass/";
constexpr int kKeypointNumbers = 5;
constexpr int kPointNumbers = 7;
constexpr int kShadeNumbers = 4;

// By their stored numbers.
constexpr std::array kFits = {PassVerdict::Fit::kUntested, PassVerdict::Fit::kConsistent,
                              PassVerdict::Fit::kContradicted};

std::string PointsPartName(ViewId view) { return fmt::format("structure/points/{}", view.value); }

void Append(Floats& out, std::initializer_list<float> numbers) {
  out.Add(numbers.begin(), numbers.end());
}

absl::StatusOr<std::vector<ShortDescriptor>> ToDescriptors(std::string_view bytes, int count) {
  RETURN_IF_ERROR(CheckCount("descriptors", bytes.size(), count * sizeof(ShortDescriptor)));
  std::vector<ShortDescriptor> descriptors(count);
  if (count > 0) std::memcpy(descriptors.data(), bytes.data(), bytes.size());
  return descriptors;
}

void Encode(const PointSet& set, stored::ViewPoints::Set& out) {
  for (const ViewPoint& point : set.points) {
    Append(*out.mutable_geometry(),
           {point.position[0], point.position[1], point.position[2], point.axis[0], point.axis[1],
            point.axis[2], point.range_sigma_share});
    out.add_keypoints(point.keypoint);
    out.add_tracks(point.track);
  }
  out.set_descriptors(ToBytes(Flatten<ShortDescriptor>(set.descriptors)));
}

absl::StatusOr<PointSet> Decode(const stored::ViewPoints::Set& in) {
  const int count = in.tracks_size();
  RETURN_IF_ERROR(CheckCount("keypoints", in.keypoints_size(), count));
  RETURN_IF_ERROR(CheckCount("geometry", in.geometry_size(), std::size_t{kPointNumbers} * count));
  PointSet set;
  ASSIGN_OR_RETURN(set.descriptors, ToDescriptors(in.descriptors(), count));
  set.points.reserve(count);
  for (int i = 0; i < count; ++i) {
    const float* numbers = &in.geometry()[i * kPointNumbers];
    set.points.push_back({.position = cv::Vec3f(numbers),
                          .axis = cv::Vec3f(numbers + 3),
                          .range_sigma_share = numbers[6],
                          .keypoint = in.keypoints(i),
                          .track = in.tracks(i)});
  }
  return set;
}

void Encode(ViewId id, const SolvedView& view, stored::SolvedPass::View& out) {
  out.set_id(id.value);
  for (const double value : view.given_from_adjusted.rotation.val) out.add_rotation(value);
  for (const double value : view.given_from_adjusted.translation.val) out.add_translation(value);
  out.set_reprojection_error_px(view.reprojection_error_px);
  if (view.points) out.set_points(view.points->Bytes());
  out.set_sigma_m(view.sigma_m);
  out.set_sigma_rad(view.sigma_rad);
  for (const ViewId other : view.covisible) out.add_covisible(other.value);
}

absl::StatusOr<SolvedView> Decode(const stored::SolvedPass::View& in) {
  SolvedView view{.reprojection_error_px = in.reprojection_error_px(),
                  .sigma_m = in.sigma_m(),
                  .sigma_rad = in.sigma_rad()};
  Rigid3& correction = view.given_from_adjusted;
  RETURN_IF_ERROR(CopyExactly("rotation", in.rotation(), correction.rotation.val));
  RETURN_IF_ERROR(CopyExactly("translation", in.translation(), correction.translation.val));
  if (!in.points().empty()) {
    ASSIGN_OR_RETURN(view.points, ToDigest("points", in.points()));
  }
  for (const std::uint64_t other : in.covisible()) view.covisible.push_back({other});
  return view;
}

absl::Status ReadPass(const Manifest& manifest, const PartStore& parts, PartId id,
                      SolvedMap& solved) {
  ASSIGN_OR_RETURN(const std::string bytes, parts.Read(id));
  ASSIGN_OR_RETURN(const stored::Part part, ParseMessage(bytes, stored::Part::kSolvedPass));
  const stored::SolvedPass& pass = part.solved_pass();
  if (!stored::SolvedPass::Fit_IsValid(pass.fit())) return DataLoss("fit is not a known one");
  solved.verdicts[{pass.pass()}] = {kFits[pass.fit()], pass.finding()};
  for (const stored::SolvedPass::View& in : pass.views()) {
    SolvedView& view = solved.views[{in.id()}];
    ASSIGN_OR_RETURN(view, Decode(in));
    if (view.points && !manifest.parts.contains(PointsPartName({in.id()}))) {
      return DataLoss("{} is missing", PointsPartName({in.id()}));
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::string FeaturesPartName(ViewId view) {
  return fmt::format("structure/features/{}", view.value);
}

std::string SerializeViewFeatures(const ViewFeatures& features) {
  stored::Part part;
  stored::ViewFeatures& out = *part.mutable_view_features();
  for (const auto& [position, scale, angle, strength] : features.keypoints) {
    Append(*out.mutable_keypoints(), {position.x, position.y, scale, angle, strength});
  }
  out.set_descriptors(ToBytes(Flatten<ShortDescriptor>(features.descriptors)));
  if (std::ranges::any_of(features.depths_m, [](float depth_m) { return depth_m > 0; })) {
    out.mutable_depths_m()->Add(features.depths_m.begin(), features.depths_m.end());
  }
  return part.SerializeAsString();
}

absl::StatusOr<ViewFeatures> ParseViewFeatures(std::string_view bytes) {
  ASSIGN_OR_RETURN(const stored::Part part, ParseMessage(bytes, stored::Part::kViewFeatures));
  const stored::ViewFeatures& in = part.view_features();
  const int count = in.keypoints_size() / kKeypointNumbers;
  RETURN_IF_ERROR(CheckCount("keypoints", in.keypoints_size(), count * kKeypointNumbers));
  ViewFeatures features{.depths_m = std::vector<float>(count)};
  ASSIGN_OR_RETURN(features.descriptors, ToDescriptors(in.descriptors(), count));
  if (!in.depths_m().empty()) {
    RETURN_IF_ERROR(CopyExactly("depths_m", in.depths_m(), features.depths_m));
  }
  features.keypoints.reserve(count);
  for (int i = 0; i < count; ++i) {
    const float* numbers = &in.keypoints()[i * kKeypointNumbers];
    features.keypoints.push_back({{numbers[0], numbers[1]}, numbers[2], numbers[3], numbers[4]});
  }
  return features;
}

std::string SerializeViewPoints(const ViewPoints& points) {
  stored::Part part;
  stored::ViewPoints& out = *part.mutable_view_points();
  Encode(points.seen, *out.mutable_seen());
  Encode(points.orbited, *out.mutable_orbited());
  for (const auto& [position, value] : points.shades) {
    Append(*out.mutable_shades(), {position[0], position[1], position[2], value});
  }
  return part.SerializeAsString();
}

absl::StatusOr<ViewPoints> ParseViewPoints(std::string_view bytes) {
  ASSIGN_OR_RETURN(const stored::Part part, ParseMessage(bytes, stored::Part::kViewPoints));
  const stored::ViewPoints& in = part.view_points();
  ViewPoints points;
  ASSIGN_OR_RETURN(points.seen, Decode(in.seen()));
  ASSIGN_OR_RETURN(points.orbited, Decode(in.orbited()));
  const int count = in.shades_size() / kShadeNumbers;
  RETURN_IF_ERROR(CheckCount("shades", in.shades_size(), count * kShadeNumbers));
  points.shades.reserve(count);
  for (int i = 0; i < count; ++i) {
    const float* numbers = &in.shades()[i * kShadeNumbers];
    points.shades.push_back({cv::Vec3f(numbers), numbers[3]});
  }
  return points;
}

absl::Status WriteSolvedMap(const SolvedMap& solved, std::span<const View> views, PartStore& parts,
                            Manifest& manifest) {
  std::map<PassId, stored::Part> passes;
  for (const auto& [id, verdict] : solved.verdicts) {
    stored::SolvedPass& pass = *passes[id].mutable_solved_pass();
    pass.set_pass(id.value);
    pass.set_fit(static_cast<stored::SolvedPass::Fit>(std::ranges::find(kFits, verdict.fit) -
                                                      kFits.begin()));
    pass.set_finding(verdict.finding);
  }
  for (const View& view : views) {
    const auto found = solved.views.find(view.id);
    if (found == solved.views.end()) continue;
    Encode(view.id, found->second, *passes.at(view.pass).mutable_solved_pass()->add_views());
    if (found->second.points) manifest.parts[PointsPartName(view.id)] = *found->second.points;
  }
  for (const auto& [id, part] : passes) {
    const std::string name = fmt::format("{}{}", kPassPrefix, id.value);
    ASSIGN_OR_RETURN(manifest.parts[name], parts.Write(part.SerializeAsString()));
  }
  return absl::OkStatus();
}

absl::StatusOr<SolvedMap> ReadSolvedMap(const Manifest& manifest, const PartStore& parts) {
  SolvedMap solved;
  for (auto entry = manifest.parts.lower_bound(std::string(kPassPrefix));
       entry != manifest.parts.end() && entry->first.starts_with(kPassPrefix); ++entry) {
    RETURN_IF_ERROR(WithContext(ReadPass(manifest, parts, entry->second, solved), entry->first));
  }
  return solved;
}

PointLoader CachedPoints(PartReader parts) {
  return
      [parts = std::move(parts)](PartId id) { return parts.Load<ViewPoints>(id, ParseViewPoints); };
}

}  // namespace wayfix
