#include "server/store/landmark_records.h"
#include "server/store/layout_records.h"
#include "tests/support/expect.h"
#include "tests/support/memory_records.h"

namespace wayfix::testing {
namespace {

constexpr MapId kMap{1};
const Rigid3 kFarAway{.translation = {2e12, 0, 0}};

TEST(ReadableRecords, ALayoutThatReadingWouldRefuseIsNotWritten) {
  ChangeSet change(kMap);
  EXPECT_TRUE(
      FailsWith(PutView({.view = {.id = {7}, .map_from_camera = kFarAway}}, change), "view 7"));
  EXPECT_TRUE(FailsWith(PutPlace({.id = {1}, .outline = {{0, 0}, {1, 0}, {2e12, 1}}}, change),
                        "its outline"));
  EXPECT_TRUE(FailsWith(PutGrid({1, 1, 0.05, kFarAway, {0}}, change), "its pose"));
  EXPECT_TRUE(change.writes.empty());
}

TEST(ReadableRecords, ALandmarkThatReadingWouldRefuseIsNotWritten) {
  const Landmark landmark{.id = {7}};
  const LandmarkChanges changes{.updates = {{landmark, Realigned(landmark, kFarAway)}}};
  ChangeSet change(kMap);
  EXPECT_TRUE(FailsWith(WriteLandmarkChanges(MemoryRecords(), changes, {}, change),
                        "landmark 7 cannot be stored"));
  EXPECT_TRUE(change.writes.empty());
}

}  // namespace
}  // namespace wayfix::testing
