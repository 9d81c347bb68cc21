/* The forwarding and page-release protocol of src/tracing/relocator.cpp, with the load barrier.
 *
 * One worker empties a page of two objects while two mutators load, update and store. A target
 * page may be refused at any time. Memory is sequentially consistent here; the code's comments
 * give the orders that make it so. Defining a WITHOUT_ macro removes a step, and must break an
 * assertion. Marking, the remembered set and slots inside moved objects are left out.
 */

#define OBJECTS 2
#define UNCLAIMED 0
#define CLAIMED 1

/* Addresses. The page starts with a gap, which an object can slide into. */
#define PAGE 2
#define HOME(object) (PAGE + 1 + object)
#define PAGE_END (PAGE + 1 + OBJECTS)
#define MEMORY_END (PAGE_END + 6)
#define NOBODY 255

#define STALE 128 /* A slot's colour from before Relocate Start. */

byte owner[MEMORY_END] = NOBODY; /* Whose bytes lie at an address. */
byte value[MEMORY_END];
byte entry[OBJECTS];
byte slot[OBJECTS];
byte top = PAGE_END;

/* What the program has done, kept only for the assertions. */
byte updates[OBJECTS];
byte stored_in[OBJECTS];

inline copy(from, to) {
  atomic {
    assert(owner[from] == object);
    owner[to] = object;
    value[to] = value[from]
  }
}

/* Leaves the object's final address in `at`. With no target page, it goes to `fallback`. */
inline settle(fallback) {
#ifdef WITHOUT_CLAIM
  won = entry[object] == UNCLAIMED;
#else
  atomic {
    won = entry[object] == UNCLAIMED;
    if :: won -> entry[object] = CLAIMED :: else fi
  }
#endif
  if
  :: won ->
    if
    :: atomic { at = top; top++ }
    :: at = fallback
    fi;
#ifdef WITHOUT_COPY_BEFORE_PUBLISHING
    entry[object] = at;
#endif
    copy(HOME(object), at);
    entry[object] = at
  :: else ->
#ifdef WITHOUT_WAIT_FOR_CLAIMER
    /* The worker takes a claim to mean that the object has left. */
    (entry[object] != CLAIMED || _pid == 1);
#else
    entry[object] != CLAIMED;
#endif
    at = entry[object]
  fi
}

inline update(address) {
  atomic {
    object = owner[address];
    assert(object != NOBODY && value[address] == updates[object]);
    value[address]++;
    updates[object]++
  }
}

inline load(which) {
  atomic { seen = slot[which]; expected = stored_in[which] }
  if
  :: seen >= STALE ->
    object = seen - STALE - HOME(0);
    settle(HOME(object));
#ifdef WITHOUT_HEAL_BY_SWAP
    slot[which] = at
#else
    atomic { if :: slot[which] == seen -> slot[which] = at :: else fi }
#endif
  :: else -> at = seen
  fi;
  assert(owner[at] == expected)
}

proctype worker() {
  byte object, at, above_kept = PAGE;
  bool won;
  for (object : 0 .. OBJECTS - 1) {
    settle(above_kept);
    if :: at >= PAGE && at < PAGE_END -> above_kept = at + 1 :: else fi
  }
#ifdef WITHOUT_KEEP_PAGE
  above_kept = PAGE;
#endif
  if
  :: above_kept == PAGE -> for (at : PAGE .. PAGE_END - 1) { owner[at] = NOBODY }
  :: else
  fi
}

/* `held` is what its stack pointed at in Relocate Start, if anything. */
proctype mutator(byte held) {
  byte object, at, seen, expected, index;
  bool won;
  select (index : 0 .. OBJECTS - 1);
  load(index);
  update(at);
  if
  :: atomic { slot[1 - index] = at; stored_in[1 - index] = object }
  :: skip
  fi;
  load(1 - index);
  update(at);
  if :: held != 0 -> update(held) :: else fi
}

init {
  byte object, held;
  atomic {
    for (object : 0 .. OBJECTS - 1) {
      owner[HOME(object)] = object;
      slot[object] = HOME(object) + STALE;
      stored_in[object] = object
    }
    if :: held = 0 :: held = HOME(0) :: held = HOME(1) fi;
#ifndef WITHOUT_PIN
    if :: held != 0 -> entry[held - HOME(0)] = held :: else fi;
#endif
    run worker();
    run mutator(held);
    run mutator(0)
  }
}
