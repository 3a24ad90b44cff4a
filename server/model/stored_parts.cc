#include "server/model/stored_parts.h"

#include <algorithm>
#include <sstream>
#include <type_traits>

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/variant.hpp>

namespace wayfix {
namespace {

// A vector or string. cereal's own would allocate whatever length damaged bytes claim; this grows
// only as the elements really arrive.
template <typename Archive, typename Container>
void Sequence(Archive& archive, Container& values) {
  using Value = typename Container::value_type;
  constexpr std::uint64_t kBatch = 4096;
  std::uint64_t size = values.size();
  archive(size);
  for (std::uint64_t done = 0; done < size; done += kBatch) {
    const std::uint64_t count = std::min(kBatch, size - done);
    if constexpr (Archive::is_loading::value) values.resize(done + count);
    if constexpr (std::is_arithmetic_v<Value>) {
      archive(cereal::binary_data(values.data() + done, count * sizeof(Value)));
    } else {
      for (Value& value : std::span(values).subspan(done, count)) archive(value);
    }
  }
}

// cereal's own would load a damaged byte into a bool.
template <typename Value>
void Optional(auto& archive, std::optional<Value>& value) {
  std::uint8_t absent = value ? 0 : 1;
  archive(absent);
  if (absent == 0) archive(value ? *value : value.emplace());
}

struct NamedValue {
  void serialize(auto& archive) {
    Sequence(archive, name);
    Sequence(archive, value);
  }

  std::string name;
  std::string value;
};

template <typename Archive>
void NamedValues(Archive& archive, Parameters& parameters) {
  std::vector<NamedValue> entries;
  for (const auto& [name, value] : parameters) entries.push_back({name, value});
  Sequence(archive, entries);
  if constexpr (Archive::is_loading::value) {
    for (const auto& [name, value] : entries) parameters.emplace(name, value);
  }
}

}  // namespace

// cereal finds these by their name and namespace. Changing one needs a new kModelKind.

template <typename Tag>
void serialize(auto& archive, Id<Tag>& id) {
  archive(id.value);
}

void serialize(auto& archive, Rigid3& pose) { archive(pose.rotation.val, pose.translation.val); }

void serialize(auto& archive, Pinhole& pinhole) {
  archive(pinhole.size.width, pinhole.size.height, pinhole.fx, pinhole.fy, pinhole.cx, pinhole.cy);
}

void serialize(auto& archive, View& view) {
  std::uint8_t has_depth = view.has_depth ? 1 : 0;
  archive(view.id, view.place, view.pass, view.index, view.content.words[0], view.content.words[1]);
  Optional(archive, view.capture_time);
  Optional(archive, view.map_from_camera);
  Optional(archive, view.pinhole);
  archive(has_depth);
  Sequence(archive, view.source);
  view.has_depth = has_depth != 0;
}

void serialize(auto& archive, WordGrid& grid) {
  archive(grid.size.width, grid.size.height);
  Sequence(archive, grid.words);
}

void serialize(auto& archive, Hierarchy::Node& node) {
  archive(node.bin, node.first_child, node.child_count, node.weight, node.bias);
}

void serialize(auto& archive, Hierarchy& hierarchy) { Sequence(archive, hierarchy.nodes); }

void serialize(auto& archive, Discriminant& discriminant) {
  archive(discriminant.scale, discriminant.bias);
  Sequence(archive, discriminant.weights);
}

void serialize(auto& archive, CatalogPart& part) { Sequence(archive, part.views); }

void serialize(auto& archive, VocabularyPart& part) {
  NamedValues(archive, part.options);
  NamedValues(archive, part.tuned);
  archive(part.newest_view);
  Sequence(archive, part.centers);
}

void serialize(auto& archive, WordsPart& part) { Sequence(archive, part.views); }

void serialize(auto& archive, PrototypePart& part) {
  archive(part.place);
  Sequence(archive, part.prototype);
}

void serialize(auto& archive, PairPart& part) {
  archive(part.pair.first, part.pair.second, part.classifier);
}

std::string PointsPartName(ViewId view) { return fmt::format("pose/{}", view.value); }

template <typename Part>
std::string SerializePart(const Part& part) {
  std::ostringstream stream;
  cereal::PortableBinaryOutputArchive archive(stream);
  archive(part);
  return std::move(stream).str();
}

template <typename Part>
absl::StatusOr<Part> ParsePart(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  Part part;
  try {
    cereal::PortableBinaryInputArchive archive(stream);
    archive(part);
  } catch (const cereal::Exception& error) {
    return DataLoss("the part is cut or damaged: {}", error.what());
  }
  if (stream.peek() != EOF) return DataLoss("the part has bytes past its end");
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
