#include "support.hpp"

#include <array>
#include <sstream>

#include "recording/database.hpp"

namespace tenure::test {

Path WithFiles::record(std::string_view name, const std::function<void(EventSink&)>& emit,
                       const Plan& plan) const {
  FlightRecorder recorder{plan, "1.2"};
  recorder.start(path(name), {}, 0);
  emit(recorder);
  return path(name);
}

bool WithFiles::is_installed(const std::string& program) const {
  return run({"command", "-v", program}).status == 0;
}

tool::Recording read_bytes(std::string_view bytes) {
  return tool::Recording::of("test.jfr", bytes);
}

std::string query(const tool::Recording& recording, const std::string& sql, tool::Format format) {
  tool::Database database{recording};
  std::ostringstream out;
  print_rows(database.query(sql), format, out);
  return out.str();
}

std::string select(const tool::Recording& recording, const std::string& sql) {
  std::string csv = query(recording, sql, tool::Format::csv);
  csv.erase(0, csv.find('\n') + 1);
  if (!csv.empty()) csv.pop_back();
  return csv;
}

std::string select(const Path& file, const std::string& sql) {
  return select(tool::Recording::open(file), sql);
}

CollectionEvent paused_collection(std::uint64_t id, Duration pause, std::string_view name) {
  CollectionEvent event;
  event.id = id;
  event.name = name;
  event.cause = "Allocation Failure";
  event.start = Clock::now();
  event.end = event.start + pause;
  event.phases = {{"GC Pause", event.start, pause, true}};
  event.before = {48 * MiB, 64 * MiB, 128 * MiB};
  event.after = {16 * MiB, 64 * MiB, 128 * MiB};
  event.cpu.user = pause;
  return event;
}

CollectionEvent concurrent_collection(std::uint64_t id) {
  CollectionEvent event = paused_collection(id, 43ms, "G1Old");
  event.scope = Scope::old;
  event.phases = {{"Pause Remark", event.start, 1ms, true},
                  {"Concurrent Mark", event.start + 1ms, 40ms, false},
                  {"Pause Cleanup", event.start + 41ms, 2ms, true}};
  return event;
}

void emit_every_event(EventSink& sink) {
  sink.on_allocation({"std::vector<int>", 24, 16 * KiB, 16 * KiB});
  constexpr std::array survivors{SampleId{7}};
  sink.on_allocation({"Buffer", 1 * MiB, 0, 1 * MiB, [&] { return survivors[0]; }});
  CollectionEvent young = paused_collection(0, 5ms, "G1New");
  young.tenuring_threshold = 7;
  young.areas = {10, 200, 1, 1 * MiB};
  young.traffic = {{0, 0, 0, 3000}, {0, 1, 1, 1000}};
  sink.on_collection(young);
  sink.on_collection(concurrent_collection(1));
  const std::array rows{tenure_census_row{"Buffer", 1, 1 * MiB}};
  sink.on_live_data({{1, rows}, Clock::now(), survivors});
  const std::array paths{HoldingPath{"Buffer", "root -> App.cache[]", 1, 1 * MiB}};
  sink.on_holders({1, Clock::now(), 1ms, paths});
  sink.on_delay({Clock::now(), 9ms, 9ms, DelayCause::allocation, 4096});
  sink.on_delay({Clock::now(), 12ms, 2ms, DelayCause::finalizers});
}

}  // namespace tenure::test
