#include "server/model/view_parts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/model/part_message.h"

namespace wayfix {
namespace {

constexpr const char* kEncoderName = "views/encoder";
constexpr const char* kRunPrefix = "views/records/";
constexpr std::uint64_t kIdsInRun = 256;
// A bound in patch steps that exceeds any camera's focal length or optical centre, and fits an int.
constexpr float kMostSteps = 1e7F;

void Encode(const Patches& patches, stored::Patches& out) {
  out.set_width(patches.grid.width);
  out.set_height(patches.grid.height);
  out.set_center_x(patches.grid.center_x);
  out.set_center_y(patches.grid.center_y);
  out.set_focal(patches.grid.focal);
  for (const PatchPosition& position : patches.positions) {
    out.add_positions(position.x);
    out.add_positions(position.y);
  }
  out.set_descriptors(ToBytes(patches.descriptors));
  out.mutable_rarities()->Add(patches.rarities.begin(), patches.rarities.end());
}

absl::StatusOr<Patches> Decode(const stored::Patches& in) {
  const std::size_t count = in.rarities_size();
  RETURN_IF_ERROR(CheckCount("positions", in.positions_size(), 2 * count));
  RETURN_IF_ERROR(CheckCount("descriptors", in.descriptors().size(), kPatchDimensions * count));
  if (!(std::abs(in.center_x()) + std::abs(in.center_y()) + std::abs(in.focal()) < kMostSteps)) {
    return DataLoss("the patches have an impossible camera");
  }
  Patches patches{.grid = {in.width(), in.height(), in.center_x(), in.center_y(), in.focal()},
                  .descriptors = ToNumbers(in.descriptors()),
                  .rarities = {in.rarities().begin(), in.rarities().end()}};
  patches.positions.reserve(count);
  for (int i = 0; i < in.positions_size(); i += 2) {
    const int x = in.positions(i);
    const int y = in.positions(i + 1);
    if (!std::in_range<std::int16_t>(x) || !std::in_range<std::int16_t>(y)) {
      return DataLoss("a patch is at ({}, {}); each must fit 16 bits", x, y);
    }
    patches.positions.push_back({static_cast<std::int16_t>(x), static_cast<std::int16_t>(y)});
  }
  return patches;
}

absl::StatusOr<PackedPatches> ParsePackedPatches(std::string_view bytes) {
  ASSIGN_OR_RETURN(const Patches patches, ParsePatches(bytes));
  return PackedPatches(patches);
}

void Encode(const ViewEncoder& encoder, stored::ViewEncoder& out) {
  const Codebook& codebook = encoder.codebook();
  out.set_trained_on_views(encoder.trained_on_views());
  out.set_focal_px(encoder.focal_px());
  out.set_projection_basis(ToBytes(encoder.projection().basis()));
  out.set_codebook_centers(ToBytes(codebook.centers()));
  out.mutable_codebook_mean()->Add(codebook.mean().begin(), codebook.mean().end());
  out.set_common_patches(ToBytes(encoder.common().descriptors()));
  for (const Patches& part : encoder.fixed_parts()) Encode(part, *out.add_fixed_parts());
}

absl::StatusOr<ViewEncoder> ReadEncoder(const PartStore& parts, PartId id) {
  ASSIGN_OR_RETURN(const std::string bytes, parts.Read(id));
  ASSIGN_OR_RETURN(const stored::Part part, ParseMessage(bytes, stored::Part::kViewEncoder));
  const stored::ViewEncoder& in = part.view_encoder();
  constexpr std::size_t kRow = kPatchDimensions;
  RETURN_IF_ERROR(
      CheckCount("projection_basis", in.projection_basis().size(), kRow * kSiftDimensions));
  RETURN_IF_ERROR(
      CheckCount("codebook_centers", in.codebook_centers().size(), kRow * Codebook::kCenters));
  RETURN_IF_ERROR(CheckCount("codebook_mean", in.codebook_mean_size(), Codebook::kNumbers));
  RETURN_IF_ERROR(
      CheckCount("common_patches", in.common_patches().size(), kRow * CommonPatches::kCount));
  if (!(in.focal_px() >= 0 && in.focal_px() < kMostSteps * kPatchStepPx)) {
    return DataLoss("focal_px is {}, which no camera has", in.focal_px());
  }
  std::vector<Patches> fixed_parts;
  for (const stored::Patches& fixed : in.fixed_parts()) {
    ASSIGN_OR_RETURN(fixed_parts.emplace_back(), Decode(fixed));
  }
  return ViewEncoder(in.trained_on_views(), in.focal_px(),
                     PatchProjection(ToNumbers(in.projection_basis())),
                     Codebook(ToNumbers(in.codebook_centers()),
                              {in.codebook_mean().begin(), in.codebook_mean().end()}),
                     CommonPatches(ToNumbers(in.common_patches())), std::move(fixed_parts));
}

void Encode(const ViewRecord& record, stored::ViewRecords::Record& out) {
  out.set_view(record.id.value);
  out.set_patches(record.patches.Bytes());
  out.mutable_code()->Add(record.code.begin(), record.code.end());
  out.set_chance(record.survey.chance);
  out.set_previous_score(record.survey.previous_score);
  for (const ViewId view : record.survey.lookalikes) out.add_lookalikes(view.value);
  for (const float score : record.survey.lookalike_scores) out.add_lookalike_scores(score);
}

absl::StatusOr<ViewRecord> Decode(const stored::ViewRecords::Record& in) {
  ViewRecord record{.id = {in.view()},
                    .survey = {.chance = in.chance(), .previous_score = in.previous_score()}};
  Survey& survey = record.survey;
  ASSIGN_OR_RETURN(record.patches, ToDigest("patches", in.patches()));
  RETURN_IF_ERROR(CopyExactly("code", in.code(), record.code));
  RETURN_IF_ERROR(CopyExactly("lookalike_scores", in.lookalike_scores(), survey.lookalike_scores));
  RETURN_IF_ERROR(CheckCount("lookalikes", in.lookalikes_size(), survey.lookalikes.size()));
  for (int i = 0; i < in.lookalikes_size(); ++i) survey.lookalikes[i] = {in.lookalikes(i)};
  return record;
}

absl::Status AppendRun(const PartStore& parts, PartId id, std::vector<ViewRecord>& records) {
  ASSIGN_OR_RETURN(const std::string bytes, parts.Read(id));
  ASSIGN_OR_RETURN(const stored::Part part, ParseMessage(bytes, stored::Part::kViewRecords));
  for (const stored::ViewRecords::Record& record : part.view_records().records()) {
    ASSIGN_OR_RETURN(records.emplace_back(), Decode(record));
  }
  return absl::OkStatus();
}

}  // namespace

std::string SerializePatches(const Patches& patches) {
  stored::Part part;
  Encode(patches, *part.mutable_patches());
  return part.SerializeAsString();
}

absl::StatusOr<Patches> ParsePatches(std::string_view bytes) {
  const absl::StatusOr<stored::Part> part = ParseMessage(bytes, stored::Part::kPatches);
  if (!part.ok()) return WithContext(part.status(), "a view's patches");
  return Decode(part->patches());
}

absl::Status WriteViewEncoder(const ViewEncoder& encoder, PartStore& parts, Manifest& manifest) {
  stored::Part part;
  Encode(encoder, *part.mutable_view_encoder());
  ASSIGN_OR_RETURN(manifest.parts[kEncoderName], parts.Write(part.SerializeAsString()));
  return absl::OkStatus();
}

absl::StatusOr<ViewEncoder> ReadViewEncoder(const Manifest& manifest, const PartStore& parts) {
  const auto entry = manifest.parts.find(kEncoderName);
  if (entry == manifest.parts.end()) return DataLoss("model part {} is missing", kEncoderName);
  absl::StatusOr<ViewEncoder> encoder = ReadEncoder(parts, entry->second);
  RETURN_IF_ERROR(WithContext(encoder.status(), "model part " + entry->first));
  return encoder;
}

absl::Status WriteViewRecords(std::span<const ViewRecord> records, PartStore& parts,
                              Manifest& manifest) {
  for (auto record = records.begin(); record != records.end();) {
    const std::uint64_t run = record->id.value / kIdsInRun;
    stored::Part part;
    for (; record != records.end() && record->id.value / kIdsInRun == run; ++record) {
      Encode(*record, *part.mutable_view_records()->add_records());
      manifest.parts[fmt::format("views/patches/{}", record->id.value)] = record->patches;
    }
    // The fixed width makes the manifest's order that of the ids.
    ASSIGN_OR_RETURN(manifest.parts[fmt::format("{}{:020}", kRunPrefix, run)],
                     parts.Write(part.SerializeAsString()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ViewRecord>> ReadViewRecords(const Manifest& manifest,
                                                        const PartStore& parts) {
  std::vector<ViewRecord> records;
  for (auto entry = manifest.parts.lower_bound(kRunPrefix);
       entry != manifest.parts.end() && entry->first.starts_with(kRunPrefix); ++entry) {
    RETURN_IF_ERROR(
        WithContext(AppendRun(parts, entry->second, records), "model part " + entry->first));
  }
  return records;
}

PatchLoader CachedPatches(PartReader parts) {
  return [parts = std::move(parts)](PartId id) {
    return parts.Load<PackedPatches>(id, ParsePackedPatches);
  };
}

absl::StatusOr<ViewIndex> LoadViewIndex(const Manifest& manifest, std::span<const View> views,
                                        const PartReader& parts) {
  ASSIGN_OR_RETURN(ViewEncoder encoder, ReadViewEncoder(manifest, parts.store()));
  ASSIGN_OR_RETURN(const std::vector<ViewRecord> records, ReadViewRecords(manifest, parts.store()));
  if (!std::ranges::equal(records, views, {}, &ViewRecord::id, &View::id)) {
    return DataLoss("the model's {} view records are not those of its {} views", records.size(),
                    views.size());
  }
  return ViewIndex::Create(std::move(encoder), views, records, CachedPatches(parts));
}

}  // namespace wayfix
