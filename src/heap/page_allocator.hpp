#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "heap/huge_pages.hpp"
#include "heap/page.hpp"
#include "heap/side_table.hpp"
#include "platform/numa.hpp"

namespace tenure::gc {

/// Committed memory for one page.
struct Extent {
  Range range;
  Node node;
  bool is_zeroed;
};

/// Hands out runs of granules from a reservation, of which each NUMA node has an equal part. It
/// commits whole huge pages and reuses committed memory first. Not thread-safe.
class PageAllocator {
 public:
  PageAllocator(Range reservation, const Topology& topology);

  /// Takes `bytes` on `node`, or else on the nearest node with room. To stay near `commit_limit`,
  /// it gives back free memory that is too scattered, or on the wrong node.
  [[nodiscard]] std::optional<Extent> take(std::size_t bytes, Node node, std::size_t commit_limit);
  void give_back(Range range);
  /// Takes a huge page on `node` that is not yet committed. The caller must not write to it.
  [[nodiscard]] std::optional<Range> take_spare(Node node, std::size_t commit_limit);

  /// Lets whole system pages within a page that is taken be returned to the system.
  void vacate(Range gap, Generation generation);
  /// Ends that for all of a page. What had been returned counts as committed again.
  void reoccupy(Range page);

  /// Returns free and vacant memory to the system, until at most `bytes` is committed or the system
  /// refuses. What is least likely to be used soon goes first.
  void uncommit_down_to(std::size_t bytes);
  /// Returns the side tables' memory, wherever the heap has none.
  void release_tables();
  /// Makes the addresses above all that is committed inaccessible again.
  void close_unused_ends();

  [[nodiscard]] SideTables& tables() { return tables_; }
  [[nodiscard]] std::size_t committed_bytes() const { return committed_bytes_; }
  [[nodiscard]] Node node_of(Address address) const {
    if (partitions_.size() == 1) return 0;
    return static_cast<Node>((address - partitions_[0].range.begin) / partitions_[0].range.size());
  }

  /// The addresses on `node` that may have been committed at some time.
  [[nodiscard]] Range touched(Node node) const {
    return {partitions_[node].range.begin, partitions_[node].touched_end};
  }

 private:
  struct Partition {
    Range range;
    Address accessible_end;
    Address touched_end;                  // The highest that `accessible_end` has been.
    Address first_cached;                 // No cached granule lies below.
    Address first_cached_page;            // No cached run that holds a small page starts below.
    Address first_untaken;                // No free granule lies below.
    std::array<Address, 2> first_vacant;  // By generation. No vacancy lies below.
    std::size_t taken_bytes = 0;
  };

  [[nodiscard]] std::optional<Range> take_from(Partition& partition, std::size_t bytes,
                                               std::size_t commit_limit);
  [[nodiscard]] std::optional<Range> find_cached(Partition& partition, std::size_t bytes);
  [[nodiscard]] std::optional<Range> commit_run(Partition& partition, std::size_t bytes,
                                                std::size_t commit_limit);
  [[nodiscard]] bool commit(Partition& partition, Range huge_pages, std::size_t commit_limit);
  [[nodiscard]] bool open_up_to(Partition& partition, Address end);
  Range note_taken(Partition& partition, Range range);
  void note_cached(Partition& partition, Address address);
  void uncommit_cached(const Partition& partition, std::size_t bytes, std::size_t unit);
  void uncommit_vacant(Partition& partition, std::size_t bytes, Generation generation);
  [[nodiscard]] bool uncommit(Range range);
  void allow_huge_pages(Range range);

  const Topology& topology_;
  std::vector<Partition> partitions_;
  SideTables tables_;
  HugePages huge_pages_;
  SideBitmap<granule_bytes> taken_{tables_, Elsewhere::keeps};
  SideBitmap<granule_bytes> cached_{tables_, Elsewhere::keeps};  // Free, and still committed.
  SideBitmap<granule_bytes> dirty_{tables_, Elsewhere::keeps};   // Used since it was committed.
  // Vacant and still committed, by the generation of its page.
  std::array<SideBitmap<vacancy_bytes>, 2> vacant_{
      {{tables_, Elsewhere::nothing}, {tables_, Elsewhere::nothing}}};
  SideBitmap<vacancy_bytes> hollow_{tables_, Elsewhere::nothing};  // Vacant, and returned.
  std::size_t committed_bytes_ = 0;
};

}  // namespace tenure::gc
