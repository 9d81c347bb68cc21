#include <bit>
#include <cmath>

#include "crafted.hpp"
#include "support.hpp"

namespace tenure::test {
namespace {

std::string rows_of(const std::string& bytes) {
  return select(read_bytes(bytes), "SELECT * FROM Sample");
}

TEST(Reader, DecodesPaddedAndNineByteVarints) {
  const std::string chunk = craft({sample({{"n", TypeId::int64}})},
                                  {event(300), event(-1), event().raw({"\x85\x80\x80\x00", 4})});
  EXPECT_EQ(rows_of(chunk), "300\n-1\n5");
}

TEST(Reader, CutsIntegersToTheirDeclaredWidth) {
  const TypeSchema type = sample({{"signed", TypeId::int32},
                                  {"unsigned", TypeId::int32, {{TypeId::unsigned_number}}},
                                  {"byte", extra_type}});
  EXPECT_EQ(rows_of(craft({type, {extra_type, "byte"}}, {event(0xffffffff, -1).raw("\xfe")})),
            "-1,4294967295,-2");
}

TEST(Reader, DecodesFloatsAndDoubles) {
  const TypeId float_type{102};
  const std::string chunk =
      craft({sample({{"f", float_type}, {"d", extra_type}}),
             {float_type, "float"},
             {extra_type, "double"}},
            {event().big_endian(0x3f400000, 4).big_endian(0xc004000000000000, 8)});
  EXPECT_EQ(rows_of(chunk), "0.75,-2.5");
}

TEST(Reader, DecodesEveryFormOfString) {
  const std::string chunk = craft(
      {sample({{"text", TypeId::string}})},
      {event(0), event(1), event(2, 9), event("größe"), event(4, 4, 0x20ac, 0xd83d, 0xde00, 0xd800),
       event(5, 1).raw("\xe9"), constant(TypeId::string, 9, "pooled")});
  EXPECT_EQ(rows_of(chunk), "\n\"\"\npooled\ngröße\n€😀\uFFFD\né");
}

TEST(Reader, TakesKeyZeroAsOrdinaryAndAnAbsentKeyAsNull) {
  const std::string chunk = craft({sample({{"at", TypeId::gc_when, {}, Storage::pooled}})},
                                  {event(0), event(7), constant(TypeId::gc_when, 0, "Before GC")});
  EXPECT_EQ(select(read_bytes(chunk), "SELECT quote(at) FROM Sample"), "'Before GC'\nNULL");
}

TEST(Reader, ConvertsTimesByEachChunksOwnClock) {
  const auto chunk_ticking_at = [](std::uint64_t ticks_per_second) {
    std::string chunk = craft({sample({{"at", TypeId::int64, {{TypeId::timestamp, "TICKS"}}},
                                       {"took", TypeId::int64, {{TypeId::timespan, "TICKS"}}}})},
                              {event(1100, 50)});
    overwrite(chunk, HeaderField::start_ns, 1'700'000'000'000'000'001);
    overwrite(chunk, HeaderField::start_ticks, 1000);
    overwrite(chunk, HeaderField::ticks_per_second, ticks_per_second);
    return chunk;
  };
  EXPECT_EQ(rows_of(chunk_ticking_at(2'000'000'000) + chunk_ticking_at(500'000'000)),
            "1700000000000000051,25\n1700000000000000201,100");
}

TEST(Reader, GivesSpansInNanosecondsAndNullWhereNotAvailable) {
  const std::string chunk =
      craft({sample({{"took", TypeId::int64, {{TypeId::timespan, "MILLISECONDS"}}}})},
            {event(3), event(INT64_MIN), event(INT64_MAX), event(INT64_MAX / 2)});
  EXPECT_EQ(rows_of(chunk), "3000000\n\n9223372036854775807\n9223372036854775807");
}

TEST(Reader, GivesNullForEveryNumberThatTheJdkShowsAsNotAvailable) {
  const TypeId float_type{102};
  const TypeSchema type = sample({{"long", TypeId::int64},
                                  {"bytes", TypeId::int64, {{TypeId::data_amount, "BYTES"}}},
                                  {"int", TypeId::int32},
                                  {"unsigned", TypeId::int32, {{TypeId::unsigned_number}}},
                                  {"float", float_type},
                                  {"double", extra_type}});
  const auto row = [](std::int64_t wide, std::int32_t narrow, float single, double twice) {
    return event(wide, wide, narrow, narrow)
        .big_endian(std::bit_cast<std::uint32_t>(single), 4)
        .big_endian(std::bit_cast<std::uint64_t>(twice), 8);
  };
  const std::string chunk =
      craft({type, {float_type, "float"}, {extra_type, "double"}},
            {row(INT64_MIN, INT32_MIN, -HUGE_VALF, -HUGE_VAL), row(INT32_MIN, -1, NAN, NAN),
             row(INT64_MIN + 1, INT32_MIN + 1, HUGE_VALF, 0)});
  EXPECT_EQ(rows_of(chunk),
            ",,,,,\n-2147483648,-2147483648,-1,4294967295,,\n"
            "-9223372036854775807,-9223372036854775807,-2147483647,2147483649,inf,0");
}

TEST(Reader, UnitesTheFieldsOfChunksThatDiffer) {
  const std::string older = craft({sample({{"a", TypeId::int32}})}, {event(1)});
  const std::string newer =
      craft({sample({{"b", TypeId::int32}, {"a", TypeId::int32}})}, {event(3, 2)});
  EXPECT_EQ(rows_of(older + newer), "1,\n2,3");
}

TEST(Reader, SkipsRecordsOfUndeclaredTypes) {
  const std::string chunk =
      craft({sample({{"n", TypeId::int32}})}, {Bytes{}.put(999, "anything"), event(4)});
  EXPECT_EQ(rows_of(chunk), "4");
  EXPECT_THAT(read_bytes(chunk).warnings(), IsEmpty());
}

TEST(Reader, GivesJdk9EventsBothTheirNames) {
  const std::string chunk = craft(
      {{sample_event, "com.oracle.jdk.Sample", Role::event, {{"n", TypeId::int32}}}}, {event(4)});
  EXPECT_EQ(select(read_bytes(chunk), R"(SELECT * FROM "jdk.Sample", "com.oracle.jdk.Sample")"),
            "4,4");
}

TEST(Reader, SpellsOutAStackTrace) {
  const TypeId frame{102};
  const TypeId method{103};
  const std::string chunk = craft(
      {sample({{"stackTrace", extra_type, {}, Storage::pooled}}),
       {extra_type, "jdk.types.StackTrace", Role::value, {{"frames", frame, {}, Storage::array}}},
       {frame,
        "jdk.types.StackFrame",
        Role::value,
        {{"method", method}, {"lineNumber", TypeId::int32}}},
       {method,
        "jdk.types.Method",
        Role::value,
        {{"type", TypeId::object_class, {}, Storage::pooled}, {"name", TypeId::string}}}},
      {event(1), constant(extra_type, 1, 2, 5, "inner", 10, 5, "outer", 20),
       constant(TypeId::object_class, 5, 6, /*classLoader=*/0),
       constant(TypeId::symbol, 6, "app/Main")});
  EXPECT_EQ(rows_of(chunk), "\"app.Main.inner:10\napp.Main.outer:20\"");
  EXPECT_EQ(select(read_bytes(chunk), "SELECT truncate_stacktrace(stackTrace, 1) FROM Sample"),
            "app.Main.inner:10");
}

using ReaderOfFiles = WithFiles;

TEST_F(ReaderOfFiles, ReadsAllThatRelease01Wrote) {
  const Path file = TENURE_SOURCE_DIR "/tests/recording/data/0.1.jfr";
  EXPECT_EQ(select(file, collection_totals), "16,28130984");
  EXPECT_EQ(select(file, R"(SELECT count(*) FROM "jdk.ObjectAllocationSample")"), "1143");
  EXPECT_EQ(select(file, R"(SELECT count(*) FROM "tenure.NumaRelocation")"), "16");
  EXPECT_EQ(run({TENURE_COMMAND, "report", file}).err, "Wrote report.html\n");
}

TEST_F(ReaderOfFiles, ReadsAGzippedFile) {
  record("run.jfr", emit_every_event);
  ASSERT_EQ(run({"gzip", "run.jfr"}).status, 0);
  EXPECT_EQ(select(path("run.jfr.gz"), collection_totals), "2,8000000");
}

}  // namespace
}  // namespace tenure::test
