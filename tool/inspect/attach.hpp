// Finds a process's socket through /proc, which works whatever namespaces the process is in.
#pragma once

#include <sys/types.h>

#include <string>

#include "inspect/descriptor.hpp"

namespace tenure::tool {

/// Such as "process 1234 (service)".
[[nodiscard]] std::string describe_process(pid_t process);

/// A new connection. No signal goes to a process that does not show Tenure's nameplate. Throws
/// BadInput if it cannot be inspected, or std::runtime_error if it does not answer.
[[nodiscard]] Descriptor connect_to(pid_t process);

}  // namespace tenure::tool
