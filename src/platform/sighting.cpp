#include "platform/sighting.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <string_view>

namespace tenure::gc {
namespace {

std::string_view read_call_file(pid_t thread, std::span<char> buffer) {
  std::array<char, 48> path{};
  char* end = std::ranges::copy(std::string_view{"/proc/self/task/"}, path.data()).out;
  end = std::to_chars(end, path.data() + path.size(), thread).ptr;
  std::ranges::copy(std::string_view{"/syscall"}, end);
  const long file = system_call(SYS_openat, AT_FDCWD, path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const long bytes = system_call(SYS_read, file, buffer.data(), buffer.size());
  system_call(SYS_close, file);
  return {buffer.data(), static_cast<std::size_t>(std::max(bytes, 0L))};
}

// Removes `prefix` and the number after it from the front of `line`.
template <class Word>
bool take_word(std::string_view& line, std::string_view prefix, int base, Word& word) {
  if (!line.starts_with(prefix)) return false;
  Address value = 0;
  const char* const end = line.data() + line.size();
  const auto [rest, error] = std::from_chars(line.data() + prefix.size(), end, value, base);
  line = {rest, end};
  word = static_cast<Word>(value);
  return error == std::errc{};
}

}  // namespace

// The line has the number, six arguments, the stack pointer and the program counter.
std::optional<Sighting> Sighting::of(pid_t thread) {
  std::array<char, 192> buffer{};
  std::string_view line = read_call_file(thread, buffer);
  const auto take = [&](auto& word) { return take_word(line, " 0x", 16, word); };
  Sighting seen;
  const bool is_whole = take_word(line, "", 10, seen.call.number) &&
                        std::ranges::all_of(seen.call.arguments, take) && take(seen.sp) &&
                        take(seen.pc);
  return is_whole ? std::optional{seen} : std::nullopt;
}

bool Sighting::matches(const SignalContext& context) const {
  SystemCall left = context.call();
#if defined(__x86_64__)
  left.number = call.number;
#else
  left.arguments[0] = call.arguments[0];
#endif
  return pc == context.pc() && sp == context.sp() && left.number == call.number &&
         left.arguments == call.arguments;
}

}  // namespace tenure::gc
