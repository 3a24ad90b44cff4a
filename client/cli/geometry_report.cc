#include "client/cli/geometry_report.h"

#include <cstdint>

#include <fmt/format.h>

#include "client/cli/terminal.h"

namespace wayfix::client {

std::string DescribeGeometry(const v1::MapGeometry& geometry) {
  if (geometry.passes().empty()) return "";
  std::uint64_t views = 0;
  std::uint64_t giving_pose = 0;
  std::string remarks;
  for (const v1::PassGeometry& pass : geometry.passes()) {
    views += pass.views();
    giving_pose += pass.views_giving_pose();
    const std::string name = pass.recording().empty() ? "(removed)" : pass.recording();
    for (const std::string& remark : {pass.lacks(), pass.finding()}) {
      if (!remark.empty()) remarks += fmt::format("  {}: {}\n", Printable(name), Printable(remark));
    }
  }
  // Rounded down, so that 100% means every view.
  return fmt::format("\n{}% of the map can give a pose ({} of {}).\n{}",
                     views == 0 ? 0 : 100 * giving_pose / views, giving_pose, Count(views, "view"),
                     remarks);
}

}  // namespace wayfix::client
