#include "server/training/structure_training.h"

#include <atomic>

#include "server/model/structure_parts.h"
#include "tests/server/pose/room.h"
#include "tests/server/training/view_set.h"
#include "tests/support/expect.h"

namespace wayfix {
namespace {

using testing::FailsWith;
using testing::ViewSet;

constexpr int kViews = 12;

// Adds a walk across the room, without depth. Each given pose is the true one times `mistake`.
void AddWalk(ViewSet& set, PassId pass, const Rigid3& mistake = {}) {
  for (int i = 0; i < kViews; ++i) {
    const Rigid3 pose =
        testing::LookingAt({-1 + 0.18 * i, -1.5 + 0.01 * i * i, 1.4}, {0, 1.5, 0.3});
    Frame frame = testing::RenderRoom(pose);
    frame.depth_m.release();
    set.Add(frame, PlaceId{1}, pass, pose * mistake);
  }
}

struct Trained {
  Manifest manifest;
  std::vector<View> views;
  std::vector<PassSummary> passes;
  std::vector<Keyframe> keyframes;
  int pictures_read = 0;
};

Trained TrainOn(const ViewSet& set, const Trained& before = {}, int threads = 1) {
  TrainingInput input = set.Input(&before.manifest);
  input.threads = threads;
  std::atomic<int> pictures_read = 0;
  input.read_pixels = [&](ViewId id) {
    ++pictures_read;
    return set.pixels.at(id);
  };
  TrainingRun run(input);
  run.manifest().kind = kModelKind;
  std::vector<PassSummary> passes = TrainStructure(run, before.views).value();
  return {run.manifest(), set.views, std::move(passes),
          ReadSolvedMap(run.manifest(), *set.parts).value().Keyframes(set.views), pictures_read};
}

TEST(TrainStructure, MakesKeyframesWithoutDepthTheSameOnAnyThreads) {
  ViewSet set;
  AddWalk(set, PassId{1});

  const Trained trained = TrainOn(set);

  ASSERT_EQ(trained.keyframes.size(), kViews);
  EXPECT_LT(trained.passes[0].reprojection_error_px, 0.5);
  EXPECT_LT(trained.passes[0].correction_m, 0.01);
  EXPECT_EQ(TrainOn(set, {}, /*threads=*/3).manifest.parts, trained.manifest.parts);
}

TEST(TrainStructure, CountsWhatEachViewLacks) {
  ViewSet set;
  const Frame blank = {.grey = cv::Mat1b(300, 400, 90), .pinhole = testing::kRoomPinhole};
  set.Add({.grey = blank.grey}, PlaceId{1}, PassId{1}, Rigid3{});
  set.Add(blank, PlaceId{1}, PassId{1});
  set.Add(blank, PlaceId{1}, PassId{1}, Rigid3{});

  const PassSummary summary = TrainOn(set).passes.at(0);

  EXPECT_EQ(summary.views, 3);
  EXPECT_EQ(summary.without_calibration, 1);
  EXPECT_EQ(summary.without_pose, 1);
  EXPECT_EQ(summary.without_points, 1);
}

TEST(TrainStructure, FollowsARealignmentWithoutSolvingAgain) {
  ViewSet set;
  AddWalk(set, PassId{1});
  const Trained before = TrainOn(set);
  const Rigid3 new_from_old = Rigid3::FromPlanar(500'000, 4'000'000, 2);
  for (View& view : set.views) view.map_from_camera = new_from_old * *view.map_from_camera;

  const Trained after = TrainOn(set, before);

  EXPECT_EQ(after.pictures_read, 0);
  EXPECT_EQ(after.manifest.parts, before.manifest.parts);
  EXPECT_FALSE(after.passes[0].checked_now);
  EXPECT_LT(cv::norm(after.keyframes.at(5).map_from_camera.translation -
                     new_from_old * before.keyframes.at(5).map_from_camera.translation),
            1e-6);
}

TEST(TrainStructure, SolvesACorrectedPoseAgain) {
  ViewSet set;
  AddWalk(set, PassId{1});
  const cv::Vec3d truth = set.views[5].map_from_camera->translation;
  set.views[5].map_from_camera->translation[0] += 0.1;
  const Trained before = TrainOn(set);
  set.views[5].map_from_camera->translation = truth;

  const Trained after = TrainOn(set, before);

  EXPECT_TRUE(after.passes[0].checked_now);
  EXPECT_LT(cv::norm(after.keyframes.at(5).map_from_camera.translation - truth), 0.02);
}

TEST(TrainStructure, ForgetsARemovedView) {
  ViewSet set;
  AddWalk(set, PassId{1});
  const Trained before = TrainOn(set);
  set.views.erase(set.views.begin() + 5);

  const Trained after = TrainOn(set, before);

  EXPECT_EQ(after.pictures_read, 0);
  ASSERT_EQ(after.keyframes.size(), kViews - 1);
  EXPECT_EQ(std::ranges::count(before.keyframes[4].covisible, ViewId{6}), 1);
  EXPECT_EQ(std::ranges::count(after.keyframes[4].covisible, ViewId{6}), 0);
}

TEST(TrainStructure, NeitherUsesNorChecksAgainAPassThatContradictsItsPictures) {
  ViewSet set;
  AddWalk(set, PassId{1}, /*mistake=*/{{0, -1, 0, 0, 0, -1, 1, 0, 0}, {}});
  const Trained before = TrainOn(set);
  AddWalk(set, PassId{2});

  const Trained after = TrainOn(set, before);

  EXPECT_EQ(before.passes[0].verdict.fit, PassVerdict::Fit::kContradicted);
  EXPECT_TRUE(before.passes[0].checked_now);
  EXPECT_EQ(after.passes[0].verdict.finding, before.passes[0].verdict.finding);
  EXPECT_FALSE(after.passes[0].checked_now);
  EXPECT_EQ(after.passes[0].keyframes, 0);
  EXPECT_EQ(after.passes[1].keyframes, kViews);
}

TEST(StructureParts, SurviveStorageAndNoticeACut) {
  const PointSet set = {.points = {{{1, 2, 3}, {4, 5, 6}, 0.5F, 7, 1ULL << 40}},
                        .descriptors = {{-1, 2}}};
  const std::string points = SerializeViewPoints({.orbited = set, .shades = {{{7, 8, 9}, -1}}});
  const std::string features =
      SerializeViewFeatures({{{{1, 2}, 3, 4, 5}}, set.descriptors, {2.5F}});

  ASSERT_OK_AND_ASSIGN(const ViewPoints parsed_points, ParseViewPoints(points));
  ASSERT_OK_AND_ASSIGN(const ViewFeatures parsed_features, ParseViewFeatures(features));

  EXPECT_EQ(parsed_points.orbited.points.at(0).track, 1ULL << 40);
  EXPECT_EQ(parsed_points.orbited.descriptors, set.descriptors);
  EXPECT_EQ(SerializeViewPoints(parsed_points), points);
  EXPECT_EQ(parsed_features.depths_m.at(0), 2.5F);
  EXPECT_EQ(SerializeViewFeatures(parsed_features), features);
  EXPECT_TRUE(FailsWith(ParseViewPoints(points.substr(0, points.size() - 1)), "cut or damaged"));
  EXPECT_TRUE(FailsWith(ParseViewPoints(features), "cut or damaged"));
  EXPECT_TRUE(FailsWith(ParseViewPoints(SerializeViewPoints({.seen = {.points = set.points}})),
                        "descriptors has 0 numbers; must have 48"));
}

}  // namespace
}  // namespace wayfix
