// What the tests of libgc's interface share. They see it only as a client does.
#pragma once

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc.h>
#include <gc_inline.h>
#include <gc_mark.h>
#include <gc_typed.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <thread>
#include <vector>

#include "support/process.hpp"

namespace tenure::test {

/// Runs `body` on a thread that then ends, so that no stack keeps what it has dropped.
inline void on_passing_thread(const std::function<void()>& body) {
  GC_init();
  GC_allow_register_threads();
  std::thread{[&] {
    GC_stack_base stack{};
    GC_get_stack_base(&stack);
    GC_register_my_thread(&stack);
    body();
    GC_unregister_my_thread();
  }}.join();
}

inline void** new_words(std::size_t count = 2) {
  return static_cast<void**>(GC_malloc(count * sizeof(void*)));
}

/// Overwrites whatever small objects have died.
inline void churn(std::size_t count = 20'000) {
  for (std::size_t index = 0; index < count; ++index)
    std::fill_n(new_words(1 + index % 8), 1 + index % 8, nullptr);
}

/// Tells which of some objects a collection has found dead.
class Watch {
 public:
  /// A stale word may keep any one object, so each case is made this many times.
  static constexpr std::size_t copies = 100;

  Watch() { links_.reserve(copies); }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() {
    for (void*& link : links_)
      GC_unregister_disappearing_link(&link), GC_unregister_long_link(&link);
  }

  template <class T>
  T* add(T* object,
         decltype(&GC_register_long_link) link = &GC_general_register_disappearing_link) {
    EXPECT_EQ(link(&links_.emplace_back(&links_), object), GC_SUCCESS);
    return object;
  }
  [[nodiscard]] bool are_all_alive() const { return links_.size() == copies && dead() == 0; }
  [[nodiscard]] bool are_dead() const { return dead() > copies * 9 / 10; }

 private:
  [[nodiscard]] std::size_t dead() const {
    return static_cast<std::size_t>(std::ranges::count(links_, nullptr));
  }

  std::vector<void*> links_;
};

/// Makes the copies of a case.
inline void make_copies(const std::function<void(std::size_t)>& make) {
  on_passing_thread([&] {
    for (std::size_t index = 0; index < Watch::copies; ++index) make(index);
  });
}

/// A root for each copy of a case.
class Holders {
 public:
  Holders() = default;
  Holders(const Holders&) = delete;
  Holders& operator=(const Holders&) = delete;
  ~Holders() { GC_free(words_); }

  void*& operator[](std::size_t index) { return words_[index]; }
  void clear() { std::fill_n(words_, Watch::copies, nullptr); }

 private:
  void** words_ = static_cast<void**>(GC_malloc_uncollectable(Watch::copies * sizeof(void*)));
};

/// Changes one of the interface's settings while it lives.
template <class Value>
class Setting {
 public:
  Setting(Value (*get)(), void (*set)(Value), std::type_identity_t<Value> value)
      : set_{set}, before_{get()} {
    set(value);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { set_(before_); }

 private:
  void (*set_)(Value);
  Value before_;
};

}  // namespace tenure::test
