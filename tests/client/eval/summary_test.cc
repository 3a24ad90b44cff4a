#include "client/eval/summary.h"

#include <gmock/gmock.h>

#include "client/eval/figures.h"
#include "client/eval/report.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// A frame of `truth` (empty for off the map), answered as `answer`. From 0.6 up it is a fix.
Trial Answer(const std::string& truth, const std::string& answer, double probability) {
  return {.truth = truth.empty() ? Truth::kUnmapped : Truth::kMapped,
          .true_place = truth,
          .localized = probability >= 0.6,
          .best_place = answer,
          .probability = probability,
          .right = truth == answer};
}

std::vector<Trial> Drive() {
  return {Answer("a", "a", 0.95),
          Answer("a", "b", 0.85),
          Answer("b", "b", 0.75),
          Answer("b", "b", 0.45),
          Answer("", "a", 0.65),
          Answer("", "a", 0.05),
          Trial{.localized = true, .best_place = "a", .probability = 1}};
}

TEST(Summary, CountsMappedAndUnmappedFramesApartAndUnlabelledNotAtAll) {
  const Summary summary = Summarize(Drive());
  EXPECT_EQ(summary.unlabelled, 1);
  EXPECT_EQ(summary.place_accuracy, (Share{3, 4}));
  EXPECT_EQ(summary.localized, (Share{3, 4}));
  EXPECT_EQ(summary.right_fixes, (Share{2, 4}));
  EXPECT_EQ(summary.wrong_fixes, (Share{1, 3}));
  EXPECT_EQ(summary.false_fixes, (Share{1, 2}));
  EXPECT_EQ(summary.Confused("a", "b"), 1);
  EXPECT_EQ(summary.Confused("b", "a"), 0);
}

TEST(Summary, TracesPrecisionAgainstRecall) {
  const Summary summary = Summarize(Drive());
  // The right answers rank first, third and fifth, and each is a quarter of the mapped frames.
  EXPECT_NEAR(summary.average_precision, (1 + 2.0 / 3 + 3.0 / 5) / 4, 1e-12);
  EXPECT_EQ(summary.recall_at_full_precision, 0.25);
}

TEST(Summary, GivesNoCreditForLuckAmongEqualProbabilities) {
  const Summary summary = Summarize(std::vector{Answer("a", "a", 1), Answer("a", "b", 1)});
  EXPECT_EQ(summary.recall_at_full_precision, 0);
  EXPECT_EQ(summary.average_precision, 0.25);
}

TEST(Summary, WeighsCalibrationGapsByTheirFrames) {
  const Summary summary = Summarize(std::vector{Answer("a", "a", 0.92), Answer("a", "a", 0.94),
                                                Answer("a", "b", 0.96), Answer("a", "b", 0.2)});
  EXPECT_NEAR(summary.calibration_error, 0.75 * (0.94 - 2.0 / 3) + 0.25 * 0.2, 1e-12);
}

TEST(Summary, CountsFramesUntilTheFirstRightFix) {
  std::vector trials = {Answer("a", "a", 0.9), Answer("b", "a", 0.9), Answer("b", "b", 0.3),
                        Answer("b", "b", 0.9), Answer("c", "b", 0.2)};
  for (const int i : {0, 1, 4}) trials[i].starts_afresh = true;
  const Recovery recovery = Summarize(trials).recovery;
  EXPECT_EQ(recovery.recovered, (Share{2, 3}));
  EXPECT_EQ(recovery.mean_frames, 1);
  EXPECT_EQ(recovery.most_frames, 2);
}

TEST(Summary, GivesRecallVotesAndLatency) {
  std::vector<Trial> trials(10, Answer("a", "a", 0.9));
  for (int i = 0; i < 10; ++i) {
    trials[i].best_view = "day/1.jpg";
    if (i > 0) trials[i].right_view_rank = i;
    trials[i].vote_leader = i < 7 ? "a" : "b";
    trials[i].unanimous = i < 6;
    trials[i].latency_ms = 10 - i;
  }
  const Summary summary = Summarize(trials);
  EXPECT_EQ(summary.recall_at.at(1), (Share{1, 10}));
  EXPECT_EQ(summary.recall_at.at(5), (Share{5, 10}));
  EXPECT_EQ(summary.recall_at.at(10), (Share{9, 10}));
  EXPECT_EQ(summary.wrong_when_unanimous, (Share{0, 6}));
  EXPECT_EQ(summary.wrong_when_split, (Share{3, 4}));
  EXPECT_EQ(summary.latency_ms.p50, 5);
  EXPECT_EQ(summary.latency_ms.p90, 9);
  EXPECT_EQ(summary.latency_ms.p99, 10);
  EXPECT_THAT(SummaryToJson(summary), HasSubstr(R"("vote_accuracy":{"count":7,"total":10})"));
}

TEST(Summary, ScoresTheTrackedPoseAgainstItsOwnSigma) {
  std::vector<Trial> trials(4, {.has_true_pose = true, .tracked_sigma_m = 0.2});
  trials[1].tracked_error = {.distance_m = 0.1, .angle_deg = 1};
  trials[2].tracked_error = {.distance_m = 0.5, .angle_deg = 6};
  trials[3].tracked_error = {.distance_m = 0.7, .angle_deg = 2};
  const Summary summary = Summarize(trials);
  EXPECT_EQ(summary.tracked, (Share{3, 4}));
  EXPECT_EQ(summary.tracked_within_1m_5deg, (Share{2, 4}));
  EXPECT_EQ(summary.tracked_beyond_3_sigma, (Share{1, 3}));
  EXPECT_EQ(summary.tracked_error_m.p50, 0.5);
}

TEST(Summary, GroupsFailuresByReasonWhateverPlacesAndNumbersTheyName) {
  std::vector<Trial> trials(3, Answer("a", "a", 0.1));
  trials[0].reason = "the map's points are too few";
  trials[1].reason = "it resembles 'hall', but only 3 of the map's points fit";
  trials[2].reason = "it resembles 'Bob's room', but only 12 of the map's points fit";
  trials.push_back(Answer("", "a", 0.1));
  trials.push_back(Answer("a", "b", 0.9));
  trials.back().mistake = "names the wrong place";

  const std::vector<FailureGroup> groups = Summarize(trials).failures;

  ASSERT_EQ(groups.size(), 3);
  EXPECT_TRUE(groups[0].wrong_fixes);
  EXPECT_THAT(groups[1].trials, ElementsAre(1, 2));
  EXPECT_THAT(groups[2].trials, ElementsAre(0));
}

TEST(Report, ShowsWrongFixesBeforeWrongGuessesAndNoRefusalOffTheMap) {
  std::vector<Trial> trials = Drive();
  trials.push_back(Answer("a", "b", 0.5));
  EXPECT_THAT(FindWorstMistakes(trials, 9), ElementsAre(1, 4, 7));
  EXPECT_THAT(FindWorstMistakes(trials, 1), ElementsAre(1));
}

TEST(Report, KeepsNamesAsTextInHtmlAndCsv) {
  Trial trial = Answer("<script>", R"(=1+"2")", 0.9);
  trial.source = R"("><script>)";
  trial.true_position = cv::Vec3d();
  Trial miss = trial;
  miss.localized = false;
  miss.reason = "it resembles '<script>'";
  const std::vector trials = {trial, miss};
  v1::Topology topology;
  topology.add_places()->set_name("<script>");
  for (const double x : {0, 5, 9}) topology.mutable_places(0)->add_outline()->set_x(x);
  const std::string html =
      RenderReport("<script>", trials, Summarize(trials), PlanChart(topology, {}, trials),
                   {{Mistake{trial, "JPEG"}}});
  EXPECT_THAT(html, Not(HasSubstr("<script")));
  EXPECT_THAT(html, HasSubstr("&lt;script&gt;"));
  EXPECT_THAT(html, HasSubstr("data:image/jpeg;base64,SlBFRw=="));
  EXPECT_THAT(RenderCsv(trials), HasSubstr(R"(,"'=1+""2""",)"));
}

}  // namespace
}  // namespace wayfix::client
