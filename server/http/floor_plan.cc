#include "server/http/floor_plan.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "common/image_codec.h"
#include "common/median.h"
#include "server/http/json.h"

namespace wayfix {
namespace {

struct Mean {
  void Add(cv::Point2d point) {
    sum += point;
    ++count;
  }

  cv::Point2d sum;
  int count = 0;
};

// Of a place's outline, else of its cells, else of its views.
std::map<PlaceId, Mean> Middles(const MapState& map) {
  std::map<PlaceId, Mean> of_outlines;
  for (const auto& [id, place] : map.topology->places) {
    for (const cv::Point2d& corner : place.outline) of_outlines[id].Add(corner);
  }
  std::map<PlaceId, Mean> of_cells;
  if (const Grid* grid = map.topology->grid.get()) {
    for (std::size_t cell = 0; cell < grid->places.size(); ++cell) {
      if (grid->places[cell] == 0) continue;
      const cv::Vec3d center = grid->CenterOf(cell);
      of_cells[{grid->places[cell]}].Add({center[0], center[1]});
    }
  }
  std::map<PlaceId, Mean> of_views;
  for (const View& view : map.model ? map.model->views() : std::span<const View>()) {
    if (!view.map_from_camera) continue;
    of_views[view.place].Add(
        {view.map_from_camera->translation[0], view.map_from_camera->translation[1]});
  }
  of_outlines.merge(of_cells);
  of_outlines.merge(of_views);
  return of_outlines;
}

std::set<std::pair<PlaceId, PlaceId>> Links(const MapState& map) {
  std::set<std::pair<PlaceId, PlaceId>> links;
  for (const auto& [id, place] : map.topology->places) {
    for (const PlaceId neighbour : place.neighbours) links.insert(std::minmax(id, neighbour));
  }
  if (!links.empty() || !map.model) return links;
  const std::span<const View> views = map.model->views();
  for (std::size_t i = 1; i < views.size(); ++i) {
    if (views[i].pass == views[i - 1].pass && views[i].place != views[i - 1].place) {
      links.insert(std::minmax(views[i].place, views[i - 1].place));
    }
  }
  return links;
}

// Walls are dark, and unknown cells have the page's own colour. Cells of a place get a tint.
Json GridJson(const Grid& grid) {
  constexpr double kMostPixels = 4e6;
  const std::array<cv::Vec3b, 5> tints = {
      {{255, 240, 228}, {234, 247, 226}, {224, 243, 255}, {250, 232, 243}, {244, 246, 220}}};
  cv::Mat3b picture(grid.height, grid.width);
  for (std::size_t cell = 0; cell < grid.occupancy.size(); ++cell) {
    const std::uint32_t place = grid.places.empty() ? 0 : grid.places[cell];
    picture(static_cast<int>(cell)) = grid.occupancy[cell] < 0    ? cv::Vec3b(248, 245, 243)
                                      : grid.occupancy[cell] > 50 ? cv::Vec3b(85, 65, 51)
                                      : place == 0                ? cv::Vec3b(255, 255, 255)
                                                                  : tints[place % tints.size()];
  }
  if (const double scale = std::sqrt(kMostPixels / picture.total()); scale < 1) {
    cv::resize(picture, picture,
               cv::Size(std::ceil(scale * grid.width), std::ceil(scale * grid.height)), 0, 0,
               cv::INTER_AREA);
  }
  const Rigid3& origin = grid.map_from_grid;
  return {{"picture", ImageUrl("png", EncodePng(picture))},
          {"x", origin.translation[0]},
          {"y", origin.translation[1]},
          {"yaw", std::atan2(origin.rotation(1, 0), origin.rotation(0, 0))},
          {"width", grid.width * grid.resolution_m},
          {"height", grid.height * grid.resolution_m}};
}

// A line ends with its pass, and where views are missing from it.
Json RouteJson(std::span<const View> views) {
  const double longest_step_m = std::max(1.0, 4 * MedianStep(views));
  Json lines = Json::array();
  const View* last = nullptr;
  for (const View& view : views) {
    if (!view.map_from_camera) continue;
    const cv::Vec3d& position = view.map_from_camera->translation;
    if (last == nullptr || last->pass != view.pass ||
        cv::norm(position - last->map_from_camera->translation) > longest_step_m) {
      lines.push_back(Json::array());
    }
    lines.back().push_back({Thousandths(position[0]), Thousandths(position[1])});
    last = &view;
  }
  return lines;
}

}  // namespace

double MedianStep(std::span<const View> views) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < views.size(); ++i) {
    const std::optional<Rigid3>& from = views[i - 1].map_from_camera;
    const std::optional<Rigid3>& to = views[i].map_from_camera;
    if (from && to) steps.push_back(cv::norm(to->translation - from->translation));
  }
  return steps.empty() ? 0 : Median(std::move(steps));
}

std::string FloorPlanJson(const MapState& map) {
  Json plan = {{"places", Json::array()}, {"links", Json::array()}};
  plan["route"] = RouteJson(map.model ? map.model->views() : std::span<const View>());
  if (map.topology->grid) plan["grid"] = GridJson(*map.topology->grid);
  const std::map<PlaceId, Mean> middles = Middles(map);
  for (const auto& [id, place] : map.topology->places) {
    Json& json =
        plan["places"].emplace_back(Json{{"name", place.name}, {"outline", Json::array()}});
    for (const cv::Point2d& corner : place.outline) json["outline"].push_back({corner.x, corner.y});
    if (const auto middle = middles.find(id); middle != middles.end()) {
      const cv::Point2d point = middle->second.sum / middle->second.count;
      json["middle"] = {point.x, point.y};
    }
  }
  for (const auto& [from, to] : Links(map)) {
    if (map.topology->Find(from) == nullptr || map.topology->Find(to) == nullptr) continue;
    plan["links"].push_back(Json::array({map.NameOf(from), map.NameOf(to)}));
  }
  return ToText(plan);
}

}  // namespace wayfix
