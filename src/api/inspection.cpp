#include <tenure/c/inspection.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include <tenure/cpp/heap.hpp>

#include "api/errors.hpp"
#include "api/heap.hpp"
#include "telemetry/metrics.hpp"
#include "tracing/heap_walk.hpp"
#include "tracing/verifier.hpp"

using namespace tenure;
using namespace tenure::gc;

std::vector<CensusRow> detail::census(tenure_heap* heap) {
  const InLibrary inside;
  List<CensusRow> rows;
  SeenObjects seen{heap->heap().tables()};
  heap->inspect(
      [&](const WorldStopped& stopped) { rows = take_census(heap->view(), stopped, seen); });
  std::ranges::stable_sort(rows, std::greater{}, &CensusRow::bytes);  // It calls malloc.
  return {rows.begin(), rows.end()};
}

std::string detail::metrics(const tenure_heap* heap) {
  const InLibrary inside;
  return format_metrics(heap->statistics(), collector_name(heap->plan().collector));
}

std::size_t tenure_metrics(const tenure_heap* heap, char* text, std::size_t size) {
  return guarded([&] {
    require(text != nullptr || size == 0, "there is no room for the metrics: the text is null");
    return static_cast<std::size_t>(std::snprintf(text, size, "%s", detail::metrics(heap).c_str()));
  });
}

std::vector<PathStep> detail::path_to(tenure_heap* heap, const void* object) {
  const InLibrary inside;
  List<PathStep> path;
  SeenObjects seen{heap->heap().tables()};
  heap->inspect([&](const WorldStopped& stopped) {
    path = find_path(heap->view(), stopped, seen,
                     heap->heap().object_at(Object::with_payload(object).start()));
  });
  tenure_keep_alive(object);
  return {path.begin(), path.end()};
}

void tenure_get_statistics(const tenure_heap* heap, tenure_statistics* statistics,
                           std::size_t size) {
  const InLibrary inside;
  const tenure_statistics known = heap->statistics();
  std::memset(statistics, 0, size);
  std::memcpy(statistics, &known, std::min(size, sizeof known));
}

std::uint64_t tenure_relocated_bytes(const tenure_heap* heap, int source_node, int target_node,
                                     int worker_node) {
  const InLibrary inside;
  return heap->totals().relocated_bytes(source_node, target_node, worker_node);
}

tenure_status tenure_census(tenure_heap* heap, void (*report)(const tenure_census_row*, void*),
                            void* context) {
  return guarded([&] {
    const std::vector<CensusRow> rows = detail::census(heap);
    const InProgram outside;
    for (const CensusRow& row : rows) report(&row, context);
  });
}

tenure_status tenure_path_to(tenure_heap* heap, const void* object,
                             void (*report)(const tenure_path_step*, void*), void* context) {
  return guarded([&] {
    require(heap->heap().page_at(Object::with_payload(object).start()) != nullptr,
            "the pointer is null, or not to an object in that heap");
    const std::vector<PathStep> path = detail::path_to(heap, object);
    const InProgram outside;
    for (const PathStep& step : path) report(&step, context);
  });
}

tenure_status tenure_verify(tenure_heap* heap) {
  return guarded([&] {
    std::optional<Text> fault;
    heap->inspect([&](const WorldStopped& stopped) { fault = find_fault(heap->view(), stopped); });
    if (fault) throw Failure{TENURE_INVALID_ARGUMENT, fault->c_str()};
  });
}
