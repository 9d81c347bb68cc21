// Runs a suite of tests under every collector.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>

namespace tenure::test {

struct CollectorVariant {
  const char* name;
  const char* collector;
  const char* more_options;

  friend void PrintTo(const CollectorVariant& variant, std::ostream* out) { *out << variant.name; }
};

// Without a worker count, heaps as small as the tests' would be collected by one thread.
inline constexpr std::array collector_variants{
    CollectorVariant{"serial", "serial", ""},
    CollectorVariant{"parallel", "parallel", "--parallel-workers=2"},
    CollectorVariant{"regional", "regional", "--parallel-workers=2"},
    CollectorVariant{"concurrent", "concurrent", ""},
    CollectorVariant{"concurrent_in_place", "concurrent", "--relocate-in-place"}};

class EveryCollector : public testing::TestWithParam<CollectorVariant> {
 protected:
  [[nodiscard]] static std::string_view collector() { return GetParam().collector; }

  /// Option text that picks this test's collector.
  [[nodiscard]] static std::string options(std::string_view more = "--heap=16m") {
    return std::string{"--collector="} + GetParam().collector + " " + GetParam().more_options +
           " " + std::string{more};
  }
};

}  // namespace tenure::test

/// Has the `TEST_P`s of a fixture derived from `EveryCollector` run under every collector.
#define TENURE_INSTANTIATE_FOR_COLLECTORS(Suite)                                             \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::tenure::test::collector_variants), \
                           [](const auto& variant) { return variant.param.name; })

/// The same, for a suite that needs no fixture of its own.
#define TENURE_COLLECTOR_SUITE(Suite)                                                    \
  using Suite = ::tenure::test::EveryCollector; /* NOLINT(bugprone-macro-parentheses) */ \
  TENURE_INSTANTIATE_FOR_COLLECTORS(Suite)
