#include "server/evidence/evidence.h"

#include <random>

#include <gtest/gtest.h>

namespace wayfix {
namespace {

using enum Measurement::Pose;

// llr = -3 + 2 compared + 4 margin - 2 missing + log odds, and a pose's log odds are its log
// inliers plus 3 if it follows the last.
EvidenceModel SimpleModel() {
  EvidenceModel model;
  for (EvidenceModel::StationNetwork& station : model.stations) {
    station.weights(kTermCount, 0) = -3;
    station.weights(kCompared, 0) = 2;
    station.weights(kPoseMissing, 0) = -2;
    station.weights(kPoseLogOdds, 0) = 1;
  }
  model.stations[0].weights(kMargin, 0) = 4 * 3;  // The other two leave it out.
  model.pose.weights(kLogInliers, 0) = 1;
  model.pose.weights(kFollowsLast, 0) = 3;
  return model;
}

Measurement WithMargin(float margin, Measurement::Pose pose, float log_inliers = 0) {
  Measurement measurement{.station = 7, .pose = pose};
  measurement.appearance[kCompared] = 1;
  measurement.appearance[kMargin] = margin;
  measurement.pose_cues[kLogInliers] = log_inliers;
  return measurement;
}

TEST(Network, IsALinearPartPlusSaturatingUnits) {
  // f = 1 + 2x - y + 10 s(0.25 + 0.5 y), and s(0.75) = 0.6.
  const Network<2, 1> network{{2, 0, -1, 0.5F, 1, 0.25F, 0, 10}};
  EXPECT_NEAR(network(std::array{3.0F, 1.0F}), 6 + 6, 1e-6);
}

TEST(Evidence, WeighsEachStationAndThoseThatWereNotCompared) {
  const Evidence evidence = SimpleModel().Weigh(std::array{WithMargin(1.5, kMissing)});

  EXPECT_EQ(evidence.stations.at(0).station, 7);
  EXPECT_DOUBLE_EQ(evidence.stations.at(0).log_ratio, -3 + 2 + 4 * 1.5 - 2);
  EXPECT_DOUBLE_EQ(evidence.elsewhere, -3);
}

TEST(Evidence, TwoCertainPosesCountAlike) {
  EXPECT_EQ(SimpleModel().TermsOf(WithMargin(1, kVerified, 9)),
            SimpleModel().TermsOf(WithMargin(1, kVerified, 14)));
}

TEST(Evidence, APoseIsAlsoJudgedWithoutTheOneBefore) {
  Measurement measurement = WithMargin(1, kVerified, 1);
  measurement.pose_cues[kFollowsLast] = 1;
  EXPECT_EQ(SimpleModel().TermsOf(measurement)[kPoseLogOdds], 4);
  EXPECT_EQ(SimpleModel().TermsOf(measurement)[kPoseLogOddsAlone], 1);
}

TEST(Evidence, InTheFittedModelABetterMatchNeverCountsForLess) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> value(-1, 2);
  for (int trial = 0; trial < 200; ++trial) {
    Terms terms;
    for (float& term : terms) term = value(random);
    for (const int better :
         std::array<int, 6>{kMargin, kLead, kScore, kCoverage, kAdvance, kPoseLogOdds}) {
      Terms improved = terms;
      improved[better] += 0.5F;
      ASSERT_GE(FittedEvidence().LogRatioOf(improved), FittedEvidence().LogRatioOf(terms) - 1e-4)
          << better;
    }
  }
}

}  // namespace
}  // namespace wayfix
