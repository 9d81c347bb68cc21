// Every run keeps a whole file of its own.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "support.hpp"
#include "telemetry/log_file.hpp"

namespace tenure::test {
namespace {

class OwnFile : public WithFiles {
 protected:
  /// The ids of the collections in a file, which must be whole.
  [[nodiscard]] std::string ids_in(const Path& name) const {
    const tool::Recording recording = tool::Recording::open(path(name.string()));
    EXPECT_THAT(recording.warnings(), IsEmpty());
    return select(recording, R"(SELECT DISTINCT gcId FROM "jdk.GarbageCollection")");
  }

  void record_run(std::string_view name, std::uint64_t id) const {
    record(name, [id](EventSink& sink) { sink.on_collection(paused_collection(id, 1ms)); });
  }

  const Path file = path("run.jfr");
  FlightRecorder recorder{{}, "1.2"};
};

TEST_F(OwnFile, ARestartKeepsEveryEarlierRecording) {
  const CapturedStderr captured;
  for (std::uint64_t id = 1; id <= 3; ++id) record_run("run.jfr", id);
  EXPECT_EQ(ids_in("run-1.jfr"), "1");
  EXPECT_EQ(ids_in("run-2.jfr"), "2");
  EXPECT_EQ(ids_in("run.jfr"), "3");
  EXPECT_EQ(captured.text(), "");
}

TEST_F(OwnFile, TheNumberGoesInTheFilesOwnName) {
  for (const char* name : {"a.b/run", "a.b/.jfr", "a.b/run.x.jfr"}) {
    write(name, "earlier");
    record_run(name, 1);
  }
  for (const char* name : {"a.b/run-1", "a.b/.jfr-1", "a.b/run.x-1.jfr"}) {
    EXPECT_EQ(read_file(path(name)), "earlier") << name;
  }
}

TEST_F(OwnFile, ASecondWriterTakesANumberedNameHoweverItSpellsThePath) {
  recorder.start(file, {}, 0);
  recorder.on_collection(paused_collection(1, 1ms));
  create_symlink(file, path("link"));
  const CapturedStderr captured;
  record_run("./run.jfr", 2);
  record_run("link", 3);
  recorder.stop();
  EXPECT_EQ(ids_in("run.jfr"), "1");
  EXPECT_EQ(ids_in("run-1.jfr"), "2");
  EXPECT_EQ(ids_in("run-2.jfr"), "3");
  EXPECT_THAT(captured.text(), HasSubstr("run-2.jfr\n"));
}

TEST_F(OwnFile, StaysTakenAfterItsCapReplacedIt) {
  const std::string chunk = read_file(record("chunk", [](EventSink&) {}));
  const flight::ChunkFile capped{file, chunk.size()};
  capped.append(chunk);
  capped.append(chunk);
  record_run("run.jfr", 1);
  EXPECT_EQ(ids_in("run-1.jfr"), "1");
}

TEST_F(OwnFile, ACapNeverReplacesAnotherRunsFile) {
  const std::string chunk = read_file(record("chunk", [](EventSink&) {}));
  const flight::ChunkFile capped{file, chunk.size()};
  capped.append(chunk);
  rename(file, path("saved.jfr"));
  record_run("run.jfr", 1);
  EXPECT_THROW(capped.append(chunk), std::system_error);
  EXPECT_EQ(ids_in("run.jfr"), "1");
}

TEST_F(OwnFile, ProcessesThatStartTogetherEachKeepOne) {
  constexpr std::uint64_t workers = 8;
  record_run("run.jfr", workers);
  for (std::uint64_t id = 0; id < workers; ++id) {
    if (fork() != 0) continue;
    record_run("run.jfr", id);
    _exit(0);
  }
  for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
  std::multiset<std::string> ids;
  for (const auto& entry : std::filesystem::directory_iterator{root()}) {
    ids.insert(ids_in(entry.path()));
  }
  EXPECT_THAT(ids, ElementsAre("0", "1", "2", "3", "4", "5", "6", "7", "8"));
}

TEST_F(OwnFile, ARecordingMakesWayForALog) {
  LogFile log{file, {}};
  record_run("run.jfr", 1);
  log.append("line\n");
  EXPECT_EQ(read_file(file), "line\n");
  EXPECT_EQ(ids_in("run-1.jfr"), "1");
}

TEST_F(OwnFile, ALogNeverWritesIntoARecording) {
  recorder.start(file, {}, 0);
  LogFile{file, {}}.append("during\n");
  recorder.on_collection(paused_collection(1, 1ms));
  recorder.stop();
  LogFile{file, {}}.append("after\n");
  EXPECT_EQ(read_file(path("run-1.jfr")), "during\n");
  EXPECT_EQ(ids_in("run-2.jfr"), "1");
  EXPECT_EQ(read_file(file), "after\n");
}

TEST_F(OwnFile, ARotatingLogNeverPutsARecordingInItsRing) {
  record_run("run.jfr", 1);
  LogFile{file, LogRotation{1, 1}}.append("line\n");
  EXPECT_EQ(ids_in("run-1.jfr"), "1");
}

TEST_F(OwnFile, OneThatCannotBeMovedIsAppendedTo) {
  const gc::RawDescriptor nameless{memfd_create("recording", 0)};
  const std::string name = "/proc/self/fd/" + std::to_string(nameless.number());
  const CapturedStderr captured;
  record_run(name, 1);
  record_run(name, 2);
  EXPECT_EQ(ids_in(name), "1\n2");
  EXPECT_THAT(captured.text(), HasSubstr("so it is appended to"));
}

}  // namespace
}  // namespace tenure::test
