#include "server/store/salvage.h"

#include <utility>

#include "common/status.h"
#include "server/store/catalog.h"
#include "server/store/keys.h"

namespace wayfix {
namespace {

constexpr std::size_t kCopiedPieceBytes = 1 << 20;

class Copier {
 public:
  Copier(const RecordReader& from, Records& to) : from_(from), to_(to) {}

  absl::StatusOr<std::vector<std::string>> Run() && {
    RETURN_IF_ERROR(CopyMap("the list of maps", kCatalog));
    RETURN_IF_ERROR(WritePiece(/*sync=*/false));
    ASSIGN_OR_RETURN(const auto catalog, ReadCatalog(to_));
    for (const auto& [name, map] : catalog) {
      RETURN_IF_ERROR(CopyMap(fmt::format("map '{}'", name), map));
    }
    RETURN_IF_ERROR(WritePiece(/*sync=*/true));
    return std::move(losses_);
  }

 private:
  // A scan ends at the first damage. So large records, which are most of the bytes, are fetched one
  // by one, through the small ones that list them.
  absl::Status CopyMap(const std::string& name, MapId map) {
    const auto copy = [&](std::string_view key, Version version,
                          std::string_view value) -> absl::StatusOr<bool> {
      RETURN_IF_ERROR(Add(key, {version, std::string(value)}));
      const ParsedKey parsed(key);
      if (parsed.kind == Kind::kBlobEntry) {
        RETURN_IF_ERROR(Fetch(name, Key(map, Kind::kBlob, parsed.tail)));
      } else if (parsed.kind == Kind::kHome) {
        RETURN_IF_ERROR(Fetch(name, Key(map, Kind::kLooks, parsed.tail)));
        RETURN_IF_ERROR(Fetch(name, Key(map, Kind::kThumbnail, parsed.tail)));
      }
      return true;
    };
    for (char letter = 'A'; letter <= 'z'; ++letter) {
      const auto kind = static_cast<Kind>(letter);
      if (kind == Kind::kBlob || kind == Kind::kLooks || kind == Kind::kThumbnail) continue;
      RETURN_IF_ERROR(NoteLoss(fmt::format("{}: records of kind '{}'", name, letter),
                               from_.Scan(Key(map, kind), {}, copy)));
    }
    return absl::OkStatus();
  }

  absl::Status Fetch(const std::string& name, const std::string& key) {
    absl::StatusOr<Record> record = from_.Get(key);
    if (!record.ok()) return NoteLoss(name, record.status());
    return record->version == 0 ? absl::OkStatus() : Add(key, *std::move(record));
  }

  // Any error but damage may pass, and must not cost records.
  absl::Status NoteLoss(const std::string& what, const absl::Status& status) {
    if (!absl::IsDataLoss(status)) return status;
    losses_.push_back(MessageOf(WithContext(status, what)));
    return absl::OkStatus();
  }

  absl::Status Add(std::string_view key, Record record) {
    piece_bytes_ += key.size() + record.value.size();
    piece_.push_back(
        {Write::Action::kPut, std::string(key), std::move(record.value), record.version});
    return piece_bytes_ < kCopiedPieceBytes ? absl::OkStatus() : WritePiece(/*sync=*/false);
  }

  absl::Status WritePiece(bool sync) {
    piece_bytes_ = 0;
    return to_.Apply(std::exchange(piece_, {}), sync);
  }

  const RecordReader& from_;
  Records& to_;
  std::vector<Write> piece_;
  std::size_t piece_bytes_ = 0;
  std::vector<std::string> losses_;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> CopyReadableRecords(const RecordReader& from,
                                                             Records& to) {
  return Copier(from, to).Run();
}

}  // namespace wayfix
