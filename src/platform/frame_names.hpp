// Which functions and lines a thread was in.
#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.hpp"

namespace tenure::gc {

struct Backtrace {
  std::vector<Address> calls;  ///< An address within each call, the innermost first.
  bool is_truncated = false;

  /// It ends at code with no unwinding tables, such as a JIT's.
  [[nodiscard]] static Backtrace of_this_thread();
};

struct Frame {
  std::string function;  ///< With no parameters. An offset in the module if it has no symbol.
  std::string file;      ///< The source's name where there is debug information, or the module's.
  int line = 0;          ///< 0 if it is not known.
  bool is_inlined = false;
  bool is_tenures = false;      ///< In the library, or inlined from its headers.
  bool is_entry_point = false;  ///< That through which every sampled allocation comes.
};

/// The program's own frames in the backtrace of an allocation, the innermost first. They last as
/// long as the process. The first call reads the modules' files, which can take a while.
[[nodiscard]] std::vector<const Frame*> name_frames(const Backtrace& backtrace);

/// Held across a fork, as its holder may have the loader's lock. It never waits for a heap.
[[nodiscard]] std::mutex& naming_mutex();

/// `demangled` without its return type and parameters.
[[nodiscard]] std::string bare_function_name(std::string_view demangled);

}  // namespace tenure::gc
