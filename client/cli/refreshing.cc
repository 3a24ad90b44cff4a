#include "client/cli/refreshing.h"

#include <cstdint>
#include <map>

#include <absl/time/time.h>
#include <fmt/format.h>

#include "client/cli/arguments.h"
#include "client/cli/json.h"
#include "client/cli/past_time.h"
#include "client/cli/terminal.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

// Returns the bound in words.
absl::StatusOr<std::string> SetBound(std::string_view word, const std::string& text,
                                     google::protobuf::Timestamp& bound) {
  ASSIGN_OR_RETURN(const absl::Time time, ParsePastTime(fmt::format("--{}", word), text));
  bound = ToWire(absl::ToChronoNanoseconds(time - absl::UnixEpoch()));
  return fmt::format(" {} {}", word,
                     absl::FormatTime("%Y-%m-%d %H:%M:%S %Z", time, absl::LocalTimeZone()));
}

}  // namespace

absl::Status RunRefresh(const Context& context, const RefreshOptions& options) {
  v1::SetRefreshingRequest request;
  request.set_map(options.map);
  request.set_allowed(options.state == "on");
  ASSIGN_OR_RETURN(const v1::MapSummary map, context.maps.SetRefreshing(request));
  if (context.json) {
    fmt::print("{}\n", ToJson(map));
  } else if (request.allowed()) {
    fmt::print("Streams with --refresh may now store pictures in {}\n", Printable(map.name()));
  } else {
    fmt::print("Refreshing of {} is off. It keeps {}\n", Printable(map.name()),
               Count(map.refreshed_views(), "refreshed view"));
  }
  return absl::OkStatus();
}

absl::Status RunUndo(const Context& context, const UndoOptions& options) {
  v1::UndoLearningRequest request;
  request.set_map(options.map);
  std::string which;
  if (options.robot) {
    request.set_robot(*options.robot);
    which += fmt::format(R"( by "{}")", *options.robot);
  }
  if (options.since) {
    ASSIGN_OR_RETURN(const auto words, SetBound("since", *options.since, *request.mutable_since()));
    which += words;
  }
  if (options.until) {
    ASSIGN_OR_RETURN(const auto words, SetBound("until", *options.until, *request.mutable_until()));
    which += words;
  }
  if (which.empty()) return InvalidArgument("say what to undo: --robot, --since or --until");
  RETURN_IF_ERROR(
      Confirm(fmt::format("Remove the views and landmarks added{} for good?", which), options.yes));
  ASSIGN_OR_RETURN(const auto response, context.maps.UndoLearning(request));
  fmt::print("{}\n", context.json
                         ? ToJson(response)
                         : fmt::format("Removed {} and {}", Count(response.views(), "view"),
                                       Count(response.landmarks(), "landmark")));
  return absl::OkStatus();
}

std::string DescribeRefreshing(const v1::DescribeMapResponse& map) {
  const v1::RefreshMode mode = map.summary().refresh_mode();
  if (mode == v1::REFRESH_MODE_UNSPECIFIED && map.summary().refreshed_views() == 0) return "";
  std::string text = fmt::format("\nRefreshing is {}.\n", mode == v1::REFRESH_MODE_ON ? "on"
                                                          : mode == v1::REFRESH_MODE_PAUSED
                                                              ? "paused by a rollback"
                                                              : "off");
  std::map<std::string, std::uint64_t> views;
  for (const v1::PassSummary& pass : map.passes()) {
    if (pass.has_refreshed_by()) views[pass.refreshed_by()] += pass.views();
  }
  for (const auto& [robot, count] : views) {
    text += fmt::format("  {} by {}\n", Count(count, "view"),
                        robot.empty() ? "streams without a name" : Printable(robot));
  }
  return text;
}

}  // namespace wayfix::client
