#include "server/training/train_views.h"

#include <algorithm>
#include <map>
#include <optional>

#include "server/features/dense/working_image.h"
#include "server/model/view_parts.h"
#include "server/place/views/survey.h"
#include "server/training/sampling.h"

namespace wayfix {
namespace {

constexpr int kEncoderSample = 48;
// A map keeps its encoder, and with it every view's parts, until it is this many times as large.
constexpr int kMaxGrowth = 4;
constexpr int kFixedPartSample = 24;
// A pass this long is searched for fixed parts by itself, since it may have its own camera.
constexpr int kLongPassViews = 48;
constexpr std::size_t kPatchCacheBytes = 64 << 20;

// The steps of TrainViews. Views are named by their position in the input.
class ViewTrainer {
 public:
  explicit ViewTrainer(const ViewTrainingInput& input)
      : input_(input),
        parts_({std::shared_ptr<void>(), &input.parts},
               std::make_shared<PartCache>(kPatchCacheBytes)),
        records_(input.views.size()) {}

  absl::StatusOr<std::vector<PlaceConfusion>> Train(Manifest& manifest) {
    Reuse();
    std::vector<int> fresh;
    for (int view = 0; view < std::ssize(records_); ++view) {
      if (!records_[view].id) fresh.push_back(view);
    }
    std::vector<Frame> sample;  // Only for a new encoder.
    if (!encoder_) {
      ASSIGN_OR_RETURN(sample, ReadFrames(SpreadEvenly(fresh, kEncoderSample)));
      encoder_ = ViewEncoder::Train(sample, static_cast<int>(fresh.size()));
    }
    if (input_.options.mask_fixed_parts) RETURN_IF_ERROR(MaskFixedParts(fresh));
    if (!sample.empty()) encoder_ = encoder_->Refitted(sample);
    RETURN_IF_ERROR(EncodeViews(fresh));
    RETURN_IF_ERROR(SurveyStations(Index()));
    const ViewIndex index = Index();

    RETURN_IF_ERROR(WriteViewEncoder(*encoder_, input_.parts, manifest));
    RETURN_IF_ERROR(WriteViewRecords(records_, input_.parts, manifest));
    return FindConfusions(index.route());
  }

 private:
  // Whatever cannot be read of the previous model is trained again.
  void Reuse() {
    if (input_.previous == nullptr) return;
    ViewTrainingOptions previous_options;
    ParameterReader reader(input_.previous->settings.parameters);
    previous_options.ReadFrom(reader);
    if (previous_options != input_.options) return;
    absl::StatusOr<ViewEncoder> encoder = ReadViewEncoder(*input_.previous, input_.parts);
    const auto records = ReadViewRecords(*input_.previous, input_.parts);
    if (!encoder.ok() || !records.ok() ||
        std::ssize(records_) > std::ptrdiff_t{kMaxGrowth} * encoder->trained_on_views()) {
      return;
    }
    for (const ViewRecord& record : *records) {
      if (const std::optional<int> view = Find(record.id)) records_[*view] = record;
    }
    if (std::ranges::any_of(records_, [](const ViewRecord& record) { return !!record.id; })) {
      encoder_ = *std::move(encoder);
    }
  }

  std::optional<int> Find(ViewId id) const {
    const auto found = std::ranges::lower_bound(input_.views, id, {}, &View::id);
    if (found == input_.views.end() || found->id != id) return std::nullopt;
    return found - input_.views.begin();
  }

  absl::StatusOr<Frame> ReadFrame(int view) const {
    ASSIGN_OR_RETURN(const ViewPixels pixels, input_.read_pixels(input_.views[view].id));
    return DecodeView(input_.views[view], pixels,
                      {.color = false, .range = false, .min_pixels = kWorkingPixels});
  }

  absl::StatusOr<std::vector<Frame>> ReadFrames(std::span<const int> views) const {
    std::vector<Frame> frames;
    for (const int view : views) {
      ASSIGN_OR_RETURN(frames.emplace_back(), ReadFrame(view));
    }
    return frames;
  }

  absl::Status MaskFixedParts(std::span<const int> fresh) {
    std::map<PassId, std::vector<int>> passes;
    for (const int view : fresh) passes[input_.views[view].pass].push_back(view);
    std::vector<std::vector<int>> groups(1);
    for (const auto& [pass, views] : passes) {
      std::vector<int>& group = views.size() < kLongPassViews ? groups[0] : groups.emplace_back();
      group.insert(group.end(), views.begin(), views.end());
    }
    // Each search leaves out what the earlier ones found, so they run one after another.
    for (const std::vector<int>& group : groups) {
      RETURN_IF_ERROR(input_.for_each("masking fixed parts", 1, [&](int) -> absl::Status {
        ASSIGN_OR_RETURN(const auto sample, ReadFrames(SpreadEvenly(group, kFixedPartSample)));
        encoder_ = encoder_->WithFixedPartOf(sample);
        return absl::OkStatus();
      }));
    }
    return absl::OkStatus();
  }

  absl::Status EncodeViews(std::span<const int> fresh) {
    return input_.for_each("encoding views", std::ssize(fresh), [&](int i) -> absl::Status {
      ASSIGN_OR_RETURN(const Frame frame, ReadFrame(fresh[i]));
      const Encoding encoding = encoder_->Encode(frame);
      ViewRecord& record = records_[fresh[i]];
      record = {.id = input_.views[fresh[i]].id, .code = encoding.code.signs};
      ASSIGN_OR_RETURN(record.patches, input_.parts.Write(SerializePatches(encoding.patches)));
      return absl::OkStatus();
    });
  }

  ViewIndex Index() const {
    return ViewIndex::Create(*encoder_, input_.views, records_, CachedPatches(parts_));
  }

  ViewRecord& FirstRecordOf(const ViewIndex& index, int station) {
    return records_[*Find(index.IdOf(index.route()[station].first_view))];
  }

  absl::StatusOr<Encoding> EncodingOf(const ViewRecord& record) const {
    ASSIGN_OR_RETURN(const std::string stored, input_.parts.Read(record.patches));
    ASSIGN_OR_RETURN(Patches patches, ParsePatches(stored));
    return Encoding{std::move(patches), FrameCode::OfView(record.code)};
  }

  absl::StatusOr<Encoding> EncodeMirrored(int view) const {
    ASSIGN_OR_RETURN(Frame frame, ReadFrame(view));
    cv::flip(frame.grey, frame.grey, /*flipCode=*/1);
    return encoder_->Encode(frame);
  }

  // Links run both ways, so old stations learn of new lookalikes without being surveyed again.
  absl::Status SurveyStations(const ViewIndex& index) {
    std::vector<int> stations;
    for (int station = 0; station < index.route().size(); ++station) {
      if (!FirstRecordOf(index, station).survey.done()) stations.push_back(station);
    }
    return input_.for_each("surveying views", std::ssize(stations), [&](int i) -> absl::Status {
      ViewRecord& record = FirstRecordOf(index, stations[i]);
      ASSIGN_OR_RETURN(const Encoding encoding, EncodingOf(record));
      const auto mirrored = [&] { return EncodeMirrored(*Find(record.id)); };
      ASSIGN_OR_RETURN(record.survey, SurveyStation(index, stations[i], encoding, mirrored));
      return absl::OkStatus();
    });
  }

  const ViewTrainingInput& input_;
  const PartReader parts_;
  std::optional<ViewEncoder> encoder_;
  std::vector<ViewRecord> records_;  // One for each view; without an id until it is encoded.
};

}  // namespace

void ViewTrainingOptions::ReadFrom(ParameterReader& reader) {
  reader.Read("mask_fixed_parts", mask_fixed_parts);
}

absl::StatusOr<std::vector<PlaceConfusion>> TrainViews(const ViewTrainingInput& input,
                                                       Manifest& manifest) {
  return ViewTrainer(input).Train(manifest);
}

}  // namespace wayfix
