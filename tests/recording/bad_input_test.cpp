#include "bad_input.hpp"
#include "crafted.hpp"
#include "report/page.hpp"
#include "support.hpp"
#include "telemetry/flight/encode.hpp"

namespace tenure::test {
namespace {

auto is_refused_because(const std::string& cause) {
  return testing::ThrowsMessage<tool::BadInput>(HasSubstr(cause));
}

auto reading(const std::string& bytes) {
  return [bytes] { (void)read_bytes(bytes); };
}

std::string numbers(std::initializer_list<int> values) {
  std::vector<Bytes> events;
  for (const int value : values) events.push_back(event(value));
  return craft({sample({{"n", TypeId::int32}})}, events);
}

void expect_whole_part(const std::string& bytes, const char* rows, const char* warning) {
  const tool::Recording recording = read_bytes(bytes);
  EXPECT_EQ(select(recording, "SELECT * FROM Sample"), rows);
  EXPECT_THAT(recording.warnings(), ElementsAre(HasSubstr(warning)));
}

TEST(BadInput, NamesTheCauseWhenNothingIsWhole) {
  EXPECT_THAT(reading(""), is_refused_because("empty"));
  EXPECT_THAT(reading("[0.1s][info][gc] Using G1"), is_refused_because("not a flight recording"));
  EXPECT_THAT(reading(numbers({1}).substr(0, 30)), is_refused_because("cut off"));
  EXPECT_THAT(reading(numbers({1}).substr(0, 200)), is_refused_because("cut off"));
  EXPECT_THAT(reading(numbers({1}).replace(4, 4, {"\0\0\0\x09", 4})), is_refused_because("0.9"));
}

TEST(BadInput, ChecksTheHeadersNumbers) {
  const auto with = [](HeaderField field, std::uint64_t value) {
    std::string chunk = numbers({1});
    overwrite(chunk, field, value);
    return chunk;
  };
  EXPECT_THAT(reading(with(HeaderField::size, 0)), is_refused_because("never flushed"));
  EXPECT_THAT(reading(with(HeaderField::size, INT64_MAX)), is_refused_because("4 GiB"));
  EXPECT_THAT(reading(with(HeaderField::ticks_per_second, 0)), is_refused_because("clock"));
  expect_whole_part(with(HeaderField::size, 4'000'000'000), "1", "cut off");
}

TEST(BadInput, KeepsTheWholeEventsOfACutOffChunk) {
  std::string bytes = numbers({1}) + numbers({2, 3});
  bytes.pop_back();
  expect_whole_part(bytes, "1\n2", "cut off");
}

TEST(BadInput, KeepsTheChunksBeforeStrayBytes) {
  expect_whole_part(numbers({1}) + "stray", "1", "unreadable bytes after chunk 1");
}

TEST(BadInput, ReadsAnUnfinishedChunk) {
  std::string bytes = numbers({1});
  bytes[64] = 3;
  expect_whole_part(bytes, "1", "unfinished");
}

TEST(BadInput, StopsAtARecordOfSizeZero) {
  std::string bytes = numbers({1, 2});
  bytes[bytes.size() - 3] = 0;
  expect_whole_part(bytes, "1", "impossible size");
}

TEST(BadInput, DropsAnEventWhoseCountExceedsIt) {
  expect_whole_part(craft({sample({{"list", TypeId::int32, {}, Storage::array}})},
                          {event(INT64_MAX, 1), event(2, 7, 8)}),
                    "\"[7, 8]\"", "count is larger");
}

TEST(BadInput, DropsAnEventThatContainsItself) {
  expect_whole_part(craft({sample({{"self", sample_event}})}, {event(1)}), "", "nested too deeply");
}

TEST(BadInput, DropsAnEventWithMembersThatTakeNoBytes) {
  expect_whole_part(craft({sample({{"hollow", extra_type}}), {extra_type, "Hollow"}}, {event()}),
                    "", "no fields");
}

TEST(BadInput, DropsAnOversizedConstant) {
  expect_whole_part(craft({sample({{"name", TypeId::symbol, {}, Storage::pooled}})},
                          {event(1), constant(TypeId::symbol, 1, std::string(MiB, 'x'))}),
                    "", "too large");
}

TEST(BadInput, FollowsARingOfConstantsOnlySoFar) {
  const auto ring = [](Role role) {
    const FieldSchema next{"next", extra_type, {}, Storage::pooled};
    return select(read_bytes(craft({sample({next}), {extra_type, "Ring", role, {next}}},
                                   {event(1), constant(extra_type, 1, 1)})),
                  "SELECT * FROM Sample");
  };
  EXPECT_EQ(ring(Role::wrapper), "");
  EXPECT_EQ(ring(Role::value), "{next={next={next={next={next=...}}}}}");
}

TEST(BadInput, RefusesMetadataBeyondItsBounds) {
  const auto metadata = [] { return Bytes{}.put(TypeId::metadata, 0, 0, 1); };
  Bytes deep = metadata().put(1, "root");
  for (int level = 0; level < 100'000; ++level) deep.put(0, 0, 1);
  const std::string long_name(1000, 'x');

  EXPECT_THAT(reading(craft({}, {deep})), is_refused_because("nested too deeply"));
  EXPECT_THAT(reading(craft({}, {metadata().put(INT64_MAX)})), is_refused_because("count"));
  EXPECT_THAT(reading(craft({}, {metadata().put(1, "root", 5)})), is_refused_because("lacks"));
  EXPECT_THAT(reading(craft({{extra_type, long_name}}, {})), is_refused_because("too long"));
  EXPECT_THAT(reading(craft({sample({{"n", extra_type}})}, {})), is_refused_because("undeclared"));
}

TEST(BadInput, AnyDamagedByteGivesAReportOrARefusal) {
  flight::ChunkBuilder builder{flight::make_schema()};
  encode_setup(builder, {{}, "1.2"});
  encode_collection(builder, concurrent_collection(1));
  const gc::Frame frame{"grow", "tree.cpp", 7};
  encode_allocation(builder, {Clock::now(), {1, "main"}, "Node", 24, 4096, 4096, {}, {}},
                    std::array{&frame});
  const std::string intact = builder.finish();

  std::size_t reports = 0;
  std::size_t refusals = 0;
  for (std::size_t at = 0; at < intact.size(); at += 7) {
    std::string damaged = intact;
    damaged[at] = static_cast<char>(~damaged[at]);
    try {
      const tool::Profile profile = read_profile(read_bytes(damaged), "damaged");
      reports += tool::render_page({&profile, 1}).ends_with("</html>\n");
    } catch (const tool::BadInput&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 0U);
  EXPECT_EQ(reports + refusals, divide_up(intact.size(), 7));
}

}  // namespace
}  // namespace tenure::test
