#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>
#include <optional>
#include <string>

#include "commands/commands.hpp"
#include "recording/database.hpp"

namespace tenure::tool {
namespace {

struct QueryRequest {
  std::string file;
  std::optional<std::string> sql;
  std::optional<std::string> columns_of;
  Format format = Format::table;
};

void run_query(const QueryRequest& request) {
  const Recording recording = Recording::open(request.file);
  recording.print_warnings();
  Database database{recording};
  const Rows rows = request.sql          ? database.query(*request.sql)
                    : request.columns_of ? database.list_columns(*request.columns_of)
                                         : database.list_tables();
  print_rows(rows, request.format, std::cout);
}

}  // namespace

void add_query(CLI::App& app) {
  const auto request = std::make_shared<QueryRequest>();
  CLI::App& query = *app.add_subcommand("query", "Run SQL over a flight recording");
  query.footer(
      "Each event type is a table under its full name. Times are in nanoseconds. For example:\n"
      "  tenure query run.jfr 'SELECT sum(\"sumOfPauses\") FROM \"jdk.GarbageCollection\"'");
  query.add_option("file", request->file, "A recording from Tenure or a JVM, plain or gzipped")
      ->required();
  auto* sql = query.add_option("sql", request->sql, "One SELECT statement, in SQLite's dialect");
  auto* tables =
      query.add_flag("--tables")->description("List the tables and their columns (the default)");
  tables->excludes(sql);
  query.add_option("--columns", request->columns_of, "List one table's columns and their types")
      ->type_name("TABLE")
      ->excludes(sql, tables);
  auto* csv = query.add_flag_callback(
      "--csv", [request] { request->format = Format::csv; }, "Print CSV");
  auto* json = query.add_flag_callback(
      "--json", [request] { request->format = Format::json; }, "Print an array of row objects");
  json->excludes(csv);
  query.callback([request] { run_query(*request); });
}

}  // namespace tenure::tool
