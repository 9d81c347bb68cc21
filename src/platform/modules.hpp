// The variables of the program and of its shared libraries.
#pragma once

#include <link.h>
#include <pthread.h>

#include "base/list.hpp"
#include "platform/memory_reader.hpp"
#include "platform/thread_locals.hpp"

namespace tenure::gc {

/// Where some modules keep their variables.
struct Variables {
  List<ForeignMemory> data;  ///< What is still writable after relocation, in address order.
  List<ThreadLocalBlock> thread_locals;

  /// Whether a global lies there, or a variable in a static block of `thread`.
  [[nodiscard]] bool include(Address address, pthread_t thread) const;
};

/// The program and the libraries that were loaded with it, which are never unloaded.
class StartupModules {
 public:
  /// The first call takes the loader's lock, so it must not be in a pause. Throws std::bad_alloc.
  [[nodiscard]] static const StartupModules& get();

  [[nodiscard]] const Variables& variables() const { return variables_; }

 private:
  friend class LaterModules;
  class Survey;

  Variables variables_;
  const r_debug* rendezvous_ = nullptr;
  link_map* const* link_to_later_ = nullptr;
};

/// The libraries of dlopen(). A stopped thread may hold the loader's lock, and one that is not
/// stopped may be changing its list. So this reads the list as a debugger would, and trusts no
/// pointer in it.
class LaterModules {
 public:
  explicit LaterModules(const StartupModules& startup) : startup_{startup} {}

  /// Finds at least those that stay loaded throughout the call. A pause may call it.
  void look_again(MemoryReader& reader);
  [[nodiscard]] const Variables& variables() const { return variables_; }

 private:
  struct Link {
    Address record;
    Address bias;
    Address dynamic_section;
    Address previous;
    friend bool operator==(const Link&, const Link&) = default;
  };

  [[nodiscard]] List<Link> walk_lists(MemoryReader& reader) const;

  const StartupModules& startup_;
  List<Link> last_walk_;
  Variables variables_;
};

}  // namespace tenure::gc
