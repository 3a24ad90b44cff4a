#include "server/model/stored_parts.h"

#include <utility>

#include "server/model/part_message.h"

namespace wayfix {
namespace {

using StoredParameters = google::protobuf::RepeatedPtrField<stored::Vocabulary::Parameter>;

void Encode(const Rigid3& pose, stored::Catalog::Pose& out) {
  for (const double value : pose.rotation.val) out.add_rotation(value);
  for (const double value : pose.translation.val) out.add_translation(value);
}

absl::Status Decode(const stored::Catalog::Pose& in, Rigid3& pose) {
  RETURN_IF_ERROR(CopyExactly("rotation", in.rotation(), pose.rotation.val));
  return CopyExactly("translation", in.translation(), pose.translation.val);
}

void Encode(const View& view, stored::Catalog::View& out) {
  out.set_id(view.id.value);
  out.set_place(view.place.value);
  out.set_pass(view.pass.value);
  out.set_index(view.index);
  out.set_source(view.source);
  out.set_content(view.content.Bytes());
  out.set_has_depth(view.has_depth);
  if (view.capture_time) out.set_capture_time_ns(view.capture_time->count());
  out.set_pose_origin(static_cast<std::uint32_t>(view.pose_origin));
  if (view.map_from_camera) Encode(*view.map_from_camera, *out.mutable_map_from_camera());
  if (view.odom_from_camera) Encode(*view.odom_from_camera, *out.mutable_odom_from_camera());
  if (view.given_from_camera) Encode(*view.given_from_camera, *out.mutable_given_from_camera());
  if (view.pinhole) {
    stored::Catalog::Pinhole& pinhole = *out.mutable_pinhole();
    pinhole.set_width(view.pinhole->size.width);
    pinhole.set_height(view.pinhole->size.height);
    pinhole.set_fx(view.pinhole->fx);
    pinhole.set_fy(view.pinhole->fy);
    pinhole.set_cx(view.pinhole->cx);
    pinhole.set_cy(view.pinhole->cy);
  }
}

absl::StatusOr<View> Decode(const stored::Catalog::View& in) {
  View view{.id = {in.id()},
            .place = {in.place()},
            .pass = {in.pass()},
            .index = in.index(),
            .source = in.source(),
            .has_depth = in.has_depth()};
  ASSIGN_OR_RETURN(view.content, ToDigest("content", in.content()));
  if (in.has_capture_time_ns()) view.capture_time = Timestamp(in.capture_time_ns());
  if (in.has_map_from_camera()) {
    RETURN_IF_ERROR(Decode(in.map_from_camera(), view.map_from_camera.emplace()));
  }
  if (in.has_odom_from_camera()) {
    RETURN_IF_ERROR(Decode(in.odom_from_camera(), view.odom_from_camera.emplace()));
  }
  if (in.has_given_from_camera()) {
    RETURN_IF_ERROR(Decode(in.given_from_camera(), view.given_from_camera.emplace()));
  }
  if (in.pose_origin() > static_cast<std::uint32_t>(PoseOrigin::kSolvedFrame)) {
    return DataLoss("pose_origin is not a known one");
  }
  view.pose_origin = static_cast<PoseOrigin>(in.pose_origin());
  if (in.has_pinhole()) {
    const stored::Catalog::Pinhole& pinhole = in.pinhole();
    view.pinhole = Pinhole{{pinhole.width(), pinhole.height()},
                           pinhole.fx(),
                           pinhole.fy(),
                           pinhole.cx(),
                           pinhole.cy()};
  }
  return view;
}

void Encode(const CatalogPart& part, stored::Part& out) {
  stored::Catalog& catalog = *out.mutable_catalog();
  for (const View& view : part.views) Encode(view, *catalog.add_views());
}

absl::Status Parse(std::string_view bytes, CatalogPart& part) {
  ASSIGN_OR_RETURN(const stored::Part in, ParseMessage(bytes, stored::Part::kCatalog));
  for (const stored::Catalog::View& view : in.catalog().views()) {
    ASSIGN_OR_RETURN(part.views.emplace_back(), Decode(view));
  }
  return absl::OkStatus();
}

void Encode(const Parameters& parameters, StoredParameters& out) {
  for (const auto& [name, value] : parameters) {
    stored::Vocabulary::Parameter& parameter = *out.Add();
    parameter.set_name(name);
    parameter.set_value(value);
  }
}

Parameters Decode(const StoredParameters& in) {
  Parameters parameters;
  for (const auto& parameter : in) parameters.emplace(parameter.name(), parameter.value());
  return parameters;
}

void Encode(const VocabularyPart& part, stored::Part& out) {
  stored::Vocabulary& vocabulary = *out.mutable_vocabulary();
  Encode(part.options, *vocabulary.mutable_options());
  Encode(part.tuned, *vocabulary.mutable_tuned());
  vocabulary.set_newest_view(part.newest_view.value);
  vocabulary.set_centers(ToBytes(part.centers));
}

absl::Status Parse(std::string_view bytes, VocabularyPart& part) {
  ASSIGN_OR_RETURN(const stored::Part in, ParseMessage(bytes, stored::Part::kVocabulary));
  part = {.options = Decode(in.vocabulary().options()),
          .tuned = Decode(in.vocabulary().tuned()),
          .newest_view = {in.vocabulary().newest_view()},
          .centers = ToNumbers(in.vocabulary().centers())};
  return absl::OkStatus();
}

void Encode(const WordsPart& part, stored::Part& out) {
  stored::Words& words = *out.mutable_words();
  for (const WordGrid& view : part.views) {
    stored::Words::Grid& grid = *words.add_views();
    grid.set_width(view.size.width);
    grid.set_height(view.size.height);
    grid.mutable_words()->Add(view.words.begin(), view.words.end());
  }
}

absl::Status Parse(std::string_view bytes, WordsPart& part) {
  ASSIGN_OR_RETURN(const stored::Part in, ParseMessage(bytes, stored::Part::kWords));
  for (const stored::Words::Grid& grid : in.words().views()) {
    if (std::ranges::any_of(grid.words(), [](std::uint32_t word) { return word > UINT16_MAX; })) {
      return DataLoss("a word has more than 16 bits");
    }
    part.views.push_back({.size = {grid.width(), grid.height()},
                          .words = {grid.words().begin(), grid.words().end()}});
  }
  return absl::OkStatus();
}

void Encode(const PrototypePart& part, stored::Part& out) {
  out.mutable_prototype()->set_place(part.place.value);
  out.mutable_prototype()->set_profile(ToBytes(part.prototype));
}

absl::Status Parse(std::string_view bytes, PrototypePart& part) {
  ASSIGN_OR_RETURN(const stored::Part in, ParseMessage(bytes, stored::Part::kPrototype));
  part = {.place = {in.prototype().place()}, .prototype = ToNumbers(in.prototype().profile())};
  return absl::OkStatus();
}

void Encode(const Hierarchy& hierarchy, stored::Pair& pair) {
  stored::Pair::Hierarchy& out = *pair.mutable_hierarchy();
  for (const Hierarchy::Node& node : hierarchy.nodes) {
    out.add_bins(node.bin);
    out.add_first_children(node.first_child);
    out.add_child_counts(node.child_count);
    out.add_weights(node.weight);
    out.add_biases(node.bias);
  }
}

absl::StatusOr<Hierarchy> Decode(const stored::Pair::Hierarchy& in) {
  const int nodes = in.bins_size();
  RETURN_IF_ERROR(CheckCount("first_children", in.first_children_size(), nodes));
  RETURN_IF_ERROR(CheckCount("child_counts", in.child_counts_size(), nodes));
  RETURN_IF_ERROR(CheckCount("weights", in.weights_size(), nodes));
  RETURN_IF_ERROR(CheckCount("biases", in.biases_size(), nodes));
  Hierarchy hierarchy;
  hierarchy.nodes.reserve(nodes);
  for (int i = 0; i < nodes; ++i) {
    hierarchy.nodes.push_back(
        {in.bins(i), in.first_children(i), in.child_counts(i), in.weights(i), in.biases(i)});
  }
  return hierarchy;
}

void Encode(const Discriminant& discriminant, stored::Pair& pair) {
  stored::Pair::Discriminant& out = *pair.mutable_discriminant();
  out.set_weights(ToBytes(discriminant.weights));
  out.set_scale(discriminant.scale);
  out.set_bias(discriminant.bias);
}

void Encode(const PairPart& part, stored::Part& out) {
  stored::Pair& pair = *out.mutable_pair();
  pair.set_first_place(part.pair.first.value);
  pair.set_second_place(part.pair.second.value);
  std::visit([&](const auto& classifier) { Encode(classifier, pair); }, part.classifier);
}

absl::Status Parse(std::string_view bytes, PairPart& part) {
  ASSIGN_OR_RETURN(const stored::Part in, ParseMessage(bytes, stored::Part::kPair));
  const stored::Pair& pair = in.pair();
  part.pair = {PlaceId{pair.first_place()}, PlaceId{pair.second_place()}};
  if (pair.has_hierarchy()) {
    ASSIGN_OR_RETURN(part.classifier, Decode(pair.hierarchy()));
  } else if (pair.has_discriminant()) {
    part.classifier = Discriminant{.weights = ToNumbers(pair.discriminant().weights()),
                                   .scale = pair.discriminant().scale(),
                                   .bias = pair.discriminant().bias()};
  } else {
    return DataLoss("the pair has no classifier");
  }
  return absl::OkStatus();
}

}  // namespace

template <typename Part>
std::string SerializePart(const Part& part) {
  stored::Part message;
  Encode(part, message);
  return message.SerializeAsString();
}

template <typename Part>
absl::StatusOr<Part> ParsePart(std::string_view bytes) {
  Part part;
  RETURN_IF_ERROR(Parse(bytes, part));
  return part;
}

template std::string SerializePart(const CatalogPart&);
template std::string SerializePart(const VocabularyPart&);
template std::string SerializePart(const WordsPart&);
template std::string SerializePart(const PrototypePart&);
template std::string SerializePart(const PairPart&);
template absl::StatusOr<CatalogPart> ParsePart(std::string_view);
template absl::StatusOr<VocabularyPart> ParsePart(std::string_view);
template absl::StatusOr<WordsPart> ParsePart(std::string_view);
template absl::StatusOr<PrototypePart> ParsePart(std::string_view);
template absl::StatusOr<PairPart> ParsePart(std::string_view);

absl::StatusOr<VoteOptions> OptionsOf(const VocabularyPart& part) {
  VoteOptions options;
  ParameterReader reader(part.options);
  options.ReadFrom(reader);
  if (const absl::Status status = reader.Finish(); !status.ok()) {
    return DataLoss("the vocabulary's options are damaged: {}", MessageOf(status));
  }
  if (part.centers.empty() || part.centers.size() % kSiftDimensions != 0 ||
      std::ssize(part.centers) > options.words * kSiftDimensions) {
    return DataLoss("the vocabulary has {} numbers; must have {} for each of 1 to {} words",
                    part.centers.size(), kSiftDimensions, options.words);
  }
  return options;
}

}  // namespace wayfix
