// What would keep Tenure from using many cores, in counts that do not need them. The same work is
// shared among more and more threads, beside as many workers, and last beside one for each CPU.
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <tenure/tenure.hpp>

namespace {

constexpr unsigned most_threads = 64;

/// Counts how often the program's threads take shared mutexes: those that no one thread takes nine
/// times in ten.
class LockCounts {
 public:
  static inline thread_local std::optional<unsigned> thread_index;

  void note(const void* mutex) {
    if (thread_index) ++entry_of(mutex).by_thread[*thread_index];
  }

  /// While no thread is counted.
  [[nodiscard]] long take_shared() {
    long total = 0;
    for (Entry& entry : entries_) {
      const long count = std::reduce(entry.by_thread.begin(), entry.by_thread.end());
      if (10 * std::ranges::max(entry.by_thread) < 9 * count) total += count;
      std::construct_at(&entry);
    }
    return total;
  }

 private:
  struct Entry {
    std::atomic<const void*> mutex;
    std::array<long, most_threads> by_thread;
  };

  Entry& entry_of(const void* mutex) {
    for (std::size_t index = std::hash<const void*>{}(mutex);; ++index) {
      Entry& entry = entries_[index % entries_.size()];
      const void* owner = entry.mutex;
      if (owner == nullptr && entry.mutex.compare_exchange_strong(owner, mutex)) return entry;
      if (owner == mutex) return entry;
    }
  }

  std::array<Entry, 8191> entries_{};
};

// Not among the globals, which every pause would read.
LockCounts& lock_counts = *new LockCounts;

struct Link {
  tenure::Ref<Link> next;
  long value = 0;
};

struct Owner {
  ~Owner() { tenure::keep_alive(this); }
};

constexpr std::size_t table_length = 256 * 1024;
constexpr long rounds = 2'000'000;
constexpr int garbage_per_round = 40;

using Table = tenure::Array<tenure::Ref<Link>>;

// Each round makes about 1 KB of garbage, a root and an object with a destructor. It also reads one
// long-lived object, which may have to be relocated, and replaces another, which a marking logs.
void work(Table& table, long count, unsigned seed) {
  std::minstd_rand random{seed};
  for (long round = 0; round < count; ++round) {
    for (int made = 0; made < garbage_per_round; ++made) tenure::keep_alive(tenure::make<Link>());
    const tenure::Root<Link> root = table[random() % table_length].get();
    tenure::make<Owner>();
    table[random() % table_length] = tenure::make<Link>(nullptr, root ? root->value + 1 : 0);
  }
}

double serial_share_in(const std::string& log_path) {
  double all_ms = 0;
  double serial_ms = 0;
  std::ifstream log{log_path};
  for (std::string line; std::getline(log, line);) {
    double all = 0;
    double serial = 0;
    const char* const pattern = "GC(%*d) CPU in pauses %lf ms, of which serial %lf";
    if (std::sscanf(line.c_str(), pattern, &all, &serial) != 2) continue;
    all_ms += all;
    serial_ms += serial;
  }
  return serial_ms / all_ms;
}

void measure(const char* collector, unsigned threads, unsigned workers) {
  const std::string log_path =
      std::filesystem::temp_directory_path() / fmt::format("tenure-scaling-{}.log", getpid());
  const std::clock_t start = std::clock();
  double gigabytes = 0;
  {
    tenure::Heap heap{fmt::format(
        "--collector={0} --heap=256m --parallel-workers={1} --concurrent-workers={2} --log=phases "
        "--log-decorations=none --log-file={3}",
        collector, workers, (workers + 3) / 4, log_path)};
    Table* table = tenure::make_array<tenure::Ref<Link>>(table_length);
    std::vector<std::jthread> crew;
    for (unsigned index = 0; index < threads; ++index) {
      crew.emplace_back([&heap, table, threads, index] {
        const tenure::Attach attach{heap};
        LockCounts::thread_index = index;
        work(*table, rounds / threads, index + 1);
        LockCounts::thread_index.reset();
      });
    }
    tenure::blocking([&] { crew.clear(); });
    gigabytes = static_cast<double>(heap.statistics().allocated_bytes) / (1 << 30);
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  fmt::print("{:<12}{:>8}{:>9}{:>14.2f}{:>22.0f}{:>23.0f}%\n", collector, threads, workers, seconds,
             static_cast<double>(lock_counts.take_shared()) / gigabytes,
             100 * serial_share_in(log_path));
  std::filesystem::remove(log_path);
}

}  // namespace

// The linker sends the library's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
int __real_pthread_mutex_lock(pthread_mutex_t* mutex);
int __real_pthread_mutex_trylock(pthread_mutex_t* mutex);

int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  lock_counts.note(mutex);
  return __real_pthread_mutex_lock(mutex);
}

int __wrap_pthread_mutex_trylock(pthread_mutex_t* mutex) {
  const int error = __real_pthread_mutex_trylock(mutex);
  if (error == 0) lock_counts.note(mutex);
  return error;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

int main() {
  fmt::print("{:<12}{:>8}{:>9}{:>14}{:>22}{:>24}\n", "Collector", "Threads", "Workers",
             "CPU seconds", "Shared locks per GB", "Serial share of pauses");
  for (const char* collector : {"parallel", "regional", "concurrent"}) {
    for (const unsigned threads : {1U, 2U, 8U, most_threads}) measure(collector, threads, threads);
    measure(collector, most_threads, std::thread::hardware_concurrency());
  }
}
