// HotSpot's flags, as JDK 25 reads them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "config/parser.hpp"
#include "config/plans.hpp"
#include "config/stamps.hpp"
#include "config/values.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"

namespace tenure::test {
namespace {

/// Each output that logs something, as "FILE=TOPICS ".
std::string outputs_of(const Options& options) {
  Plan made = plan_of(options);
  made.more_logs.insert(made.more_logs.begin(), made.log);
  std::string text;
  for (const LogPlan& log : made.more_logs) {
    if (log.topics != LogTopics{}) {
      text += log.file + "=" + values::log_topics.format(log.topics) + " ";
    }
  }
  return text;
}

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

void expect_outputs(Cases cases) {
  for (const auto& [flags, outputs] : cases) {
    EXPECT_EQ(outputs_of(Options::parse(flags)), outputs) << flags;
  }
}

TEST(UnifiedLog, SelectsTopicsByTagAndLevel) {
  expect_outputs({{"-Xlog", "stdout=gc,phases "},
                  {"-Xlog:gc", "stdout=gc "},
                  {"-Xlog:GC*=INFO", "stdout=gc,phases "},
                  {"-Xlog:phases+gc", "stdout=phases "},
                  {"-Xlog:tlab*=debug", "stdout=areas "},
                  {"-Xlog:gc=trace", "stdout=gc,phases,areas "},
                  {"-Xlog:gc*,gc+phases=off", "stdout=gc "},
                  {"-Xlog:gc,safepoint,gc+heap=debug", "stdout=gc "},
                  {"-Xlog:all=warning", ""},
                  {"-Xlog:jit", ""},
                  {"-Xlog:async -Xlog:async:stall", ""}});
}

TEST(UnifiedLog, KeepsEachOutputsTopics) {
  expect_outputs({{"-Xlog:gc:stderr", "stderr=gc "},
                  {"-Xlog:gc -Xlog:gc+phases", "stdout=gc,phases "},
                  {"-Xlog:gc -Xlog:gc*:a.log", "stdout=gc a.log=gc,phases "},
                  {"-Xlog:gc:a -Xlog:gc:b -Xlog:gc=off,gc+phases:file=b", "a=gc b=phases "},
                  {"-Xlog:gc:a -Xlog:safepoint:b -Xlog:all=warning", "a=gc "},
                  {"-Xlog:gc:a -Xlog:gc:b -Xlog:disable -Xlog:gc", "stdout=gc "},
                  {"--log=gc -Xlog:gc=off", ""},
                  {"--log-file=a -Xlog:gc*", "a=gc,phases "},
                  {"-Xlog:gc --log-file=a", "a=gc "},
                  {"'-Xlog:gc:file=\"a:b.log\":uptime' --numa", "a:b.log=gc "},
                  {"-verbose:gc", "stdout=gc "},
                  {"-Xloggc:a -verbose:gc -XX:+PrintGCDetails", "a=gc,phases "},
                  {"-Xlog:disable -Xloggc:a", "a=gc "}});
  EXPECT_EQ(outputs_of(merge_with_variable({}, "-Xlog:gc -Xlog:gc:a")), "stdout=gc a=gc ");
  EXPECT_EQ(outputs_of(merge_with_variable({.log = LogTopics{}}, "-Xlog:gc -Xlog:gc:a")), "");
}

TEST(UnifiedLog, TakesAServersWholeLine) {
  const Plan made = plan_of(
      "-Xlog:disable -Xlog:all=warning:stderr:utctime,level,tags "
      "-Xlog:gc*,gc+age=trace,safepoint:file=gc.log:utc,l,p,tg:filecount=32,filesize=64m");
  EXPECT_EQ(outputs_of(made.given), "gc.log=gc,phases ");
  EXPECT_EQ(values::log_decorations.format(made.log.decorations), "level,module,pid,utc");
  EXPECT_EQ(made.log.rotation.value().file_count, 32U);
  EXPECT_EQ(made.log.rotation.value().file_bytes, 64 * MiB);
}

TEST(UnifiedLog, OneRotationOptionBringsTheOthersDefault) {
  EXPECT_EQ(plan_of("-Xlog:gc:a::filecount=2").log.rotation.value().file_bytes, 20 * MiB);
  EXPECT_EQ(plan_of("-Xlog:gc:a::filesize=1K").log.rotation.value().file_count, 5U);
  EXPECT_FALSE(plan_of("-Xlog:gc:a::filecount=0,filesize=1K").log.rotation);
  EXPECT_FALSE(plan_of("-Xlog:gc:a::foldmultilines=true").log.rotation);
}

TEST(JvmFlags, RefuseWhatTheJdkRefuses) {
  for (const auto& [flags, cause] :
       Cases{{"-Xlog:gc=loud", "'loud' is not one of off, error"},
             {"-Xlog:*", "names no tag"},
             {"-Xlog:gc::levels", "'levels' is not one of time"},
             {"-Xlog:gc:stdout::filecount=3", "'filecount' needs a file"},
             {"-Xlog:gc:a::filecount=1001", "outside the range 0 to 1000"},
             {"-Xlog:gc:a::files=2", "'files' is not one of filecount"},
             {"-Xlog:gc:a:::", "at most four parts"},
             {"-XX:ConcGCThreads=-1", "-XX:ConcGCThreads: '-1' is not a whole number"},
             {"-XX:StartFlightRecording:settings=profle", "is not one of default, profile"},
             {"-XX:StartFlightRecording:disk=maybe", "'maybe' is not one of"},
             {"-XX:StartFlightRecording:filname=a", "'filname' is not one of filename"}}) {
    EXPECT_CONTAINS(message_of<OptionError>([text = flags] { (void)plan_of(text); }), cause);
  }
}

TEST(JvmFlags, LeaveTheChoiceOpenWithTheJdksDefaultValues) {
  for (const char* flags : {"-XX:ActiveProcessorCount=-1", "--cpus=3 -XX:ActiveProcessorCount=0",
                            "-XX:ConcGCThreads=2 -XX:ConcGCThreads=0", "-XX:ParallelGCThreads=0",
                            "-Xms1g -Xms0m", "-XX:InitialHeapSize=0"}) {
    EXPECT_TRUE(Options::parse(flags) == Options{}) << flags;
  }
}

TEST(JvmFlags, StartARecordingWithEveryKeyOfTheJdk) {
  Options options;
  options.set_all(std::vector<std::string>{
      "-XX:StartFlightRecording:name=app,settings=profile,settings=/etc/my.jfc,delay=20s,"
      "duration=1m,disk=true,filename=\"a,b.jfr\",maxage=2d,maxsize=250M,flush-interval=2s,"
      "dumponexit=true,path-to-gc-roots=false,gc=high,+jdk.CPULoad#period=1s,report-on-exit=gc"});
  EXPECT_TRUE(options == Options::parse("--record=a,b.jfr --record-delay=20s --record-duration=1m "
                                        "--record-max-age=2d --record-max-size=250m"));
}

TEST(FileNames, HoldTheProcessTheTimeAndTheHost) {
  const std::string pid = std::to_string(getpid());
  EXPECT_EQ(expand_name("%p%p-%t-%hn-%%p-%x%", "T"), pid + pid + "-T-" + host_name() + "-%p-%x%");

  const Plan made = plan_for_this_process(Options::parse("-Xlog:gc:%t -Xlog:gc:%t. --record=%t"));
  using testing::MatchesRegex;
  EXPECT_THAT(made.log.file, MatchesRegex("[0-9]{4}(-[0-9]{2}){2}_[0-9]{2}(-[0-9]{2}){2}"));
  EXPECT_EQ(made.more_logs.at(0).file, made.log.file + ".");
  EXPECT_THAT(made.recording.value().file, MatchesRegex("[0-9]{4}(_[0-9]{2}){5}"));
}

TEST(FileNames, ARecordingGoesIntoADirectory) {
  const Folder folder;
  EXPECT_EQ(plan_for_this_process({.record = folder.root()}).recording.value().file,
            folder.path("tenure-" + std::to_string(getpid()) + ".jfr"));
}

}  // namespace
}  // namespace tenure::test
