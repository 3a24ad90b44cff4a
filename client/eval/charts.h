#pragma once

#include <span>
#include <string>
#include <string_view>

#include "client/eval/summary.h"
#include "client/eval/trial.h"

// Each chart is an <svg> element, styled by the report's CSS classes.
namespace wayfix::client {

// `text`, safe in an element and in a quoted attribute.
std::string EscapeHtml(std::string_view text);

// The CSS class of a frame's marks.
std::string_view OutcomeStyle(Outcome outcome);

// A row for each place and a column for each frame: the true place as a band,
// and the answer as a mark.
std::string TimelineChart(std::span<const Trial> trials, const Summary& summary);

// The tracked pose's error for each frame, and three of the standard deviations that it claimed.
std::string TrackingChart(std::span<const Trial> trials);

std::string PrecisionRecallChart(const Summary& summary);
std::string CalibrationChart(const Summary& summary);

}  // namespace wayfix::client
