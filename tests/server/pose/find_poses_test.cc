#include "server/pose/find_poses.h"

#include <set>

#include <opencv2/imgproc.hpp>

#include "server/features/sparse/sparse_sift.h"
#include "server/mapping/make_view_points.h"
#include "server/model/structure_parts.h"
#include "server/pose/reference_views.h"
#include "tests/server/pose/room.h"
#include "tests/support/expect.h"
#include "tests/support/memory_part_store.h"
#include "tests/support/photographs.h"

namespace wayfix {
namespace {

using testing::kRoomPinhole;
using testing::LookingAt;
using testing::RenderRoom;

const Rigid3 kMapped = LookingAt({0, -1.8, 1.4}, {0, 1, 0.1});
const Rigid3 kNearby = LookingAt({0.5, -1.4, 1.2}, {0.1, 1, 0.2});
// Where a copy of the room stands.
const Rigid3 kTwinFromRoom = {.translation = {30, 0, 0}};

class PoseTest : public ::testing::Test {
 protected:
  ViewId AddView(const Rigid3& room_from_camera, const Rigid3& map_from_room = {}) {
    const View view = {.id = {views_.size() + 1},
                       .map_from_camera = map_from_room * room_from_camera};
    const Frame frame = RenderRoom(room_from_camera);
    const ViewPoints points = MakeViewPoints(view, frame, ExtractViewFeatures(frame));
    views_.push_back({view.id, *view.map_from_camera, kRoomPinhole,
                      *store_->Write(SerializeViewPoints(points))});
    return view.id;
  }

  Structure Views() const {
    return {views_, CachedPoints({store_, std::make_shared<PartCache>(1 << 24)})};
  }

  struct Leads {
    std::vector<ViewId> likely;
    std::vector<ViewId> similar;
    std::vector<PointMatch> landmarks;
    std::optional<LastPose> last;
  };

  absl::StatusOr<PoseFindings> Find(Frame frame, const Leads& leads) const {
    frame.depth_m.release();
    const Structure structure = Views();
    const Features features = ExtractSparseSift(frame.grey);
    return FindPoses({.frame = frame,
                      .index = FrameIndex(features, frame.grey.size()),
                      .structure = views_.empty() ? nullptr : &structure,
                      .likely_views = leads.likely,
                      .similar_views = leads.similar,
                      .landmark_points = leads.landmarks,
                      .last = leads.last,
                      .options = {},
                      .judge = Judge});
  }

  // Stands in for the fitted model, with round weights.
  static double Judge(const PoseCues& cues) {
    return 1.5 * cues[kLogInliers] + 8 * (cues[kInlierShare] - cues[kUnexplained]) - 11;
  }

  static void ExpectAt(const absl::StatusOr<PoseFindings>& found, const Rigid3& truth,
                       double tolerance_m = 0.02) {
    ASSERT_OK(found);
    ASSERT_FALSE(found->hypotheses.empty());
    ::testing::Message all;
    for (const PoseHypothesis& pose : found->hypotheses) {
      all << pose.map_from_camera.pose.translation << ::testing::PrintToString(pose.cues) << '\n';
    }
    SCOPED_TRACE(all);
    const Rigid3& pose = found->hypotheses[0].map_from_camera.pose;
    EXPECT_GT(found->hypotheses[0].log_odds, 0);
    EXPECT_LT(cv::norm(pose.translation - truth.translation), tolerance_m);
    EXPECT_LT(AngleBetween(pose.rotation, truth.rotation), tolerance_m / 2);
  }

  std::shared_ptr<testing::MemoryPartStore> store_ = std::make_shared<testing::MemoryPartStore>();
  std::vector<Keyframe> views_;
};

TEST_F(PoseTest, FindsThePoseFromALikelyViewAndRepeatsIt) {
  const Leads leads = {.likely = {AddView(kMapped), ViewId{99}}};

  const auto found = Find(RenderRoom(kNearby), leads);

  ASSERT_NO_FATAL_FAILURE(ExpectAt(found, kNearby));
  ASSERT_EQ(found->hypotheses.size(), 1);
  EXPECT_GT(found->hypotheses[0].inliers, 100);
  EXPECT_EQ(found->tried_views, std::vector{ViewId{1}});
  EXPECT_EQ(Find(RenderRoom(kNearby), leads)->hypotheses[0].map_from_camera.covariance,
            found->hypotheses[0].map_from_camera.covariance);
}

TEST_F(PoseTest, WorksForADimBlurredCameraOfAnotherSizeOnItsSide) {
  const Leads leads = {.similar = {AddView(kMapped)}};
  const Rigid3 rolled = kNearby * Rigid3{RotationFromAxisAngle({0, 0, 1.6})};
  Frame frame = RenderRoom(rolled);
  frame.pinhole = kRoomPinhole.Resized({600, 450});
  cv::resize(frame.grey / 5, frame.grey, frame.pinhole->size);
  cv::blur(frame.grey, frame.grey, {7, 3});

  ExpectAt(Find(frame, leads), rolled, 0.04);
}

TEST_F(PoseTest, FindsThePoseFromASideThatNoViewHad) {
  for (int i = 0; i < 6; ++i) AddView(LookingAt({0.05 * i, -2.4, 1.1}, {0, -0.3, 0}));
  const Rigid3 side = LookingAt({2.2, -0.1, 1.1}, {0, -0.2, 0});

  ExpectAt(Find(RenderRoom(side), {.similar = {{1}}}), side, 0.05);
}

TEST_F(PoseTest, FollowsTheLastPoseAndThenTriesNoSimilarView) {
  const ViewId view = AddView(kMapped);

  const auto found = Find(RenderRoom(kNearby), {.similar = {view}, .last = LastPose{kNearby, 3}});

  ASSERT_NO_FATAL_FAILURE(ExpectAt(found, kNearby));
  EXPECT_TRUE(found->tried_views.empty());
  EXPECT_NEAR(found->hypotheses[0].cues[kFollowsLast], 1, 0.01);
}

TEST_F(PoseTest, AWrongLastPoseDoesNoHarm) {
  const LastPose last = {LookingAt({1, 1, 1}, {-1, 0, 0}), 3};

  ExpectAt(Find(RenderRoom(kNearby), {.similar = {AddView(kMapped)}, .last = last}), kNearby);
}

TEST_F(PoseTest, VerifiesNothingInAnotherSceneAMirrorImageOrABlank) {
  const Leads leads = {.likely = {AddView(kMapped)}, .last = LastPose{kMapped, 3}};
  Frame frame = RenderRoom(kMapped);
  std::vector<cv::Mat1b> images(3, cv::Mat1b());
  cv::resize(testing::PhotographFrame("aloeL.jpg").grey, images[0], kRoomPinhole.size);
  cv::flip(frame.grey, images[1], 1);
  images[2] = frame.grey * 0;

  for (const cv::Mat1b& image : images) {
    frame.grey = image;
    const auto found = Find(frame, leads);
    ASSERT_OK(found);
    EXPECT_TRUE(found->hypotheses.empty() || found->hypotheses[0].log_odds < 0);
  }
}

TEST_F(PoseTest, APosterOfAMappedSpotExplainsOnlyItsPartOfThePicture) {
  const Leads leads = {.likely = {AddView(kMapped)}};
  const Frame real = RenderRoom(kNearby);
  Frame faked = {.pinhole = kRoomPinhole};
  cv::resize(testing::PhotographFrame("aloeL.jpg").grey, faked.grey, kRoomPinhole.size);
  const cv::Rect poster(135, 50, 130, 150);  // A sixth of the picture.
  real.grey(poster).copyTo(faked.grey(poster));

  const PoseCues whole = Find(real, leads)->hypotheses.at(0).cues;
  const PoseCues part = Find(faked, leads)->hypotheses.at(0).cues;

  EXPECT_LT(whole[kUnexplained], 0.1);
  EXPECT_GT(part[kUnexplained], 0.55);
  EXPECT_GT(whole[kShadeAgreement], 1.2);
  EXPECT_LT(part[kShadeAgreement], 0.6);
}

TEST_F(PoseTest, GivesAPoseInEachOfTwoLikelyTwinRoomsEvenWhileTracking) {
  const Leads leads = {.likely = {AddView(kMapped), AddView(kMapped, kTwinFromRoom)},
                       .last = LastPose{kNearby, 3}};

  const std::vector<PoseHypothesis> poses = Find(RenderRoom(kNearby), leads)->hypotheses;

  ASSERT_EQ(poses.size(), 2);
  EXPECT_NEAR(cv::norm(poses[0].map_from_camera.pose.translation -
                       poses[1].map_from_camera.pose.translation),
              30, 0.05);
  EXPECT_GT(poses[1].log_odds, 0);
}

TEST_F(PoseTest, MatchesEachKeypointOnceHoweverManyViewsSawIt) {
  for (int i = 0; i < 4; ++i) AddView(kMapped);
  Frame frame = RenderRoom(kNearby);
  frame.grey.colRange(100, 400) = 110;  // Too few matches for one view to be enough.
  const std::size_t features = ExtractSparseSift(frame.grey).size();

  const PoseHypothesis pose = Find(frame, {.likely = {{1}}})->hypotheses.at(0);

  EXPECT_GT(pose.points.size(), features / 4);
  EXPECT_LT(pose.points.size(), features);
}

TEST_F(PoseTest, IsNoSurerThanTheKeyframes) {
  const Leads leads = {.likely = {AddView(kMapped)}};
  views_[0].sigma_m = 0.2;
  views_[0].sigma_rad = 0.1;

  const cv::Matx66d covariance =
      Find(RenderRoom(kNearby), leads)->hypotheses.at(0).map_from_camera.covariance;

  for (int axis = 0; axis < 3; ++axis) {
    EXPECT_NEAR(covariance(axis, axis), 0.04, 0.002);
    EXPECT_NEAR(covariance(3 + axis, 3 + axis), 0.01, 0.001);
  }
}

TEST_F(PoseTest, LandmarksAloneGiveAPoseIfThereAreEnoughPoints) {
  const Frame frame = RenderRoom(kNearby);
  std::vector<PointMatch> points;
  for (int i = 0; i < 24; ++i) {
    const cv::Point pixel(80 + 45 * (i % 6), 40 + 70 * (i / 6));
    points.push_back({pixel, kNearby * kRoomPinhole.Lift(pixel, frame.depth_m(pixel))});
  }
  std::swap(points[0].pixel, points[20].pixel);

  const auto found = Find(frame, {.landmarks = points});
  points.resize(5);

  ASSERT_NO_FATAL_FAILURE(ExpectAt(found, kNearby));
  EXPECT_EQ(found->hypotheses[0].inliers, 22);
  EXPECT_EQ(found->hypotheses[0].cues[kShadeAgreement], 0);
  EXPECT_TRUE(Find(frame, {.landmarks = points})->hypotheses.empty());
}

TEST_F(PoseTest, AMissingPartIsAnError) {
  views_.push_back({{1}, kMapped, kRoomPinhole, Digest::Of("gone")});

  EXPECT_TRUE(testing::FailsWith(Find(RenderRoom(kNearby), {.similar = {{1}}}), "missing"));
}

TEST(Covering, PrefersTheSameSideAndWhatIsCovisibleAndIgnoresFarKeyframes) {
  const Rigid3 behind = LookingAt({0, -2, 1.4}, {0, 1, 0.1});
  const Structure structure({{{1}, LookingAt({1.9, 0, 1.4}, {0, 1, 0.1}), kRoomPinhole},
                             {{2}, kMapped, kRoomPinhole},
                             {{3}, behind, kRoomPinhole},
                             {{4}, kTwinFromRoom * kMapped, kRoomPinhole}},
                            nullptr);
  const Keyframe anchor = {.covisible = {{3}}};

  const std::vector<ReferenceView> chosen = Covering(structure, {kMapped, kRoomPinhole, 2.5}, 10);

  EXPECT_EQ(chosen.at(0), ReferenceView{structure.Find({2})});
  for (const ReferenceView& reference : chosen) EXPECT_NE(reference.view->id, ViewId{4});
  EXPECT_EQ(Covering(structure, {kMapped, kRoomPinhole, 2.5, &anchor}, 1).at(0),
            ReferenceView{structure.Find({3})});
}

TEST(SampleAround, ReachesEveryNearReferenceViewWithinThirtyTurns) {
  std::vector<Keyframe> keyframes;
  for (std::uint64_t id = 1; id <= 10; ++id) keyframes.push_back({{id}, kMapped, kRoomPinhole});
  const Structure structure(keyframes, nullptr);

  std::set<std::pair<ViewId, bool>> reached;
  for (int turn = 0; turn < 30; ++turn) {
    const std::vector<ReferenceView> sample =
        SampleAround(structure, kMapped.translation, 2, 6, turn);
    EXPECT_EQ(sample.size(), 6);
    for (const ReferenceView& reference : sample)
      reached.emplace(reference.view->id, reference.orbited);
  }

  EXPECT_EQ(reached.size(), 20);
}

}  // namespace
}  // namespace wayfix
