#include "server/posing/loop_closing.h"

#include <algorithm>
#include <numbers>
#include <vector>

#include <gtest/gtest.h>

#include "server/posing/odometry_motion.h"

namespace wayfix {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kStepM = 0.5;
constexpr double kAisleM = 15;
constexpr double kApartM = 2.5;
constexpr int kAisleNodes = 30;
constexpr int kLegNodes = 35;  // An aisle, and the way to the next.

// A robot's true poses, and what its odometry and its pictures make of them.
class Store {
 public:
  // Up one aisle and down the next. Returns the first node.
  int Snake(PassId pass, int aisles, double from_y_m = 0) {
    const int first = size();
    for (int aisle = 0; aisle < aisles; ++aisle) {
      const bool out = aisle % 2 == 0;
      const double y_m = from_y_m + aisle * kApartM;
      Drive(pass, {out ? 0 : kAisleM, y_m}, out ? 0 : kPi, kAisleM);
      if (aisle + 1 < aisles) Drive(pass, {out ? kAisleM : 0, y_m}, kPi / 2, kApartM);
    }
    return first;
  }

  void Drive(PassId pass, cv::Point2d from, double yaw_rad, double length_m) {
    for (int i = 0; i < cvRound(length_m / kStepM); ++i) {
      truths_.push_back(Rigid3::FromPlanar(from.x, from.y, yaw_rad) *
                        Rigid3::FromPlanar(i * kStepM, 0, 0));
      views_.push_back({.pass = pass, .index = size()});
    }
  }

  // Makes anchors of the nodes so far.
  void Anchor() {
    for (int node = 0; node < size(); ++node) views_[node].map_from_camera = truths_[node];
  }

  // The odometry veers by 0.1 degrees a metre.
  PoseGraph Graph() const {
    PoseGraph graph(views_, {0.1, 0.02}, {});
    for (int node = 0; node + 1 < size(); ++node) {
      if (views_[node].map_from_camera || views_[node].pass != views_[node + 1].pass) continue;
      const Rigid3 step = truths_[node].Inverse() * truths_[node + 1] *
                          Rigid3::FromPlanar(0, 0, 0.1 * kDegree * kStepM);
      graph.Add(MotionByOdometry(node, {}, node + 1, step, {}));
    }
    return graph;
  }

  // Says that `count` nodes from `later` on stand exactly where those from `earlier` on do.
  void Recognize(int earlier, int later, int count, int inliers) {
    for (int i = 0; i < count; ++i) {
      links_.push_back({{earlier + i, later + i, {{}, cv::Matx66d::eye() * 1e-4}}, inliers});
    }
  }

  LoopOutcome Close(PoseGraph& graph) const {
    return CloseLoops(graph, links_, {}, absl::OkStatus).value();
  }

  // With the first node taken as right.
  double WorstErrorM(const PoseGraph& graph) const {
    const Rigid3 truth_from_graph = truths_[0] * graph.pose(0).Inverse();
    double worst_m = 0;
    for (int node = 0; node < size(); ++node) {
      const cv::Vec3d position = truth_from_graph * graph.pose(node).translation;
      worst_m = std::max(worst_m, cv::norm(position - truths_[node].translation));
    }
    return worst_m;
  }

  int size() const { return static_cast<int>(views_.size()); }

 private:
  std::vector<View> views_;
  std::vector<Rigid3> truths_;
  std::vector<ViewLink> links_;
};

// Four aisles, the way back to the first, and a little of that again. Returns where that starts.
int DriveALap(Store& store) {
  store.Snake({1}, 4);
  store.Drive({1}, {0, 3 * kApartM}, -kPi / 2, 3 * kApartM);
  return store.Snake({1}, 1);
}

TEST(CloseLoops, TrueLoopRemovesTheDrift) {
  Store store;
  store.Recognize(0, DriveALap(store), 6, 30);
  PoseGraph graph = store.Graph();
  ASSERT_GT(store.WorstErrorM(graph), 1.0);

  const LoopOutcome outcome = store.Close(graph);

  ASSERT_FALSE(outcome.closed.empty());
  EXPECT_GT(outcome.closed.front().gap_m, 0.5);
  EXPECT_LT(store.WorstErrorM(graph), 0.2);
}

TEST(CloseLoops, ParallelAislesThatLookTheSameFoldNothing) {
  Store store;
  const int again = DriveALap(store);
  store.Recognize(0, again, 6, 30);
  // Each of these is far stronger than the true loop, and agrees with itself all the way.
  store.Recognize(0, 2 * kLegNodes, kAisleNodes, 200);
  store.Recognize(kLegNodes, 3 * kLegNodes, kAisleNodes, 200);
  store.Recognize(0, kLegNodes, kAisleNodes, 200);
  store.Recognize(2 * kLegNodes, again, kAisleNodes, 200);
  PoseGraph graph = store.Graph();

  for (const ClosedLoop& loop : store.Close(graph).closed)
    EXPECT_EQ(loop.second - loop.first, again);
  EXPECT_LT(store.WorstErrorM(graph), 0.2);
}

TEST(CloseLoops, OneWeakLinkAloneClosesNothing) {
  Store store;
  store.Recognize(0, DriveALap(store), 1, 20);
  PoseGraph graph = store.Graph();

  EXPECT_TRUE(store.Close(graph).closed.empty());
}

TEST(CloseLoops, TwinsThatTrackingLostAreNotTakenForOne) {
  Store store;
  for (const std::uint64_t piece : {1, 2, 3})
    store.Drive({piece}, {static_cast<double>(piece) * kAisleM, 0}, 0, kAisleM);
  store.Recognize(0, 2 * kAisleNodes, kAisleNodes, 200);
  PoseGraph graph = store.Graph();
  for (const int start : {kAisleNodes, 2 * kAisleNodes}) graph.Bridge(start - 1, start, {0.6, 0.4});

  store.Close(graph);

  EXPECT_NE(graph.PieceOf(0), graph.PieceOf(2 * kAisleNodes));
}

class SecondPass : public ::testing::Test {
 protected:
  // It drives the third aisle, which looks the same as the first.
  SecondPass() {
    store_.Snake({1}, 4);
    store_.Anchor();
    start_ = store_.Snake({2}, 2, 2 * kApartM);
    store_.Recognize(0, start_, kAisleNodes, 110);
    store_.Recognize(2 * kLegNodes, start_, kAisleNodes, 100);
  }

  Store store_;
  int start_ = 0;
};

TEST_F(SecondPass, StaysApartWhileItFitsTwoAisles) {
  PoseGraph graph = store_.Graph();

  EXPECT_FALSE(store_.Close(graph).ambiguous.empty());
  EXPECT_NE(graph.PieceOf(start_), graph.anchored_piece());
}

TEST_F(SecondPass, JoinsWhereItsDistinctivePartDoes) {
  store_.Recognize(3 * kLegNodes, start_ + kLegNodes, 10, 50);
  PoseGraph graph = store_.Graph();

  store_.Close(graph);

  EXPECT_EQ(graph.PieceOf(start_), graph.anchored_piece());
  EXPECT_LT(store_.WorstErrorM(graph), 0.2);
}

TEST_F(SecondPass, JoinsTheAisleThatItCanHaveReached) {
  PoseGraph graph = store_.Graph();

  graph.Bridge(2 * kLegNodes - 1, start_, {0.4, 0.5});

  store_.Close(graph);

  EXPECT_EQ(graph.PieceOf(start_), graph.anchored_piece());
  EXPECT_LT(store_.WorstErrorM(graph), 0.3);
}

}  // namespace
}  // namespace wayfix
