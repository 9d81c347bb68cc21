#pragma once

#include "inspection/outbox.hpp"
#include "inspection/subject.hpp"

namespace tenure::inspection {

/// Does what is asked of one of the process's `heap_count` heaps. `file` may have come with the
/// request. Throws what the client is to be told.
void carry_out(const wire::Request& request, RawDescriptor file, Subject& subject,
               std::size_t heap_count, Outbox& outbox);

}  // namespace tenure::inspection
