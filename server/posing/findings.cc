#include "server/posing/findings.h"

#include <map>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wayfix {
namespace {

std::string_view Explain(NoPoseCause cause) {
  switch (cause) {
    case NoPoseCause::kNoMetres:
      return "pictures alone have no scale. Send range, odometry or poses with them, or add a "
             "recording that has some";
    case NoPoseCause::kOtherFrame:
      return "the map's outlines, grid, landmarks or other poses lie in a frame that no usable "
             "view is posed in. Add a recording with poses that overlaps them, or train a new map "
             "and realign it";
    case NoPoseCause::kNoTexture:
      return "the pictures have too little texture or overlap to track. Record more slowly, with "
             "more in view, or with odometry";
    case NoPoseCause::kNoMotion:
      return "the camera has too little motion to map from. Record while it moves through the site";
    case NoPoseCause::kAmbiguous:
      return "that part looks like several parts of the map, or like one that the camera cannot "
             "have reached. A recording that goes there from somewhere distinctive would join it";
    case NoPoseCause::kCutOff:
      return "that part shares too little with the rest of the map. A recording that goes from one "
             "to the other, facing the same way as they do, would join it";
    case NoPoseCause::kUnseen:
      break;
  }
  return "that part shows too little of what is mapped. A recording with range or odometry that "
         "goes there would join it";
}

// As in "a/3.jpg to a/9.jpg, a/20.jpg".
std::string NameStretches(std::span<const LeftOutView> views) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> names;
  for (std::size_t first = 0, last = 0; first < views.size(); first = ++last) {
    while (last + 1 < views.size() && views[last + 1].position == views[last].position + 1) ++last;
    names.push_back(first == last ? views[first].view->source
                                  : fmt::format("{} to {}", views[first].view->source,
                                                views[last].view->source));
  }
  if (names.size() > kMostNamed + 1) {
    names[kMostNamed] = fmt::format("and {} more stretches", names.size() - kMostNamed);
    names.resize(kMostNamed + 1);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

std::string DescribeLeftOut(std::span<const LeftOutView> views) {
  std::map<NoPoseCause, std::vector<LeftOutView>> by_cause;
  for (const LeftOutView& view : views) by_cause[view.cause].push_back(view);
  std::vector<std::string> sentences;
  sentences.reserve(by_cause.size());
  for (const auto& [cause, some] : by_cause) {
    sentences.push_back(
        fmt::format("No pose was solved for {}: {}.", NameStretches(some), Explain(cause)));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace wayfix
