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

}  // namespace
}  // namespace wayfix::client
