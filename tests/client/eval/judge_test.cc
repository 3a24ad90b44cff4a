#include "client/eval/judge.h"

#include <gtest/gtest.h>

#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

Rigid3 At(double x_m) { return Rigid3::FromPlanar(x_m, 0, 0); }
std::string PlaceOf(int view_index) { return view_index < 10 ? "west" : "east"; }

// Twenty views a quarter of a metre apart. A view's id is one more than its index.
Judge MakeJudge(const JudgeOptions& options, const v1::Topology& topology = {}) {
  std::vector<v1::View> views(20);
  for (int i = 0; i < 20; ++i) {
    views[i].set_id(i + 1);
    views[i].set_index(i);
    views[i].set_place(PlaceOf(i));
    *views[i].mutable_map_from_camera() = ToWire(At(0.25 * i));
  }
  return *Judge::Create(topology, views, options);
}

v1::Result Matching(std::initializer_list<int> view_indices) {
  v1::Result result;
  result.add_candidates()->set_view_id(*view_indices.begin() + 1);
  result.mutable_candidates(0)->set_place(PlaceOf(*view_indices.begin()));
  for (const int index : view_indices) result.add_similar_views()->set_view_id(index + 1);
  return result;
}

Recording Posed(std::initializer_list<double> xs_m) {
  Recording recording;
  for (const double x_m : xs_m) recording.frames.push_back({.map_from_camera = At(x_m)});
  return recording;
}

TEST(Judge, TakesALabelThatTheMapLacksForOffTheMap) {
  const Recording recording{
      .frames = {{.place = "west"}, {.place = "attic"}, {}, {.place = "east"}}};
  const Judge judge = MakeJudge({});
  const auto score = [&](int index) { return judge.Score(recording, index, Matching({3, 15})); };
  EXPECT_TRUE(score(0).right);
  EXPECT_EQ(score(1).truth, Truth::kUnmapped);
  EXPECT_EQ(score(2).truth, Truth::kUnlabelled);
  EXPECT_FALSE(score(3).right);
  EXPECT_EQ(score(3).right_view_rank, 2);
  EXPECT_TRUE(score(3).starts_afresh);
}

TEST(Judge, FindsTheSameSpotAlongARouteDrivenAtAnotherRate) {
  const Recording recording{.frames = std::vector<RecordedFrame>(40, {.place = "west"})};
  const Judge judge = MakeJudge({.route = {"west", "east"}});
  // Frame 18 of 40 is view 9 of 20, the last before the boundary.
  EXPECT_TRUE(judge.Score(recording, 18, Matching({11})).right);
  EXPECT_FALSE(judge.Score(recording, 18, Matching({12})).right);
  EXPECT_EQ(judge.Score(recording, 18, Matching({6, 12, 7})).right_view_rank, 3);
}

TEST(Judge, GoesByPosesWhereThereAreAny) {
  const Recording recording = Posed({0.1, 0.3, 4.5, 6.5, 9});
  const Judge judge = MakeJudge({});
  const auto score = [&](int index) { return judge.Score(recording, index, Matching({8, 2})); };
  EXPECT_EQ(score(0).true_place, "west");
  EXPECT_EQ(score(0).right_view_rank, 2);
  EXPECT_FALSE(score(1).starts_afresh);
  EXPECT_TRUE(score(2).starts_afresh);
  EXPECT_EQ(score(2).true_place, "east");
  EXPECT_EQ(score(3).truth, Truth::kUnlabelled);
  EXPECT_EQ(score(4).truth, Truth::kUnmapped);
  EXPECT_FALSE(MakeJudge({.use_poses = false}).KnowsTruth(recording.frames[0]));
}

TEST(Judge, PrefersAnOutlineToTheNearestView) {
  v1::Topology topology;
  v1::Place& east = *topology.add_places();
  east.set_name("east");
  for (const auto& [x, y] : {std::pair(1, -1), {20, -1}, {20, 1}, {1, 1}}) {
    v1::Point2& corner = *east.add_outline();
    corner.set_x(x);
    corner.set_y(y);
  }
  EXPECT_EQ(MakeJudge({}, topology).Score(Posed({1.5}), 0, {}).true_place, "east");
}

TEST(Judge, MeasuresAPosesError) {
  v1::Result result = Matching({4});
  *result.mutable_pose() = ToWire(Rigid3::FromPlanar(1.3, 0.4, 0.1));
  const Trial trial = MakeJudge({}).Score(Posed({1}), 0, result);
  EXPECT_NEAR(trial.pose_error->distance_m, 0.5, 1e-9);
  EXPECT_NEAR(trial.pose_error->angle_deg, 5.7296, 1e-3);
}

TEST(Judge, APoseInTheRightPlaceIsWrongIfItIsFarOffOrFacesTheWrongWay) {
  const auto mistake = [](double x_m, double yaw_rad) {
    v1::Result result = Matching({4});
    *result.mutable_pose() = ToWire(Rigid3::FromPlanar(x_m, 0, yaw_rad));
    const Trial trial = MakeJudge({}).Score(Posed({1}), 0, result);
    EXPECT_EQ(trial.right, trial.mistake.empty());
    return trial.mistake;
  };
  EXPECT_EQ(mistake(1.2, 0.1), "");
  EXPECT_EQ(mistake(1.2, 3), "faces the wrong way");
  EXPECT_EQ(mistake(2.2, 0), "the pose is over 1 m off");
}

TEST(Judge, AFixWithoutAPoseFacesAsItsViewDoesAfterTheTurn) {
  // The truth is turned to the left, which is about the optical frame's negative y.
  const auto is_right = [](double true_turn_rad, std::optional<double> offset_rad) {
    Recording recording = Posed({1});
    recording.frames[0].map_from_camera =
        At(1) * Rigid3{RotationFromAxisAngle({0, -true_turn_rad, 0})};
    v1::Result result = Matching({4});
    if (offset_rad) result.mutable_candidates(0)->set_heading_offset_rad(*offset_rad);
    return MakeJudge({}).Score(recording, 0, result).right;
  };
  EXPECT_TRUE(is_right(1, std::nullopt));
  EXPECT_FALSE(is_right(3, std::nullopt));
  EXPECT_TRUE(is_right(0.6, 0.6));
  EXPECT_FALSE(is_right(0.6, -0.6));
}

TEST(Judge, GoesByPosesWhenNoLabelIsAPlaceOfTheMap) {
  Recording recording = Posed({0.1, 4.5});
  recording.frames[0].place = "lobby";
  Recording partly_mapped = recording;
  partly_mapped.frames[1].place = "east";
  const Judge judge = MakeJudge({});

  EXPECT_FALSE(judge.AdaptLabels(partly_mapped));
  EXPECT_TRUE(judge.AdaptLabels(recording));
  EXPECT_EQ(judge.Score(recording, 0, {}).true_place, "west");
}

TEST(Judge, NeedsNeitherLabelsNorPosesAlongTheSameRoute) {
  Recording recording{.frames = std::vector<RecordedFrame>(40)};
  const Judge judge = MakeJudge({.same_route = true});

  judge.AdaptLabels(recording);

  EXPECT_EQ(judge.Score(recording, 19, {}).true_place, "west");
  EXPECT_EQ(judge.Score(recording, 20, {}).true_place, "east");
  EXPECT_TRUE(judge.Score(recording, 18, Matching({11})).right);
  EXPECT_FALSE(judge.Score(recording, 18, Matching({12})).right);
}

}  // namespace
}  // namespace wayfix::client
