#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "tests/experiments/landmarks/shots.h"

namespace wayfix::testing {

// Judges reports by true depth and pose.
class Referee {
 public:
  struct Record {
    int first_pass = 0;
    std::vector<cv::Vec3d> points;  // In the map, on a grid over the box that it was added with.
    bool on_mover = false;          // Most of its features lay on a person or a loose thing.
    std::set<int> passes;           // On which it was added or correctly recognised.
    FeatureCounts recognitions{};   // The correct ones that each segmentation would make alone.
  };

  // A recognition is correct if its box holds at least half of the landmark's points that are in
  // the image, give or take 10 cm. One of a landmark that had no depth is not judged.
  void Judge(int pass, const Shot& shot, const Step& step);

  const std::map<LandmarkId, Record>& records() const { return records_; }
  int correct() const { return correct_; }
  int wrong() const { return wrong_; }

 private:
  std::map<LandmarkId, Record> records_;  // Without those that were merged.
  int correct_ = 0;
  int wrong_ = 0;
};

}  // namespace wayfix::testing
