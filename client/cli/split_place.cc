#include "client/cli/split_place.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/cli/json.h"
#include "client/cli/terminal.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

// Each run of the place's views, as "first to last". A few runs are enough to find one's way.
std::string DescribeStretches(const std::vector<v1::View>& views, const std::string& place) {
  constexpr std::size_t kMostListed = 6;
  std::vector<std::string> stretches;
  for (auto first = views.begin(); first != views.end();) {
    const auto end = std::find_if(first, views.end(), [&](const v1::View& view) {
      return view.pass_id() != first->pass_id() || view.place() != first->place();
    });
    if (first->place() == place) {
      stretches.push_back(fmt::format("{} to {}", first->source(), (end - 1)->source()));
    }
    first = end;
  }
  if (stretches.size() > kMostListed) {
    stretches.resize(kMostListed);
    stretches.emplace_back("and more");
  }
  return fmt::format("{}", fmt::join(stretches, ", "));
}

absl::StatusOr<std::vector<v1::View>> ViewsAsDriven(const Context& context,
                                                    const std::string& map) {
  ASSIGN_OR_RETURN(std::vector<v1::View> views, context.maps.ListViews(map));
  std::ranges::sort(views, {},
                    [](const v1::View& view) { return std::pair(view.pass_id(), view.index()); });
  return views;
}

absl::StatusOr<std::uint64_t> FindSplitView(const Context& context, const SplitOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<v1::View> views, ViewsAsDriven(context, options.map));
  if (std::ranges::count(views, options.place, &v1::View::place) == 0) {
    return NotFound(R"(map "{}" has no place "{}" with views)", options.map, options.place);
  }
  std::vector<const v1::View*> named;
  for (const v1::View& view : views) {
    if (view.place() == options.place && ("/" + view.source()).ends_with("/" + options.frame)) {
      named.push_back(&view);
    }
  }
  if (named.empty()) {
    return NotFound(R"(--at is "{}", which is no view of "{}". Its views are {})", options.frame,
                    options.place, DescribeStretches(views, options.place));
  }
  if (named.size() > 1) {
    return InvalidArgument(R"(--at is "{}", which fits both {} and {}; give one of those)",
                           options.frame, named[0]->source(), named[1]->source());
  }
  return named.front()->id();
}

}  // namespace

absl::Status RunSplit(const Context& context, const SplitOptions& options) {
  v1::SplitPlaceRequest request;
  request.set_map(options.map);
  request.set_place(options.place);
  request.set_new_name(options.new_name);
  if (!options.frame.empty()) {
    ASSIGN_OR_RETURN(const std::uint64_t view, FindSplitView(context, options));
    request.set_first_view_id(view);
  }
  ASSIGN_OR_RETURN(const v1::MapSummary summary, context.maps.SplitPlace(request));
  if (context.json) {
    fmt::print("{}\n", ToJson(summary));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const v1::DescribeMapResponse map, context.maps.DescribeMap(options.map));
  ASSIGN_OR_RETURN(const std::vector<v1::View> views, ViewsAsDriven(context, options.map));
  Table table({"PLACE", "VIEWS", "FRAMES"});
  for (const v1::PlaceSummary& place : map.places()) {
    // Places are listed oldest first.
    const bool is_new = &place == &*map.places().rbegin();
    if (place.name() != options.place && !is_new) continue;
    table.AddRow(
        {place.name(), std::to_string(place.views()), DescribeStretches(views, place.name())});
  }
  fmt::print("{}", table.ToString());
  return absl::OkStatus();
}

}  // namespace wayfix::client
