// The library's own copy of the one function of {fmt} that is not a template. The shared one would
// allocate with the client's operator new, and load a second C++ runtime.
#undef FMT_SHARED
#define FMT_HEADER_ONLY
#include <fmt/format.h>

#include <string>

namespace tenure::libgc {

// Nothing is inlined in this file, so this call leaves that function for the linker to find.
[[gnu::used]] std::string keep_vformat(fmt::string_view text, fmt::format_args arguments) {
  return fmt::vformat(text, arguments);
}

}  // namespace tenure::libgc
