#include "tests/experiments/evidence/runs.h"

#include <algorithm>
#include <numbers>

#include "server/pipeline/pipeline.h"
#include "server/training/find_places.h"
#include "tests/support/memory_part_store.h"

namespace wayfix::fitting {
namespace {

constexpr double kRightPoseRad = 10 * std::numbers::pi / 180;

class NoLandmarks : public ShardReader {
 public:
  absl::StatusOr<std::shared_ptr<const Shard>> ReadShard(PlaceId place) const override {
    return std::make_shared<const Shard>(Shard{.place = place});
  }
};

PlaceId PlaceNamed(const std::string& name, Topology& topology) {
  if (const Place* known = topology.Find(name)) return known->id;
  const PlaceId id{topology.places.size() + 1};
  topology.places[id] = {.id = id, .name = name};
  return id;
}

bool IsRight(const UncertainPose& found, const Shot& truth, const Trial& trial) {
  return truth.area == trial.survey.front().area &&
         cv::norm(found.pose.translation - truth.map_from_camera.translation) <
             trial.right_pose_m &&
         AngleBetween(found.pose.rotation, truth.map_from_camera.rotation) < kRightPoseRad;
}

RecordedFrame Record(const Shot& shot, const Perception& seen, Conclusion& conclusion,
                     const TrialMap& map) {
  const Trial& trial = *map.trial;
  const ViewIndex& index = *map.snapshot.model->view_index();
  const auto survey_shot = [&](ViewId id) -> const Shot& { return trial.survey[id.value - 1]; };
  const auto& observation = std::get<PlaceObservation>(seen.place);
  RecordedFrame frame{.featureless = observation.featureless,
                      .moment = observation.moment,
                      .measurements = std::move(conclusion.measurements)};
  for (const View& view : map.snapshot.model->views()) {
    frame.nearest = std::min(frame.nearest, trial.Relate(shot, survey_shot(view.id)));
  }
  frame.surveyed = frame.nearest == Relation::kSameSpot;

  // A right pose makes its stations right, whichever way their views face.
  std::vector<int> at_pose;
  for (const PoseHypothesis& pose : conclusion.poses.value_or(PoseFindings{}).hypotheses) {
    const bool right =
        frame.poses.emplace_back(pose.cues, IsRight(pose.map_from_camera, shot, trial)).right;
    const Keyframe* keyframe = NearestKeyframe(pose.map_from_camera.pose, map.snapshot);
    if (!right || pose.log_odds < VerifiedLogOdds() || keyframe == nullptr) continue;
    at_pose =
        index.route().Around(index.route().StationOf(keyframe->id), RouteGraph::kLocationSteps);
    frame.nearest = Relation::kSameSpot;
  }
  for (Measurement& measurement : frame.measurements) {
    if (trial.as_if_posed) measurement.pose = Measurement::Pose::kMissing;
    const Station& station = index.route()[measurement.station];
    Relation& relation = frame.relations.emplace_back(Relation::kElsewhere);
    for (int view = station.first_view; view < station.end_view; ++view) {
      relation = std::min(relation, trial.Relate(shot, survey_shot(index.IdOf(view))));
    }
    if (measurement.pose == Measurement::Pose::kVerified &&
        std::ranges::binary_search(at_pose, measurement.station)) {
      relation = Relation::kSameSpot;
    }
  }

  const FrameAnswer& answer = conclusion.answer;
  if (answer.place.candidates.empty()) return frame;
  const Candidate& best = answer.place.candidates.front();
  frame.outcome = {.fix = answer.place.status == FrameStatus::kLocalized,
                   .right = trial.Relate(shot, survey_shot(best.view)) != Relation::kElsewhere ||
                            std::ranges::binary_search(at_pose, index.route().StationOf(best.view)),
                   .probability = best.probability,
                   .posed = answer.pose.has_value(),
                   .pose_right = answer.pose && IsRight(answer.pose->map_from_camera, shot, trial)};
  return frame;
}

}  // namespace

absl::StatusOr<TrialMap> TrainMap(const Trial& trial) {
  auto topology = std::make_shared<Topology>();
  std::vector<View> views;
  std::vector<ViewPixels> pixels;
  FrameDecoder decoder({trial.calibration});
  for (const Shot& shot : trial.survey) {
    View& view = views.emplace_back(
        View{.id = {views.size() + 1}, .pass = {1}, .index = static_cast<int>(views.size())});
    if (!shot.place.empty()) view.place = PlaceNamed(shot.place, *topology);
    if (trial.calibration) view.map_from_camera = shot.map_from_camera;
    ASSIGN_OR_RETURN(const Frame frame, decoder.Decode(shot.load(), {.range = trial.with_range}));
    view.content = Digest::Of(pixels.emplace_back(KeepPixels(frame, view)).jpeg);
  }

  const auto parts = std::make_shared<testing::MemoryPartStore>();
  TrainingInput input{.topology = *topology,
                      .views = views,
                      .read_pixels = [&](ViewId id) { return pixels[id.value - 1]; },
                      .parts = *parts};
  ASSIGN_OR_RETURN(const FoundPlaces found, FindPlaces(input));
  for (const FoundPlace& each : found.places) {
    const PlaceId place = PlaceNamed(fmt::format("place-{}", topology->places.size()), *topology);
    for (const ViewId id : each.views) views[id.value - 1].place = place;
  }
  std::erase_if(views, [](const View& view) { return !view.place; });
  input.views = views;
  ASSIGN_OR_RETURN(const TrainedModel trained, Train(input, {}));

  TrialMap map{
      &trial,
      {.topology = topology, .place_finder = std::make_shared<PlaceFinder>(topology, views)}};
  ASSIGN_OR_RETURN(map.snapshot.model,
                   Model::Load(trained.manifest, {parts, std::make_shared<PartCache>(128 << 20)}));
  return map;
}

absl::StatusOr<std::vector<Run>> RunDrives(const TrialMap& map, const EvidenceModel& model,
                                           bool exhaustive) {
  const Trial& trial = *map.trial;
  std::vector<Run> runs;
  for (const Drive& drive : trial.drives) {
    Run& run = runs.emplace_back(&trial, drive.in_order, &map.snapshot.model->view_index()->route(),
                                 map.snapshot.topology.get(), drive.importance);
    const PipelineOptions options{
        .mode = trial.calibration ? LandmarkMode::kRecognize : LandmarkMode::kOff,
        .independent = !drive.in_order,
        .place = {.exhaustive = exhaustive},
        .evidence = &model};
    const NoLandmarks shards;
    StreamMemory memory;
    FrameDecoder decoder({trial.calibration});
    const PipelineContext context{map.snapshot, shards, options, memory, [](Stage) {}};
    for (const Shot& shot : drive.shots) {
      ASSIGN_OR_RETURN(const Perception seen,
                       Perceive({.data = {.image = shot.load().image}}, decoder, context));
      Conclusion conclusion = Conclude(seen, nullptr, context);
      RETURN_IF_ERROR(conclusion.model_error);
      run.frames.push_back(Record(shot, seen, conclusion, map));
      memory = std::move(conclusion.memory);
    }
  }
  return runs;
}

}  // namespace wayfix::fitting
