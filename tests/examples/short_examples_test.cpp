#include "support/collectors.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"

namespace tenure::test {
namespace {

TENURE_COLLECTOR_SUITE(Examples);

TEST_P(Examples, TheSmallestProgramKeepsEveryThousandthNode) {
  const Outcome outcome = Folder{}.run({"env", "TENURE_OPTIONS=" + options(), TENURE_SMALLEST});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "the kept nodes add up to 12497500000\n");
}

TEST_P(Examples, TheServiceDestroysEveryMember) {
  const std::string checked = options("--heap=8m --verify --poison");
  const Outcome outcome = Folder{}.run({"env", "TENURE_OPTIONS=" + checked, TENURE_SERVICE});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_CONTAINS(outcome.out, "200000 requests sent ");
  EXPECT_CONTAINS(outcome.out, "\n0 members outlived the heap\n");
}

}  // namespace
}  // namespace tenure::test
