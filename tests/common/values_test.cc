#include <numbers>

#include "common/files.h"
#include "common/geometry.h"
#include "common/lru_cache.h"
#include "common/parameters.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace wayfix::testing {
namespace {

TEST(Rigid3, TurnsThenShifts) {
  const Rigid3 pose = Rigid3::FromPlanar(1, 2, std::numbers::pi / 2);
  EXPECT_LT(cv::norm(pose * cv::Vec3d(1, 0, 0) - cv::Vec3d(1, 3, 0)), 1e-12);
  EXPECT_LT(cv::norm(pose.Inverse() * cv::Vec3d(1, 3, 0) - cv::Vec3d(1, 0, 0)), 1e-12);
}

TEST(Rigid3, KeepsAnyQuaternion) {
  cv::RNG random(1);
  for (int trial = 0; trial < 200; ++trial) {
    cv::Vec4d xyzw;
    random.fill(xyzw, cv::RNG::NORMAL, 0, 1);
    EXPECT_NEAR(std::abs(Rigid3::FromQuaternion(xyzw, {}).Quaternion().dot(cv::normalize(xyzw))), 1,
                1e-9);
  }
}

TEST(UncertainPose, DoubtAboutYawMovesAPointAheadSideways) {
  const UncertainPose camera{{}, cv::Matx66d::diag({0, 0, 0, 0, 0, 0.01})};
  const UncertainPose base = camera * Rigid3{.translation = {2, 0, 0}};
  EXPECT_DOUBLE_EQ(base.covariance(0, 0), 0);
  EXPECT_DOUBLE_EQ(base.covariance(1, 1), 0.04);  // 2 m squared, times 0.01.
  EXPECT_DOUBLE_EQ(base.covariance(1, 5), 0.02);
}

TEST(LruCache, DropsWhatWasUsedLongestAgo) {
  LruCache<int, int> cache(20);
  for (const int key : {1, 2}) cache.Put(key, std::make_shared<int>(key), 10);
  cache.Find(1);
  cache.Put(3, std::make_shared<int>(3), 10);
  EXPECT_EQ(cache.Find(2), nullptr);
  EXPECT_EQ(*cache.Find(1), 1);
  EXPECT_EQ(cache.usage().bytes, 20);
}

TEST(Parameters, NameTheValueOrTheNamesThatExist) {
  const auto read = [](Parameters given) -> absl::StatusOr<int> {
    ParameterReader reader(std::move(given));
    int words = 200;
    reader.Read("words", words, 2, 999);
    RETURN_IF_ERROR(reader.Finish());
    return words;
  };
  EXPECT_EQ(*read({}), 200);
  EXPECT_EQ(*read({{"words", "300"}}), 300);
  EXPECT_TRUE(
      FailsWith(read({{"words", "1"}}), "words is '1'; must be a whole number from 2 to 999"));
  EXPECT_TRUE(FailsWith(read({{"wrods", "1"}}), "no parameter 'wrods'; the names are words"));
}

TEST(Files, SecretsAreTheirOwnersAlone) {
  using std::filesystem::perms;
  const TempFolder folder;
  ASSERT_OK(WriteFile(folder / "key", "old"));
  ASSERT_OK(WriteFile(folder / "key", "new", {.secret = true}));
  EXPECT_EQ(*ReadFile(folder / "key"), "new");
  EXPECT_EQ(status(folder / "key").permissions(), perms::owner_read | perms::owner_write);
}

}  // namespace
}  // namespace wayfix::testing
