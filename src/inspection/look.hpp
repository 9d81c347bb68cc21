#pragma once

#include "inspection/outbox.hpp"
#include "inspection/subject.hpp"

namespace tenure::inspection {

/// Sends the whole graph, and the paths that hold the most of it.
///
/// A copy of the graph could take more memory than the container has left, so the client keeps it
/// and works out the rest. Invariant client-cannot-hold: a pause gives up on a client that takes
/// over 250 ms to read 3 MiB.
void send_look(Subject& subject, bool with_contents, Outbox& outbox);

}  // namespace tenure::inspection
