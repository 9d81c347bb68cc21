#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "recording/recording.hpp"
#include "recording/rows.hpp"
#include "support/folder.hpp"
#include "telemetry/flight/flight_recorder.hpp"

namespace tenure::test {

using namespace std::chrono_literals;
using Path = std::filesystem::path;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Gives each test a folder of its own.
class WithFiles : public testing::Test, protected Folder {
 protected:
  /// A finished recording of whatever `emit` sends.
  Path record(std::string_view name, const std::function<void(EventSink&)>& emit,
              const Plan& plan = {}) const;
  [[nodiscard]] bool is_installed(const std::string& program) const;
};

[[nodiscard]] tool::Recording read_bytes(std::string_view bytes);

/// The result as printed.
[[nodiscard]] std::string query(const tool::Recording& recording, const std::string& sql,
                                tool::Format format);
/// The rows as CSV, without the heading or the last line's end.
[[nodiscard]] std::string select(const tool::Recording& recording, const std::string& sql);
[[nodiscard]] std::string select(const Path& file, const std::string& sql);

constexpr const char* collection_totals =
    R"(SELECT count(*), coalesce(sum(sumOfPauses), 0) FROM "jdk.GarbageCollection")";

/// One pause, that used as much CPU time.
[[nodiscard]] CollectionEvent paused_collection(std::uint64_t id, Duration pause,
                                                std::string_view name = "DefNew");
/// Pauses of 1 ms and 2 ms around 40 ms of concurrent work.
[[nodiscard]] CollectionEvent concurrent_collection(std::uint64_t id);
/// Two collections, and at least one event of each other type.
void emit_every_event(EventSink& sink);

}  // namespace tenure::test
