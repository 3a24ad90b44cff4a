#include "server/http/frame_json.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/image_codec.h"
#include "server/wire/results.h"

namespace wayfix {
namespace {

// Each match is its x and y in the frame and, if the view shows it, its x and y there and its
// weight.
Json MatchesJson(const std::optional<ViewMatches>& found, const FrameResult& result) {
  if (!found) return nullptr;
  Json json = {{"inliers", Json::array()}, {"outliers", Json::array()}};
  if (const View* view = result.map->FindView(found->view)) {
    json["view"] = {{"id", std::to_string(view->id.value)},
                    {"source", view->source},
                    {"place", result.map->NameOf(view->place)},
                    {"aspect", found->view_size.aspectRatio()}};
  }
  for (const auto& [in_frame, in_view, inlier, weight] : found->matches) {
    Json& match = json[inlier ? "inliers" : "outliers"].emplace_back();
    const auto add = [&](cv::Point2f pixel, cv::Size size) {
      match.push_back(Thousandths((pixel.x + 0.5) / size.width));
      match.push_back(Thousandths((pixel.y + 0.5) / size.height));
    };
    add(in_frame, result.picture.size());
    if (!in_view) continue;
    add(*in_view, found->view_size);
    match.push_back(Thousandths(weight));
  }
  return json;
}

// The standard deviations along the longer and the shorter axis, and the direction of the longer.
Json EllipseJson(const cv::Vec3f& covariance) {
  const auto [xx, xy, yy] = covariance.val;
  const double mean = (xx + yy) / 2;
  const double spread = std::hypot((xx - yy) / 2, xy);
  return {Thousandths(std::sqrt(mean + spread)),
          Thousandths(std::sqrt(std::max(0.0, mean - spread))),
          Thousandths(std::atan2(2 * xy, xx - yy) / 2)};
}

}  // namespace

Json FrameJson(const FrameResult& result) {
  constexpr int kQuality = 80;
  v1::Result wire = ToWire(result);
  // Whoever asks may have no right to the stream's other maps.
  auto& candidates = *wire.mutable_candidates();
  const auto is_foreign = [&](const v1::Candidate& each) { return each.map() != result.map_name; };
  candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_foreign),
                   candidates.end());
  Json json = {{"result", ToJson(wire)},
               {"position", TrailPointJson(TrailPoint::Of(result))},
               {"boxes", Json::array()}};
  if (result.picture.empty()) return json;
  json["picture"] = ImageUrl("jpeg", EncodeJpeg(result.picture, kQuality));
  const cv::Size2f size = result.picture.size();
  json["aspect"] = size.aspectRatio();
  for (const LandmarkReport& landmark : result.answer.landmarks) {
    const cv::Rect2f& box = landmark.box;
    json["boxes"].push_back({box.x / size.width, box.y / size.height, box.width / size.width,
                             box.height / size.height});
  }
  json["points"] = MatchesJson(result.matches.OfPoints(result.answer, *result.map), result);
  json["patches"] = MatchesJson(result.matches.OfPatches(*result.map), result);
  return json;
}

Json TrailPointJson(const std::optional<TrailPoint>& point) {
  constexpr std::array kSources = {"tracked", "verified", "view"};
  if (!point) return nullptr;
  Json json = {{"x", Thousandths(point->position.x)},
               {"y", Thousandths(point->position.y)},
               {"yaw", Thousandths(point->heading_rad)},
               {"from", kSources[static_cast<int>(point->source)]},
               {"fix", point->fix}};
  if (point->source != TrailPoint::Source::kClosestView) {
    json["ellipse"] = EllipseJson(point->covariance);
  }
  if (point->after_gap) json["after_gap"] = true;
  return json;
}

Json LossJson(const Loss& loss) {
  Json json = {{"status", v1::Status_Name(ToWire(loss.status))},
               {"source", loss.source},
               {"reason", loss.reason},
               {"frames", loss.frames},
               {"age_s", Seconds(SteadyClock::now() - loss.start).count()}};
  if (loss.position) json["at"] = {Thousandths(loss.position->x), Thousandths(loss.position->y)};
  return json;
}

}  // namespace wayfix
