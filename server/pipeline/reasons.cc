#include "server/pipeline/reasons.h"

#include <algorithm>

#include "server/belief/verdict.h"

namespace wayfix {
namespace {

std::string WhyAmbiguous(const PlaceAnswer& answer, const MapSnapshot& map) {
  if (answer.candidates.empty()) return "the model's places have all been removed; train the map";
  const PlaceId leader = answer.candidates.front().place;
  if (map.model->recipe() == Recipe::kPaper) {
    return fmt::format(
        "'{}' leads, but did not win all its votes; drive on, or train with the default recipe",
        map.NameOf(leader));
  }
  const auto rival = std::ranges::find_if(
      answer.candidates, [&](const Candidate& each) { return each.place != leader; });
  // Two locations on either side of one boundary may both be closest to a view of one place.
  if (rival == answer.candidates.end())
    return fmt::format("several spots at the edge of '{}' fit; drive on", map.NameOf(leader));
  return fmt::format("'{}' and '{}' look alike from here; drive on, or send a pose belief",
                     map.NameOf(leader), map.NameOf(rival->place));
}

std::string WhyUnknown(const PlaceAnswer& answer, const PoseFindings* poses,
                       const MapSnapshot& map) {
  if (answer.candidates.empty() || answer.candidates.front().probability < 1 - kSureProbability) {
    return "nothing on the map looks like this; if the robot should be on it, survey this spot in "
           "this direction and light";
  }
  const std::string& place = map.NameOf(answer.candidates.front().place);
  if (poses != nullptr && !poses->tried_views.empty()) {
    return fmt::format(
        "it resembles '{}', but too few of its points fit the map's; drive on, or "
        "survey that place again if it has changed",
        place);
  }
  return fmt::format(
      "it resembles '{}', but not closely enough yet; drive on, or survey that place "
      "from this path and in this light",
      place);
}

}  // namespace

void AddIgnoredPoseBelief(std::string& reason) {
  if (!reason.empty()) reason += "; ";
  reason +=
      "the pose belief was ignored, since Wayfix made this map's frame; adopt the robot's with "
      "`wayfix maps realign`";
}

std::string WhyContradicted(PlaceId place, const MapSnapshot& map) {
  return fmt::format(
      "the picture fits a spot in '{}' that odometry contradicts; if the robot was carried, the "
      "next frames will confirm it",
      map.NameOf(place));
}

std::string WhyNoFix(const PlaceAnswer& answer, const PoseFindings* poses, const MapSnapshot& map,
                     double map_probability) {
  switch (answer.status) {
    case FrameStatus::kFeatureless:
      return "the picture is blank, tiny or only noise; check the lens, the light and the exposure";
    case FrameStatus::kAmbiguous:
      return map_probability >= kSureProbability
                 ? WhyAmbiguous(answer, map)
                 : "several of the stream's maps look alike here; drive on to something that "
                   "differs, or name the map in the pose belief";
    case FrameStatus::kUnknownPlace:
      return WhyUnknown(answer, poses, map);
    default:
      return "";
  }
}

std::string WhyNoPose(const Frame& frame, const PlaceAnswer& answer,
                      const PoseHypothesis* imprecise, const MapSnapshot& map,
                      const PipelineOptions& options) {
  if (options.mode == LandmarkMode::kOff)
    return "with landmarks off no pose is sought; ask to recognize them";
  if (!frame.pinhole) return "the camera has no calibration; send one";
  if (imprecise != nullptr) {
    return fmt::format(
        "the position is certain to only {:.2f} m (pose_max_sigma_m is {}); what is in view is too "
        "far or too narrow",
        PositionSigma(imprecise->map_from_camera), options.pose.max_sigma_m);
  }
  const Structure& structure = map.model->structure();
  const ViewId view = answer.candidates.front().view;
  if (structure.empty() || (view && structure.Find(view) == nullptr)) {
    return "the map has no points here; train on a survey with poses and a calibration, and see "
           "what "
           "`wayfix maps show` says that it lacks";
  }
  return "too few points match the map's; the picture may be blurred, or the light or the "
         "direction "
         "may need a survey of its own";
}

}  // namespace wayfix
