#include "server/place/votes/vote_options.h"

#include <cmath>
#include <initializer_list>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace wayfix {
namespace {

// Stands in for a ParameterReader to note each value under its name.
struct ParameterWriter {
  void Read(std::string_view name, auto value, double /*min*/ = 0, double /*max*/ = 0) {
    parameters.emplace(name, fmt::to_string(value));
  }

  template <typename T>
  void Read(std::string_view name, T value,
            std::initializer_list<std::pair<std::string_view, T>> choices) {
    for (const auto& [word, choice] : choices) {
      if (choice == value) parameters.emplace(name, word);
    }
  }

  Parameters parameters;
};

void ListOptions(VoteOptions& options, auto& reader) {
  reader.Read("patch_px", options.sift.cell_px, {{"8", 2}, {"16", 4}, {"24", 6}, {"32", 8}});
  reader.Read("step_px", options.sift.step_px,
              {{"4", 4}, {"6", 6}, {"8", 8}, {"12", 12}, {"16", 16}});
  reader.Read("folded", options.sift.folded);
  reader.Read("words", options.words, 2, 1000);
  reader.Read("word_similarity", options.word_similarity, 0, 1);
  reader.Read("word_sample", options.word_sample, 100, 50'000);
  reader.Read("seed", options.seed, 0, 1'000'000'000);
  reader.Read(
      "classifier", options.classifier,
      {{"hierarchy", ClassifierKind::kHierarchy}, {"discriminant", ClassifierKind::kDiscriminant}});
  reader.Read("levels", options.levels, 0, 4);
  reader.Read("top_features", options.hierarchy.top_features, 1, 200);
  reader.Read("child_features", options.hierarchy.child_features, 0, 12);
  reader.Read("least_gain", options.hierarchy.least_gain, 0, 1);
  reader.Read("count_threshold", options.hierarchy.threshold, 0, 1000);
  reader.Read("node_rule", options.hierarchy.rule,
              {{"children", NodeRule::kChildren}, {"and", NodeRule::kParentAndChildren}});
  reader.Read("ridge", options.ridge, 1e-3, 1e3);
  reader.Read("least_margin", options.least_margin, 0, 1);
  reader.Read("all_pairs_up_to", options.all_pairs_up_to, 1, 200);
  reader.Read("rivals", options.rivals, 0, 50);
}

}  // namespace

VoteOptions VoteOptions::For(Recipe recipe) {
  if (recipe == Recipe::kPaper) return {};
  // Larger patches are robust to blur and foliage, and folded ones to night. Both are also more
  // alike.
  return {.sift = {.cell_px = 8, .step_px = 8, .folded = true},
          .words = 256,
          .word_similarity = 0.9,
          .classifier = ClassifierKind::kDiscriminant,
          .least_margin = 0.02};
}

void VoteOptions::ReadFrom(ParameterReader& reader) { ListOptions(*this, reader); }

absl::Status VoteOptions::Validate() const {
  constexpr double kMaxLeaves = 40'000;  // The paper's largest trees, at L = 4, just fit.
  const double leaves = hierarchy.top_features * std::pow(hierarchy.child_features, levels);
  if (classifier != ClassifierKind::kHierarchy || leaves <= kMaxLeaves) return absl::OkStatus();
  return InvalidArgument("top_features x child_features ^ levels is {}; must be at most {}", leaves,
                         kMaxLeaves);
}

Parameters VoteOptions::ToParameters() const {
  VoteOptions copy = *this;
  ParameterWriter writer;
  ListOptions(copy, writer);
  return writer.parameters;
}

}  // namespace wayfix
