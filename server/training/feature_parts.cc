#include "server/training/feature_parts.h"

#include <algorithm>
#include <utility>

#include "server/model/structure_parts.h"

namespace wayfix {
namespace {

// The features of some 1,500 views. Most pairs lie close together in a pass, so more gains little.
constexpr std::size_t kCacheBytes = std::size_t{128} << 20;

}  // namespace

FeatureParts::FeatureParts(const TrainingRun& run)
    : run_(run), cache_(kCacheBytes), parts_(run.input().features) {}

absl::StatusOr<PartId> FeatureParts::PartOf(ViewId view) {
  if (const std::optional<PartId> kept = run_.Previous(FeaturesPartName(view))) return *kept;
  std::unique_lock lock(mutex_);
  if (parts_.contains(view)) return parts_.at(view);
  lock.unlock();
  const View& wanted = *std::ranges::lower_bound(run_.input().views, view, {}, &View::id);
  ASSIGN_OR_RETURN(const Frame frame, run_.Decode(wanted, {.color = false}));
  ASSIGN_OR_RETURN(const PartId part,
                   run_.input().parts.Write(SerializeViewFeatures(ExtractViewFeatures(frame))));
  lock.lock();
  return parts_[view] = part;
}

absl::StatusOr<std::shared_ptr<const ViewFeatures>> FeatureParts::Read(ViewId view) {
  if (auto cached = cache_.Find(view)) return cached;
  RETURN_IF_ERROR(run_.CheckNotCancelled());
  ASSIGN_OR_RETURN(const PartId part, PartOf(view));
  ASSIGN_OR_RETURN(const std::string bytes, run_.input().parts.Read(part));
  ASSIGN_OR_RETURN(ViewFeatures parsed, ParseViewFeatures(bytes));
  auto features = std::make_shared<const ViewFeatures>(std::move(parsed));
  cache_.Put(view, features, bytes.size());
  return features;
}

MappingInput FeatureParts::InputFor(std::span<const View* const> views,
                                    const MappingOptions& options) {
  PartStore& store = run_.input().parts;
  return {
      .views = views,
      .features = std::bind_front(&FeatureParts::Read, this),
      .decode = [this](const View& view) { return run_.Decode(view, {.color = false}); },
      .read_points = [&store](PartId id) -> absl::StatusOr<ViewPoints> {
        ASSIGN_OR_RETURN(const std::string bytes, store.Read(id));
        return ParseViewPoints(bytes);
      },
      .write_points =
          [&store](const ViewPoints& points) { return store.Write(SerializeViewPoints(points)); },
      .for_each = std::bind_front(&TrainingRun::ForEach, &run_),
      .proceed =
          [this](std::string_view stage, int done, int total) {
            if (run_.input().progress) run_.input().progress(stage, done, total);
            return run_.CheckNotCancelled();
          },
      .options = options};
}

}  // namespace wayfix
