// Finalizers and destructors that leave a record of having run.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>

#include "soak/objects.hpp"
#include "soak/require.hpp"

namespace tenure::soak {

/// Whether one object's finalizer has run. `outstanding` counts the fates that are still open.
class Fate {
 public:
  explicit Fate(std::atomic<std::size_t>& outstanding) : outstanding_{outstanding} {}

  void open() { ++outstanding_; }
  void close() {
    require(!is_closed_.exchange(true), "a finalizer ran twice");
    --outstanding_;
  }
  [[nodiscard]] bool is_closed() const { return is_closed_; }

 private:
  std::atomic<std::size_t>& outstanding_;
  std::atomic<bool> is_closed_{false};
};

/// An object with a destructor, which claims to own much memory outside the heap.
struct Owner {
  static constexpr std::ptrdiff_t external_bytes = 256 << 10;

  Owner(Id id, std::shared_ptr<Fate> its_fate)
      : head{2, id}, name{std::to_string(id)}, fate{std::move(its_fate)} {
    fate->open();
    adjust_external_bytes(external_bytes);
  }
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    fate->close();
    check_neighbours(head);
    require(name == std::to_string(head.id), "owner {} has lost its name", head.id);
    adjust_external_bytes(-external_bytes);
  }

  Head head;
  Slot slots[2];
  std::string name;  // Short, so it points into the object.
  std::shared_ptr<Fate> fate;
  static constexpr auto references = fields(&Owner::slots);
};

}  // namespace tenure::soak
