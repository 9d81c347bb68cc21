#pragma once

#include <gtest/gtest.h>

#include <string>

namespace tenure::test {

/// The message of the `Error` that `action` throws. Lighter to compile than gMock's ThrowsMessage.
template <class Error, class Action>
[[nodiscard]] std::string message_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace tenure::test

#define EXPECT_CONTAINS(text, part) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, std::string{text}.c_str())
