// Errors as values: constructors that format their message, and macros that pass one up.
#pragma once

#include <string>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

namespace wayfix {

template <absl::StatusCode kCode>
struct ErrorFactory {
  template <typename... Args>
  absl::Status operator()(fmt::format_string<Args...> format, Args&&... args) const {
    return absl::Status(kCode, fmt::format(format, std::forward<Args>(args)...));
  }
};

// As in: return InvalidArgument("grid_step_px is {}; must be positive", step);
inline constexpr ErrorFactory<absl::StatusCode::kAborted> Aborted;
inline constexpr ErrorFactory<absl::StatusCode::kAlreadyExists> AlreadyExists;
inline constexpr ErrorFactory<absl::StatusCode::kCancelled> Cancelled;
inline constexpr ErrorFactory<absl::StatusCode::kDataLoss> DataLoss;
inline constexpr ErrorFactory<absl::StatusCode::kDeadlineExceeded> DeadlineExceeded;
inline constexpr ErrorFactory<absl::StatusCode::kFailedPrecondition> FailedPrecondition;
inline constexpr ErrorFactory<absl::StatusCode::kInternal> Internal;
inline constexpr ErrorFactory<absl::StatusCode::kInvalidArgument> InvalidArgument;
inline constexpr ErrorFactory<absl::StatusCode::kNotFound> NotFound;
inline constexpr ErrorFactory<absl::StatusCode::kPermissionDenied> PermissionDenied;
inline constexpr ErrorFactory<absl::StatusCode::kResourceExhausted> ResourceExhausted;
inline constexpr ErrorFactory<absl::StatusCode::kUnauthenticated> Unauthenticated;
inline constexpr ErrorFactory<absl::StatusCode::kUnavailable> Unavailable;

// Debian's Abseil has a string_view of its own, which the standard library and fmt do not take.
inline std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

// The same error, reading "context: message". OK stays OK.
inline absl::Status WithContext(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), fmt::format("{}: {}", context, MessageOf(status))};
}

}  // namespace wayfix

#define RETURN_IF_ERROR(...) WAYFIX_RETURN_IF_ERROR(WAYFIX_JOIN(status_, __COUNTER__), __VA_ARGS__)

// As in: ASSIGN_OR_RETURN(const Frame frame, Decode(bytes));
#define ASSIGN_OR_RETURN(target, ...) \
  WAYFIX_ASSIGN_OR_RETURN(WAYFIX_JOIN(status_or_, __COUNTER__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define WAYFIX_RETURN_IF_ERROR(holder, ...)                               \
  do {                                                                    \
    if (absl::Status holder = (__VA_ARGS__); !holder.ok()) return holder; \
  } while (false)
#define WAYFIX_ASSIGN_OR_RETURN(holder, target, ...)   \
  auto holder = (__VA_ARGS__);                         \
  if (!holder.ok()) return std::move(holder).status(); \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)
#define WAYFIX_JOIN(a, b) WAYFIX_JOIN_EXPANDED(a, b)
#define WAYFIX_JOIN_EXPANDED(a, b) a##b
