// What `tenure inspect` and the library say to each other. Not for direct use.
//
// The command finds the *nameplate* among the process's mappings, and rings by a signal. The
// process then listens on a socket that can be reached only through /proc/PID/fd. A connection
// carries one request, and then messages until `done` or `failure`.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tenure::detail::wire {

/// Changes with anything below `Request::version`.
inline constexpr std::uint32_t version = 1;

/// The nameplate is shared anonymous memory with no access, mapped from this offset.
inline constexpr std::size_t nameplate_offset = 0x70000;

/// The signal with which glibc cancels threads. No program can block it or take it for itself.
inline constexpr int ring_signal = 32;
/// execve() drops a timer's pending signals. Any other would kill the new program.
inline constexpr int ring_code = SI_TIMER;
inline constexpr int ring_timer_id = 0x54656e75;
/// The signal's value, if the command has just seen the thread asleep.
inline constexpr int ring_for_a_sleeper = 1;

/// Part of the name that the socket had.
inline constexpr std::string_view socket_name = "/.tenure-inspect-";

enum class Verb : std::uint32_t {
  summary,
  metrics,
  /// Samples allocations, so that a look can say where objects were made. The rate suits a watch of
  /// `nanoseconds`, but it ends within seconds unless the client keeps asking.
  watch,
  look,
  look_at_contents,
  start_recording,  ///< Into the descriptor that comes with it, for `nanoseconds` unless that is 0.
  stop_recording,
  collect,
  trim,
  keep_watching,
};

struct Request {
  std::uint32_t version = wire::version;
  Verb verb = Verb::summary;
  std::uint64_t heap = 0;  ///< The oldest is 0.
  std::uint64_t nanoseconds = 0;
};

enum class Kind : std::uint32_t {
  failure,  ///< Says why.
  done,
  metrics,

  // For a summary.
  statistics,  ///< A tenure_statistics. The numbers are the count of heaps, and whether it records.
  collector,
  collector_reason,
  limit_reason,

  // For a look.
  references,  ///< An array of Reference.
  contents,    ///< Some bytes of the object that the last reference before it arrived at.
  root_name,   ///< The next one.
  type_name,   ///< Of the type `first`.
  member,      ///< The name of `second` bytes at offset `first`, in that type.
  path,        ///< Along which `second` bytes of the type `first` are held.
  site,        ///< The line that made most of those that were sampled.
  pause,       ///< It took `first` nanoseconds.
};

/// It is followed by `bytes` of text or data.
struct Message {
  Kind kind;
  std::uint32_t bytes;
  std::uint64_t first;
  std::uint64_t second;
};

/// How a reference lies in its holder.
enum class Link : std::uint16_t {
  root,        ///< The holder is the number of a `root_name`.
  member,      ///< The place is an offset.
  element,     ///< The place is an index.
  weak_value,  ///< An ephemeron holds it for as long as the holder, its key, is alive.
};

/// Objects are numbered in the order of the references that first arrive at them.
struct Reference {
  std::uint64_t address;
  std::uint32_t words;  ///< The object's size if this is that first one, or else 0.
  std::uint16_t type;
  Link link;
  std::uint32_t holder;
  std::uint32_t place;
};

}  // namespace tenure::detail::wire
