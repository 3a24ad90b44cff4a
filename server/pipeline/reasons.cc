#include "server/pipeline/reasons.h"

#include <algorithm>

#include "server/structure/structure.h"

namespace wayfix {
namespace {

// From this probability on, a candidate is worth naming.
constexpr double kResemblance = 0.1;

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

std::string WhyUnknown(const PlaceAnswer& answer, const MapSnapshot& map) {
  if (answer.candidates.empty() || answer.candidates.front().probability < kResemblance) {
    return "nothing on the map looks like this; if the robot should be on it, survey this spot in "
           "this direction and light";
  }
  const std::string& place = map.NameOf(answer.candidates.front().place);
  return fmt::format(
      "it resembles '{}', but not closely enough yet; drive on, or survey that place "
      "from this path and in this light",
      place);
}

}  // namespace

std::string WhyNoFix(const PlaceAnswer& answer, const MapSnapshot& map) {
  switch (answer.status) {
    case FrameStatus::kFeatureless:
      return "the picture is blank, tiny or only noise; check the lens, the light and the exposure";
    case FrameStatus::kAmbiguous:
      return WhyAmbiguous(answer, map);
    case FrameStatus::kUnknownPlace:
      return WhyUnknown(answer, map);
    default:
      return "";
  }
}

std::string WhyNoPose(const Frame& frame, const PlaceAnswer& answer, const MapSnapshot& map,
                      const PipelineOptions& options) {
  if (options.mode == LandmarkMode::kOff)
    return "with landmarks off no pose is sought; ask to recognize them";
  if (!frame.pinhole) return "the camera has no calibration; send one";
  const Structure& structure = map.model->structure();
  const ViewId view = answer.candidates.front().view;
  if (structure.empty() || (view && structure.Find(view) == nullptr)) {
    return "the map has no points here; train on a survey with poses and a calibration, and see "
           "what "
           "`wayfix maps show` says that it lacks";
  }
  return "too few points match the map's for a precise pose; the picture may be blurred, or the "
         "light or the "
         "direction "
         "may need a survey of its own";
}

}  // namespace wayfix
