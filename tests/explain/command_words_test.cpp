#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/folder.hpp"

namespace tenure::test {
namespace {

using testing::HasSubstr;

Outcome run_tenure(std::vector<std::string> words) {
  words.insert(words.begin(), TENURE_COMMAND);
  return Folder{}.run(words);
}

void expect_refusal(const std::vector<std::string>& words, const char* advice) {
  const Outcome outcome = run_tenure(words);
  EXPECT_EQ(outcome.status, 2) << advice;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr(advice));
}

TEST(CommandWords, AMistypedOneGetsTheNearest) {
  expect_refusal({"reprot", "run.jfr"}, "unknown command 'reprot'; did you mean `tenure report`?");
  expect_refusal({"bench", "tree", "--heap", "1g"}, "did you mean `tenure bench trees`?");
  expect_refusal({"bench", "hyper"}, "did you mean `tenure bench hyperalloc`?");
  expect_refusal({"trees"}, "did you mean `tenure bench trees`?");
  expect_refusal({"version"}, "did you mean `tenure --version`?");
  expect_refusal({"help", "qeury"}, "did you mean `tenure query`?");
  expect_refusal({"zzzzzz"}, "`tenure` takes one of bench, explain, report, query, experiment");
}

TEST(CommandWords, AMissingOneShowsTheChoices) {
  expect_refusal({}, "Run SQL over a flight recording");
  expect_refusal({"bench"}, "short-lived binary trees");
}

TEST(CommandWords, HelpIsACommandAtEveryLevel) {
  using Words = std::vector<std::string>;
  const auto expect_same = [](const Words& words, const Words& with_flag) {
    const Outcome outcome = run_tenure(words);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("--help"));
    EXPECT_EQ(outcome.out, run_tenure(with_flag).out);
  };
  expect_same({"help"}, {"-h"});
  expect_same({"help", "query"}, {"query", "--help"});
  expect_same({"bench", "help"}, {"bench", "--help"});
  expect_same({"help", "bench", "TREES"}, {"bench", "trees", "--help"});
}

}  // namespace
}  // namespace tenure::test
