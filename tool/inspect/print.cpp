#include "inspect/print.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "inspect/attach.hpp"
#include "recording/describe.hpp"
#include "recording/rows.hpp"
#include "report/figures.hpp"

namespace tenure::tool {
namespace {

std::string size_of(std::uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }
std::string time_of(std::uint64_t nanoseconds) {
  return format_time(static_cast<double>(nanoseconds));
}
std::string time_of(std::chrono::nanoseconds time) {
  return format_time(static_cast<double>(time.count()));
}

std::string change_between(std::uint64_t before, std::uint64_t now) {
  if (now == before) return "0";
  return now > before ? '+' + size_of(now - before) : '-' + size_of(before - now);
}

void print_line(std::string_view name, const std::string& text, std::ostream& out) {
  out << fmt::format("  {:<12} {}\n", name, printable(text));
}

std::string describe_live_data(const tenure_statistics& now, std::optional<std::uint64_t> found) {
  if (!found && now.old_collections + now.full_collections == 0) {
    return "not known until the first old collection";
  }
  const std::uint64_t bytes = found.value_or(now.live_bytes);
  return fmt::format("{}{}, {:.1f}% of the limit", size_of(bytes),
                     found ? "" : " at the latest old collection",
                     100.0 * static_cast<double>(bytes) / static_cast<double>(now.max_heap_bytes));
}

template <class Map>
typename Map::mapped_type find_or_nothing(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : typename Map::mapped_type{};
}

using TypeEntry = std::pair<const std::string, Holdings::OfType>;

void print_types(const Holdings& before, const Holdings& now, std::size_t most_types,
                 std::ostream& out) {
  std::vector<const TypeEntry*> types;
  for (const TypeEntry& type : now.by_type) types.push_back(&type);
  std::ranges::stable_sort(types, std::greater{},
                           [](const TypeEntry* type) { return type->second.retained_bytes; });
  types.resize(std::min(types.size(), most_types));
  std::vector<Row> rows;
  for (const TypeEntry* type : types) {
    const auto& [name, totals] = *type;
    const Holdings::OfType earlier = find_or_nothing(before.by_type, name);
    rows.push_back({"  " + size_of(totals.retained_bytes),
                    change_between(earlier.retained_bytes, totals.retained_bytes),
                    size_of(totals.bytes), change_between(earlier.bytes, totals.bytes),
                    static_cast<std::int64_t>(totals.objects), name});
  }
  print_rows(
      Rows::of({"  Retained", "Growth", "Own size", "Growth", "Objects", "Type"}, std::move(rows)),
      Format::table, out);
  if (const std::size_t more = now.by_type.size() - types.size(); more != 0) {
    out << fmt::format("  and {} more; see --top\n", more);
  }
}

using PathEntry = std::pair<const Holdings::TypeAndPath, Holdings::AlongPath>;

void print_path(std::string_view title, const std::string& amount, const PathEntry& entry,
                std::ostream& out) {
  const auto& [type, path] = entry.first;
  out << fmt::format("\n{}: {} of {}\n", title, amount, printable(type));
  print_line("Held by", path, out);
  if (!entry.second.site.empty()) print_line("Made at", entry.second.site, out);
}

void print_paths(const Holdings& before, const Holdings& now, std::ostream& out) {
  // A path can be new to the list of the heaviest, but cannot have grown by more than its type has.
  const auto growth_of = [&](const PathEntry& entry) {
    const auto own_growth = static_cast<std::int64_t>(
        entry.second.bytes - find_or_nothing(before.by_path, entry.first).bytes);
    const std::string& type = entry.first.first;
    return std::min(own_growth,
                    static_cast<std::int64_t>(now.by_type.at(type).bytes -
                                              find_or_nothing(before.by_type, type).bytes));
  };
  const PathEntry& grown = *std::ranges::max_element(now.by_path, {}, growth_of);
  const PathEntry& heaviest = *std::ranges::max_element(
      now.by_path, {}, [](const PathEntry& entry) { return entry.second.bytes; });
  if (const std::int64_t growth = growth_of(grown); growth > 0) {
    print_path("Grew the most", '+' + size_of(static_cast<std::uint64_t>(growth)), grown, out);
    if (grown.second.site.empty())
      print_line("Made at", "no sample of it was taken; try a longer --interval", out);
  } else {
    out << "\nNothing grew.\n";
  }
  print_path("Holds the most", size_of(heaviest.second.bytes), heaviest, out);
}

}  // namespace

void print_heap(const Target& target, const HeapSummary& before, const HeapSummary& now,
                std::optional<std::uint64_t> live_bytes, std::ostream& out) {
  const tenure_statistics& earlier = before.statistics;
  const tenure_statistics& totals = now.statistics;
  const std::chrono::duration<double> elapsed = now.time - before.time;
  const auto per_second = [&](std::uint64_t tenure_statistics::*member) {
    return static_cast<double>(totals.*member - earlier.*member) / elapsed.count();
  };

  out << (now.heap_count == 1 ? "The heap"
                              : fmt::format("Heap {} of {}", target.heap + 1, now.heap_count))
      << " of " << describe_process(target.process) << '\n';
  print_line("Collector", fmt::format("{} ({})", now.collector, now.collector_reason), out);
  print_line(
      "Heap",
      fmt::format("{} in use, of {} for now; {} taken from the system", size_of(totals.used_bytes),
                  size_of(totals.capacity_bytes), size_of(totals.committed_bytes)),
      out);
  print_line("Live data", describe_live_data(totals, live_bytes), out);
  print_line("Limit", fmt::format("{} ({})", size_of(totals.max_heap_bytes), now.limit_reason),
             out);
  print_line("Allocation", format_bytes(per_second(&tenure_statistics::allocated_bytes)) + "/s",
             out);
  print_line("Collections",
             fmt::format("{} since the start; now {:.1f} a second, with {:.1f}% of one CPU",
                         totals.collections, per_second(&tenure_statistics::collections),
                         per_second(&tenure_statistics::gc_cpu_ns) / 1e7),
             out);
  print_line(
      "Delays",
      fmt::format("since the start, 99% within {} and the longest {} (pauses: {}, stalls: {})",
                  time_of(totals.p99_delay_ns), time_of(totals.max_delay_ns), totals.pause_count,
                  totals.stall_count),
      out);
  print_line("Recording", now.is_recording ? "yes" : "no", out);
}

void print_holdings(const Holdings& before, const Holdings& now, std::chrono::nanoseconds interval,
                    std::size_t most_types, std::ostream& out) {
  out << fmt::format("\n{} reachable objects, and their growth in {}: {}\n", now.all.objects,
                     time_of(interval), change_between(before.all.bytes, now.all.bytes));
  if (!now.by_path.empty()) {
    print_types(before, now, most_types, out);
    print_paths(before, now, out);
  }
  out << fmt::format("\nThe two looks paused the process for {} and {}.\n", time_of(before.pause),
                     time_of(now.pause));
}

}  // namespace tenure::tool
