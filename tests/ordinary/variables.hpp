// Variables in which tests keep objects.
#pragma once

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <stdexcept>

#include "support/heaps.hpp"

namespace tenure::test {

/// Fills every `step`th word with a node that nothing else holds. It empties them in the end, or
/// they would keep the objects of a later heap at the same addresses.
class KeptNodes {
 public:
  explicit KeptNodes(std::span<void*> words, std::size_t step = 1) : words_{words}, step_{step} {
    for (std::size_t at = 0; at < words_.size(); at += step_) {
      words_[at] = make<Node>(nullptr, static_cast<long>(at));
      make_garbage(256);
    }
  }
  KeptNodes(const KeptNodes&) = delete;
  KeptNodes& operator=(const KeptNodes&) = delete;
  ~KeptNodes() {
    for (std::size_t at = 0; at < words_.size(); at += step_) words_[at] = nullptr;
  }

  [[nodiscard]] bool are_intact() const {
    for (std::size_t at = 0; at < words_.size(); at += step_) {
      if (static_cast<const Node*>(words_[at])->value != static_cast<long>(at)) return false;
    }
    return true;
  }

  [[nodiscard]] const char* root_kind(Heap& heap) const {
    return heap.path_to(words_.front()).at(0).root_kind;
  }

 private:
  std::span<void*> words_;
  std::size_t step_;
};

/// A build of modules/library.c.
class LoadedLibrary {
 public:
  explicit LoadedLibrary(const char* path) : LoadedLibrary{dlopen(path, RTLD_NOW)} {}
  explicit LoadedLibrary(void* handle) : handle_{handle} {
    if (handle_ == nullptr) throw std::runtime_error{dlerror()};
  }
  LoadedLibrary(const LoadedLibrary&) = delete;
  LoadedLibrary& operator=(const LoadedLibrary&) = delete;
  ~LoadedLibrary() { dlclose(handle_); }

  [[nodiscard]] std::span<void*> globals() const { return ask("library_globals"); }
  [[nodiscard]] std::span<void*> thread_locals() const { return ask("library_thread_locals"); }

 private:
  [[nodiscard]] std::span<void*> ask(const char* name) const {
    std::size_t count = 0;
    void** const first = reinterpret_cast<void** (*)(std::size_t*)>(dlsym(handle_, name))(&count);
    return {first, count};
  }

  void* handle_;
};

template <class Check>
[[nodiscard]] bool holds_in_child(Check check) {
  const pid_t child = tenure::fork();
  if (child == 0) _exit(check() ? 0 : 1);
  int status = -1;
  blocking([&] { waitpid(child, &status, 0); });
  return status == 0;
}

}  // namespace tenure::test
