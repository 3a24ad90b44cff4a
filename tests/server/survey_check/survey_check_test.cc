#include "server/mapping/survey_check.h"

#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "client/sim/renderer.h"
#include "server/mapping/survey_check_layout.h"
#include "tests/support/expect.h"

namespace wayfix {
namespace {

namespace sim = client::sim;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Fit = PassVerdict::Fit;

std::vector<const View*> Pointers(const std::vector<View>& views) {
  std::vector<const View*> pointers;
  pointers.reserve(views.size());
  for (const View& view : views) pointers.push_back(&view);
  return pointers;
}

std::vector<sim::Waypoint> Lap(const sim::Building& building) { return *PlanRoute(building, {}); }

// Rendered passes. A view's id is its position in each vector.
struct Survey {
  void Drive(const sim::Building& building, std::span<const sim::Waypoint> route,
             const sim::Conditions& conditions = {}) {
    sim::Renderer renderer(building);
    const sim::CameraMount camera;
    const PassId pass{views.empty() ? 1 : views.back().pass.value + 1};
    for (const sim::Waypoint& robot : route) {
      const sim::Picture picture = renderer.Render(robot, camera, conditions);
      Frame frame{.depth_m = picture.depth_m, .pinhole = camera.Intrinsics()};
      cv::cvtColor(picture.color, frame.grey, cv::COLOR_BGR2GRAY);
      views.push_back({.id = {views.size()},
                       .pass = pass,
                       .source = fmt::format("pass-{}/{}", pass.value, views.size()),
                       .capture_time = std::chrono::milliseconds(std::lround(1000 * robot.time_s)),
                       .map_from_camera = camera.MapFromCamera(robot),
                       .pinhole = frame.pinhole});
      pictures.push_back(frame.grey);
      features.push_back(ExtractViewFeatures(frame));
    }
  }

  PassVerdict Check(float depth_scale = 0) const {
    return *CheckPass(Pointers(views), [&](ViewId id) {
      auto scaled = std::make_shared<ViewFeatures>(features[id.value]);
      for (float& depth_m : scaled->depths_m) depth_m *= depth_scale;
      return std::shared_ptr<const ViewFeatures>(scaled);
    });
  }

  std::vector<std::string> Clashes() const {
    return *FindClashingPasses(Pointers(views),
                               [&](const View& view) { return pictures[view.id.value]; });
  }

  template <typename Edit>
  Survey WithPoses(Edit edit) const {
    Survey edited = *this;
    for (View& view : edited.views) view.map_from_camera = edit(*view.map_from_camera);
    return edited;
  }

  Survey WithFocalLength(double scale) const {
    Survey edited = *this;
    for (View& view : edited.views) view.pinhole->fx = view.pinhole->fy *= scale;
    return edited;
  }

  std::vector<View> views;
  std::vector<cv::Mat1b> pictures;
  std::vector<ViewFeatures> features;
};

const sim::Building& Site() {
  static const sim::Building kBuilding = *sim::Building::Create({.places = 4});
  return kBuilding;
}

const Survey& OneLap() {
  static const Survey kSurvey = [] {
    Survey survey;
    survey.Drive(Site(), Lap(Site()));
    return survey;
  }();
  return kSurvey;
}

// As a particle filter reports them: off by 5 cm and 1 degree, anew in each frame.
Survey Jittered(const Survey& survey) {
  cv::RNG random(1);
  return survey.WithPoses([&](Rigid3 pose) {
    pose.rotation = RotationFromAxisAngle({0, 0, random.gaussian(kDegree)}) * pose.rotation;
    for (const int axis : {0, 1}) pose.translation[axis] += random.gaussian(0.05);
    return pose;
  });
}

Rigid3 Inverted(const Rigid3& pose) { return pose.Inverse(); }
Rigid3 WithBodyAxes(const Rigid3& pose) {
  return pose * Rigid3::FromQuaternion({0.5, -0.5, 0.5, 0.5}, {});
}
Rigid3 WithOpenGlAxes(const Rigid3& pose) {
  return pose * Rigid3::FromQuaternion({1, 0, 0, 0}, {});
}
Rigid3 WithWFirst(const Rigid3& pose) {
  const cv::Vec4d q = pose.Quaternion();
  return Rigid3::FromQuaternion({q[3], q[0], q[1], q[2]}, pose.translation);
}

auto Is(Fit fit, const ::testing::Matcher<std::string>& finding) {
  return AllOf(::testing::Field(&PassVerdict::fit, fit),
               ::testing::Field(&PassVerdict::finding, finding));
}
auto Contradicted(const std::string& words) { return Is(Fit::kContradicted, HasSubstr(words)); }

TEST(CheckPass, AcceptsTrueAndJitteredPosesWithOrWithoutDepth) {
  for (const float depth_scale : {0.0F, 1.0F}) {
    EXPECT_THAT(OneLap().Check(depth_scale), Is(Fit::kConsistent, IsEmpty()));
    EXPECT_THAT(Jittered(OneLap()).Check(depth_scale), Is(Fit::kConsistent, IsEmpty()));
  }
}

TEST(CheckPass, NamesTheConventionThatWouldFit) {
  for (const Survey& survey : {OneLap(), Jittered(OneLap())}) {
    EXPECT_THAT(survey.WithPoses(Inverted).Check(), Contradicted("with --invert-poses."));
    EXPECT_THAT(survey.WithPoses(WithWFirst).Check(),
                Contradicted("with --quaternion-order wxyz."));
    EXPECT_THAT(survey.WithPoses(WithBodyAxes).Check(), Contradicted("with --pose-axes body."));
    EXPECT_THAT(survey.WithPoses(WithOpenGlAxes).WithPoses(Inverted).WithPoses(WithWFirst).Check(),
                Contradicted("with --quaternion-order wxyz --invert-poses --pose-axes opengl."));
  }
}

TEST(CheckPass, NamesTheUnitOfDepthOrPoses) {
  EXPECT_THAT(OneLap().Check(5), Contradicted("--range-unit 0.0002;"));
  const Survey in_millimetres = OneLap().WithPoses(
      [](const Rigid3& pose) { return Rigid3{pose.rotation, 1000 * pose.translation}; });
  EXPECT_THAT(in_millimetres.Check(1), Contradicted("--pose-unit 0.001"));
  EXPECT_THAT(in_millimetres.Check(), Contradicted("--pose-unit 0.001"));
}

TEST(CheckPass, FailsOnlyAPlainlyWrongFocalLength) {
  EXPECT_THAT(OneLap().WithFocalLength(2).Check(),
              Is(Fit::kContradicted, ContainsRegex("is 0.(49|50|51) times.*--calibration")));
  EXPECT_THAT(OneLap().WithFocalLength(1.08).Check(1),
              Is(Fit::kConsistent, HasSubstr("focal length")));
}

TEST(CheckPass, MeasuresAClockOffset) {
  Survey late = OneLap();
  for (std::size_t i = late.views.size() - 1; i >= 3; --i) {  // Three frames are 1.5 s.
    late.views[i].map_from_camera = late.views[i - 3].map_from_camera;
  }
  EXPECT_THAT(late.Check(), Is(Fit::kContradicted, ContainsRegex("--time-offset 1.(49|50|51)")));
}

TEST(CheckPass, NamesATiltThatThePosesLack) {
  const Rigid3 tilt{.rotation = RotationFromAxisAngle({30 * kDegree, 0, 0})};
  EXPECT_THAT(OneLap().WithPoses([&](const Rigid3& pose) { return pose * tilt; }).Check(),
              Contradicted("tilted by 30 degrees"));
}

TEST(CheckPass, OffersNoOptionForPosesThatNeverMove) {
  EXPECT_THAT(OneLap().WithPoses([](const Rigid3&) { return Rigid3{}; }).Check(),
              Is(Fit::kContradicted, Not(HasSubstr("Send it again"))));
}

TEST(CheckPass, AcceptsATurnOnTheSpotWhoseJitterLooksLikeTravel) {
  std::vector<sim::Waypoint> turn(40, Lap(Site())[8]);
  for (int i = 0; i < 40; ++i) {
    turn[i].heading += 0.15F * static_cast<float>(i);
    turn[i].time_s = 0.5 * i;
  }
  Survey survey;
  survey.Drive(Site(), turn);
  EXPECT_EQ(Jittered(survey).Check(1).fit, Fit::kConsistent);
}

TEST(CheckPass, LeavesAParkedCameraUntested) {
  Survey parked;
  parked.Drive(Site(), std::vector(10, Lap(Site())[8]));
  EXPECT_EQ(Jittered(parked).Check(1).fit, Fit::kUntested);
}

TEST(CheckPass, PassesOnAFailureToRead) {
  const auto verdict =
      CheckPass(Pointers(OneLap().views), [](ViewId) { return absl::DataLossError("damaged"); });
  EXPECT_TRUE(absl::IsDataLoss(verdict.status()));
}

TEST(FindClashingPasses, NamesAnotherFloorAtTheSameCoordinates) {
  const sim::Building upstairs = *sim::Building::Create({.seed = 2, .places = 4});
  Survey floors = OneLap();
  const std::size_t lap = floors.views.size();
  floors.Drive(upstairs, Lap(upstairs));
  for (std::size_t i = lap; i < floors.views.size(); ++i) {
    floors.views[i].map_from_camera = floors.views[i % lap].map_from_camera;
  }
  EXPECT_THAT(floors.Clashes(), ElementsAre(ContainsRegex("pass-1/.* and pass-2/.* two floors")));

  for (std::size_t i = lap; i < floors.views.size(); ++i) {
    floors.views[i].map_from_camera->translation[2] += 3;
  }
  EXPECT_THAT(floors.Clashes(), IsEmpty());
}

TEST(FindClashingPasses, TakesANightPassForTheSameFloor) {
  for (const float exposure : {1.0F, 0.05F}) {
    Survey survey = OneLap();
    survey.Drive(Site(), *PlanRoute(Site(), {.seed = 2}),
                 {.seed = 2, .daylight = 0, .exposure = exposure, .people_per_place = 1});
    EXPECT_THAT(survey.Clashes(), IsEmpty());
  }
}

TEST(FindPassesOffGrid, CountsThePosesOutsideATurnedGrid) {
  // It covers x from -1 to 0, and y from 0 to 5.
  const Grid grid{.width = 10,
                  .height = 2,
                  .resolution_m = 0.5,
                  .map_from_grid = Rigid3::FromPlanar(0, 0, 90 * kDegree)};
  std::vector<View> views = {{.source = "in", .map_from_camera = Rigid3::FromPlanar(-0.5, 4, 0)}};
  EXPECT_THAT(FindPassesOffGrid(Pointers(views), grid), IsEmpty());
  views.push_back({.source = "out", .map_from_camera = Rigid3::FromPlanar(4, 0.5, 0)});
  EXPECT_THAT(
      FindPassesOffGrid(Pointers(views), grid),
      ElementsAre(AllOf(HasSubstr("out at (4.0, 0.5)"), HasSubstr("1 of its recording's 2"))));
}

}  // namespace
}  // namespace wayfix
