#include "server/refresh/view_selector.h"

#include <cmath>
#include <string>
#include <string_view>
#include <utility>

#include <gtest/gtest.h>

namespace wayfix {
namespace {

// A robot that drives along x, with a letter for each frame:
//
//   G  a fix that the map serves well     ?  no fix
//   P  a fix that it serves poorly        #  a covered lens
//   F  a fix that it serves fairly        !  no fix, and the track is broken
class ViewSelectorTest : public ::testing::Test {
 protected:
  // Returns the frames so far, with a dot for each one that has not been released.
  std::string Drive(std::string_view frames) {
    for (const char frame : frames) {
      const std::size_t number = driven_.size();
      driven_ += frame;
      const auto make_view = [&] {
        return OfferedView{.view = {.source = std::to_string(number)}};
      };
      for (OfferedView& offered : selector_.Consider(CuesOf(frame), make_view)) {
        released_.push_back(std::move(offered));
      }
    }
    std::string shown(driven_.size(), '.');
    for (const OfferedView& offered : released_) {
      const int number = std::stoi(offered.view.source);
      shown[number] = driven_[number];
    }
    return shown;
  }

  RefreshCues CuesOf(char frame) {
    const bool is_fix = frame == 'G' || frame == 'F' || frame == 'P';
    RefreshCues cues{.shows_something_new = frame != '#',
                     .camera_trusted = camera_trusted_,
                     .sure = is_fix,
                     .similarity = frame == 'G'   ? 0.6F
                                   : frame == 'P' ? 0.1F
                                                  : 0.4F,
                     .inliers = is_fix ? inliers_ : std::optional(0),
                     .has_odometry = has_odometry_};
    if (!has_odometry_) return cues;
    // The position's standard deviation grows by 1 in each frame, and a fix is exact.
    track_.pose.translation[0] += step_m_;
    track_.covariance(0, 0) = std::pow(std::sqrt(track_.covariance(0, 0)) + 1, 2);
    const UncertainPose predicted = track_;
    if (is_fix) track_ = {Rigid3::FromPlanar(track_.pose.translation[0], fix_y_m_, 0)};
    if (frame != '!') cues.track = {predicted, track_};
    return cues;
  }

  bool camera_trusted_ = true;
  bool has_odometry_ = false;
  std::optional<int> inliers_;
  double step_m_ = 0.5;
  double fix_y_m_ = 0;
  std::vector<OfferedView> released_;

 private:
  ViewSelector selector_;
  std::string driven_;
  UncertainPose track_;
};

TEST_F(ViewSelectorTest, KeepsNothingWhereTheMapServesWell) {
  EXPECT_EQ(Drive("GGGGGGGGGGGG"), "............");
}

TEST_F(ViewSelectorTest, KeepsAPoorStretchAndThreeFramesAfterIt) {
  EXPECT_EQ(Drive("GGGGGGGGPPGPPGGGGG"), "........PPGPPGGG..");
  EXPECT_EQ(released_.back().view.index, 7);
}

TEST_F(ViewSelectorTest, KeepsFairFramesOnlyWithinThirtyOfAPoorStretch) {
  const std::string fair(30, 'F');
  EXPECT_EQ(Drive("FFF" + fair + "PPPP" + fair + "FFF"), "..." + fair + "PPPP" + fair + "...");
}

TEST_F(ViewSelectorTest, PoorFramesFarApartDoNotAddUp) {
  EXPECT_EQ(Drive("PP" + std::string(31, 'F') + "PP"), std::string(35, '.'));
}

TEST_F(ViewSelectorTest, AWeakPoseServesPoorlyUnlessAViewIsClose) {
  inliers_ = 40;
  EXPECT_EQ(Drive("GGGGGGGGFFFF"), "........FFFF");
}

TEST_F(ViewSelectorTest, ThreePoorFramesAreAPasserBy) {
  EXPECT_EQ(Drive("GGGGGGGGPPPGGGGPGGGG"), "....................");
}

TEST_F(ViewSelectorTest, AStrongPoseServesWellHoweverUnlikeThePictureIs) {
  inliers_ = 200;
  EXPECT_EQ(Drive("PPPPPPPPPPPP"), "............");
}

TEST_F(ViewSelectorTest, EachStretchIsAPassOfItsOwn) {
  Drive("PPPPGGGGPPPP");

  ASSERT_EQ(released_.size(), 11);
  EXPECT_EQ(released_[0].pass, released_[6].pass);
  EXPECT_NE(released_[6].pass, released_[7].pass);
  EXPECT_EQ(released_[7].view.index, 0);
}

TEST_F(ViewSelectorTest, FramesWaitForTheEighthFix) {
  EXPECT_EQ(Drive("PPPP??PPP"), ".........");
  EXPECT_EQ(Drive("P"), "PPPP..PPPP");
}

TEST_F(ViewSelectorTest, ARobotThatKeepsGettingLostAddsNothing) {
  EXPECT_EQ(Drive("PPPPPPP???PPPPPPP???"), "....................");
}

TEST_F(ViewSelectorTest, ACameraThatIsNotTrustedAddsNothing) {
  camera_trusted_ = false;
  EXPECT_EQ(Drive("PPPPPPPPPPPP"), "............");
}

class ViewSelectorWithOdometryTest : public ViewSelectorTest {
 protected:
  ViewSelectorWithOdometryTest() { has_odometry_ = true; }
};

TEST_F(ViewSelectorWithOdometryTest, AnUnmappedStretchWaitsForThreeFixesAtItsFarEnd) {
  EXPECT_EQ(Drive("GGG??????GG"), "...........");
  EXPECT_EQ(Drive("G"), "...??????G..");
}

TEST_F(ViewSelectorWithOdometryTest, TheClosingFixsCorrectionIsSpreadOverTheStretch) {
  Drive("GGGG????");
  fix_y_m_ = 1;
  Drive("GGG");

  ASSERT_EQ(released_.size(), 5);
  for (int i = 0; i < 5; ++i) {
    const cv::Vec3d expected(2.5 + 0.5 * i, 0.2 * (i + 1), 0);
    EXPECT_LT(cv::norm(released_[i].view.map_from_camera->translation - expected), 1e-9) << i;
  }
}

TEST_F(ViewSelectorWithOdometryTest, AStretchIsDroppedIfTheTrackBreaksBeforeItCloses) {
  EXPECT_EQ(Drive("GGGGGGGG??????GG!GGGGG"), "......................");
}

TEST_F(ViewSelectorWithOdometryTest, ACoveredLensAddsNothingThoughTheTrackHolds) {
  EXPECT_EQ(Drive("GGGGGGGG######GGGG"), "..................");
}

TEST_F(ViewSelectorWithOdometryTest, ASlowRobotKeepsAViewEvery15Centimetres) {
  step_m_ = 0.06;
  EXPECT_EQ(Drive("PPPPPPPPPPPPPPP"), "P..P..P..P..P..");
}

}  // namespace
}  // namespace wayfix
