// The input is a text file, read as each kind of label table and pose file.
#include <algorithm>
#include <cmath>
#include <vector>

#include "client/recording/label_table.h"
#include "client/recording/labels.h"
#include "client/recording/pose_table.h"
#include "common/files.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/temp_folder.h"

namespace wayfix::fuzz {
namespace {

void RequirePrintable(const std::string& place) {
  Require(std::ranges::none_of(place, [](unsigned char byte) { return byte < ' '; }));
}

void TryTable(std::string_view text) {
  static const testing::TempFolder kFolder;
  Require(WriteFile(kFolder / "labels.csv", text).ok());
  std::vector<client::Recording> recordings = {
      {.name = "monday", .frames = {{"0001.jpg"}, {"0002.jpg"}, {"lab/0003.png"}}},
      {.name = "tuesday", .frames = {{"0002.jpg"}, {"a-b.jpg"}}}};
  if (!client::AssignLabels({.table = kFolder / "labels.csv"}, recordings).ok()) return;
  for (const client::RecordedFrame& frame : recordings[0].frames) RequirePrintable(frame.place);
}

void RequireRigid(const std::optional<Rigid3>& pose) {
  if (!pose) return;
  Require(std::abs(cv::determinant(pose->rotation) - 1) < 0.05);
  Require(std::ranges::all_of(pose->translation.val, [](double x) { return std::isfinite(x); }));
}

void TryPoses(const absl::StatusOr<client::PoseTable>& poses) {
  if (!poses.ok()) return;
  const Trajectory trajectory(poses->lines);
  for (const auto& [time, pose] : poses->lines) {
    RequireRigid(pose);
    if (time) RequireRigid(trajectory.At(*time - std::chrono::milliseconds(10)));
  }
}

}  // namespace

void Try(std::string_view input) {
  TryTable(input);
  if (const auto labels = client::ParsePlaceList(input); labels.ok()) {
    for (const client::Label& label : labels->labels) RequirePrintable(label.place);
  }
  TryPoses(client::ParsePoseTable(input));
  TryPoses(client::ParseEurocPoses(input));
}

std::string Mutate(const std::string& input, Random& /*random*/) { return MutateBytes(input); }

}  // namespace wayfix::fuzz
