// A wall of real photographs whose every position is known, for tests of the whole stage.
#pragma once

#include <string>
#include <vector>

#include "tests/server/landmark/rig.h"

namespace wayfix::testing {

struct Exhibit {
  std::string photograph;  // From opencv-doc.
  cv::Point corner;        // In the frame of a camera that has not slid.
  float depth_m = 2;
  int side_px = 80;

  cv::Rect box() const { return {corner, cv::Size(side_px, side_px)}; }
};

// A camera at the origin of the map that faces a plain wall 2 m away.
struct Gallery {
  static constexpr float kWallM = 2;
  static inline const Pinhole kPinhole{{400, 300}, 400, 400, 200, 150};

  // Six pictures in two rows, with room for a seventh between the rows.
  std::vector<Exhibit> exhibits = {{"messi5.jpg", {30, 20}},         {"baboon.jpg", {160, 20}},
                                   {"butterfly.jpg", {290, 20}},     {"graf1.png", {30, 200}},
                                   {"starry_night.jpg", {160, 200}}, {"home.jpg", {290, 200}}};
  double exposure = 1;
  bool has_range = true;

  // The view after the camera has slid to the left by `slide_px` pixels of the wall. Each slide
  // has its own noise, as does each `seed`.
  Frame View(int slide_px = 0, int seed = 0) const;

  // The steps of a new stream that slides along the wall.
  std::vector<Step> Pass(LandmarkMap& map, const Situation& situation = {},
                         const LandmarkOptions& options = {}, int frames = 5) const;
};

// The ids reported with their box's centre on `exhibit`, in a view that has not slid.
std::vector<LandmarkId> ReportedOn(const Exhibit& exhibit, const Step& step);

std::vector<ForgottenLandmark> ForgottenIn(const std::vector<Step>& steps);

}  // namespace wayfix::testing
