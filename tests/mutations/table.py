"""The steps that ./run removes, each with the tests of which one must then fail."""
from typing import NamedTuple


class Mutation(NamedTuple):
    name: str
    file: str
    code: str
    replacement: str
    tests: str


FAST_PATHS = "include/tenure/detail/fast_paths.h"
MUTATOR = "src/runtime/mutator.cpp"
BARRIERS = "src/runtime/barriers.cpp"
BULK_SLOTS = "src/runtime/bulk_slots.cpp"
EVACUATOR = "src/tracing/evacuator.cpp"
HEALER = "src/tracing/healer.hpp"
CYCLE = "src/collectors/concurrent/concurrent_cycle.cpp"
OLD_CYCLE = "src/collectors/regional/old_cycle.cpp"

STEPPED = "^(Marking|Relocation|MixedPauses)[.]"
SLOTS = "^Slots[.]"
BULK = "^Bulk"
PREEMPTED = "^Preempt"

MUTATIONS = [
    Mutation("store barrier: log the slot", MUTATOR,
             "heap.remembered().add_all(", "(void)(", SLOTS),
    Mutation("store barrier: log the old value", MUTATOR,
             "runtime_.collector().shade(", "(void)(", STEPPED),
    Mutation("store barrier: in compare-and-swap", BARRIERS,
             "tenure_detail_before_store(", "(void)std::pair(", STEPPED),
    Mutation("load barrier: follow a move", BARRIERS,
             "mutator->runtime().collector().heal(slot, stored)", "stored.object()", STEPPED),
    Mutation("bulk stores: the load barrier", BULK_SLOTS, "(stale | armed)", "(armed)", BULK),
    Mutation("bulk stores: the store barrier", BULK_SLOTS, "(stale | armed)", "(stale)", BULK),
    Mutation("bulk stores: a reference over an immediate", BULK_SLOTS,
             "(old & tags) - 1", "(old & colour::immediate) - 1", BULK),
    Mutation("bulk stores: an immediate over a reference", BULK_SLOTS,
             "(old & tags) - 1", "tags - 1", BULK),
    Mutation("bulk stores: leave immediates alone", BULK_SLOTS,
             "all_colours & unless_immediate", "all_colours", BULK),
    Mutation("bulk stores: recolour", BULK_SLOTS, "(words ^ store_good)", "words", BULK),
    Mutation("bulk stores: poll", BULK_SLOTS, "tenure_detail_poll();  // Imm", "//", BULK),
    Mutation("weak barrier: shade the target", BARRIERS,
             "mutator.shade(stored)", "{}", STEPPED),
    Mutation("stays-empty: the weak gate", CYCLE, "parts_.weak_gate.close()", "{}", STEPPED),
    Mutation("armed-or-remembered: arm a visited slot", EVACUATOR,
             "if (is_old) slot.store(stored.armed());", "", SLOTS),
    Mutation("armed-or-remembered: arm a rewritten slot", EVACUATOR,
             "stored.moved_to(moved).armed()", "stored.moved_to(moved)", "^RandomProgram.OnOne"),
    Mutation("armed-or-remembered: remember a young target again", EVACUATOR,
             "is_old && state.is_young()", "false", SLOTS),
    Mutation("armed-or-remembered: arm in a compaction", "src/tracing/compactor.cpp",
             "stored.moved_to(target).armed()", "stored.moved_to(target)", SLOTS),
    Mutation("armed-or-remembered: objects that a cycle made old", CYCLE,
             "healer.repair_promoted(slot);", "", STEPPED),
    Mutation("armed-or-remembered: an object born in an old gap", "src/runtime/allocator.cpp",
             "heap.remembered().add_fixed_slots(object);", "", "^Objects.AnObjectBorn"),
    Mutation("held-is-remembered", "src/tracing/held.hpp",
             "heap.remembered().add_fixed_slots(object);", "{}", STEPPED),
    Mutation("logs-die-with-pages: drain in a pause", "src/runtime/world.cpp",
             "mutator->flush_log();", "(void)mutator;", "^RandomProgram.OnOne"),
    Mutation("logs-die-with-pages: drain an exiting thread", "src/runtime/world.cpp",
             "mutator.flush_log();", "", STEPPED),
    Mutation("logs-die-with-pages: forget a freed page", "src/heap/page_heap.cpp",
             "remembered_.forget(granules);", "{}", STEPPED),
    Mutation("logs-die-with-pages: forget a dead object", "src/heap/page_heap.cpp",
             "remembered_.forget(gap);", "{}", STEPPED),
    Mutation("snapshot: young objects are roots", "src/tracing/marker.cpp",
             "feed.shade(stored.object());", "{}", STEPPED),
    Mutation("stays-empty: a young pause empties what it finds dead", EVACUATOR,
             "Hand<Sharing::exclusive>{*this, 0}.empty_dead_ephemerons();", "", "^YoungWeak[.]"),
    Mutation("bounded-by-live: promoted garbage is no data", "src/collectors/pauses.cpp",
             "marker_.live(), heap_.used_bytes()",
             "{cycle.event().before.used_bytes}, heap_.used_bytes()", "^Sizing[.]"),
    Mutation("blank-is-watched: in a young collection", "src/heap/page_heap.cpp",
             "remembered_.add_touched_blanks();", "", "^ReturnedMemory.AHugeArray"),
    Mutation("blank-is-watched: in a compaction", "src/tracing/compactor.cpp",
             "heap_.remembered().blanks().look([](Address) {});", "",
             "^ReturnedMemory.AHugeArray"),
    Mutation("vacant-is-untouched: in a compaction", "src/tracing/compactor.cpp",
             "heap_.reoccupy(*page);", "", "^ReturnedMemory.ObjectsThatSlide"),
    Mutation("vacant-is-untouched: in a relocation", "src/tracing/relocator.cpp",
             "heap_.reoccupy(*heap_.page_at(place.begin));", "",
             "^ReturnedMemory.ObjectsThatSlide"),
    Mutation("snapshot: later promotions are black", "src/collectors/pauses.cpp",
             "evacuator_.drop_targets();  // Later", "//", STEPPED),
    Mutation("candidate-sets: the scan", OLD_CYCLE,
             "candidates_->record_if_needed(slot);", "", STEPPED),
    Mutation("candidate-sets: pauses add to them", EVACUATOR,
             "evacuator_.job_.candidates->record(slot, target);", "{}", STEPPED),
    Mutation("no-resurrection", "src/heap/page_heap.cpp",
             "starts_.copy_from(marks_, page.start_range());",
             "marks_.for_each(page.start_range(), [&](Address at) { starts_.set(at); });",
             "^Roots.AStaleWord"),
    Mutation("pins-first: in a relocation", CYCLE,
             "parts_.relocator.pin(*set_, found);", "", STEPPED),
    Mutation("pins-first: in an evacuation", EVACUATOR,
             "object.set_header(object.header().staying(true));", "", "^(Holding|MixedPauses)[.]"),
    Mutation("single-copy", EVACUATOR,
             "if (header.is_forwarded() || header.stays()) return settled(object, header);",
             "if (header.stays()) return object;", "^RandomProgram.OnOne"),
    Mutation("one-flip-behind: marking repairs slots", HEALER,
             "slot.replace(stored, desired);", "", STEPPED),
    Mutation("no-park-in-store", BARRIERS,
             "  check_not_poison(old);", "  mutator->poll();", "^Threads.AStoreNeverParks"),
    Mutation("stop-or-see: a waking thread looks for a pause", "src/runtime/mutator.cpp",
             "if (may_run) return", "if (prepare(), true) return",
             "^Threads.AThreadThatWakes"),
    Mutation("store-is-announced: log the slot anew", MUTATOR,
             "hand_over({&entry, 1}, state.is_marking);", "(void)entry;", PREEMPTED),
    Mutation("claim-then-header: wait for the header", "src/heap/area.cpp",
             "if (end != claimed && claimed <= zeroed_end_) return false;", "", PREEMPTED),
    Mutation("adrift-until-slow: take the area and the log", "src/runtime/world.cpp",
             "mutator->set_adrift();", "{}", PREEMPTED),
    Mutation("held-stays-put", CYCLE,
             "parts_.relocator.pin(*set_, std::array{object.start()});", "(void)object;",
             PREEMPTED),
    Mutation("library-is-whole", "src/runtime/preemption.cpp",
             " && !InLibrary::is_inside()", "", "^RandomProgram.WithThreadsStopped"),
    Mutation("stamp-or-look-up: a type announces inner pointers", "src/heap/type.cpp",
             "if (spec.inner_pointers) Stamp::distrust();", "", "^InnerPointers.AMemberAfterACopy"),
    Mutation("stamp-or-look-up: a look-up finds one", "src/heap/page_heap.cpp",
             "if (holder != place) Stamp::distrust();", "", "^InnerPointers.AMemberThatNothing"),
    Mutation("places: the holder gets the mark", "src/tracing/marker.cpp",
             "if (holder != place) shade<sharing>(holder);", "", "^InnerPointers.ASecondBase"),
    Mutation("places: the place loses the mark", "src/heap/page_heap.cpp",
             "marks_.clear(Range::sized(place.start(), word_bytes));", "{}",
             "^InnerPointers.ASecondBase"),
    Mutation("alignment: within a block that slides", "src/tracing/compactor.cpp",
             "if (alignment != word_bytes) bytes +=", "if (false) bytes +=", "^Alignment[.]"),
    Mutation("alignment: in a relocation within a page", "src/tracing/relocator.cpp",
             "padding_at(above_kept_.begin, alignment)", "0", "^Alignment[.]"),
    Mutation("immediates: a store over one takes the barrier", FAST_PATHS,
             "old & value & TENURE_DETAIL_IMMEDIATE_BIT", "old & TENURE_DETAIL_IMMEDIATE_BIT",
             SLOTS),
]
