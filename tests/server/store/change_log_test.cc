#include <thread>
#include <vector>

#include "server/store/blobs.h"
#include "server/store/catalog.h"
#include "tests/support/expect.h"
#include "tests/support/memory_records.h"

namespace wayfix::testing {
namespace {

class ChangeLogTest : public ::testing::Test {
 protected:
  ChangeLogTest() { EXPECT_OK(PublishMap(store_, *BeginMap(store_), "site", /*replace=*/false)); }

  ChangeSet Append(const std::string& text) const {
    ChangeSet change(map_);
    change.Put(key_, change.ReadAndExpect(store_.records(), key_)->value + text);
    return change;
  }
  std::string Stored() const { return store_.records().Get(key_)->value; }

  OwnedStore owned_;
  const Store store_ = owned_.store();
  const MapId map_{1};
  const std::string key_ = Key(map_, Kind::kGrid);
};

TEST_F(ChangeLogTest, TheSecondOfTwoWritersConflictsAndWritesNothing) {
  ChangeSet late = Append("b");
  late.Put(Key(map_, Kind::kLayout), "beside");
  ASSERT_OK(store_.log.CommitAndWait(Append("a")));
  EXPECT_TRUE(absl::IsAborted(store_.log.CommitAndWait(late)));
  EXPECT_EQ(Stored(), "a");
  EXPECT_EQ(store_.records().Get(Key(map_, Kind::kLayout))->version, 0);
}

TEST_F(ChangeLogTest, RepeatingAnIdDoesNothing) {
  const ChangeSet first = Append("a");
  ASSERT_OK(store_.log.CommitAndWait(first));
  ASSERT_OK(store_.log.CommitAndWait(Append("b")));
  EXPECT_OK(store_.log.CommitAndWait(first));
  EXPECT_EQ(Stored(), "ab");
}

TEST_F(ChangeLogTest, WritersThatShareABatchLoseNoUpdate) {
  {
    std::vector<std::jthread> writers(4);
    for (std::jthread& writer : writers) {
      writer = std::jthread([this] {
        for (int done = 0; done < 50;) done += store_.log.CommitAndWait(Append("x")).ok() ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(Stored(), std::string(200, 'x'));
}

TEST_F(ChangeLogTest, ADeletedMapTakesNoWritesAndItsIdIsNotReused) {
  ASSERT_OK(store_.log.CommitAndWait(Append("a")));
  ASSERT_OK(UnpublishMap(store_, "site"));
  ASSERT_OK(EraseDebris(store_));
  EXPECT_EQ(Stored(), "");
  EXPECT_TRUE(absl::IsNotFound(store_.log.CommitAndWait(Append("b"))));
  EXPECT_EQ(BeginMap(store_)->id, MapId{2});
}

TEST_F(ChangeLogTest, ADraftIsErasedOnlyOnceItIsAbandoned) {
  ASSERT_OK_AND_ASSIGN(DraftMap draft, BeginMap(store_));
  const auto exists = [&] { return store_.records().Get(Key(draft.id, Kind::kHead))->version > 0; };
  ASSERT_OK(EraseDebris(store_));
  EXPECT_TRUE(exists());
  draft.lease.reset();
  ASSERT_OK(EraseDebris(store_));
  EXPECT_FALSE(exists());
  EXPECT_FALSE(PublishMap(store_, draft, "late", /*replace=*/false).ok());
}

TEST_F(ChangeLogTest, UnusedBlobsAreSweptButNeverUnderTheirWriter) {
  ASSERT_OK_AND_ASSIGN(auto writer, BlobWriter::Begin(store_, map_));
  ASSERT_OK_AND_ASSIGN(const PartId id, writer->Write("pixels"));
  EXPECT_TRUE(absl::IsAborted(SweepBlobs(store_, map_)));
  EXPECT_EQ(*ReadBlob(store_.records(), map_, id), "pixels");

  ChangeSet publication = Append("refers to it");
  writer->Protect(publication);
  writer.reset();
  ASSERT_OK(SweepBlobs(store_, map_));
  EXPECT_TRUE(FailsWith(ReadBlob(store_.records(), map_, id), "is missing"));
  EXPECT_TRUE(absl::IsAborted(store_.log.CommitAndWait(publication)));
}

}  // namespace
}  // namespace wayfix::testing
