#include "server/store/rocks_records.h"

#include <chrono>
#include <random>
#include <thread>

#include "common/files.h"
#include "server/store/blobs.h"
#include "server/store/catalog.h"
#include "tests/server/store/fragile_disk.h"
#include "tests/support/expect.h"
#include "tests/support/memory_records.h"
#include "tests/support/temp_folder.h"

namespace wayfix::testing {
namespace {

std::string Dump(const RecordReader& records, std::string_view prefix, std::string_view from = {}) {
  std::string dump;
  EXPECT_OK(records.Scan(prefix, from,
                         [&](std::string_view key, Version version, std::string_view value) {
                           dump += fmt::format("{}@{}={};", DescribeKey(key), version, value);
                           return true;
                         }));
  return dump;
}

class RocksTest : public ::testing::Test {
 protected:
  RocksTest() { EXPECT_OK(PublishMap(store_, *BeginMap(store_), "site", /*replace=*/false)); }

  absl::Status Put(const std::string& value) const {
    ChangeSet change(map_);
    change.Put(key_, value);
    return store_.log.CommitAndWait(std::move(change));
  }

  std::unique_ptr<Records> AfterPowerCut() {
    const std::filesystem::path survivor = folder_ / std::to_string(++cuts_);
    disk_.CutPower(folder_ / "data", survivor);
    return OpenRocksRecords(survivor).value();
  }

  const TempFolder folder_;
  FragileDisk disk_;
  OwnedStore owned_{OpenRocksRecords(folder_ / "data", {.env = &disk_}).value()};
  const Store store_ = owned_.store();
  const MapId map_{1};
  const std::string key_ = Key(map_, Kind::kGrid);
  int cuts_ = 0;
};

TEST_F(RocksTest, AReportedCommitSurvivesAPowerCutWithThePiecesBeforeIt) {
  ASSERT_OK_AND_ASSIGN(const auto blobs, BlobWriter::Begin(store_, map_));
  for (const std::string round : {"first", "second", "third"}) {
    ASSERT_OK_AND_ASSIGN(const PartId piece, blobs->Write(round + std::string(5000, 'x')));
    EXPECT_FALSE(ReadBlob(*AfterPowerCut(), map_, piece).ok()) << "the cut dropped nothing";

    ASSERT_OK(Put(round));
    const std::unique_ptr<Records> survivor = AfterPowerCut();
    EXPECT_EQ(survivor->Get(key_)->value, round);
    EXPECT_OK(ReadBlob(*survivor, map_, piece));
    EXPECT_EQ(ReadCatalog(*survivor)->at("site"), map_);
  }
}

TEST_F(RocksTest, ANearlyFullDiskRefusesWritesButLetsAMapBeDeleted) {
  disk_.free_bytes = 100 << 20;
  EXPECT_TRUE(FailsWith(Put("more"), "the disk is full: 100 MiB are free"));
  EXPECT_OK(UnpublishMap(store_, "site"));
  EXPECT_OK(EraseDebris(store_));
  EXPECT_EQ(store_.records().Get(Key(map_, Kind::kHead))->version, 0);
}

TEST_F(RocksTest, WritesResumeAfterTheDiskRanOutUnderOne) {
  ASSERT_OK(Put("before"));
  disk_.refuses_writes = true;
  EXPECT_TRUE(FailsWith(Put("during"), "the disk is full"));
  EXPECT_EQ(store_.records().Get(key_)->value, "before");

  disk_.refuses_writes = false;
  disk_.free_bytes = std::uint64_t{1} << 40;
  // RocksDB looks for room every five seconds.
  for (int tries = 0; !Put("after").ok(); ++tries) {
    ASSERT_LT(tries, 600);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  EXPECT_EQ(AfterPowerCut()->Get(key_)->value, "after");
}

TEST_F(RocksTest, AFolderInUseOrOfANewerFormatIsRefusedUntouched) {
  EXPECT_TRUE(FailsWith(OpenRocksRecords(folder_ / "data"), "is in use"));
  create_directory(folder_ / "newer");
  ASSERT_OK(WriteFile(folder_ / "newer/FORMAT", "3\n"));
  EXPECT_TRUE(FailsWith(OpenRocksRecords(folder_ / "newer"), "has format 3"));
  EXPECT_FALSE(exists(folder_ / "newer/rocksdb"));
}

TEST(RocksRecords, AgreeWithAPlainMapOnRandomWrites) {
  const TempFolder folder;
  const std::unique_ptr<Records> rocks =
      OpenRocksRecords(folder.path(), {.reserve_bytes = 0}).value();
  MemoryRecords plain;
  std::mt19937 random(1);
  for (Version version = 1; version < 600; ++version) {
    const MapId map{254 + random() % 3};  // The keys carry from one byte into the next.
    const Kind kind = random() % 2 == 0 ? Kind::kView : Kind::kLooks;
    const auto key = [&] { return Key(map, kind, ViewId{250 + random() % 10}); };
    const Write::Action action = random() % 100 == 0 ? Write::Action::kEraseMap
                                 : random() % 3 == 0 ? Write::Action::kDelete
                                                     : Write::Action::kPut;
    const std::array writes = {Write{action, key(), std::to_string(random()), version}};
    const std::string before = Dump(plain, Key(map, kind));
    const std::unique_ptr<const RecordReader> snapshot = rocks->Snapshot();
    ASSERT_OK(rocks->Apply(writes, /*sync=*/false));
    ASSERT_OK(plain.Apply(writes, /*sync=*/false));
    const std::string from = key();
    ASSERT_EQ(Dump(*rocks, Key(map, kind), from), Dump(plain, Key(map, kind), from));
    ASSERT_EQ(Dump(*snapshot, Key(map, kind)), before);
  }
}

}  // namespace
}  // namespace wayfix::testing
