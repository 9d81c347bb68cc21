#include "bench/locality.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <tenure/tenure.hpp>
#include <vector>

#include "bench/crew.hpp"
#include "bench/nodes.hpp"

namespace tenure::tool {
namespace {

// A record's first word is the address that it had before the collection.
using Record = Array<std::uintptr_t>;
using Records = Array<Ref<Record>>;

// A batch has about as many bytes in small objects as in medium ones.
constexpr std::size_t small_bytes = 2000;
constexpr std::size_t medium_bytes = 48'000;
constexpr std::size_t batch_records = 25;
constexpr std::size_t batch_bytes = medium_bytes + (batch_records - 1) * small_bytes;

struct Owner {
  int node;
  Root<Records> kept;
  Root<Records> filler;
};

// Kept records alternate with filler, so dropping the filler leaves every page half empty.
void fill(Owner& owner, std::size_t bytes) {
  const std::size_t count = (bytes / batch_bytes + 1) * batch_records;
  owner.kept = make_array<Ref<Record>>(count);
  owner.filler = make_array<Ref<Record>>(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t record_bytes = i % batch_records == 0 ? medium_bytes : small_bytes;
    for (Records* records : {owner.kept.get(), owner.filler.get()}) {
      (*records)[i] = make_array<std::uintptr_t>(record_bytes / sizeof(std::uintptr_t));
    }
  }
}

std::uintptr_t address_of(const Record* record) { return reinterpret_cast<std::uintptr_t>(record); }

void prepare_for_relocation(Owner& owner) {
  for (Record* record : *owner.kept) (*record)[0] = address_of(record);
  fill_slots(owner.filler->data(), owner.filler->size(), nullptr);
}

// Runs `job` for each owner on a thread of its node. Every load of a record happens there, since
// a thread that loads one in the middle of a relocation pulls it to its own node.
void on_home_nodes(Heap& heap, std::vector<Owner>& owners, const std::function<void(Owner&)>& job) {
  Crew crew{heap};
  for (Owner& owner : owners) {
    crew.start([&] {
      if (owners.size() > 1) run_on_node(owner.node);
      job(owner);
    });
  }
  crew.join();
}

Outcome survey(const std::vector<Owner>& owners) {
  std::int64_t live = 0;
  std::int64_t at_home = 0;
  std::vector<std::int64_t> relocated;
  for (const Owner& owner : owners) {
    relocated.push_back(0);
    for (const Record* record : *owner.kept) {
      const auto bytes = static_cast<std::int64_t>(record->size() * sizeof(std::uintptr_t));
      const int node = owners.size() > 1 ? node_of(record) : owner.node;
      if (node < 0) throw std::runtime_error{"the kernel does not say where pages are"};
      live += bytes;
      if (node == owner.node) at_home += bytes;
      if ((*record)[0] != address_of(record)) relocated.back() += bytes;
    }
  }
  return {{"nodes", std::ssize(owners)},
          {"live_bytes", live, Unit::bytes},
          {"relocated_bytes", std::reduce(relocated.begin(), relocated.end()), Unit::bytes},
          {"relocated_bytes_by_node", relocated, Unit::bytes},
          {"home_share", static_cast<double>(at_home) / static_cast<double>(live), Unit::share}};
}

}  // namespace

Outcome run_locality(Heap& heap, const LocalitySettings& settings, Progress& progress) {
  std::vector<Owner> owners;
  for (const int node : usable_nodes()) owners.push_back({node, nullptr, nullptr});
  if (owners.empty()) owners.push_back({0, nullptr, nullptr});

  progress.show(0);
  const std::size_t bytes_each = (settings.live_mib << 20) / owners.size();
  on_home_nodes(heap, owners, [&](Owner& owner) { fill(owner, bytes_each); });
  heap.finish_collection();
  on_home_nodes(heap, owners, prepare_for_relocation);
  progress.show(0.5);
  heap.collect();  // No owner is left to run, so workers do all the moving.
  heap.finish_collection();
  progress.show(0.9);
  return survey(owners);
}

}  // namespace tenure::tool
