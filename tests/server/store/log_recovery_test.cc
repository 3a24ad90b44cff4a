#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "common/files.h"
#include "server/store/keys.h"
#include "server/store/rocks_records.h"
#include "tests/server/store/fragile_disk.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace wayfix::testing {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> LogsOf(const fs::path& folder) {
  std::vector<fs::path> logs;
  for (const fs::path& file : fs::directory_iterator(folder / "rocksdb")) {
    if (file.extension() == ".log") logs.push_back(file);
  }
  std::ranges::sort(logs);
  return logs;
}

void FlipBit(const fs::path& file, std::size_t offset) {
  std::string bytes = ReadFile(file).value();
  bytes.at(offset) ^= 4;
  ASSERT_OK(WriteFile(file, bytes));
}

std::string KeyOf(Version number) { return Key(MapId{1}, Kind::kView, ViewId{number}); }

class LogRecoveryTest : public ::testing::Test {
 protected:
  absl::Status Put(bool sync, std::size_t bytes = 100) {
    const Version number = written_ + 1;
    const std::array writes = {
        Write{Write::Action::kPut, KeyOf(number), std::string(bytes, 'x'), number}};
    absl::Status status = records_->Apply(writes, sync);
    if (status.ok()) written_ = number;
    return status;
  }

  // A copy of the folder as a kill would leave it.
  fs::path AfterKill() {
    fs::remove_all(folder_ / "killed");
    fs::create_directory(folder_ / "killed");
    for (const char* name : {"FORMAT", "SYNCED", "rocksdb"}) {
      if (exists(data_ / name)) fs::copy(data_ / name, folder_ / "killed" / name);
    }
    return folder_ / "killed";
  }

  static bool Holds(const Records& records, Version number) {
    return records.Get(KeyOf(number))->version == number;
  }

  const TempFolder folder_;
  const fs::path data_ = folder_ / "data";
  FragileDisk disk_;
  std::unique_ptr<Records> records_ = OpenRocksRecords(data_, {.env = &disk_}).value();
  Version written_ = 0;
};

TEST_F(LogRecoveryTest, DamageIsRefusedUpToTheLastSyncedByteAndForgivenAfterIt) {
  for (int i = 0; i < 3; ++i) ASSERT_OK(Put(/*sync=*/true));
  const std::size_t synced = file_size(LogsOf(data_).back());
  for (int i = 0; i < 2; ++i) ASSERT_OK(Put(/*sync=*/false));
  const std::size_t size = file_size(LogsOf(data_).back());

  for (const std::size_t offset : {std::size_t{0}, std::size_t{5}, synced / 3, synced / 2,
                                   synced - 1, synced, synced + 5, synced + 50, size - 1}) {
    for (const bool cut : {false, true}) {
      SCOPED_TRACE(fmt::format("{} at {} of {}", cut ? "cut" : "flip", offset, synced));
      const fs::path killed = AfterKill();
      if (cut) {
        resize_file(LogsOf(killed).back(), offset);
      } else {
        FlipBit(LogsOf(killed).back(), offset);
      }
      const auto reopened = OpenRocksRecords(killed);
      if (offset < synced) {
        EXPECT_TRUE(absl::IsDataLoss(reopened.status()));
        EXPECT_TRUE(FailsWith(reopened, "was synced up to write 3"));
      } else {
        ASSERT_OK(reopened);
        EXPECT_TRUE(Holds(**reopened, 3));
      }
    }
  }
}

TEST_F(LogRecoveryTest, AnOlderLogThatIsRemovedIsNoticedThoughTheNewestIsWhole) {
  // Filling the small records' buffer begins a new log, and the large records keep the old one.
  const std::array large = {Write{Write::Action::kPut, Key(MapId{1}, Kind::kBlob), "pixels", 1}};
  ASSERT_OK(records_->Apply(large, /*sync=*/true));
  while (LogsOf(data_).size() < 2) ASSERT_OK(Put(/*sync=*/true, 1 << 20));
  while (records_->usage().used_bytes == 0) std::this_thread::yield();
  ASSERT_OK(Put(/*sync=*/true));
  ASSERT_OK(OpenRocksRecords(AfterKill()));

  const fs::path killed = AfterKill();
  fs::remove(LogsOf(killed).front());
  EXPECT_TRUE(FailsWith(OpenRocksRecords(killed), "is damaged, cut short or missing"));
}

TEST_F(LogRecoveryTest, OneTornSlotOfTheMarkIsForgivenButNotAMissingMark) {
  for (int i = 0; i < 2; ++i) ASSERT_OK(Put(/*sync=*/true));
  FlipBit(AfterKill() / "SYNCED", 3);
  EXPECT_OK(OpenRocksRecords(folder_ / "killed"));
  fs::remove(AfterKill() / "SYNCED");
  EXPECT_TRUE(FailsWith(OpenRocksRecords(folder_ / "killed"), "SYNCED is missing"));
}

TEST_F(LogRecoveryTest, AfterATornSlotTheOnlyWholeOneIsNotOverwritten) {
  constexpr std::size_t kSlotBytes = 4096;
  for (const std::size_t torn : {std::size_t{0}, kSlotBytes}) {
    records_.reset();
    FlipBit(data_ / "SYNCED", torn + 3);
    const std::size_t whole = kSlotBytes - torn;
    const std::string before = ReadFile(data_ / "SYNCED")->substr(whole, kSlotBytes);
    ASSERT_OK_AND_ASSIGN(records_, OpenRocksRecords(data_));
    ASSERT_OK(Put(/*sync=*/true));
    EXPECT_TRUE(ReadFile(data_ / "SYNCED")->substr(whole, kSlotBytes) == before) << torn;
  }
}

TEST_F(LogRecoveryTest, ANewDatabaseDoesNotInheritAnOldMark) {
  for (int i = 0; i < 3; ++i) ASSERT_OK(Put(/*sync=*/true));
  records_.reset();
  fs::remove_all(data_ / "rocksdb");
  fs::remove(data_ / "FORMAT");
  ASSERT_OK(OpenRocksRecords(data_));
  EXPECT_OK(OpenRocksRecords(data_));
}

TEST_F(LogRecoveryTest, ATailThatSurvivedAKillAlsoSurvivesAPowerCutAfterTheNextStart) {
  ASSERT_OK(Put(/*sync=*/true, 2 << 20));
  ASSERT_OK(Put(/*sync=*/false));
  // With so little room, neither the stop nor the start flushes the log.
  disk_.free_bytes = 2 << 20;
  records_.reset();
  ASSERT_OK_AND_ASSIGN(records_, OpenRocksRecords(data_, {.env = &disk_}));
  const std::array deletion = {Write{Write::Action::kDelete, KeyOf(1)}};
  ASSERT_OK(records_->Apply(deletion, /*sync=*/true));

  disk_.CutPower(data_, folder_ / "cut");
  ASSERT_OK_AND_ASSIGN(const auto reopened, OpenRocksRecords(folder_ / "cut"));
  EXPECT_FALSE(Holds(*reopened, 1));
  EXPECT_TRUE(Holds(*reopened, 2));
}

TEST_F(LogRecoveryTest, WritesResumeAfterTheFirstInALogFailed) {
  disk_.refuses_writes = true;
  EXPECT_TRUE(FailsWith(Put(/*sync=*/true), "the disk is full"));
  disk_.refuses_writes = false;
  disk_.free_bytes = std::uint64_t{1} << 40;
  // RocksDB looks for room every five seconds.
  for (int tries = 0; !Put(/*sync=*/true).ok(); ++tries) {
    ASSERT_LT(tries, 600);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  ASSERT_OK_AND_ASSIGN(const auto reopened, OpenRocksRecords(AfterKill()));
  EXPECT_TRUE(Holds(*reopened, 1));
}

TEST_F(LogRecoveryTest, WithLittleRoomATornLogIsKeptAndWrittenAfter) {
  ASSERT_OK(Put(/*sync=*/true, 2 << 20));
  ASSERT_OK(Put(/*sync=*/false));
  const fs::path killed = AfterKill();
  const fs::path log = LogsOf(killed).back();
  resize_file(log, file_size(log) - 10);
  records_.reset();

  disk_.free_bytes = 2 << 20;
  {
    ASSERT_OK_AND_ASSIGN(const auto cramped, OpenRocksRecords(killed, {.env = &disk_}));
    EXPECT_TRUE(Holds(*cramped, 1));
    const std::array deletion = {Write{Write::Action::kDelete, KeyOf(1)}};
    ASSERT_OK(cramped->Apply(deletion, /*sync=*/true));
  }
  EXPECT_TRUE(exists(log));
  ASSERT_OK_AND_ASSIGN(const auto reopened, OpenRocksRecords(killed));
  EXPECT_FALSE(Holds(*reopened, 1));
}

}  // namespace
}  // namespace wayfix::testing
