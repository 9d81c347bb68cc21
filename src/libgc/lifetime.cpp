// Finalizers and disappearing links.
#include <optional>
#include <utility>

#include "libgc/allocation.hpp"
#include "libgc/entry.hpp"

namespace tenure::libgc {
namespace {

using FinalizerFunction = decltype(Finalizer::function);

/// The innermost call in which this thread runs finalizers unasked.
struct Attendance {
  Word collection = 0;
  unsigned depth = 0;
  Address frame = 0;
};
constinit thread_local Attendance attendance;
constinit std::atomic<Word> notified_of{0};

bool has_due() {
  const Process* process = Process::if_started();
  return process != nullptr && process->heap().finalization.has_due();
}

// Not inlined, so that the last object does not stay behind in the caller's frame.
[[gnu::noinline]] bool run_one() {
  std::optional<Finalization::Due> due;
  in_library([&](Process& process) { due = process.heap().finalization.take_due(); });
  if (!due) return false;
  due->finalizer.function(pointer_at(due->object), due->finalizer.data);
  asm volatile("" : : "r"(due->object));  // The object lives until its finalizer has ended.
  return true;
}

int run_due() {
  int count = 0;
  while (has_due() && run_one()) ++count;
  return count;
}

void set_finalizer(void* object, const Finalizer& finalizer, FinalizerFunction* old_function,
                   void** old_data) {
  Finalizer old;
  const auto exchange = [&](Process& process) {
    // As for any owner, the growth of what such objects may hold can call for a collection.
    if (finalizer.function != nullptr)
      process.runtime().admission().before_owner(finalizer.function);
    old = process.heap().finalization.exchange(address_of(object), finalizer);
    // The client expects no finalizer to run in this call, so the very next allocation runs them.
    if (has_due()) own_areas = nullptr;
  };
  if (object_at(object) && !try_in_library(exchange)) return;
  if (old_function != nullptr) *old_function = old.function;
  if (old_data != nullptr) *old_data = old.data;
}

using Links = WeakLinks CellHeap::*;

template <class Change>
int change_links(Links links, Change change) {
  WeakLinks::Outcome outcome{};
  if (!try_in_library([&](Process& process) { outcome = change(process.heap().*links); }))
    return no_memory;
  if (outcome == WeakLinks::Outcome::done) return success;
  return outcome == WeakLinks::Outcome::duplicate ? duplicate : not_found;
}

Address link_argument(void** link) {
  TENURE_CHECK(link != nullptr && address_of(link) % word_bytes == 0,
               "a disappearing link must be an aligned word");
  return address_of(link);
}

int add_link(Links links, void** link, const void* target) {
  return change_links(
      links, [&](WeakLinks& all) { return all.add(link_argument(link), address_of(target)); });
}

int move_link(Links links, void** from, void** to) {
  return change_links(
      links, [&](WeakLinks& all) { return all.move(address_of(from), link_argument(to)); });
}

int remove_link(Links links, void** link) {
  return change_links(links, [&](WeakLinks& all) { return all.remove(address_of(link)); }) ==
                 success
             ? 1
             : 0;
}

}  // namespace

// A finalizer that allocates may need the memory of those behind it. But each level of such nesting
// waits for twice as many collections as the one before, so the stack stays small. A flat refusal
// would last for good, once a finalizer had left by longjmp().
bool attend_to_finalizers() {
  if (!has_due()) [[likely]]
    return false;
  const Word collection = load_relaxed(GC_gc_no);
  if (load_relaxed(GC_finalize_on_demand) != 0) {
    const Action notify = load_relaxed(GC_finalizer_notifier);
    if (notify != nullptr && notified_of.load() != collection &&
        notified_of.exchange(collection) != collection)
      notify();
    return false;
  }
  const Address frame = address_of(__builtin_frame_address(0));
  const Attendance outer = frame < attendance.frame ? attendance : Attendance{};
  if (collection - outer.collection < (Word{1} << outer.depth) / 2) return false;
  attendance = {collection, outer.depth + 1, frame};
  const int programs_error = errno;
  const int count = run_due();
  errno = programs_error;
  attendance = outer;
  return count != 0;
}

LIBGC_API int GC_should_invoke_finalizers() { return has_due() ? 1 : 0; }

LIBGC_API int GC_invoke_finalizers() { return run_due(); }

#define LIBGC_FINALIZER_CALL(name, order)                                   \
  LIBGC_API void name(void* object, FinalizerFunction function, void* data, \
                      FinalizerFunction* old_function, void** old_data) {   \
    set_finalizer(object, {function, data, order}, old_function, old_data); \
  }
LIBGC_FINALIZER_CALL(GC_register_finalizer, Order::first)
LIBGC_FINALIZER_CALL(GC_register_finalizer_ignore_self, Order::ignores_self)
LIBGC_FINALIZER_CALL(GC_register_finalizer_no_order, Order::none)
LIBGC_FINALIZER_CALL(GC_register_finalizer_unreachable, Order::last)

LIBGC_API int GC_general_register_disappearing_link(void** link, const void* target) {
  return add_link(&CellHeap::short_links, link, target);
}

LIBGC_API int GC_register_disappearing_link(void** link) {
  TENURE_CHECK(object_at(link), "GC_register_disappearing_link() needs a link inside an object");
  return add_link(&CellHeap::short_links, link, link);
}

LIBGC_API int GC_move_disappearing_link(void** from, void** to) {
  return move_link(&CellHeap::short_links, from, to);
}

LIBGC_API int GC_unregister_disappearing_link(void** link) {
  return remove_link(&CellHeap::short_links, link);
}

LIBGC_API int GC_register_long_link(void** link, const void* target) {
  return add_link(&CellHeap::long_links, link, target);
}

LIBGC_API int GC_move_long_link(void** from, void** to) {
  return move_link(&CellHeap::long_links, from, to);
}

LIBGC_API int GC_unregister_long_link(void** link) {
  return remove_link(&CellHeap::long_links, link);
}

}  // namespace tenure::libgc
