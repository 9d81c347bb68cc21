#pragma once

#include <cstddef>
#include <utility>

#include "base/list.hpp"
#include "heap/ephemeron.hpp"

namespace tenure::gc {

/// Ephemerons chained through their own link words.
class EphemeronList {
 public:
  [[nodiscard]] bool empty() const { return !first_; }
  void push(EphemeronObject ephemeron) {
    if (empty()) last_ = ephemeron;
    ephemeron.link() = std::exchange(first_, ephemeron);
  }
  [[nodiscard]] EphemeronObject pop() { return std::exchange(first_, first_.link()); }
  void take_all_from(EphemeronList& other) {
    if (other.empty()) return;
    if (empty()) last_ = other.last_;
    other.last_.link() = std::exchange(first_, other.first_);
    other = {};
  }

 private:
  EphemeronObject first_{};
  EphemeronObject last_{};
};

/// The ephemerons that wait for their keys to be marked, by key. Each is looked at again only when
/// its key is scanned, which keeps the work linear in whatever order a chain is found.
class EphemeronTable {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }

  void add(EphemeronObject ephemeron) {
    if (buckets_.empty()) grow();
    if (size_ == buckets_.size() && reserve::is_ample()) if_memory_allows([&] { grow(); });
    ephemeron.link() = std::exchange(bucket_of(key_of(ephemeron)), ephemeron);
    ++size_;
  }

  /// Removes and visits those that wait for `key`. The table must not be empty.
  template <class Visit>
  void release(Object key, Visit visit) {
    for (EphemeronObject* link = &bucket_of(key); *link;) {
      if (key_of(*link) != key) {
        link = &link->link();
        continue;
      }
      --size_;
      visit(std::exchange(*link, link->link()));
    }
  }

  /// Removes any one. From then on, the table can only be emptied.
  [[nodiscard]] EphemeronObject pop() {
    while (!buckets_.back()) buckets_.pop_back();
    --size_;
    return std::exchange(buckets_.back(), buckets_.back().link());
  }

 private:
  [[nodiscard]] static Object key_of(EphemeronObject ephemeron) {
    return ephemeron.key().load().object();
  }
  [[nodiscard]] EphemeronObject& bucket_of(Object key) {
    return buckets_[(key.payload() * 0x9e37'79b9'7f4a'7c15 >> 32) & (buckets_.size() - 1)];
  }
  void grow() {
    List<EphemeronObject> larger(std::max<std::size_t>(2 * buckets_.size(), 256));
    EphemeronList all;
    while (!empty()) all.push(pop());
    buckets_ = std::move(larger);
    while (!all.empty()) add(all.pop());
  }

  List<EphemeronObject> buckets_;
  std::size_t size_ = 0;
};

}  // namespace tenure::gc
