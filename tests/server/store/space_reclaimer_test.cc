#include <array>
#include <chrono>
#include <thread>

#include "server/store/keys.h"
#include "server/store/rocks_records.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace wayfix::testing {
namespace {

constexpr std::uint64_t kBlobs = 200;
constexpr std::size_t kBlobBytes = 100'000;

std::string BlobKeyOf(std::uint64_t blob) { return Key(MapId{1}, Kind::kBlob, EncodeNumber(blob)); }
std::string ValueOf(std::uint64_t blob) { return std::string(kBlobBytes, static_cast<char>(blob)); }

TEST(SpaceReclaimer, BlobsDeletedFromAmongOthersGiveTheirSpaceBackOnceNoSnapshotReadsThem) {
  const TempFolder folder;
  ASSERT_OK_AND_ASSIGN(const auto records, OpenRocksRecords(folder.path(), {.reserve_bytes = 0}));
  std::vector<Write> deletions;
  for (std::uint64_t blob = 0; blob < kBlobs; ++blob) {
    const std::array put = {Write{Write::Action::kPut, BlobKeyOf(blob), ValueOf(blob), 1}};
    ASSERT_OK(records->Apply(put, /*sync=*/false));
    if (blob % 2 == 1) deletions.push_back({Write::Action::kDelete, BlobKeyOf(blob)});
  }
  const auto eventually = [](const auto& holds) {
    for (int tries = 0; tries < 600 && !holds(); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return holds();
  };

  std::unique_ptr<const RecordReader> snapshot = records->Snapshot();
  ASSERT_OK(records->Apply(deletions, /*sync=*/true));
  // The last blobs reach their file only when the reclaimer flushes.
  ASSERT_TRUE(eventually([&] { return records->usage().used_bytes >= kBlobs * kBlobBytes; }));
  EXPECT_EQ(snapshot->Get(BlobKeyOf(1))->value, ValueOf(1));
  snapshot.reset();

  EXPECT_TRUE(eventually([&] { return records->usage().used_bytes < 0.55 * kBlobs * kBlobBytes; }));
  for (std::uint64_t blob = 0; blob < kBlobs; ++blob) {
    ASSERT_EQ(records->Get(BlobKeyOf(blob))->value, blob % 2 == 0 ? ValueOf(blob) : "");
  }
}

}  // namespace
}  // namespace wayfix::testing
