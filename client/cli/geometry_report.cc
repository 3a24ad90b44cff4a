#include "client/cli/geometry_report.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "client/cli/terminal.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

std::string DescribeSolution(const v1::PassGeometry& pass) {
  if (pass.views_solved() == 0) return "";
  std::string text = fmt::format("Solved {} and closed {}", Count(pass.views_solved(), "pose"),
                                 Count(pass.loops_closed(), "loop"));
  if (pass.loops_closed() > 0) {
    text += fmt::format(", which removed {:.2f} m of drift", pass.drift_removed_m());
  }
  return fmt::format("{}. The reprojection error is {:.2f} px.", text,
                     pass.reprojection_error_px());
}

// As one word of a shell's command.
std::string Quoted(const std::string& name) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  if (std::ranges::all_of(name, is_plain)) return name;
  return "'" + absl::StrReplaceAll(name, {{"'", R"('\'')"}}) + "'";
}

std::string DescribeRealignment(const v1::PassGeometry& pass, const std::string& map) {
  if (!pass.has_given_from_map()) return "";
  const auto [rotation, shift] = FromWire(pass.given_from_map()).value_or(Rigid3{});
  return fmt::format(
      "Its poses are not in the map's frame, which stays. To adopt theirs: wayfix maps realign "
      "--x {:.3f} --y {:.3f} --z {:.3f} --roll {:.3f} --pitch {:.3f} --yaw {:.3f} {}{}",
      shift[0], shift[1], shift[2], std::atan2(rotation(2, 1), rotation(2, 2)) / kDegree,
      std::asin(std::clamp(-rotation(2, 0), -1.0, 1.0)) / kDegree,
      std::atan2(rotation(1, 0), rotation(0, 0)) / kDegree, map.starts_with('-') ? "-- " : "",
      Quoted(map));
}

}  // namespace

std::string DescribeGeometry(const v1::MapGeometry& geometry, const std::string& map) {
  if (geometry.passes().empty()) return "";
  std::uint64_t views = 0;
  std::uint64_t giving_pose = 0;
  std::string remarks;
  for (const v1::PassGeometry& pass : geometry.passes()) {
    views += pass.views();
    giving_pose += pass.views_giving_pose();
    const std::string name = pass.recording().empty() ? "(removed)" : pass.recording();
    for (const std::string& remark :
         {DescribeSolution(pass), pass.lacks(), pass.finding(), DescribeRealignment(pass, map)}) {
      if (!remark.empty()) remarks += fmt::format("  {}: {}\n", Printable(name), Printable(remark));
    }
  }
  if (geometry.solved_frame()) {
    remarks +=
        "Wayfix made this map's frame. It stays put, and is no other localizer's until `wayfix "
        "maps realign`.\n";
  }
  // Rounded down, so that 100% means every view.
  return fmt::format("\n{}% of the map can give a pose ({} of {}).\n{}",
                     views == 0 ? 0 : 100 * giving_pose / views, giving_pose, Count(views, "view"),
                     remarks);
}

}  // namespace wayfix::client
