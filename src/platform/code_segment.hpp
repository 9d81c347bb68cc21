#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/address.hpp"

namespace tenure::gc {

/// A part of the program or of a library, as it was loaded.
struct CodeSegment {
  Range memory;
  Address bias;      ///< What loading added to the addresses in the file.
  std::string file;  ///< Without its directory.
};

// These take the loader's lock, so they are not for a pause.

[[nodiscard]] std::optional<CodeSegment> segment_at(Address address);
/// It allocates nothing.
[[nodiscard]] bool share_a_segment(Address one, Address other);
/// Including those that have been unloaded since.
[[nodiscard]] std::uint64_t count_loaded_modules();

}  // namespace tenure::gc
