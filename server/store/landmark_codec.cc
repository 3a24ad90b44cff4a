#include "server/store/landmark_codec.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <utility>

#include "common/status.h"
#include "server/store/codec.h"
#include "wayfix/storage/landmark.pb.h"

namespace wayfix {
namespace {

using Floats = google::protobuf::RepeatedField<float>;

constexpr std::size_t kAffineNumbers = 6;
constexpr std::size_t kKeypointNumbers = 5;
// Far beyond any pixel, angle or distance, yet small enough to square and to round.
constexpr double kLargestNumber = 1e9;

template <typename Message>
absl::StatusOr<Message> ParseRecord(std::string_view bytes) {
  Message message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("it cannot be parsed");
  }
  return message;
}

absl::Status CheckNumbers(std::string_view name, std::span<const float> numbers,
                          std::size_t count) {
  if (numbers.size() != count) {
    return DataLoss("{} has {} numbers; must have {}", name, numbers.size(), count);
  }
  for (const float number : numbers) {
    if (!(std::abs(number) <= kLargestNumber)) return DataLoss("{} holds {}", name, number);
  }
  return absl::OkStatus();
}

std::span<const float> SpanOf(const Floats& numbers) {
  return {numbers.data(), static_cast<std::size_t>(numbers.size())};
}

void Append(std::span<const float> numbers, Floats* stored) {
  stored->Add(numbers.begin(), numbers.end());
}

absl::StatusOr<Affine> DecodeAffine(std::string_view name, const Floats& stored) {
  RETURN_IF_ERROR(CheckNumbers(name, SpanOf(stored), kAffineNumbers));
  Affine map = Affine::eye();
  std::ranges::copy(stored, map.val);
  if (cv::determinant(map) <= 0) return DataLoss("{} flattens or mirrors", name);
  return map;
}

absl::Status DecodeWeights(const storage::Landmark& stored, Landmark& landmark) {
  RETURN_IF_ERROR(CheckNumbers("weights", SpanOf(stored.weights()), kSegmentations.size()));
  if (std::cmp_not_equal(stored.idle_sightings_size(), kSegmentations.size())) {
    return DataLoss("idle_sightings must have a number for each segmentation");
  }
  for (const Segmentation each : kSegmentations) {
    landmark.weights[each] = stored.weights(each);
    landmark.idle_sightings[each] = std::min(stored.idle_sightings(each), 255U);
    if (stored.weights(each) < 0 || stored.weights(each) > 1) {
      return DataLoss("a weight is {}; must be from 0 to 1", stored.weights(each));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Neighbour> DecodeNeighbour(const storage::Landmark::Neighbour& stored) {
  Neighbour neighbour{.id = {stored.id()}, .distance_m = stored.distance_m()};
  RETURN_IF_ERROR(CheckNumbers("a neighbour's distance", {&neighbour.distance_m, 1}, 1));
  ASSIGN_OR_RETURN(neighbour.neighbour_from_landmark,
                   DecodeAffine("neighbour_from_landmark", stored.neighbour_from_landmark()));
  return neighbour;
}

absl::Status DecodePersistence(const storage::Landmark& stored, Landmark& landmark) {
  if (!(stored.log_persistence() <= 0 && stored.log_persistence() >= -kLargestNumber)) {
    return DataLoss("log_persistence is {}; must be at most 0", stored.log_persistence());
  }
  if (stored.condition() > static_cast<std::uint32_t>(Landmark::Condition::kMoved)) {
    return DataLoss("the condition {} is unknown", stored.condition());
  }
  landmark.condition = static_cast<Landmark::Condition>(stored.condition());
  // Format 1 counted misses instead, up to a limit of at most this.
  constexpr std::uint32_t kMostMisses = 1000;
  const auto misses = static_cast<int>(std::min(stored.missed_passes(), kMostMisses));
  landmark.persistence = Persistence::AfterMisses(misses, Timestamp(stored.last_seen_time_ns()));
  landmark.persistence.log_probability += stored.log_persistence();
  landmark.persistence.last_missed_time = Timestamp(stored.last_missed_time_ns());
  return absl::OkStatus();
}

// Format 1 noted neither view nor surveyor. Its landmarks were placed by the robot that added them,
// as a rule.
void DecodeProvenance(const storage::Landmark& stored, Landmark& landmark) {
  landmark.view = {stored.view()};
  landmark.predates_views = landmark.position && !stored.has_view();
  if (stored.has_surveyor()) {
    landmark.surveyor = {stored.surveyor().robot(), Timestamp(stored.surveyor().time_ns())};
  } else if (landmark.predates_views) {
    landmark.surveyor = {landmark.added_by, landmark.added_time};
  }
}

void EncodeAppearance(const Appearance& appearance, storage::Looks::Appearance& stored) {
  for (const Keypoint& each : appearance.features.keypoints) {
    Append({{each.position.x, each.position.y, each.scale, each.angle, each.strength}},
           stored.mutable_keypoints());
  }
  for (const Descriptor& each : appearance.features.descriptors) {
    stored.mutable_descriptors()->append(each.begin(), each.end());
  }
  stored.mutable_segmentations()->assign(appearance.segmentations.begin(),
                                         appearance.segmentations.end());
  for (const cv::Vec3f& point : appearance.points) Append(point.val, stored.mutable_points());
  Append(appearance.center.val, stored.mutable_center());
  Append({appearance.image_from_landmark.val, kAffineNumbers},
         stored.mutable_image_from_landmark());
  stored.set_brightness(appearance.brightness);
  if (appearance.looks_from_camera) {
    *stored.mutable_looks_from_camera() = ToStored(*appearance.looks_from_camera);
  }
}

absl::StatusOr<Features> DecodeFeatures(const storage::Looks::Appearance& stored,
                                        std::size_t count) {
  RETURN_IF_ERROR(CheckNumbers("keypoints", SpanOf(stored.keypoints()), kKeypointNumbers * count));
  const std::string& bytes = stored.descriptors();
  if (count == 0 || bytes.size() != count * sizeof(Descriptor)) {
    return DataLoss("an appearance has {} features and {} bytes of descriptors", count,
                    bytes.size());
  }
  if (std::ranges::any_of(bytes, [](unsigned char byte) { return byte > 127; })) {
    return DataLoss("a descriptor holds a number above 127");
  }
  Features features;
  features.keypoints.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const float* numbers = stored.keypoints().data() + kKeypointNumbers * i;
    if (numbers[2] <= 0) return DataLoss("a keypoint's scale is {}; must be positive", numbers[2]);
    features.keypoints.push_back({{numbers[0], numbers[1]}, numbers[2], numbers[3], numbers[4]});
  }
  features.descriptors.resize(count);
  std::memcpy(features.descriptors.data(), bytes.data(), bytes.size());
  return features;
}

absl::StatusOr<Appearance> DecodeAppearance(const storage::Looks::Appearance& stored) {
  const std::size_t count = stored.segmentations().size();
  Appearance appearance{
      .segmentations = {stored.segmentations().begin(), stored.segmentations().end()},
      .brightness = stored.brightness()};
  ASSIGN_OR_RETURN(appearance.features, DecodeFeatures(stored, count));
  RETURN_IF_ERROR(CheckNumbers("points", SpanOf(stored.points()), 3 * count));
  RETURN_IF_ERROR(CheckNumbers("center", SpanOf(stored.center()), 3));
  RETURN_IF_ERROR(CheckNumbers("brightness", {&appearance.brightness, 1}, 1));
  appearance.points.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    appearance.points.emplace_back(stored.points().data() + 3 * i);
  }
  appearance.center = cv::Vec3f(stored.center().data());
  ASSIGN_OR_RETURN(appearance.image_from_landmark,
                   DecodeAffine("image_from_landmark", stored.image_from_landmark()));
  if (stored.has_looks_from_camera()) {
    const absl::StatusOr<Rigid3> pose = FromStored("", stored.looks_from_camera());
    if (!pose.ok()) return DataLoss("an appearance's pose is not a rigid transform");
    appearance.looks_from_camera = *pose;
  }
  return appearance;
}

}  // namespace

std::string EncodeLandmark(const Landmark& landmark) {
  storage::Landmark stored;
  stored.set_seen_from(landmark.seen_from.value);
  for (const Segmentation each : kSegmentations) {
    stored.add_weights(landmark.weights[each]);
    stored.add_idle_sightings(landmark.idle_sightings[each]);
  }
  stored.set_sightings(landmark.sightings);
  stored.set_passes(landmark.passes);
  for (const std::uint32_t pass : landmark.appearance_passes) stored.add_appearance_passes(pass);
  for (const Neighbour& neighbour : landmark.neighbours) {
    storage::Landmark::Neighbour& link = *stored.add_neighbours();
    link.set_id(neighbour.id.value);
    Append({neighbour.neighbour_from_landmark.val, kAffineNumbers},
           link.mutable_neighbour_from_landmark());
    link.set_distance_m(neighbour.distance_m);
  }
  if (landmark.position) {
    for (const double metres : landmark.position->val) stored.add_position(metres);
  }
  if (landmark.map_from_looks != Rigid3{}) {
    *stored.mutable_map_from_looks() = ToStored(landmark.map_from_looks);
  }
  if (!landmark.predates_views) stored.set_view(landmark.view.value);
  if (landmark.surveyor) {
    stored.mutable_surveyor()->set_robot(landmark.surveyor->robot);
    stored.mutable_surveyor()->set_time_ns(landmark.surveyor->time.count());
  }
  stored.set_radius_m(landmark.radius_m);
  stored.set_added_by(landmark.added_by);
  stored.set_added_time_ns(landmark.added_time.count());
  stored.set_log_persistence(landmark.persistence.log_probability);
  stored.set_last_seen_time_ns(landmark.persistence.last_seen_time.count());
  stored.set_last_missed_time_ns(landmark.persistence.last_missed_time.count());
  stored.set_name(landmark.name);
  stored.set_condition(static_cast<std::uint32_t>(landmark.condition));
  return stored.SerializeAsString();
}

absl::StatusOr<Landmark> DecodeLandmark(std::string_view bytes) {
  ASSIGN_OR_RETURN(const auto stored, ParseRecord<storage::Landmark>(bytes));
  Landmark landmark{.seen_from = {stored.seen_from()},
                    .sightings = stored.sightings(),
                    .passes = stored.passes(),
                    .radius_m = stored.radius_m(),
                    .added_by = stored.added_by(),
                    .added_time = Timestamp(stored.added_time_ns()),
                    .name = stored.name()};
  RETURN_IF_ERROR(DecodePersistence(stored, landmark));
  RETURN_IF_ERROR(DecodeWeights(stored, landmark));
  RETURN_IF_ERROR(CheckNumbers("radius_m", {&landmark.radius_m, 1}, 1));
  if (stored.appearance_passes_size() > Landmark::kMaxAppearances) {
    return DataLoss("it counts passes for {} appearances", stored.appearance_passes_size());
  }
  std::ranges::copy(stored.appearance_passes(), landmark.appearance_passes.begin());
  for (const storage::Landmark::Neighbour& neighbour : stored.neighbours()) {
    ASSIGN_OR_RETURN(landmark.neighbours.emplace_back(), DecodeNeighbour(neighbour));
  }
  if (!stored.position().empty()) {
    if (stored.position_size() != 3 || !cv::checkRange(cv::Vec3d(stored.position().data()))) {
      return DataLoss("its position is not three finite numbers");
    }
    landmark.position = cv::Vec3d(stored.position().data());
  }
  if (stored.has_map_from_looks()) {
    const absl::StatusOr<Rigid3> transform = FromStored("", stored.map_from_looks());
    if (!transform.ok()) return DataLoss("its realignment is not a rigid transform");
    landmark.map_from_looks = *transform;
  }
  DecodeProvenance(stored, landmark);
  return landmark;
}

std::string EncodeLooks(const Looks& looks) {
  storage::Looks stored;
  for (const Appearance& each : looks.appearances)
    EncodeAppearance(each, *stored.add_appearances());
  stored.mutable_shape()->assign(looks.shape.begin(), looks.shape.end());
  return stored.SerializeAsString();
}

absl::StatusOr<Looks> DecodeLooks(std::string_view bytes) {
  ASSIGN_OR_RETURN(const auto stored, ParseRecord<storage::Looks>(bytes));
  Looks looks;
  if (stored.appearances().empty() || stored.appearances_size() > Landmark::kMaxAppearances) {
    return DataLoss("it has {} appearances; must have from 1 to {}", stored.appearances_size(),
                    Landmark::kMaxAppearances);
  }
  if (stored.shape().size() != looks.shape.size()) {
    return DataLoss("its shape has {} cells; must have {}", stored.shape().size(),
                    looks.shape.size());
  }
  std::ranges::copy(stored.shape(), looks.shape.begin());
  for (const storage::Looks::Appearance& appearance : stored.appearances()) {
    ASSIGN_OR_RETURN(looks.appearances.emplace_back(), DecodeAppearance(appearance));
  }
  return looks;
}

absl::Status CheckReadable(const LandmarkChanges& changes) {
  const auto check = [](const Landmark& landmark, bool new_looks) {
    absl::Status status = DecodeLandmark(EncodeLandmark(landmark)).status();
    if (new_looks) status.Update(DecodeLooks(EncodeLooks(*landmark.looks)).status());
    if (status.ok()) return status;
    return InvalidArgument("landmark {} cannot be stored: {}", landmark.id.value,
                           MessageOf(status));
  };
  for (const auto& addition : changes.additions) RETURN_IF_ERROR(check(addition.landmark, true));
  for (const auto& [before, after] : changes.updates) {
    RETURN_IF_ERROR(check(after, after.looks != before.looks));
  }
  return absl::OkStatus();
}

std::string EncodeThumbnail(const Thumbnail& thumbnail) {
  storage::Thumbnail stored;
  stored.set_jpeg(thumbnail.jpeg);
  stored.set_masks_png(thumbnail.masks_png);
  return stored.SerializeAsString();
}

absl::StatusOr<Thumbnail> DecodeThumbnail(std::string_view bytes) {
  ASSIGN_OR_RETURN(const auto stored, ParseRecord<storage::Thumbnail>(bytes));
  return Thumbnail{.jpeg = stored.jpeg(), .masks_png = stored.masks_png()};
}

}  // namespace wayfix
