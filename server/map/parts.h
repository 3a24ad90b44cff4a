// A model is a manifest of immutable parts. Parts are named by their content, so versions of a
// model share the ones that did not change, and a damaged one is noticed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <typeindex>
#include <utility>

#include "common/digest.h"
#include "common/lru_cache.h"
#include "common/parameters.h"
#include "common/status.h"

namespace wayfix {

using PartId = Digest;

enum class Recipe { kDefault, kPaper };

// What to train. It is kept with the model, so that the server can retrain by itself.
struct TrainingSettings {
  Recipe recipe = Recipe::kDefault;
  bool tune = false;
  Parameters parameters;

  bool operator==(const TrainingSettings&) const = default;
};

struct Manifest {
  int kind = 0;  // The layout of the parts. A model of another kind is retrained from its views.
  std::uint64_t version = 0;  // Counts a map's models from 1.
  TrainingSettings settings;
  std::map<std::string, PartId> parts;  // Every part the model needs; any other may be deleted.
};

// One map's parts. Thread-safe.
class PartStore {
 public:
  virtual ~PartStore() = default;

  // DataLoss if the part is missing or does not match its id.
  virtual absl::StatusOr<std::string> Read(PartId id) const = 0;
  // Costs little for a part that is there already.
  virtual absl::StatusOr<PartId> Write(std::string_view bytes) = 0;
};

// Parsed parts of every map, within one budget.
using PartCache = LruCache<std::pair<PartId, std::type_index>, void>;

// Reads parts when a frame needs them, for those too large to keep in memory. Thread-safe.
class PartReader {
 public:
  PartReader(std::shared_ptr<const PartStore> store, std::shared_ptr<PartCache> cache)
      : store_(std::move(store)), cache_(std::move(cache)) {}

  const PartStore& store() const { return *store_; }

  // `Part` has `static absl::StatusOr<Part> Parse(std::string_view)` and `std::size_t bytes()
  // const`.
  template <typename Part>
  absl::StatusOr<std::shared_ptr<const Part>> Load(PartId id) const {
    return Load<Part>(id, &Part::Parse);
  }

  // `parse` turns a std::string_view into an absl::StatusOr<Part>. `Part` has `std::size_t bytes()
  // const`, which counts against the cache's budget.
  template <typename Part, typename Parse>
  absl::StatusOr<std::shared_ptr<const Part>> Load(PartId id, const Parse& parse) const {
    const std::pair key(id, std::type_index(typeid(Part)));
    if (auto cached = cache_->Find(key)) return std::static_pointer_cast<const Part>(cached);
    ASSIGN_OR_RETURN(const std::string bytes, store_->Read(id));
    ASSIGN_OR_RETURN(Part parsed, parse(bytes));
    auto part = std::make_shared<const Part>(std::move(parsed));
    cache_->Put(key, part, part->bytes());
    return part;
  }

 private:
  std::shared_ptr<const PartStore> store_;
  std::shared_ptr<PartCache> cache_;
};

}  // namespace wayfix
