// Matchers for statuses, errors and tensors.

#ifndef UNIFIED_API_TESTS_SUPPORT_MATCHERS_H_
#define UNIFIED_API_TESTS_SUPPORT_MATCHERS_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "unified_api/error.h"
#include "unified_api/tensor.h"

namespace unified {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Whether `status` has this code, and a message that holds every one of
// `parts`.
inline ::testing::AssertionResult FailsWith(
    const absl::Status& status, absl::StatusCode code,
    std::initializer_list<std::string_view> parts) {
  if (status.code() != code) {
    return ::testing::AssertionFailure()
           << "wanted " << code << ", got " << status;
  }
  const std::string message(status.message());
  for (const std::string_view part : parts) {
    if (message.find(part) == std::string::npos) {
      return ::testing::AssertionFailure()
             << '"' << part << "\" is not in: " << status;
    }
  }
  return ::testing::AssertionSuccess();
}

// Whether two eager tensors have the same dtype, shape and bits.
inline ::testing::AssertionResult Identical(const Tensor& actual,
                                            const Tensor& expected) {
  if (SameBits(actual.array(), expected.array()))
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "got " << actual << ", wanted " << expected;
}

}  // namespace unified

// For a Status or a StatusOr.
#define EXPECT_OK(...) \
  EXPECT_EQ(::unified::StatusOf(__VA_ARGS__), absl::OkStatus())
#define ASSERT_OK(...) \
  ASSERT_EQ(::unified::StatusOf(__VA_ARGS__), absl::OkStatus())
// EXPECT_FAILS(op->Execute(), kInvalidArgument, "part of the message", ...)
#define EXPECT_FAILS(result, code, ...)                         \
  EXPECT_TRUE(::unified::FailsWith(::unified::StatusOf(result), \
                                   absl::StatusCode::code, {__VA_ARGS__}))
// The same for an expression that throws.
#define EXPECT_THROWS(expression, code, ...)                                 \
  EXPECT_FAILS(::unified::Try([&] { static_cast<void>(expression); }), code, \
               __VA_ARGS__)
#define EXPECT_IDENTICAL(...) EXPECT_TRUE(::unified::Identical(__VA_ARGS__))

#endif  // UNIFIED_API_TESTS_SUPPORT_MATCHERS_H_
