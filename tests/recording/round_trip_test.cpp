#include <rapidcheck.h>

#include "recording/describe.hpp"
#include "support.hpp"

namespace tenure::test {
namespace {

TEST(RoundTrip, AnyStallsReadBackAsWrittenAcrossChunks) {
  using Stall = std::tuple<std::string, std::uint64_t, std::uint32_t>;
  EXPECT_TRUE(rc::check([](const std::vector<Stall>& written) {
    flight::ChunkQueue queue{*rc::gen::inRange<std::size_t>(1, 1000), [](flight::ChunkBuilder&) {}};
    for (const Stall& stall : written) {
      queue.add([&](flight::ChunkBuilder& chunk) {
        const auto& [kind, bytes, nanoseconds] = stall;
        const Duration time{nanoseconds};
        encode_delay(chunk, {Clock::now(), time, time, DelayCause::allocation, bytes, kind});
      });
    }
    std::string file;
    for (const std::string& chunk : queue.take(true)) file += chunk;

    const tool::Recording recording = read_bytes(file);
    std::vector<Stall> read;
    recording.events("jdk.ZAllocationStall").each([&](const tool::Value& event) {
      read.emplace_back(describe(event["type"], MiB), event["size"].integer().value_or(INT64_MIN),
                        event["duration"].integer().value());
    });
    RC_ASSERT(recording.warnings().empty());
    RC_ASSERT(read == written);
  }));
}

}  // namespace
}  // namespace tenure::test
