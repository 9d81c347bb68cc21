#pragma once

#include <algorithm>
#include <deque>
#include <utility>

#include "heap/object.hpp"
#include "heap/page.hpp"
#include "heap/side_table.hpp"

namespace tenure::gc {

/// The bytes that a trace has found alive on each page. Each worker counts on a sheet of its own.
class LiveTally {
 public:
  class Sheet {
   public:
    [[nodiscard]] std::size_t& bytes_at(Address at) const {
      return *pointer_at<std::size_t>(biased_ + at / granule_bytes * word_bytes);
    }
    void add(Object object, std::size_t bytes) const { bytes_at(object.start()) += bytes; }

   private:
    friend class LiveTally;
    explicit Sheet(Address biased) : biased_{biased} {}
    Address biased_;  // Where the count for address 0 would be.
  };

  LiveTally(SideTables& tables, unsigned workers) {
    while (sheets_.size() < workers) sheets_.emplace_back(tables, Elsewhere::nothing);
  }

  /// Before that many workers start.
  void expect(unsigned workers) { in_use_ = std::max(in_use_, workers); }
  [[nodiscard]] Sheet sheet(unsigned worker) const { return Sheet{sheets_[worker].biased()}; }

  /// Returns a page's count, and zeroes it for the next trace.
  [[nodiscard]] std::size_t take(const Page& page) const {
    std::size_t total = 0;
    const Range starts = page.start_range();
    for (unsigned worker = 0; worker < in_use_; ++worker) {
      for (Address at = starts.begin; at < starts.end; at += granule_bytes) {
        std::size_t& bytes = sheet(worker).bytes_at(at);
        if (bytes != 0) total += std::exchange(bytes, 0);
      }
    }
    return total;
  }

 private:
  std::deque<SideTable<std::size_t, granule_bytes>> sheets_;
  unsigned in_use_ = 1;
};

}  // namespace tenure::gc
