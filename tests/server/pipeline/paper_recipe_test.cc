#include "server/pipeline/paper_recipe.h"

#include <gtest/gtest.h>

namespace wayfix {
namespace {

TEST(SummarizeVotes, FewerThanEveryVoteIsAmbiguous) {
  PlaceAnswer answer{.votes = {{{7}, 1}, {{8}, 1}, {{9}, 1}}, .possible_votes = 2};
  SummarizeVotes(answer);
  EXPECT_EQ(answer.status, FrameStatus::kAmbiguous);

  answer = {.votes = {{{7}, 2}, {{8}, 1}, {{9}, 0}}, .possible_votes = 2};
  SummarizeVotes(answer);
  EXPECT_EQ(answer.place, PlaceId{7});
}

}  // namespace
}  // namespace wayfix
