#pragma once

#include <span>

#include "telemetry/flight/bytes.hpp"
#include "telemetry/flight/schema.hpp"

namespace tenure::flight {

/// The record that declares `types` to a reader.
[[nodiscard]] Bytes metadata_record(std::span<const TypeSchema> types);

}  // namespace tenure::flight
