#include "server/model/model.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "server/model/stored_parts.h"
#include "server/model/structure_parts.h"
#include "server/model/view_parts.h"
#include "server/place/votes/vote_model.h"
#include "server/structure/structure.h"

namespace wayfix {
namespace {

template <typename Part>
absl::StatusOr<std::vector<Part>> ReadEvery(const Manifest& manifest, const PartStore& store) {
  std::vector<Part> parts;
  for (auto entry = manifest.parts.lower_bound(std::string(Part::kPrefix));
       entry != manifest.parts.end() && entry->first.starts_with(Part::kPrefix); ++entry) {
    absl::StatusOr<Part> part = ReadPart<Part>(store, entry->second);
    RETURN_IF_ERROR(WithContext(part.status(), entry->first));
    parts.push_back(*std::move(part));
  }
  return parts;
}

absl::StatusOr<std::vector<View>> LoadViews(const Manifest& manifest, const PartStore& store) {
  ASSIGN_OR_RETURN(auto catalog, ReadEvery<CatalogPart>(manifest, store));
  std::vector<View> views;
  for (CatalogPart& part : catalog) std::ranges::move(part.views, std::back_inserter(views));
  std::ranges::sort(views, {}, &View::id);
  if (views.empty()) return DataLoss("{} is missing", CatalogPart::kPrefix);
  if (std::ranges::adjacent_find(views, {}, &View::id) != views.end()) {
    return DataLoss("{} lists a view twice", CatalogPart::kPrefix);
  }
  return views;
}

absl::StatusOr<std::map<PlaceId, Profile>> LoadPrototypes(const Manifest& manifest,
                                                          const PartStore& store,
                                                          std::span<const View> views) {
  ASSIGN_OR_RETURN(auto parts, ReadEvery<PrototypePart>(manifest, store));
  std::map<PlaceId, Profile> prototypes;
  for (PrototypePart& part : parts) prototypes.emplace(part.place, std::move(part.prototype));
  std::set<PlaceId> places;
  for (const View& view : views) places.insert(view.place);
  if (!std::ranges::equal(prototypes, places, {}, [](const auto& entry) { return entry.first; })) {
    return DataLoss("{} does not have the same places as the views", PrototypePart::kPrefix);
  }
  return prototypes;
}

absl::StatusOr<VoteModel> LoadVotes(const Manifest& manifest, const PartStore& store,
                                    std::span<const View> views) {
  ASSIGN_OR_RETURN(auto vocabulary, ReadEvery<VocabularyPart>(manifest, store));
  if (vocabulary.size() != 1) return DataLoss("{} is missing", VocabularyPart::kPrefix);
  ASSIGN_OR_RETURN(const VoteOptions options, OptionsOf(vocabulary.front()));
  ASSIGN_OR_RETURN(auto prototypes, LoadPrototypes(manifest, store, views));
  ASSIGN_OR_RETURN(auto pairs, ReadEvery<PairPart>(manifest, store));
  std::map<PlacePair, PairClassifier> classifiers;
  for (PairPart& part : pairs) classifiers.emplace(part.pair, std::move(part.classifier));
  absl::StatusOr<VoteModel> votes =
      VoteModel::Create(options, Vocabulary(std::move(vocabulary.front().centers)),
                        std::move(prototypes), std::move(classifiers));
  if (!votes.ok()) return DataLoss("votes: {}", MessageOf(votes.status()));
  return votes;
}

absl::StatusOr<SolvedMap> LoadSolvedMap(const Manifest& manifest, const PartStore& store,
                                        std::span<const View> views) {
  ASSIGN_OR_RETURN(SolvedMap solved, ReadSolvedMap(manifest, store));
  for (const View& view : views) {
    if (IsMappable(view) && !solved.verdicts.contains(view.pass)) {
      return DataLoss("the structure of pass {} is missing", view.pass.value);
    }
  }
  return solved;
}

}  // namespace

Model::Model() = default;
Model::~Model() = default;

absl::StatusOr<std::shared_ptr<const Model>> Model::Load(const Manifest& manifest,
                                                         const PartReader& parts) {
  if (manifest.kind != kModelKind) {
    return FailedPrecondition("the model is of kind {} and this server reads kind {}; train again",
                              manifest.kind, kModelKind);
  }
  std::shared_ptr<Model> model(new Model);
  model->version_ = manifest.version;
  model->recipe_ = manifest.settings.recipe;
  ASSIGN_OR_RETURN(model->views_, LoadViews(manifest, parts.store()));
  model->solved_frame_ = std::ranges::any_of(model->views_, LiesInSolvedFrame);
  ASSIGN_OR_RETURN(VoteModel votes, LoadVotes(manifest, parts.store(), model->views_));
  model->votes_ = std::make_unique<VoteModel>(std::move(votes));
  if (model->recipe_ == Recipe::kDefault) {
    ASSIGN_OR_RETURN(ViewIndex index, LoadViewIndex(manifest, model->views_, parts));
    model->view_index_ = std::make_unique<ViewIndex>(std::move(index));
  }
  ASSIGN_OR_RETURN(const SolvedMap solved, LoadSolvedMap(manifest, parts.store(), model->views_));
  model->structure_ =
      std::make_unique<Structure>(solved.Keyframes(model->views_), CachedPoints(parts));
  model->passes_ = solved.Summarize(model->views_);
  return model;
}

const View* Model::FindView(ViewId id) const {
  const auto found = std::ranges::lower_bound(views_, id, {}, &View::id);
  return found != views_.end() && found->id == id ? &*found : nullptr;
}

}  // namespace wayfix
