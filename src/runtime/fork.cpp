#include "runtime/fork.hpp"

#include "heap/type.hpp"
#include "platform/frame_names.hpp"
#include "platform/known_threads.hpp"
#include "platform/write_watch.hpp"
#include "runtime/runtime.hpp"
#include "runtime/runtimes.hpp"
#include "runtime/scanned_blocks.hpp"

namespace tenure::gc {
namespace {

// The forking thread's, if it was running. The lock of the list of heaps guards it.
constinit Mutator* forking_mutator = nullptr;

}  // namespace

void before_fork() {
  const CancellationDeferred deferred;
  Mutator* const own = Mutator::running();
  if (own != nullptr) own->suspend();
  runtimes::mutex().lock();
  forking_mutator = own;

  // Ending a collection can take long, so no world is stopped until all have ended.
  for (Runtime* runtime : runtimes::all()) runtime->collector().stay_idle();
  for (Runtime* runtime : runtimes::all()) runtime->stop_for_fork();
  for (Runtime* runtime : runtimes::all()) runtime->lock_for_fork();
  naming_mutex().lock();  // Only now, as whoever starts or stops a recording waits for its holder.
  ScannedBlocks::of_process().lock();
  TypeTable::mutex().lock();
  WriteWatch::mutex().lock();
  reserve::mutex().lock();
}

void after_fork(bool in_child) {
  const CancellationDeferred deferred;
  reserve::mutex().unlock();
  WriteWatch::mutex().unlock();
  TypeTable::mutex().unlock();
  ScannedBlocks::of_process().unlock();
  naming_mutex().unlock();
  if (in_child) remember_only_this_thread();
  for (Runtime* runtime : runtimes::all()) {
    runtime->resume_after_fork(in_child);
    runtime->collector().end_idleness();
  }

  Mutator* const own = forking_mutator;
  runtimes::mutex().unlock();
  if (own != nullptr) own->resume();
}

}  // namespace tenure::gc
