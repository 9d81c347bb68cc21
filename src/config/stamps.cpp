#include "config/stamps.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>

namespace tenure {

std::string format_time(std::time_t time, const char* pattern, Zone zone) {
  std::tm parts{};
  (zone == Zone::utc ? gmtime_r : localtime_r)(&time, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &parts)};
}

std::string host_name() {
  utsname system{};
  return uname(&system) == 0 ? system.nodename : "unknown-host";
}

std::string expand_name(std::string_view name, std::string_view time) {
  const auto take = [&name](std::string_view mark) {
    const bool is_next = name.starts_with(mark);
    if (is_next) name.remove_prefix(mark.size());
    return is_next;
  };
  std::string expanded;
  while (!name.empty()) {
    if (take("%p")) {
      expanded += std::to_string(getpid());
    } else if (take("%t")) {
      expanded += time;
    } else if (take("%hn")) {
      expanded += host_name();
    } else if (take("%%")) {
      expanded += '%';
    } else {
      expanded += name.front();
      name.remove_prefix(1);
    }
  }
  return expanded;
}

}  // namespace tenure
