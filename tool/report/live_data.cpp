#include "report/live_data.hpp"

#include "recording/describe.hpp"

namespace tenure::tool {
namespace {

constexpr std::size_t max_path_bytes = 1000;

/// What the rows of one look at the heap share. JDK 17 gives each row of a census a time of its
/// own, and Tenure may look twice between two collections.
std::optional<std::int64_t> look_of(const Value& row, const Setup& setup) {
  const Value collection = row["gcId"];
  return (setup.is_tenure || collection.is_null() ? row["startTime"] : collection).integer();
}

/// Calls `visit` with each row of the first look and of the last, and with which of them it is in.
template <class Visit>
void each_row_of_looks(const Events& rows, const Setup& setup, Visit visit) {
  Value earliest = rows.last();
  Value latest = rows.last();
  rows.each([&](const Value& row) {
    const auto time = row["startTime"].integer();
    if (time < earliest["startTime"].integer()) earliest = row;
    if (time > latest["startTime"].integer()) latest = row;
  });
  const auto first = look_of(earliest, setup);
  const auto last = look_of(latest, setup);
  rows.each([&](const Value& row) {
    const auto look = look_of(row, setup);
    if (look == first) visit(row, &Looks::first);
    if (look == last) visit(row, &Looks::last);
  });
}

Looks read_types(const Events& rows, const Setup& setup) {
  Looks types;
  each_row_of_looks(rows, setup, [&](const Value& row, Tally Looks::*look) {
    (types.*look)[type_name(row["objectClass"])] += amount(row["totalSize"]);
  });
  return types;
}

std::map<std::string, Looks> read_paths(const Events& rows, const Setup& setup) {
  std::map<std::string, Looks> paths_by_type;
  each_row_of_looks(rows, setup, [&](const Value& row, Tally Looks::*look) {
    Looks& paths = paths_by_type[type_name(row["objectClass"])];
    (paths.*look)[describe(row["path"], max_path_bytes)] += amount(row["totalSize"]);
  });
  return paths_by_type;
}

std::string top_frame(const Value& stack, const Setup& setup) {
  std::string top;
  stack["frames"].each_element([&](const Value& frame) {
    top = frame_with_line(frame, setup);
    return false;
  });
  return top;
}

std::vector<Survivor> read_survivors(const Events& samples, const Timeline& timeline,
                                     const Setup& setup) {
  std::vector<Survivor> survivors;
  each_row_of_looks(samples, setup, [&](const Value& sample, Tally Looks::*look) {
    if (look != &Looks::last) return;
    const double born_s = timeline.seconds_to(sample, "allocationTime");
    survivors.push_back({.type = type_name(sample["object"]["type"]),
                         .line = top_frame(sample["stackTrace"], setup),
                         .is_old = born_s <= timeline.seconds_to(sample) * 2 / 3});
  });
  return survivors;
}

}  // namespace

LiveData read_live_data(const Recording& recording, const Timeline& timeline, const Setup& setup) {
  return {.types = read_types(recording.events("jdk.ObjectCountAfterGC"), setup),
          .census = read_types(recording.events("jdk.ObjectCount"), setup).last,
          .paths_by_type = read_paths(recording.events("tenure.HoldingPath"), setup),
          .survivors = read_survivors(recording.events("jdk.OldObjectSample"), timeline, setup)};
}

}  // namespace tenure::tool
