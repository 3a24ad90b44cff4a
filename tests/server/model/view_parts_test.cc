#include "server/model/view_parts.h"

#include <cmath>

#include "tests/server/place/views/sketched_route.h"
#include "tests/support/expect.h"
#include "tests/support/memory_part_store.h"

namespace wayfix {
namespace {

Patches TwoPatches() {
  return {.grid = {40, 30, 19.5F, 14.5F, 37},
          .positions = {{1, 2}, {39, 29}},
          .descriptors = std::vector<std::int8_t>(std::size_t{2} * kPatchDimensions, -7),
          .rarities = {0.25F, 1}};
}

TEST(StoredPatches, ComeBackAsTheyWere) {
  const std::string bytes = SerializePatches(TwoPatches());

  ASSERT_OK_AND_ASSIGN(const Patches patches, ParsePatches(bytes));

  EXPECT_EQ(patches.positions, TwoPatches().positions);
  EXPECT_EQ(SerializePatches(patches), bytes);
  EXPECT_TRUE(ParsePatches(SerializePatches({})).ok()) << "a blank picture has no patches";
}

TEST(StoredPatches, AreRefusedWhereverTheyAreCut) {
  const std::string bytes = SerializePatches(TwoPatches());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(absl::IsDataLoss(ParsePatches(bytes.substr(0, size)).status())) << size;
  }
}

TEST(StoredPatches, AreRefusedWithUnequalCountsOrAnImpossibleCamera) {
  std::vector damaged(3, TwoPatches());
  damaged[0].positions.pop_back();
  damaged[1].descriptors.pop_back();
  damaged[2].grid.focal = NAN;
  for (const Patches& patches : damaged) {
    EXPECT_TRUE(absl::IsDataLoss(ParsePatches(SerializePatches(patches)).status()));
  }
}

class StoredViewIndex : public ::testing::Test {
 protected:
  void SetUp() override {
    sketch_.AddPass(std::vector<std::uint64_t>(300, 1));  // Two runs of records.
    sketch_.MakeAlike(299, 4);
    sketch_.records[299].patches = Digest::Of("patches");
    ASSERT_TRUE(WriteViewEncoder(sketch_.Index().encoder(), *parts_, manifest_).ok());
    ASSERT_TRUE(WriteViewRecords(sketch_.records, *parts_, manifest_).ok());
  }

  absl::StatusOr<ViewIndex> Load(const Manifest& manifest) const {
    return LoadViewIndex(manifest, sketch_.views, {parts_, nullptr});
  }

  testing::SketchedRoute sketch_;
  std::shared_ptr<PartStore> parts_ = std::make_shared<testing::MemoryPartStore>();
  Manifest manifest_;
};

TEST_F(StoredViewIndex, KeepsItsRecords) {
  ASSERT_OK_AND_ASSIGN(const auto records, ReadViewRecords(manifest_, *parts_));

  ASSERT_EQ(records.size(), 300);
  const auto fields = [](const ViewRecord& record) {
    return std::tie(record.id, record.patches, record.code, record.survey.chance,
                    record.survey.previous_score, record.survey.lookalikes,
                    record.survey.lookalike_scores);
  };
  EXPECT_TRUE(std::ranges::equal(records, sketch_.records, {}, fields, fields));
  EXPECT_TRUE(Load(manifest_).ok());
}

TEST_F(StoredViewIndex, NamesAPartThatIsCutTooLongOrOfAnotherKind) {
  for (const char* prefix : {"views/encoder", "views/records/"}) {
    const auto& [name, id] = *manifest_.parts.lower_bound(prefix);
    const std::string bytes = parts_->Read(id).value();
    for (const std::string& wrong :
         {std::string(), bytes.substr(0, bytes.size() - 1), bytes + "x", SerializePatches({})}) {
      Manifest damaged = manifest_;
      damaged.parts[name] = parts_->Write(wrong).value();

      const auto index = Load(damaged);

      EXPECT_TRUE(absl::IsDataLoss(index.status()));
      EXPECT_TRUE(testing::FailsWith(index, name));
    }
  }
}

}  // namespace
}  // namespace wayfix
