#pragma once

#include "inspection/outbox.hpp"
#include "inspection/subject.hpp"

namespace tenure::inspection {

/// Sends the whole graph, and the paths that hold the most of it.
///
/// A copy of the graph could take more memory than the container has left, so the client keeps it
/// and works out the rest. Invariant client-cannot-hold: a pause waits for a client no longer than
/// 50 ms plus the time that its own work takes, and then gives up on it.
void send_look(Subject& subject, bool with_contents, Outbox& outbox);

}  // namespace tenure::inspection
