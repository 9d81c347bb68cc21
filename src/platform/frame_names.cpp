#include "platform/frame_names.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "base/text.hpp"
#include "platform/code_segment.hpp"

#ifdef TENURE_BACKTRACE_HEADER
#include TENURE_BACKTRACE_HEADER

// What libbacktrace has for open(). It would unpack the debug packages of all the system's
// libraries, which for glibc's alone takes 0.2 s and 25 MiB that no limit allows for.
extern "C" [[gnu::used]] int own_backtrace_open(const char* path, int flags) {
  if (!std::string_view{path}.starts_with("/usr/lib/debug/")) return open(path, flags);
  errno = ENOENT;
  return -1;
}
#endif

namespace tenure::gc {
namespace {

// The JDK's 64, and room for the library's own.
constexpr std::size_t most_calls = 76;

std::string readable(const char* symbol) {
  // Any other name would be read as that of a type.
  if (!std::string_view{symbol}.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> demangled{
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free};
  return demangled ? bare_function_name(demangled.get()) : symbol;
}

// Other namespaces within Tenure's are those of programs like any other, such as its workloads.
bool is_in_tenures_namespace(std::string_view function) {
  const auto [outer, rest] = cut(function, "::");
  const auto [inner, name] = cut(rest, "::");
  const bool is_namespace = !name.empty() && std::ranges::all_of(inner, [](char letter) {
    return letter >= 'a' && letter <= 'z';
  });
  return outer == "tenure" && (!is_namespace || inner == "detail" || inner == "gc");
}

bool is_tenures(std::string_view function, std::string_view module) {
  return module.starts_with("libtenure.") || module.starts_with("libgc.") ||
         function.starts_with("tenure_") || is_in_tenures_namespace(function);
}

class Namer {
 public:
  /// One for the function that makes the call, after those that were inlined into it.
  [[nodiscard]] const std::vector<Frame>& frames_at(Address call) {
    const auto known = frames_.find(call);
    return known != frames_.end() ? known->second : frames_[call] = look_up(call);
  }

 private:
  [[nodiscard]] std::vector<Frame> look_up(Address call) {
    const std::optional<CodeSegment> segment = segment_at(call);
    if (!segment) return {{"(generated code)", "(no file)"}};
    std::vector<Frame> frames = read_files(call);
    if (frames.empty()) frames.emplace_back();
    for (Frame& frame : frames) {
      if (frame.function.empty()) frame.function = fmt::format("+{:#x}", call - segment->bias);
      if (frame.file.empty()) frame.file = segment->file;
      frame.is_inlined = &frame != &frames.back();
      frame.is_tenures = is_tenures(frame.function, segment->file);
      frame.is_entry_point = frame.function == "tenure_detail_allocate_slow";
    }
    return frames;
  }

#ifdef TENURE_BACKTRACE_HEADER
  // libbacktrace knows only the modules that were loaded when it was first asked, and never frees
  // what it has read. So it is started anew for a later one, but only a few times.
  [[nodiscard]] std::vector<Frame> read_files(Address call) {
    constexpr unsigned most_restarts = 4;
    std::vector<Frame> frames = ask(call);
    if (frames.empty() && modules_at_start_ != count_loaded_modules() &&
        restarts_ < most_restarts) {
      ++restarts_;
      modules_at_start_ = count_loaded_modules();
      state_ = start();
      frames = ask(call);
    }
    return frames;
  }

  [[nodiscard]] std::vector<Frame> ask(Address call) const {
    std::vector<Frame> frames;
    if (state_ == nullptr) return frames;
    const auto add_line = [](void* list, std::uintptr_t, const char* path, int line,
                             const char* function) {
      if (path == nullptr) return 0;
      const std::string_view file = path;
      static_cast<std::vector<Frame>*>(list)->push_back(
          {function != nullptr ? readable(function) : "",
           std::string{file.substr(file.rfind('/') + 1)}, line});
      return 0;
    };
    // The symbol has the namespace, which debug information leaves out of a local function's name.
    const auto add_symbol = [](void* list, std::uintptr_t, const char* symbol, std::uintptr_t,
                               std::uintptr_t) {
      auto& found = *static_cast<std::vector<Frame>*>(list);
      if (symbol == nullptr) return;
      (found.empty() ? found.emplace_back() : found.back()).function = readable(symbol);
    };
    backtrace_pcinfo(state_, call, add_line, ignore_error, &frames);
    backtrace_syminfo(state_, call, add_symbol, ignore_error, &frames);
    return frames;
  }

  static void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}
  [[nodiscard]] static backtrace_state* start() {
    return backtrace_create_state(nullptr, /*threaded=*/0, ignore_error, nullptr);
  }

  std::uint64_t modules_at_start_ = count_loaded_modules();
  backtrace_state* state_ = start();
  unsigned restarts_ = 0;
#else
  [[nodiscard]] static std::vector<Frame> read_files(Address /*call*/) { return {}; }
#endif

  std::unordered_map<Address, std::vector<Frame>> frames_;
};

}  // namespace

Backtrace Backtrace::of_this_thread() {
  struct Gathered {
    std::array<Address, most_calls> calls;
    std::size_t count = 0;
  } gathered;
  const auto add = [](_Unwind_Context* context, void* data) {
    auto& [found, count] = *static_cast<Gathered*>(data);
    const Address return_address = _Unwind_GetIP(context);
    if (return_address != 0) found[count++] = return_address - 1;
    return count < most_calls ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add, &gathered);
  return {{gathered.calls.begin(), gathered.calls.begin() + gathered.count},
          gathered.count == most_calls};
}

std::mutex& naming_mutex() {
  static constinit std::mutex instance;
  return instance;
}

std::vector<const Frame*> name_frames(const Backtrace& backtrace) {
  const std::scoped_lock lock{naming_mutex()};
  static auto& namer = *new Namer;  // Never destroyed, since a heap may outlive any static.
  std::vector<const Frame*> frames;
  frames.reserve(2 * backtrace.calls.size());
  for (const Address call : backtrace.calls) {
    for (const Frame& frame : namer.frames_at(call)) frames.push_back(&frame);
  }
  // What the entry point calls may have any name, and in a static library looks like the program's.
  auto first = std::ranges::find_if(frames, &Frame::is_entry_point);
  if (first == frames.end()) first = frames.begin();
  frames.erase(frames.begin(), std::ranges::find_if_not(first, frames.end(), &Frame::is_tenures));
  return frames;
}

// Reads backwards, as the parameters are the last parentheses, and a return type ends at the last
// space outside any brackets.
std::string bare_function_name(std::string_view demangled) {
  const auto find_outside_brackets = [&](std::size_t end, char wanted) {
    for (int depth = 0; end-- != 0;) {
      const char letter = demangled[end];
      depth += letter == ')' || letter == '>' || letter == '}' ? 1 : 0;
      depth -= letter == '(' || letter == '<' || letter == '{' ? 1 : 0;
      if (depth == 0 && letter == wanted) break;
    }
    return end;
  };
  const std::size_t parameters = find_outside_brackets(demangled.rfind(')') + 1, '(');
  if (parameters == std::string_view::npos) return std::string{demangled};
  // An operator's name may have a space or a lone bracket. Only a template's has a return type.
  const std::string_view name = demangled.substr(0, parameters);
  const std::size_t end = std::min(name.rfind("::operator"), name.size());
  const bool is_template = name.ends_with('>') && !name.starts_with("operator");
  return std::string{is_template ? name.substr(find_outside_brackets(end, ' ') + 1) : name};
}

}  // namespace tenure::gc
