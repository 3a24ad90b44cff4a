// The parts of a model that are not the view index's or the pose stage's, and their bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/map/parts.h"
#include "server/map/view.h"
#include "server/place/votes/pair_classifier.h"

namespace wayfix {

// A manifest names each part by its kind's kPrefix and whatever tells it from the others.

// Views with nearby ids, in order.
struct CatalogPart {
  static constexpr std::string_view kPrefix = "catalog/";

  std::vector<View> views;
};

// A model has exactly one.
struct VocabularyPart {
  static constexpr std::string_view kPrefix = "votes/vocabulary";

  Parameters options;  // All of VoteOptions.
  Parameters tuned;    // Those of them that tuning chose.
  ViewId newest_view;  // The map's newest view when the words were found.
  std::vector<std::int8_t> centers;
};

// The words of a place's training views, kept so that pairing it with a new place decodes no image.
struct WordsPart {
  static constexpr std::string_view kPrefix = "votes/words/";

  std::vector<WordGrid> views;
};

struct PrototypePart {
  static constexpr std::string_view kPrefix = "votes/prototype/";

  PlaceId place;
  Profile prototype;
};

struct PairPart {
  static constexpr std::string_view kPrefix = "votes/pair/";

  PlacePair pair;
  PairClassifier classifier;
};

// `Part` is one of the above. The bytes are the same on every machine.
template <typename Part>
std::string SerializePart(const Part& part);

// DataLoss unless `bytes` is exactly one such part.
template <typename Part>
absl::StatusOr<Part> ParsePart(std::string_view bytes);

template <typename Part>
absl::StatusOr<Part> ReadPart(const PartStore& store, PartId id) {
  ASSIGN_OR_RETURN(const std::string bytes, store.Read(id));
  return ParsePart<Part>(bytes);
}

// The options that a vocabulary was made for.
absl::StatusOr<VoteOptions> OptionsOf(const VocabularyPart& part);

}  // namespace wayfix
