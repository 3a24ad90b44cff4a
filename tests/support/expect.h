// Assertions on absl::Status and absl::StatusOr.
#pragma once

#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include "common/status.h"

namespace wayfix::testing {

inline absl::Status StatusOf(absl::Status status) { return status; }

template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& value) {
  return value.status();
}

// As in: EXPECT_TRUE(FailsWith(Decode(""), "is empty"));
template <typename T>
::testing::AssertionResult FailsWith(const T& outcome, std::string_view words) {
  const absl::Status& status = StatusOf(outcome);
  if (!status.ok() && MessageOf(status).find(words) != std::string::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "got " << status << "; wanted an error with: " << words;
}

}  // namespace wayfix::testing

#define EXPECT_OK(...) EXPECT_EQ(::wayfix::testing::StatusOf(__VA_ARGS__), absl::OkStatus())
#define ASSERT_OK(...) ASSERT_EQ(::wayfix::testing::StatusOf(__VA_ARGS__), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN(target, ...)                 \
  auto WAYFIX_JOIN(status_or_, __LINE__) = (__VA_ARGS__); \
  ASSERT_OK(WAYFIX_JOIN(status_or_, __LINE__));           \
  target = *std::move(WAYFIX_JOIN(status_or_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
