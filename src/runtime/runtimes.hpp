// The heaps that are alive in this process.
#pragma once

#include <mutex>
#include <span>

#include "base/function_ref.hpp"

namespace tenure::gc {

class Runtime;

/// Its lock may be held while a pause is awaited, so no caller may be a running mutator.
namespace runtimes {

/// Once it is fully made. Throws std::bad_alloc.
void add(Runtime& runtime);
/// Before it is taken apart.
void remove(Runtime& runtime);

/// Held across a fork, and taken before any other lock.
[[nodiscard]] std::mutex& mutex();
/// The oldest first. The caller holds the lock.
[[nodiscard]] std::span<Runtime* const> all();

}  // namespace runtimes

/// Runs `body` under that lock if the process has exactly one heap, and says whether it has.
bool with_only_runtime(FunctionRef<void(Runtime&)> body);

}  // namespace tenure::gc
