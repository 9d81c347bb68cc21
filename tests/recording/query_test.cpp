#include <nlohmann/json.hpp>

#include "bad_input.hpp"
#include "crafted.hpp"
#include "recording/database.hpp"
#include "recording/known_events.hpp"
#include "support.hpp"

namespace tenure::test {
namespace {

using tool::Format;

std::string printed(std::string_view text, Format format) {
  return query(read_bytes(craft({sample({{"name", TypeId::string}})}, {event(text)})),
               "SELECT name FROM Sample", format);
}

TEST(QueryOutput, CsvQuotesWhatWouldBreakARow) {
  EXPECT_EQ(printed("map<int, \"x\">\n", Format::csv), "name\n\"map<int, \"\"x\"\">\n\"\n");
}

TEST(QueryOutput, CsvKeepsAFormulaAsText) {
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)"}) {
    EXPECT_EQ(printed(formula, Format::csv), "name\n'" + formula + "\n");
  }
}

TEST(QueryOutput, TableShowsControlCharactersWithoutSendingThem) {
  EXPECT_EQ(printed("a\x1b[2J\n\xc2\x9b", Format::table), "name\na\\x1b[2J\\n\\x9b\n");
}

TEST(QueryOutput, JsonIsValidWhateverTheBytes) {
  const auto rows = nlohmann::json::parse(printed("\"\\\xff", Format::json));
  EXPECT_EQ(rows.at(0).at("name"), "\"\\\uFFFD");
}

TEST(Query, TakesNamesFromAFileAsNamesOnly) {
  const std::string chunk = craft(
      {{sample_event, "a\"; DROP TABLE b; --", Role::event, {{"x\" TEXT, \"y", TypeId::int32}}}},
      {event(5)});
  EXPECT_EQ(select(read_bytes(chunk), R"(SELECT "x"" TEXT, ""y" FROM "a""; DROP TABLE b; --")"),
            "5");
}

TEST(Query, TakesNoBreakSpacesForSpacesOutsideQuotes) {
  const std::string chunk = craft({sample({{"n", TypeId::int32}})}, {event(1), event(1), event(2)});
  EXPECT_EQ(select(read_bytes(chunk), "SELECT count(*) FROM Sample WHERE\u00A0n=1"), "2");
  EXPECT_EQ(select(read_bytes(chunk), "SELECT\u00A0hex('\u00A0')"), "C2A0");
}

TEST(Query, JoinsThroughAnIndex) {
  std::vector<Bytes> events;
  for (int i = 0; i < 2000; ++i) events.push_back(event(i, std::to_string(i / 2)));
  const tool::Recording recording =
      read_bytes(craft({sample({{"id", TypeId::int32}, {"half", TypeId::string}})}, events));
  const auto pairs = [&](const std::string& condition) {
    return select(recording, "SELECT count(*) FROM Sample a CROSS JOIN Sample b ON " + condition);
  };
  EXPECT_EQ(pairs("b.id = a.id"), "2000");
  EXPECT_EQ(pairs("b.id = a.id / 2.0"), "1000");
  EXPECT_EQ(pairs("b.half = a.half"), "4000");
  EXPECT_EQ(pairs("a.id < 10 AND b.id = a.half"), "10");
  EXPECT_THAT(select(recording, "EXPLAIN QUERY PLAN SELECT * FROM Sample JOIN Sample b USING (id)"),
              HasSubstr("INDEX 0:"));
}

TEST(Query, ComparesAsAnOrdinaryTableDoes) {
  const tool::Recording recording =
      read_bytes(craft({sample({{"id", TypeId::int32}, {"name", TypeId::string}})},
                       {event(1, "G1New"), event(2, "g1new "), event(3, "3.0")}));
  const std::pair<const char*, const char*> cases[] = {
      {"name IN (SELECT 'g1new' COLLATE NOCASE)", "1"},
      {"name IN (SELECT 'g1new' collate RTRIM)", "2"},
      {"name COLLATE NOCASE IN ('g1new', 'other')", "1"},
      {"(name, id) IN (SELECT upper(name) COLLATE NOCASE, id FROM Sample)", "1\n2\n3"},
      {"(name, id) IN (SELECT 'g1new' COLLATE NOCASE, 1)", "1"},
      {"EXISTS (SELECT 1 FROM Sample b WHERE b.name = lower(a.name) COLLATE NOCASE)", "1\n2\n3"},
      {"name IN (SELECT id FROM Sample)", "3"},
      {"id IN (SELECT name FROM Sample)", "3"}};
  for (const auto& [condition, ids] : cases) {
    const std::string where = std::string{" a WHERE "} + condition + " ORDER BY id";
    EXPECT_EQ(select(recording, "SELECT id FROM Sample" + where), ids) << condition;
  }
}

/// Declares `Sample` and nothing of the JDK's or Tenure's.
tool::Recording without_known_events() {
  std::vector<TypeSchema> schema = flight::make_schema();
  std::erase_if(schema, [](const TypeSchema& type) { return type.role == Role::event; });
  schema.push_back(sample({{"n", TypeId::int32}}));
  return read_bytes(flight::ChunkBuilder{schema}.finish());
}

TEST(Query, AKnownEventThatAFileDoesNotDeclareHasNoRows) {
  const tool::Recording recording = without_known_events();
  EXPECT_EQ(select(recording, collection_totals), "0,0");
  EXPECT_EQ(query(recording, R"(SELECT * FROM "JDK.oldGarbageCollection")", Format::csv),
            "startTime,duration,gcId\n");
  EXPECT_EQ(select(recording, R"(SELECT count(edenUsedSize) FROM "jdk.G1HeapSummary"
                                 JOIN "tenure.AreaStatistics" USING (gcId))"),
            "0");
  tool::Database database{recording};
  EXPECT_EQ(database.list_columns("jdk.CPULoad").next(), (tool::Row{"startTime", "INTEGER"}));
}

TEST(Query, AMistakeIsStillRefusedWhereAnEventIsUndeclared) {
  const tool::Recording recording = without_known_events();
  const auto refuses = [&](const char* sql, const char* cause) {
    EXPECT_THAT([&] { (void)select(recording, sql); },
                testing::ThrowsMessage<tool::BadInput>(HasSubstr(cause)));
  };
  refuses(R"(SELECT * FROM "jdk.GarbageColection")", "no such table");
  refuses(R"(SELECT pause FROM "jdk.GarbageCollection")", "no such column: pause");
  refuses("SELECT * FROM jdk.GarbageCollection", R"(write "jdk.GarbageCollection")");
}

TEST(Query, KnowsEveryColumnThatTenureWrites) {
  const tool::Recording ours = read_bytes(craft({}, {}));
  ASSERT_FALSE(ours.event_types().empty());
  for (const auto& [name, events] : ours.event_types()) {
    const std::optional<tool::KnownEvent> known = tool::find_known_event(name);
    ASSERT_TRUE(known) << name << " is missing from known_events.inc";
    const tool::EventTable table{events};
    for (const tool::Column& column : table.columns()) {
      EXPECT_EQ(std::ranges::count(known->columns, column.name, &tool::Column::name), 1)
          << name << ' ' << column.name;
    }
  }
}

class QueryCommand : public WithFiles {
 protected:
  QueryCommand() { record("run.jfr", emit_every_event); }

  Outcome tenure_query(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {TENURE_COMMAND, "query"});
    return run(arguments);
  }

  void expect_bad_input(const std::vector<std::string>& arguments, const std::string& cause) {
    const Outcome outcome = tenure_query(arguments);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  }
};

TEST_F(QueryCommand, PrintsATableCsvOrJson) {
  const std::string sql = R"(SELECT name, "sumOfPauses" FROM "jdk.GarbageCollection";)";
  EXPECT_EQ(tenure_query({"run.jfr", sql}).out,
            "name   sumOfPauses\n"
            "G1New      5000000\n"
            "G1Old      3000000\n");
  EXPECT_EQ(tenure_query({"run.jfr", sql, "--csv"}).out,
            "name,sumOfPauses\nG1New,5000000\nG1Old,3000000\n");
  EXPECT_EQ(nlohmann::json::parse(tenure_query({"--json", "run.jfr", sql}).out),
            R"([{"name": "G1New", "sumOfPauses": 5000000},
                {"name": "G1Old", "sumOfPauses": 3000000}])"_json);
}

TEST_F(QueryCommand, JsonKeepsEmptyResultsAndRepeatedColumns) {
  const auto json = [&](const char* sql) {
    return nlohmann::json::parse(tenure_query({"run.jfr", sql, "--json"}).out);
  };
  EXPECT_EQ(json("SELECT 1 WHERE 0"), "[]"_json);
  EXPECT_EQ(json("SELECT 1.5 a, NULL a"), R"([{"a": 1.5, "a:2": null}])"_json);
}

TEST_F(QueryCommand, ListsTablesAndColumns) {
  EXPECT_THAT(tenure_query({"run.jfr", "--tables", "--csv"}).out,
              HasSubstr("\njdk.OldGarbageCollection,1,\"startTime, duration, gcId\"\n"));
  EXPECT_THAT(tenure_query({"run.jfr", "--columns", "jdk.GCHeapSummary", "--csv"}).out,
              HasSubstr("when,TEXT\nheapSpace.committedSize,INTEGER\n"));
}

TEST_F(QueryCommand, NamesTheCauseOfBadSql) {
  const auto refuses = [&](const char* sql, const char* cause) {
    expect_bad_input({"run.jfr", sql}, cause);
  };
  refuses("SELEC 1", "syntax error");
  refuses(" ", "empty");
  refuses("SELECT 1; SELECT 2", "one SQL statement");
  refuses("SELECT * FROM jdk.GCCPUTime", "write \"jdk.GCCPUTime\"");
  refuses("SELECT * FROM GCCPUTime", "write \"jdk.GCCPUTime\"");
  // Some versions of SQLite put the name in quotes.
  for (const char* part : {"no such column: ", "pause"}) {
    refuses(R"(SELECT sum("pause") FROM "jdk.GarbageCollection")", part);
  }
  refuses(R"(SELECT when FROM "jdk.GCHeapSummary")", "needs its double quotes");
  refuses("SELECT abs(-9223372036854775808)", "overflow");
}

TEST_F(QueryCommand, WritesNoFile) {
  expect_bad_input({"run.jfr", "VACUUM INTO 'copy.db'"}, "read-only");
  expect_bad_input({"run.jfr", "ATTACH 'copy.db' AS copy"}, "attached");
  EXPECT_FALSE(std::filesystem::exists(path("copy.db")));
}

TEST_F(QueryCommand, NamesTheCauseOfABadFile) {
  write("notes.txt", "text");
  expect_bad_input({"notes.txt", "SELECT 1"}, "notes.txt: it is not a flight recording");
  expect_bad_input({"absent.jfr", "SELECT 1"}, "absent.jfr: No such file");
  expect_bad_input({".", "SELECT 1"}, "Is a directory");
}

TEST_F(QueryCommand, AnswersFromACutOffFileWithAWarning) {
  std::filesystem::resize_file(path("run.jfr"), std::filesystem::file_size(path("run.jfr")) - 1);
  const Outcome outcome = tenure_query({"run.jfr", collection_totals, "--csv"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("\n2,8000000\n"));
  EXPECT_THAT(outcome.err, HasSubstr("warning: run.jfr is cut off"));
}

}  // namespace
}  // namespace tenure::test
