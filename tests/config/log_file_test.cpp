#include "telemetry/log_file.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "config/plans.hpp"
#include "config/stamps.hpp"
#include "support/folder.hpp"
#include "telemetry/log.hpp"

namespace tenure::test {
namespace {

class LogFiles : public testing::Test, protected Folder {
 protected:
  using Contents = std::map<std::string, std::string>;

  [[nodiscard]] Contents contents() const {
    Contents found;
    for (const auto& entry : std::filesystem::directory_iterator{root()}) {
      found[entry.path().filename()] = read_file(entry.path());
    }
    return found;
  }

  const std::string file = path("gc.log");
};

TEST_F(LogFiles, AreSharedWhenTheyDoNotRotate) {
  LogFile first{file, {}};
  LogFile second{file, {}};
  first.append("a");
  second.append("b");
  first.append("c");
  EXPECT_EQ(contents(), (Contents{{"gc.log", "abc"}}));
}

TEST_F(LogFiles, RotateInARingAtTheirSize) {
  LogFile log{file, LogRotation{2, 2}};
  for (const char* text : {"a", "b", "ccc", "dd", "e"}) log.append(text);
  EXPECT_EQ(contents(), (Contents{{"gc.log", "e"}, {"gc.log.0", "dd"}, {"gc.log.1", "ccc"}}));
}

TEST_F(LogFiles, ARestartReplacesTheOldestArchive) {
  write("gc.log.0", "newer");
  std::filesystem::last_write_time(write("gc.log.1", "oldest"),
                                   last_write_time(path("gc.log.0")) - std::chrono::hours{1});
  write("gc.log", "last");
  LogFile{file, LogRotation{2, 0}}.append("now");
  EXPECT_EQ(contents(), (Contents{{"gc.log", "now"}, {"gc.log.0", "newer"}, {"gc.log.1", "last"}}));
}

TEST_F(LogFiles, ArchivesHaveNumbersOfOneWidth) {
  LogFile{file, LogRotation{11, 1}}.append("a");
  EXPECT_EQ(contents(), (Contents{{"gc.log", ""}, {"gc.log.00", "a"}}));
}

TEST_F(LogFiles, EachRotatingWriterHasItsOwn) {
  const CapturedStderr captured;
  LogFile first{file, LogRotation{2, 2}};
  LogFile second{file, LogRotation{2, 2}};
  first.append("aa");
  second.append("bb");
  first.append("a");
  second.append("b");
  EXPECT_EQ(
      contents(),
      (Contents{{"gc.log", "a"}, {"gc.log.0", "aa"}, {"gc-1.log", "b"}, {"gc-1.log.0", "bb"}}));
}

TEST_F(LogFiles, TheChildOfAForkDoesNotRotateItsParents) {
  LogFile log{file, LogRotation{2, 4}};
  log.append("a");
  const auto act_as_child = [&] {
    log.append("child");
    _exit(0);
  };
  EXPECT_EXIT(act_as_child(), testing::ExitedWithCode(0), "gc-1.log");
  log.append("b");
  EXPECT_EQ(contents(), (Contents{{"gc.log", "ab"}, {"gc-1.log", ""}, {"gc-1.log.0", "child"}}));
}

TEST_F(LogFiles, ARotationThatFailsWarnsOnceAndLosesNothing) {
  std::filesystem::create_directory(path("gc.log.0"));
  const CapturedStderr captured;
  LogFile log{file, LogRotation{1, 1}};
  log.append("a");
  log.append("b");
  EXPECT_EQ(read_file(file), "ab");
  EXPECT_THAT(captured.text(), testing::MatchesRegex("[^\n]*gc.log: Is a directory\n"));
}

TEST_F(LogFiles, EachOutputGetsItsOwnTopicsAndDecorators) {
  testing::internal::CaptureStdout();
  const LogSink log{plan_of("-Xlog:gc::none -Xlog:gc+tlab=debug:" + file + ":utc,um,tn,un,hn,ti")};
  EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::MatchesRegex("Using [^\n]*\n"));
  EXPECT_THAT(
      read_file(file),
      testing::MatchesRegex(R"(\[[-0-9T:.]{23}\+0000]\[[0-9]+ms](\[[0-9]+ns]){2}\[)" + host_name() +
                            R"(]\[)" + std::to_string(gettid()) + "] Areas: [^\n]*\n"));
}

}  // namespace
}  // namespace tenure::test
