#include "server/pose/estimate_pose.h"

#include <opencv2/imgproc.hpp>

#include "server/features/sparse/sparse_sift.h"
#include "server/mapping/make_view_points.h"
#include "server/model/structure_parts.h"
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

  absl::StatusOr<std::optional<VerifiedPose>> Estimate(Frame frame, const PlaceAnswer& place,
                                                       const std::optional<PoseHint>& hint = {}) {
    frame.depth_m.release();
    const Structure views = Views();
    return EstimatePose({frame, ExtractSparseSift(frame.grey), &views, place, {}, hint});
  }

  static PoseHint HintAt(const Rigid3& pose, int frames_missed = 0) {
    return {{.map_from_camera = {.pose = pose}, .depth_m = 3}, frames_missed};
  }

  static void ExpectAt(const absl::StatusOr<std::optional<VerifiedPose>>& found,
                       const Rigid3& truth, double tolerance_m = 0.02) {
    ASSERT_OK(found);
    ASSERT_TRUE(*found);
    const Rigid3& pose = (*found)->map_from_camera.pose;
    EXPECT_LT(cv::norm(pose.translation - truth.translation), tolerance_m);
    EXPECT_LT(AngleBetween(pose.rotation, truth.rotation), tolerance_m / 2);
  }

  std::shared_ptr<testing::MemoryPartStore> store_ = std::make_shared<testing::MemoryPartStore>();
  std::vector<Keyframe> views_;
};

TEST_F(PoseTest, FindsThePoseFromTheCandidatesViewAndRepeatsIt) {
  const PlaceAnswer place = {.candidates = {{.view = AddView(kMapped), .probability = 0.9}}};

  const auto found = Estimate(RenderRoom(kNearby), place);

  ASSERT_NO_FATAL_FAILURE(ExpectAt(found, kNearby));
  EXPECT_GT((*found)->inliers, 100);
  EXPECT_EQ((*Estimate(RenderRoom(kNearby), place))->map_from_camera.covariance,
            (*found)->map_from_camera.covariance);
}

TEST_F(PoseTest, WorksForADimBlurredRolledCameraOfAnotherSize) {
  const PlaceAnswer place = {.similar_views = {AddView(kMapped)}};
  const Rigid3 rolled = kNearby * Rigid3{RotationFromAxisAngle({0, 0, 0.4})};
  Frame frame = RenderRoom(rolled);
  frame.pinhole = kRoomPinhole.Resized({600, 450});
  cv::resize(frame.grey / 5, frame.grey, frame.pinhole->size);
  cv::blur(frame.grey, frame.grey, {7, 3});

  ExpectAt(Estimate(frame, place), rolled, 0.04);
}

TEST_F(PoseTest, FindsThePoseFromASideThatNoViewHad) {
  for (int i = 0; i < 6; ++i) AddView(LookingAt({0.05 * i, -2.4, 1.1}, {0, -0.3, 0}));
  const Rigid3 side = LookingAt({2.2, -0.1, 1.1}, {0, -0.2, 0});

  ExpectAt(Estimate(RenderRoom(side), {.similar_views = {{1}}}), side, 0.05);
}

TEST_F(PoseTest, FollowsAHintWithoutAnyCandidate) {
  AddView(kMapped);

  ExpectAt(Estimate(RenderRoom(kNearby), {}, HintAt(kMapped)), kNearby);
}

TEST_F(PoseTest, AWrongHintDoesNoHarm) {
  const PlaceAnswer place = {.similar_views = {AddView(kMapped)}};

  ExpectAt(Estimate(RenderRoom(kNearby), place, HintAt(LookingAt({1, 1, 1}, {-1, 0, 0}))), kNearby);
}

TEST_F(PoseTest, GivesNoneForAnotherSceneAMirrorImageOrABlankWhateverTheHint) {
  const PlaceAnswer place = {.candidates = {{.view = AddView(kMapped), .probability = 1}}};
  Frame frame = RenderRoom(kMapped);
  std::vector<cv::Mat1b> images(3, cv::Mat1b());
  cv::resize(testing::PhotographFrame("aloeL.jpg").grey, images[0], kRoomPinhole.size);
  cv::flip(frame.grey, images[1], 1);
  images[2] = frame.grey * 0;

  for (const cv::Mat1b& image : images) {
    frame.grey = image;
    EXPECT_FALSE(*Estimate(frame, place, HintAt(kMapped)));
  }
}

TEST_F(PoseTest, GivesNoneInTwinRoomsUnlessTheLastFrameOrTheBeliefTellsThemApart) {
  const ViewId here = AddView(kMapped);
  const ViewId twin = AddView(kMapped, kTwinFromRoom);
  const Frame frame = RenderRoom(kNearby);
  const PlaceAnswer torn = {
      .status = FrameStatus::kAmbiguous,
      .candidates = {{.view = here, .probability = 0.6}, {.view = twin, .probability = 0.4}}};
  const PlaceAnswer sure = {
      .status = FrameStatus::kLocalized,
      .candidates = {{.view = here, .probability = 0.99}, {.view = twin, .probability = 0.01}},
      .similar_views = {twin, here}};

  EXPECT_FALSE(*Estimate(frame, torn));
  EXPECT_FALSE(*Estimate(frame, torn, HintAt(kMapped, /*frames_missed=*/50)));
  EXPECT_FALSE(*Estimate(frame, sure, HintAt(kTwinFromRoom * kMapped)));
  ExpectAt(Estimate(frame, torn, HintAt(kTwinFromRoom * kMapped)), kTwinFromRoom * kNearby);
  ExpectAt(Estimate(frame, sure), kNearby);
}

TEST_F(PoseTest, LandmarksAloneGiveAPoseIfThereAreEnoughPoints) {
  const Frame frame = RenderRoom(kNearby);
  std::vector<PointMatch> points;
  for (int i = 0; i < 24; ++i) {
    const cv::Point pixel(80 + 45 * (i % 6), 40 + 70 * (i / 6));
    points.push_back({pixel, kNearby * kRoomPinhole.Lift(pixel, frame.depth_m(pixel))});
  }
  std::swap(points[0].pixel, points[20].pixel);

  ExpectAt(EstimatePose({frame, {}, nullptr, {}, points}), kNearby);
  EXPECT_FALSE(*EstimatePose({frame, {}, nullptr, {}, std::span(points).first(12)}));
}

TEST_F(PoseTest, AMissingPartIsAnError) {
  views_.push_back({{1}, kMapped, kRoomPinhole, Digest::Of("gone")});

  EXPECT_TRUE(
      testing::FailsWith(Estimate(RenderRoom(kNearby), {.similar_views = {{1}}}), "missing"));
}

TEST_F(PoseTest, CoveringPrefersTheViewFromTheSameSideAndIgnoresFarOnes) {
  AddView(LookingAt({1.9, 0, 1.4}, {0, 1, 0.1}));
  const ViewId same_side = AddView(kMapped);
  const ViewId far = AddView(kNearby, kTwinFromRoom);
  const Structure views = Views();

  const std::vector<Vantage> chosen = Covering(views, {kNearby, kRoomPinhole, 2.5}, 10);

  ASSERT_FALSE(chosen.empty());
  EXPECT_EQ(chosen[0], Vantage{views.Find(same_side)});
  for (const Vantage& vantage : chosen) EXPECT_NE(vantage.view->id, far);
}

TEST(NextHint, CountsFramesSinceTheLastPose) {
  const VerifiedPose pose = {.inliers = 20};

  EXPECT_FALSE(NextHint({}, {}));
  const std::optional<PoseHint> stale = NextHint(NextHint(NextHint({}, pose), {}), {});
  EXPECT_EQ(stale->frames_missed, 2);
  EXPECT_EQ(stale->pose.inliers, 20);
  EXPECT_EQ(NextHint(stale, pose)->frames_missed, 0);
}

}  // namespace
}  // namespace wayfix
