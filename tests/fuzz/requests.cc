// The input is a list of requests, as the fields of one message: 1 is an AddViewsRequest, 2 a
// TrainRequest and 3 a LocalizeRequest. They run in order, from a trained map without landmarks.
// Whatever is accepted must train, give finite answers, and leave records that can be read back.
//
// An image without data stands for a picture of the gallery, chosen by the frame's sequence number,
// since no mutation of bytes would find a picture that matches another.
#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <google/protobuf/unknown_field_set.h>
#include <opencv2/imgproc.hpp>

#include "common/bounds.h"
#include "common/wire/convert.h"
#include "server/pipeline/pipeline.h"
#include "server/store/landmark_codec.h"
#include "server/training/find_places.h"
#include "server/wire/frame_request.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/server/landmark/gallery.h"
#include "tests/support/memory_part_store.h"
#include "wayfix/v1/localization_service.pb.h"
#include "wayfix/v1/map_service.pb.h"

namespace wayfix::fuzz {
namespace {

using testing::Gallery;

constexpr int kSlidePx = 4;  // From one sequence number to the next.
constexpr int kPictures = 64;
constexpr std::int64_t kMostPixels = 2 * kMaxFramePixels;

const Frame& Picture(std::uint64_t sequence) {
  static std::map<int, Frame> pictures;
  const int number = sequence % kPictures;
  if (!pictures.contains(number)) pictures[number] = Gallery().View(kSlidePx * number);
  return pictures[number];
}

// The camera stands upright and looks along the map's y axis.
Rigid3 PoseOfPicture(int number) {
  return Rigid3::FromQuaternion(
      {-1, 0, 0, 1}, {-kSlidePx * number * Gallery::kWallM / Gallery::kPinhole.fx, 0, 0});
}

// At the image's own width and height, if it gives them.
void Fill(v1::Image& image, const char* encoding, const cv::Mat& picture) {
  constexpr std::uint32_t kMaxSide = 800;
  if (!image.data().empty()) return;
  const cv::Size size(image.width() == 0 ? picture.cols : std::min(image.width(), kMaxSide),
                      image.height() == 0 ? picture.rows : std::min(image.height(), kMaxSide));
  cv::Mat pixels;
  cv::resize(picture, pixels, size);
  image = ToWire(ImageData{encoding, {pixels.datastart, pixels.dataend}, size.width, size.height});
}

absl::StatusOr<SentFrame> Take(v1::Frame& frame) {
  const Frame& picture = Picture(frame.sequence());
  Fill(*frame.mutable_image(), "bgr8", picture.color);
  if (frame.range().kind() == v1::Range::KIND_RIGHT_IMAGE) {
    Fill(*frame.mutable_range()->mutable_image(), "mono8", Picture(frame.sequence() - 3).grey);
  } else if (frame.has_range()) {
    Fill(*frame.mutable_range()->mutable_image(), "32FC1", picture.depth_m);
  }
  return TakeFrame(frame, nullptr, {});
}

void RequireFinite(const FrameAnswer& answer) {
  Require(std::isfinite(answer.place.off_map_probability));
  for (const Candidate& each : answer.place.candidates) {
    Require(std::isfinite(each.probability + each.heading_offset_rad.value_or(0)));
  }
  if (answer.pose) {
    const auto& [pose, covariance] = answer.pose->map_from_camera;
    Require(cv::checkRange(pose.rotation) && cv::checkRange(pose.translation));
    Require(cv::checkRange(covariance));
  }
  for (const LandmarkReport& each : answer.landmarks) {
    Require(std::isfinite(each.score + each.box.x + each.box.y + each.box.area()));
    Require(cv::checkRange(each.position.value_or(cv::Vec3d())));
  }
}

void RequireReadable(const Landmark& landmark) {
  Require(DecodeLandmark(EncodeLandmark(landmark)).ok());
  Require(DecodeLooks(EncodeLooks(*landmark.looks)).ok());
}

// One map with one upload and one stream, as the engine would run them but on a single thread.
class Site {
 public:
  static Site Trained() {
    Site site;
    for (const int number : {0, 4, 8, 24, 28, 32}) {
      site.Keep(Picture(number), number < 16 ? "east" : "west", PoseOfPicture(number));
    }
    site.Handle(v1::TrainRequest());
    Require(site.map_.model != nullptr);
    return site;
  }

  // A copy whose new parts go when it does.
  Site Fork() const {
    Site site = *this;
    site.parts_ = std::make_shared<testing::MemoryPartStore>();
    for (const auto& [name, id] : manifest_.parts) {
      Require(site.parts_->Write(*parts_->Read(id)).ok());
    }
    return site;
  }

  void Handle(v1::AddViewsRequest request) {
    if (request.has_start()) {
      const absl::StatusOr<Calibration> calibration = FromWire(request.start().calibration());
      uploader_ = FrameDecoder(calibration.ok() ? Camera{*calibration} : Camera{}, kMostPixels);
      ++pass_.value;
      return;
    }
    if (!request.has_view()) return;
    v1::AddViewsRequest::NewView& view = *request.mutable_view();
    const absl::StatusOr<Rigid3> pose = FromWire(view.map_from_camera());
    const absl::StatusOr<SentFrame> sent = Take(*view.mutable_frame());
    if (!pose.ok() || !sent.ok()) return;
    absl::StatusOr<Frame> frame = uploader_.Decode(sent->data);
    constexpr int kMinSide = 16;  // As in ViewUpload.
    if (!frame.ok() || std::min(frame->grey.cols, frame->grey.rows) < kMinSide) return;
    frame->capture_time = sent->capture_time;
    Keep(*frame, view.place(), view.has_map_from_camera() ? std::optional(*pose) : std::nullopt);
  }

  // Training from scratch also drops the first map's views, so that the input's decide the model.
  void Handle(const v1::TrainRequest& request) {
    const TrainingSettings settings{
        .recipe = request.recipe() == v1::RECIPE_PAPER ? Recipe::kPaper : Recipe::kDefault,
        .parameters = {request.parameters().begin(), request.parameters().end()}};
    if (!ValidateTrainingSettings(settings).ok()) return;
    if (request.from_scratch())
      std::erase_if(views_, [](const View& v) { return v.pass.value == 1; });
    PlaceEveryView();
    if (views_.empty()) return;
    TrainingInput input = Input();
    if (map_.model && !request.from_scratch()) input.previous = &manifest_;
    const absl::StatusOr<TrainedModel> trained = Train(input, settings);
    // Views that show nothing are refused in words. Any other failure is a fault.
    if (absl::IsFailedPrecondition(trained.status())) return;
    Require(trained.ok());
    manifest_ = trained->manifest;
    const auto model = Model::Load(manifest_, {parts_, std::make_shared<PartCache>(64 << 20)});
    Require(model.ok());
    map_.model = *model;
    map_.topology = std::make_shared<const Topology>(topology_);
    map_.place_finder = std::make_shared<const PlaceFinder>(map_.topology, views_);
    for (const auto& [id, place] : topology_.places) map_.places_by_name[place.name] = id;
  }

  void Handle(v1::LocalizeRequest request) {
    if (request.has_start()) return Open(request.start());
    if (!request.has_frame()) return;
    const absl::StatusOr<SentFrame> sent = Take(*request.mutable_frame());
    if (!sent.ok()) return;
    const PipelineContext context{map_, shards_, options_, memory_, [](Stage) {}};
    const absl::StatusOr<Perception> seen = Perceive(*sent, decoder_, context);
    if (!seen.ok()) return;
    const Learner learner{"robot", {}, /*shard_capacity=*/6, next_landmark_};
    Conclusion conclusion =
        Conclude(*seen, options_.mode == LandmarkMode::kLearn ? &learner : nullptr, context);
    Require(conclusion.model_error.ok() && conclusion.landmark_error.ok());
    RequireFinite(conclusion.answer);
    for (const LandmarkReport& each : conclusion.answer.landmarks) {
      Require(std::isfinite(decoder_.ToSentPixels(each.box).area()));
    }
    for (const auto& each : conclusion.changes.additions) RequireReadable(each.landmark);
    for (const auto& each : conclusion.changes.updates) RequireReadable(each.after);
    Require(shards_.Commit(conclusion.changes));
    next_landmark_.value += conclusion.changes.additions.size();
    memory_ = std::move(conclusion.memory);
  }

 private:
  void Open(const v1::StreamStart& start) {
    PipelineOptions options{.mode = start.landmarks() == v1::LANDMARK_MODE_OFF ? LandmarkMode::kOff
                                    : start.landmarks() == v1::LANDMARK_MODE_LEARN
                                        ? LandmarkMode::kLearn
                                        : LandmarkMode::kRecognize,
                            .independent = start.independent()};
    const auto camera = FromWire(start.cameras().empty() ? v1::Camera() : start.cameras(0));
    if (!camera.ok() || !options.Set({start.parameters().begin(), start.parameters().end()}).ok()) {
      return;
    }
    options_ = options;
    decoder_ = FrameDecoder(*camera, kMostPixels);
    memory_ = {};
  }

  PlaceId PlaceNamed(const std::string& name) {
    if (const Place* place = topology_.Find(name)) return place->id;
    const PlaceId id{topology_.places.size() + 1};
    topology_.places[id] = {.id = id, .name = name};
    return id;
  }

  void Keep(const Frame& frame, const std::string& place, const std::optional<Rigid3>& pose) {
    View view{.id = {pixels_.size() + 1},
              .place = place.empty() ? PlaceId{} : PlaceNamed(place),
              .pass = pass_,
              .index = static_cast<int>(pixels_.size()),
              .capture_time = frame.capture_time,
              .map_from_camera = pose};
    pixels_[view.id] = KeepPixels(frame, view);
    view.content = Digest::Of(pixels_[view.id].jpeg);
    Require(!view.pinhole || IsPossible(*view.pinhole));
    views_.push_back(std::move(view));
  }

  TrainingInput Input() {
    return {.topology = topology_,
            .views = views_,
            .read_pixels = [this](ViewId id) { return pixels_.at(id); },
            .parts = *parts_};
  }

  void PlaceEveryView() {
    if (std::ranges::count(views_, PlaceId{}, &View::place) == 0) return;
    const absl::StatusOr<FoundPlaces> found = FindPlaces(Input());
    Require(found.ok() || absl::IsFailedPrecondition(found.status()));
    for (const auto& [existing, views] : found.value_or(FoundPlaces{}).places) {
      const PlaceId place =
          existing ? existing : PlaceNamed(fmt::format("place-{}", topology_.places.size()));
      for (const ViewId id : views) std::ranges::find(views_, id, &View::id)->place = place;
    }
    std::erase_if(views_, [](const View& view) { return !view.place; });
  }

  Topology topology_;
  std::vector<View> views_;
  std::map<ViewId, ViewPixels> pixels_;
  std::shared_ptr<testing::MemoryPartStore> parts_ = std::make_shared<testing::MemoryPartStore>();
  Manifest manifest_;
  MapSnapshot map_;
  testing::MemoryShards shards_;
  LandmarkId next_landmark_{1};

  FrameDecoder uploader_;
  PassId pass_{1};

  FrameDecoder decoder_;
  PipelineOptions options_;
  StreamMemory memory_;
};

template <typename Request>
void Send(const std::string& bytes, Site& site) {
  if (Request request; request.ParseFromString(bytes)) site.Handle(std::move(request));
}

}  // namespace

void Try(std::string_view input) {
  constexpr int kMostRequests = 16;
  static const Site kTrained = Site::Trained();
  google::protobuf::UnknownFieldSet requests;
  if (!requests.ParseFromArray(input.data(), input.size())) return;
  Site site = kTrained.Fork();
  for (int i = 0; i < std::min(requests.field_count(), kMostRequests); ++i) {
    const google::protobuf::UnknownField& field = requests.field(i);
    if (field.type() != google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) continue;
    if (field.number() == 1) Send<v1::AddViewsRequest>(field.length_delimited(), site);
    if (field.number() == 2) Send<v1::TrainRequest>(field.length_delimited(), site);
    if (field.number() == 3) Send<v1::LocalizeRequest>(field.length_delimited(), site);
  }
}

// A run costs far more than a mutation, so each tries several.
std::string Mutate(const std::string& input, Random& random) {
  std::string mutated = input;
  for (int left = 1 + random() % 8; left > 0; --left) mutated = MutateMessage(mutated, random);
  return mutated;
}

}  // namespace wayfix::fuzz
