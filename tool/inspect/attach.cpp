#include "inspect/attach.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <thread>
#include <vector>

#include <tenure/detail/inspection_wire.hpp>

#include "bad_input.hpp"
#include "recording/describe.hpp"

namespace tenure::tool {
namespace {

namespace wire = detail::wire;
using Folder = std::filesystem::path;

constexpr std::chrono::seconds wait_for_an_answer{10};
constexpr std::chrono::milliseconds between_rings{10};

Folder folder_of(pid_t process) { return "/proc/" + std::to_string(process); }

/// Empty if the folder has gone.
std::vector<Folder> entries_in(const Folder& folder) {
  std::vector<Folder> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{folder, error}, end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

std::string status_of(const Folder& thread, const std::string& key) {
  std::ifstream status{thread / "status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key + ":\t")) return line.substr(key.size() + 2);
  }
  return {};
}

bool has_bell_in(const Folder& thread, const std::string& signal_set) {
  const std::string bits = status_of(thread, signal_set);
  return !bits.empty() && (std::stoull(bits, nullptr, 16) >> (wire::ring_signal - 1) & 1) != 0;
}

// A main thread that has left shows neither mappings nor descriptors.
Folder living_thread_of(pid_t process) {
  if (const std::string group = status_of(folder_of(process), "Tgid");
      !group.empty() && std::stoi(group) != process) {
    throw BadInput{fmt::format("{} is a thread; its process is {}", process, group)};
  }
  for (const Folder& thread : entries_in(folder_of(process) / "task")) {
    const std::string state = status_of(thread, "State");
    if (!state.empty() && !state.starts_with('Z')) return thread;
  }
  throw BadInput{fmt::format("there is no running process {}", process)};
}

bool is_nameplate(const std::string& mapping) {
  std::string addresses;
  std::string access;
  std::size_t offset = 0;
  std::istringstream{mapping} >> addresses >> access >> std::hex >> offset;
  return access == "---s" && offset == wire::nameplate_offset &&
         mapping.ends_with("/dev/zero (deleted)");
}

void check_that_it_has_a_bell(pid_t process, const Folder& thread) {
  std::ifstream mappings{thread / "maps"};
  if (!mappings && errno == EACCES) {
    throw BadInput{
        fmt::format("may not inspect {}: only its own user and root may, and only root "
                    "if it has changed its user or has more privileges",
                    describe_process(process))};
  }
  for (std::string mapping; std::getline(mappings, mapping);) {
    if (is_nameplate(mapping) && has_bell_in(thread, "SigCgt")) return;
  }
  throw BadInput{fmt::format("{} does not use Tenure, has made no heap yet, or has --inspect=off",
                             describe_process(process))};
}

// The child of a fork may hold its parent's socket for a moment.
bool is_answered_by(const Descriptor& connection, pid_t process) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.pid == process;
}

std::optional<Descriptor> try_sockets(pid_t process, const Folder& thread) {
  for (const Folder& descriptor : entries_in(thread / "fd")) {
    std::error_code closed_since;
    const std::string target = std::filesystem::read_symlink(descriptor, closed_since);
    if (target.find(wire::socket_name) == std::string::npos) continue;
    sockaddr_un address{AF_UNIX, {}};
    descriptor.string().copy(address.sun_path, sizeof address.sun_path - 1);
    Descriptor connection{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (connect(connection.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
            0 &&
        is_answered_by(connection, process)) {
      return connection;
    }
  }
  return std::nullopt;
}

// Not every thread can answer, and the library's own never do, so the others take turns.
// Rings would pile up on one that has the last.
void ring(pid_t process, std::size_t turn) {
  std::vector<Folder> threads = entries_in(folder_of(process) / "task");
  const std::string own_name = status_of(folder_of(process), "Name");
  std::erase_if(threads, [&](const Folder& thread) {
    const std::string name = status_of(thread, "Name");
    return name.starts_with("tenure-") && name != own_name;
  });
  if (threads.empty()) return;
  const Folder& thread = threads[turn % threads.size()];
  if (has_bell_in(thread, "SigPnd") || !has_bell_in(thread, "SigCgt")) return;
  siginfo_t info{};
  info.si_signo = wire::ring_signal;
  info.si_code = wire::ring_code;
  info.si_timerid = wire::ring_timer_id;
  if (status_of(thread, "State").starts_with('S'))
    info.si_value.sival_int = wire::ring_for_a_sleeper;
  if (syscall(SYS_rt_tgsigqueueinfo, process, std::stoi(thread.filename()), wire::ring_signal,
              &info) != 0 &&
      errno != ESRCH) {
    throw BadInput{
        fmt::format("cannot signal {}: {}", describe_process(process), std::strerror(errno))};
  }
}

}  // namespace

std::string describe_process(pid_t process) {
  const std::string name = printable(status_of(folder_of(process), "Name"));
  return name.empty() ? fmt::format("process {}", process)
                      : fmt::format("process {} ({})", process, name);
}

Descriptor connect_to(pid_t process) {
  const auto deadline = std::chrono::steady_clock::now() + wait_for_an_answer;
  for (std::size_t turn = 0; std::chrono::steady_clock::now() < deadline; ++turn) {
    const Folder thread = living_thread_of(process);
    if (status_of(thread, "State").starts_with('T')) {
      throw std::runtime_error{describe_process(process) + " is stopped"};
    }
    if (std::optional<Descriptor> connection = try_sockets(process, thread))
      return std::move(*connection);
    check_that_it_has_a_bell(process, thread);  // Each time, as it may have become another program.
    ring(process, turn);
    std::this_thread::sleep_for(between_rings);
  }
  throw std::runtime_error{fmt::format(
      "{} has not answered in {} s. One of its threads must allocate, or wait for something other "
      "than a lock. It must also be able to start a thread, to open three descriptors, and to "
      "write "
      "to /tmp, /dev/shm or its working directory",
      describe_process(process), wait_for_an_answer.count())};
}

}  // namespace tenure::tool
