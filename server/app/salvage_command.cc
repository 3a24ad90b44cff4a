#include "server/app/salvage_command.h"

#include <filesystem>
#include <vector>

#include <absl/cleanup/cleanup.h>

#include "common/status.h"
#include "server/app/check_command.h"
#include "server/store/rocks_records.h"
#include "server/store/salvage.h"

namespace wayfix {
namespace {

absl::Status Copy(const std::string& damaged, const std::string& new_folder) {
  const absl::Status log = OpenRocksRecords(damaged, {.read_only = true}).status();
  if (!absl::IsDataLoss(log)) RETURN_IF_ERROR(log);
  const absl::StatusOr<std::unique_ptr<Records>> from = OpenDamagedRocksRecords(damaged);
  RETURN_IF_ERROR(WithContext(from.status(), "nothing can be salvaged; import your backups"));

  // Half a copy would pass for a sound folder.
  absl::Cleanup remover = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(new_folder, ignored);
  };
  ASSIGN_OR_RETURN(const auto to, OpenRocksRecords(new_folder, {.reserve_bytes = 0}));
  ASSIGN_OR_RETURN(const std::vector<std::string> losses, CopyReadableRecords(**from, *to));
  std::move(remover).Cancel();

  if (!log.ok()) fmt::print("Lost: any change after the damage: {}\n", MessageOf(log));
  for (const std::string& loss : losses) fmt::print("Lost: {:?}\n", loss);
  if (log.ok() && losses.empty()) fmt::print("Nothing was lost.\n");
  return absl::OkStatus();
}

}  // namespace

absl::Status SalvageDataFolder(const std::string& damaged, const std::string& new_folder) {
  std::error_code ignored;
  if (std::filesystem::symlink_status(new_folder, ignored).type() !=
      std::filesystem::file_type::not_found) {
    return AlreadyExists("{} exists; name a folder that does not", new_folder);
  }
  RETURN_IF_ERROR(Copy(damaged, new_folder));
  fmt::print("Kept in {}:\n", new_folder);
  const absl::Status checked = CheckDataFolder(new_folder);
  if (!absl::IsDataLoss(checked)) RETURN_IF_ERROR(checked);
  fmt::print("Serve it with --data {}{}\n", new_folder,
             checked.ok() ? "" : ", and repair or delete what is damaged");
  return absl::OkStatus();
}

}  // namespace wayfix
