// Calls that wait until they have moved all their bytes, unless a signal comes first.
#pragma once

#include <cstddef>
#include <optional>

#include "platform/system_call.hpp"

namespace tenure::gc {

/// The next part of a transfer.
struct TransferPiece {
  SystemCall call;
  /// How much of the transfer is done if this call moves all that it asks for.
  long end;
};

/// What `call` would have gone on to do after moving `done` bytes, of which there is at least one.
/// Empty if that was all, or if it is a call that may stop there by itself.
[[nodiscard]] std::optional<TransferPiece> next_piece_of(const SystemCall& call, long done);

}  // namespace tenure::gc
