#include "client/sim/movers.h"

#include <algorithm>
#include <cmath>

#include "client/sim/interior.h"
#include "client/sim/random.h"

namespace wayfix::client::sim {
namespace {

// Stands on the floor at `foot`, seen from the front by one who looks along
// the unit vector `away`.
Surface Standing(const Pattern& pattern, cv::Point2f foot, cv::Point2f away) {
  const cv::Vec3f across = cv::Vec3f(away.y, -away.x, 0) * pattern.width_m;
  return {.corner = cv::Vec3f(foot.x, foot.y, pattern.height_m) - across / 2,
          .across = across,
          .down = {0, 0, -pattern.height_m},
          .pattern = pattern,
          .moves = true};
}

// Both faces and the sides show the pattern.
void AddStandingBox(const Pattern& pattern, float depth_m, cv::Point2f foot, float angle,
                    std::vector<Surface>& surfaces) {
  const cv::Point2f away(std::cos(angle), std::sin(angle));
  const Surface front = Standing(pattern, foot - away * (depth_m / 2), away);
  AddBox(front, cv::Vec3f(away.x, away.y, 0) * depth_m, front, surfaces);
}

bool RunsEastWest(const Place& place) { return place.size.width > place.size.height; }

// Loose things keep clear of the lines between doorways, where robots drive.
void AddLooseThings(const Place& place, Random& arrangement, std::vector<Surface>& surfaces) {
  Random looks(place.seed, 1);
  const float edge_m = place.is_corridor ? 0.42 : 0.6;
  const Pattern crate{Motif::kCrate, looks.Next(), edge_m, edge_m};
  const float side = arrangement.Chance(0.5) ? 1 : -1;
  if (place.is_corridor) {
    const float along = arrangement.Uniform(-2.2, 2.2);
    const cv::Point2f offset =
        RunsEastWest(place) ? cv::Point2f(along, side * 0.86F) : cv::Point2f(side * 0.86F, along);
    AddStandingBox(crate, edge_m, place.centre + offset, 0, surfaces);
    return;
  }
  const auto add = [&](const Pattern& pattern, float depth_m, float east) {
    const float north = arrangement.Chance(0.5) ? 1 : -1;
    const cv::Point2f offset{east * arrangement.Uniform(1.35, 1.85),
                             north * arrangement.Uniform(1.35, 1.85)};
    AddStandingBox(pattern, depth_m, place.centre + offset, arrangement.Uniform(0, 6.283),
                   surfaces);
  };
  add(crate, edge_m, side);
  if (looks.Chance(0.5)) {
    add({Motif::kPoster, looks.Next(), 0.65, 1.5}, 0.02, -side);
  }
}

// A person walks up and down a lane, and always turns to the robot.
void AddPerson(const Place& place, const Waypoint& robot, Random& random,
               std::vector<Surface>& surfaces) {
  constexpr float kLaneLengthM = 4.4;
  constexpr float kPersonalSpaceM = 0.6;
  const Pattern pattern{Motif::kPerson, random.Next(), 0.7, random.Uniform(1.55, 1.9)};
  const double start_m = random.Uniform(0, 2 * kLaneLengthM);
  const double walked_m = start_m + random.Uniform(0.5, 1.1) * robot.time_s;
  const auto along =
      static_cast<float>(std::abs(std::remainder(walked_m, 2 * kLaneLengthM)) - kLaneLengthM / 2);
  const float lane = random.Chance(0.5) ? 0.72 : -0.72;
  const cv::Point2f foot =
      place.centre + (RunsEastWest(place) ? cv::Point2f(along, lane) : cv::Point2f(lane, along));
  const cv::Point2f away = foot - robot.position;
  const float distance = std::hypot(away.x, away.y);
  if (distance > kPersonalSpaceM) {
    surfaces.push_back(Standing(pattern, foot, away / distance));
  }
}

// From 0 for closed to 1 for open.
float DoorOpening(const Place& place, int side, const Waypoint& robot) {
  constexpr double kStartsM = 1.6;
  constexpr double kOpenM = 0.9;
  const double distance = cv::norm(place.DoorwayCentre(side) - robot.position);
  return static_cast<float>(std::clamp((kStartsM - distance) / (kStartsM - kOpenM), 0.0, 1.0));
}

}  // namespace

void AddMovers(const Place& place, const Conditions& conditions, const Waypoint& robot,
               std::vector<Surface>& surfaces) {
  Random random(conditions.seed, place.seed);
  AddLooseThings(place, random, surfaces);
  const int people = static_cast<int>(conditions.people_per_place + random.Uniform(0, 1));
  for (int i = 0; i < people; ++i) AddPerson(place, robot, random, surfaces);
}

Surface Door(const Place& place, int side, const Waypoint& robot) {
  const float opening = DoorOpening(place, side, robot);
  Surface door = DoorwayOpening(place, side);
  // From either side, it slides the same way.
  door.corner += door.across * (side < 2 ? opening : -opening);
  door.pattern = {Motif::kDoor, 0, kDoorwayWidthM, kDoorwayHeightM};
  door.moves = opening > 0;
  return door;
}

}  // namespace wayfix::client::sim
