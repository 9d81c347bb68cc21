// Forgotten slots, plain pointers between heap objects, and objects that point into themselves.
#include <any>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include <tenure/tenure.h>

#include "runtime/runtime.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"
#include "tracing/audit_policy.hpp"

// Named, since compilers spell an unnamed namespace differently in a type's name.
namespace tenure::test::unlisted {

// Each holder is given a number by `set()`, by way of a reference that its type does not list.

Node* node_of(long value) { return make<Node>(nullptr, value); }

struct Derived : Node {
  Ref<Node> label;
  void set(long number) { label = node_of(number); }
  [[nodiscard]] long get() const { return label->value; }
};

struct Assorted {
  char initial;
  struct {
    std::array<Ref<Node>, 2> pair;
  } nested;
  Slot slot;
  Vector<long> numbers;
  String text;
  HashMap<long, long> map;
  std::pair<long, Ref<Node>> entry;
  std::string name;

  void set(long number) {
    entry.second = nested.pair[1] = node_of(number);
    slot = Value{node_of(number)};
    numbers.push_back(number);
    text = std::to_string(number);
    map[1] = number;
  }
  [[nodiscard]] long get() const {
    const long number = entry.second->value;
    const bool all_agree = nested.pair[1]->value == number && numbers[0] == number &&
                           slot.get().as<Node>()->value == number && map.at(1) == number &&
                           text == std::to_string(number);
    return all_agree ? number : -1;
  }
};

class PrivateSlot {
 public:
  void set(long number) { node_ = node_of(number); }
  [[nodiscard]] long get() const { return node_->value; }

 private:
  Ref<Node> node_;
};

class PrivateVector {
 public:
  void set(long number) { nodes_.push_back(node_of(number)); }
  [[nodiscard]] long get() const { return nodes_[0]->value; }

 private:
  Vector<Ref<Node>> nodes_;
};

class SlotToAMember {
 public:
  void set(long number) { value_ = &node_of(number)->value; }
  [[nodiscard]] long get() const { return *value_; }

 private:
  Ref<long> value_;
};

struct OptionalSlot {
  std::optional<Ref<Node>> node;
  void set(long number) { node.emplace(node_of(number)); }
  [[nodiscard]] long get() const { return node ? (*node)->value : -1; }
};

struct InAUnion {
  union {
    long count = 1;
    Node* node;
  };
  void set(long number) { node = node_of(number); }
  [[nodiscard]] long get() const { return node->value; }
};

template <std::size_t words>
class AfterNumbers {
 public:
  void set(long number) { numbers_.fill(number), node_ = node_of(number); }
  [[nodiscard]] long get() const { return node_->value == numbers_[0] ? node_->value : -1; }

 private:
  std::array<long, words> numbers_{};
  Node* node_ = nullptr;
};

struct Pointer {
  long before;
  Node* node;
  void set(long number) { node = make<Node>(node_of(number)); }
  [[nodiscard]] long get() const { return node->next->value; }
};

struct Untyped {
  void* node;
  void set(long number) { node = node_of(number); }
  [[nodiscard]] long get() const { return static_cast<Node*>(node)->value; }
};

class PrivatePointer {
 public:
  void set(long number) { link_ = make<void*>(node_of(number)); }
  [[nodiscard]] long get() const { return static_cast<Node*>(*link_)->value; }

 private:
  void** link_ = nullptr;
};

struct Views {
  std::string_view text;
  const long* end;
  void set(long number) {
    text = make<String>("#" + std::to_string(number))->view().substr(1);
    end = make<std::array<long, 1>>(std::array{number})->data() + 1;
  }
  [[nodiscard]] long get() const { return text == std::to_string(end[-1]) ? end[-1] : -1; }
};

struct PointerArrays {
  Ref<Array<Node*>> nodes;
  Ref<Array<Pointer>> structs;
  static constexpr auto references = fields(&PointerArrays::nodes, &PointerArrays::structs);

  void set(long number) {
    (*(nodes = make_array<Node*>(40)))[39] = node_of(number);
    (*(structs = make_array<Pointer>(2)))[1].set(number);
  }
  [[nodiscard]] long get() const {
    return (*nodes)[39]->value == (*structs)[1].get() ? (*nodes)[39]->value : -1;
  }
};

struct SelfPointer {
  long storage = 0;
  long* data = nullptr;
  void set(long number) { *(data = &storage) = number; }
  [[nodiscard]] long get() const { return data == &storage ? *data : -1; }
};

struct CFields {
  tenure_slot listed;
  tenure_slot forgotten;
  Node* plain;
};

CFields* make_c_fields(bool is_plain_data = false) {
  const auto define = [](bool plain_data) {
    const std::size_t listed = offsetof(CFields, listed);
    tenure_type_spec spec{};
    spec.name = "fields";
    spec.size = sizeof(CFields);
    spec.slot_offsets = &listed;
    spec.slot_count = 1;
    spec.plain_data = plain_data;
    return tenure_define_type(&spec);
  };
  static const std::array types{define(false), define(true)};
  return static_cast<CFields*>(tenure_make(types.at(is_plain_data ? 1 : 0)));
}

struct InC {
  Ref<CFields> object;
  static constexpr auto references = fields(&InC::object);

  void set(long number) {
    object = make_c_fields();
    tenure_store(&object->forgotten, node_of(number));
    object->plain = node_of(number);
  }
  [[nodiscard]] long get() const {
    const long number = static_cast<Node*>(tenure_load(&object->forgotten))->value;
    return object->plain->value == number ? number : -1;
  }
};

class UnlistedReferences : public EveryCollector {
 protected:
  static void collect_and_overwrite(ExactHeap& heap) {
    for (int round = 0; round < 2; ++round) {
      heap.collect_young();
      heap.visit([] { make_list(2 * mib / node_bytes); });
      heap.collect();
    }
  }

  template <class Holder>
  [[nodiscard]] static Root<Array<Ref<Holder>>> make_holders(ExactHeap& heap, std::size_t count) {
    return heap.visit([&] {
      Root all{make_array<Ref<Holder>>(count)};
      for (Ref<Holder>& holder : *all) holder = make<Holder>(), make_garbage(kib);
      return all;
    });
  }

  // Only one old holder is set at first, and then all of a new batch.
  template <class Holder>
  static void expect_to_work() {
    constexpr long count = 1000;
    ExactHeap heap{options("--heap=32m")};
    const Root old = make_holders<Holder>(heap, count);
    collect_and_overwrite(heap);
    heap.visit([&] { (*old)[count - 1]->set(42); });
    collect_and_overwrite(heap);
    heap.visit([&] { EXPECT_EQ((*old)[count - 1]->get(), 42); });

    const Root young = make_holders<Holder>(heap, count);
    heap.visit([&] {
      for (long index = 0; index < count; ++index) (*young)[index]->set(index), make_garbage(kib);
    });
    collect_and_overwrite(heap);
    heap.visit([&] {
      for (long index = 0; index < count; ++index) ASSERT_EQ((*young)[index]->get(), index);
    });
  }

  template <class Holder>
  struct Cell {
    Ref<Cell> next;
    Ref<Holder> holder;
  };

  // One holder in many, at the far end of a list. Those between have died, so it has been moved.
  template <class Holder>
  static void expect_a_rare_one_to_work(bool is_set_when_old) {
    ExactHeap heap{options("--heap=64m")};
    Root<Cell<Holder>> list;
    const auto last = [&] {
      Cell<Holder>* cell = list;
      while (cell->next) cell = cell->next;
      return cell->holder.get();
    };
    const auto make_all = [&] {
      for (int count = 0; count < scaled(50'000); ++count) {
        list = make<Cell<Holder>>(list.get(), make<Holder>());
        make_garbage(2 * node_bytes);
      }
    };
    heap.visit(make_all);
    if (is_set_when_old) collect_and_overwrite(heap);
    heap.visit([&] { last()->set(7); });
    collect_and_overwrite(heap);
    heap.visit([&] { EXPECT_EQ(last()->get(), 7); });
  }
  template <class Holder>
  static void expect_a_rare_one_to_work() {
    expect_a_rare_one_to_work<Holder>(false);
    expect_a_rare_one_to_work<Holder>(true);
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(UnlistedReferences);

// These read what a new process writes to its standard error.
class AuditWarnings : public UnlistedReferences {
 protected:
  void SetUp() override {
    if (under_emulator) GTEST_SKIP() << "qemu-user cannot execute the test again";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(AuditWarnings);

TEST_P(UnlistedReferences, ASlotThatADerivedClassAdds) { expect_to_work<Derived>(); }
TEST_P(UnlistedReferences, SlotsAndContainersWithNoList) { expect_to_work<Assorted>(); }
TEST_P(UnlistedReferences, APrivateSlot) { expect_to_work<PrivateSlot>(); }
TEST_P(UnlistedReferences, APrivateVector) { expect_to_work<PrivateVector>(); }
TEST_P(UnlistedReferences, ASlotThatPointsInsideAnObject) { expect_to_work<SlotToAMember>(); }
TEST_P(UnlistedReferences, AnOptionalSlot) { expect_to_work<OptionalSlot>(); }
TEST_P(UnlistedReferences, APlainPointer) { expect_to_work<Pointer>(); }
TEST_P(UnlistedReferences, AChainOfPrivatePointers) { expect_to_work<PrivatePointer>(); }
TEST_P(UnlistedReferences, PointersIntoAndPastAnObject) { expect_to_work<Views>(); }
TEST_P(UnlistedReferences, ArraysOfPointers) { expect_to_work<PointerArrays>(); }
TEST_P(UnlistedReferences, APointerIntoItself) { expect_to_work<SelfPointer>(); }
TEST_P(UnlistedReferences, ASlotAndAPointerInACType) { expect_to_work<InC>(); }

TEST_P(UnlistedReferences, ARarePrivateSlot) { expect_a_rare_one_to_work<PrivateSlot>(); }
TEST_P(UnlistedReferences, ARarePrivatePointer) { expect_a_rare_one_to_work<PrivatePointer>(); }
TEST_P(UnlistedReferences, ARarePointerAmongNumbers) { expect_a_rare_one_to_work<InAUnion>(); }
TEST_P(UnlistedReferences, ARarePointerIntoItself) { expect_a_rare_one_to_work<SelfPointer>(); }

TEST_P(UnlistedReferences, APointerAtAnyOffset) {
  expect_to_work<AfterNumbers<30>>();
  expect_to_work<AfterNumbers<31>>();
  expect_to_work<AfterNumbers<300>>();
}

TEST_P(UnlistedReferences, OneInAnArrayOfAnySize) {
  for (const std::size_t length : {10U, 10'000U, 300'000U}) {
    ExactHeap heap{options("--heap=32m")};
    const Root array = heap.visit([&] { return Root{make_array<Untyped>(length)}; });
    collect_and_overwrite(heap);
    heap.visit([&] { (*array)[length - 1].set(7); });
    collect_and_overwrite(heap);
    heap.visit([&] { EXPECT_EQ((*array)[length - 1].get(), 7); });
  }
}

// Each is alone among objects that are not searched, wherever it is moved.
TEST_P(UnlistedReferences, LoneHoldersAreFoundAfterEveryMove) {
  struct Entry {
    Ref<Entry> next;
    Ref<Untyped> holder;
  };
  ExactHeap heap{options("--heap=32m")};
  Root<Entry> list;
  heap.visit([&] {
    for (int count = 0; count < 400'000; ++count) {
      list = make<Entry>(list.get(), count % 40'000 == 0 ? make<Untyped>() : nullptr);
    }
  });
  const auto for_each_holder = [&](auto visit) {
    heap.visit([&] {
      for (Entry* entry = list; entry != nullptr; entry = entry->next) {
        if (entry->holder) visit(*entry->holder);
      }
    });
  };
  const auto thin_out = [&] {
    for (Entry* entry = list; entry != nullptr && entry->next; entry = entry->next) {
      if (!entry->next->holder) entry->next = entry->next->next;
    }
  };
  for (long round = 0; round < 4; ++round) {
    heap.visit(thin_out);
    collect_and_overwrite(heap);
    for_each_holder([&](Untyped& holder) { holder.set(round); });
    collect_and_overwrite(heap);
    for_each_holder([&](const Untyped& holder) { EXPECT_EQ(holder.get(), round); });
  }
}

Untyped* global_holder = nullptr;

TEST_P(UnlistedReferences, AnOldHolderThatOnlyAGlobalReaches) {
  ExactHeap heap{options("--heap=32m")};
  heap.visit([] { global_holder = make<Untyped>(); });
  for (int round = 0; round < 8; ++round) heap.collect(), heap.collect_young();
  heap.visit([] { global_holder->set(7); });
  collect_and_overwrite(heap);
  heap.visit([] { EXPECT_EQ(std::exchange(global_holder, nullptr)->get(), 7); });
}

TEST_P(UnlistedReferences, AnOldHolderThatOnlyOneOfManyStacksReaches) {
  ExactHeap heap{options("--heap=8m")};
  const Attach guard{heap};
  std::vector<std::array<char, 64>> stacks(200);
  std::deque<Fiber> fibers;
  for (auto& stack : stacks) fibers.emplace_back(stack.data(), stack.size());
  auto* holder = make<Untyped>();
  for (int round = 0; round < 8; ++round) heap.collect(), heap.collect_young();
  run_on_threads(heap, 1, [&](std::size_t) { holder->set(7); });
  shake(heap);
  EXPECT_EQ(holder->get(), 7);
}

TEST_P(UnlistedReferences, ASlotInAVariantMayBecomeANumber) {
  struct Either {
    std::variant<long, Slot> content;
  };
  ExactHeap heap{options()};
  const Root holder = heap.visit([] { return Root{make<Either>(Value::immediate(1))}; });
  for (int round = 0; round < 20; ++round) {
    heap.visit([&] { holder->content.emplace<Slot>(node_of(1)); });
    heap.collect();
    heap.visit([&] {
      std::get<Slot>(holder->content) = Value::immediate(1);
      std::get<Slot>(holder->content) = Value{node_of(2)};  // The barrier logs this.
      holder->content = 42L;
    });
    heap.collect_young();
    heap.visit([&] { ASSERT_EQ(std::get<long>(holder->content), 42); });
  }
}

TEST_P(UnlistedReferences, ThreadsThatNeverPollRelinkPlainPointers) {
  class Link {
   public:
    Link(Link* next, long value) : next_{next}, value_{value} {}
    void reverse_rest() {
      Link* reversed = nullptr;
      while (Link* link = next_) next_ = std::exchange(link->next_, reversed), reversed = link;
      next_ = reversed;
    }
    [[nodiscard]] long sum() const { return value_ + (next_ != nullptr ? next_->sum() : 0); }
    void replace_second() { next_ = make<Link>(next_->next_, next_->value_); }

   private:
    Link* next_;
    long value_;
  };
  Heap heap{options("--heap=16m")};
  std::atomic<bool> is_done{false};
  run_on_threads(heap, 3, [&](std::size_t index) {
    if (index == 0) return make_garbage(200 * mib), is_done.store(true);
    Link* head = nullptr;
    for (long value = 1; value <= 100; ++value) head = make<Link>(head, value);
    while (!is_done) {
      head->replace_second();
      for (int turn = 0; turn < 1001; ++turn) head->reverse_rest();
      ASSERT_EQ(head->sum(), 5050);
    }
  });
}

TEST_P(UnlistedReferences, CyclesOfPlainPointersDie) {
  struct Ring {
    Ring* other;
  };
  ExactHeap heap{options()};
  Root<Ring> ring;
  const Root weak = heap.visit([&] {
    ring = make<Ring>();
    ring->other = make<Ring>(ring.get());
    return Root{make_weak(ring->other)};
  });
  collect_and_overwrite(heap);
  heap.visit([&] {
    EXPECT_EQ(weak->get(), ring->other);
    ring = nullptr;
  });
  heap.collect();
  heap.visit([&] { EXPECT_EQ(weak->get(), nullptr); });
}

struct Mourner {
  Node* node;
  Mourner* other;
  long* sum;
  ~Mourner() { *sum += node->value; }
};

TEST_P(UnlistedReferences, ADestructorCanFollowAPlainPointer) {
  long sum = 0;
  ExactHeap heap{options("--heap=32m")};
  heap.visit([&] {
    auto* first = make<Mourner>(make_lone_node(1), nullptr, &sum);
    first->other = make<Mourner>(make_lone_node(2), first, &sum);
  });
  collect_and_overwrite(heap);
  heap.visit([&] { heap.run_finalizers(); });
  EXPECT_EQ(sum, 3);
}

struct Family;

struct Child {
  Family* family;
  long* sum;
  ~Child();
};

struct Family {
  Ref<Child> child;
  long value;
  static constexpr auto references = fields(&Family::child);
};

Child::~Child() { *sum += family->value; }

TEST_P(UnlistedReferences, APointerToItsOwnerDoesNotKeepAnObjectFromItsDestructor) {
  long sum = 0;
  ExactHeap heap{options("--heap=32m")};
  heap.visit([&] {
    auto* family = make<Family>(nullptr, 7);
    family->child = make<Child>(family, &sum);
  });
  const Root weak = heap.visit([&] {
    auto* family = make<Family>(nullptr, 30);
    family->child = make<Child>(family, &sum);
    return Root{make_weak(family)};
  });
  collect_and_overwrite(heap);
  heap.visit([&] {
    heap.run_finalizers();
    EXPECT_EQ(weak->get(), nullptr);
  });
  EXPECT_EQ(sum, 37);
}

TEST_P(UnlistedReferences, AWeakReferenceLeadsToAWholeObjectOrToNone) {
  Heap heap{options("--heap=16m")};
  std::atomic<bool> is_done{false};
  run_on_threads(heap, 2, [&](std::size_t index) {
    if (index == 0) {
      for (int round = 0; round < 40; ++round) heap.collect(), make_garbage(mib);
      return is_done.store(true);
    }
    auto& table = *make_array<Ref<Weak<Untyped>>>(500);
    while (!is_done) {
      for (Ref<Weak<Untyped>>& weak : table) {
        if (const Untyped* holder = weak ? weak->get() : nullptr) {
          ASSERT_EQ(holder->get(), 7);
        } else {
          weak = make_weak(make<Untyped>(node_of(7)));
        }
      }
    }
  });
}

struct Pair {
  Ref<Node> first, second;
};

TEST_P(UnlistedReferences, AnEphemeronsValueLivesAsLongAsItsKeyAndNoLonger) {
  ExactHeap heap{options("--heap=32m")};
  Root<Node> first;
  Root<WeakMap<Node>> map;
  const Root weak = heap.visit([&] {
    map = make<WeakMap<Node>>();
    Node* key = node_of(0);
    Root last{make_weak(key)};
    // Each value points at its own key, and at that of another entry.
    for (long link = 1; link <= 100; ++link) {
      Node* earlier = node_of(link);
      map->set(earlier, Value{make<Pair>(earlier, key)});
      key = earlier;
    }
    first = key;
    return last;
  });
  const Root holder = heap.visit([] { return Root{make<Pointer>(0, node_of(1))}; });
  collect_and_overwrite(heap);
  heap.visit([&] {
    EXPECT_EQ(weak->get()->value, 0);
    first = nullptr;
  });
  heap.collect();
  heap.visit([&] { EXPECT_EQ(weak->get(), nullptr); });
}

TEST_P(UnlistedReferences, ADestructorFindsItsWeakReferencesAsTheyWere) {
  struct Watcher {
    Ref<Weak<Node>> weak;
    long* seen;
    ~Watcher() { *seen = weak->get() != nullptr ? weak->get()->value : -1; }
  };
  long seen = 0;
  ExactHeap heap{options("--heap=32m")};
  const Root holder = heap.visit([] { return Root{make<Pointer>(0, node_of(1))}; });
  heap.visit([&] { make<Watcher>(make_weak(node_of(7)), &seen); });
  heap.collect();
  heap.visit([&] { heap.run_finalizers(); });
  EXPECT_EQ(seen, 7);
}

TEST_P(UnlistedReferences, ASlotMadeByAThreadThatWasNeverAttached) {
  ExactHeap heap{options("--heap=32m")};
  const Root holder = heap.visit([] {
    Root made{make<OptionalSlot>()};
    std::thread{[into = made.get(), node = node_of(7)] { into->node.emplace(node); }}.join();
    return made;
  });
  collect_and_overwrite(heap);
  heap.visit([&] { EXPECT_EQ(holder->get(), 7); });
}

TEST_P(UnlistedReferences, ASlotInACUnionMayHaveHeldAnyNumber) {
  union Either {
    tenure_slot slot;
    std::uintptr_t number;
  };
  Heap heap{options("--heap=8m")};
  auto* either = make<Either>();
  for (std::uintptr_t round = 0; round < 300'000; ++round) {
    const auto inside_the_heap = reinterpret_cast<std::uintptr_t>(either) + round * 8;
    either->number = inside_the_heap << 16 | (round & 0xfe);
    tenure_store(&either->slot, node_of(7));
    make_garbage(2 * node_bytes);
    ASSERT_EQ(static_cast<Node*>(tenure_load(&either->slot))->value, 7);
  }
}

TEST_P(AuditWarnings, ALargeCostIsReportedWithTheMember) {
  const auto run = [] {
    Heap heap{options("--heap=128m")};
    const Root ballast{make_list(600'000)};
    const Root holder{make<Pointer>(0, node_of(1))};
    heap.collect();
  };
  EXPECT_EXIT((run(), std::_Exit(0)), testing::ExitedWithCode(0),
              "offset 8 of tenure::test::unlisted::Pointer is a plain pointer");
}

// Legal programs.

struct Leftovers {
  Leftovers() = default;  // Which hides its members.
  std::array<std::uintptr_t, 2> words{};
};

struct DeclaredLeftovers : Leftovers {
  static constexpr bool plain_data = true;
};

struct DeclaredDoubtful {
  static constexpr bool plain_data = false;
  std::uintptr_t address;
};

struct Numbers {
  std::array<std::uintptr_t, 2> words;
};

std::array<std::uintptr_t, 2> words_like_references_to(const Node* node) {
  const auto address = reinterpret_cast<std::uintptr_t>(node);
  return {address, tenure_detail_encode(address)};
}

TEST_P(UnlistedReferences, WordsThatOnlyLookLikeReferencesAreNeverChanged) {
  ExactHeap heap{options()};
  std::array<std::uintptr_t, 2> words{};
  const Root holder = heap.visit([&] {
    Root made{make<Leftovers>()};
    made->words = words = words_like_references_to(make_lone_node(1));
    return made;
  });
  collect_and_overwrite(heap);
  heap.visit([&] { EXPECT_EQ(holder->words, words); });
}

TEST_P(UnlistedReferences, PlainDataKeepsNothingAlive) {
  ExactHeap heap{options()};
  Root<Numbers> numbers;
  Root<DeclaredLeftovers> declared;
  Root<CFields> c_fields;
  const Root weak = heap.visit([&] {
    Node* node = node_of(1);
    (numbers = make<Numbers>())->words = words_like_references_to(node);
    (declared = make<DeclaredLeftovers>())->words = words_like_references_to(node);
    (c_fields = make_c_fields(true))->plain = node;
    return Root{make_weak(node)};
  });
  heap.collect();
  heap.visit([&] { EXPECT_EQ(weak->get(), nullptr); });
}

TEST_P(UnlistedReferences, WithNoAuditEveryTypeIsPlainData) {
  ExactHeap heap{options("--audit=off")};
  Root<Leftovers> holder;
  const Root weak = heap.visit([&] {
    Node* node = node_of(1);
    (holder = make<Leftovers>())->words[0] = reinterpret_cast<std::uintptr_t>(node);
    return Root{make_weak(node)};
  });
  heap.collect();
  heap.visit([&] { EXPECT_EQ(weak->get(), nullptr); });
}

TEST_P(UnlistedReferences, TheVerifierAcceptsNumbersThatLookLikeAddresses) {
  Heap heap{options()};
  const Root holder{make<Leftovers>()};
  holder->words = {reinterpret_cast<std::uintptr_t>(node_of(1)),
                   reinterpret_cast<std::uintptr_t>(holder.get())};
  EXPECT_NO_THROW(heap.verify());
}

TEST_P(AuditWarnings, LegalPointersLeadToNoSearchOfTheHeap) {
  struct Legal {
    const char* literal = "text";
    std::FILE* file = stdin;
    Node* pinned = nullptr;
    std::string short_text = "inside";
  };
  const auto run = [] {
    Heap heap{options("--heap=128m")};
    const Root ballast{make_list(600'000)};
    const Root legal{make<Legal>()};
    pin(legal->pinned = node_of(1));
    heap.collect();
  };
  EXPECT_EXIT((run(), std::_Exit(0)), testing::ExitedWithCode(0), "^$");
}

TEST(DoubtfulTypes, TheLibraryHasNone) {
  if (under_emulator) GTEST_SKIP() << "qemu-user cannot execute the test again";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto has_had_doubtful = [] {
    return gc::Mutator::running()->runtime().heap().has_had_doubtful();
  };
  const auto run = [&] {
    Heap heap;
    make<Vector<Slot>>(3), make<String>("text"), keep_alive(make_weak(node_of(1)));
    (*make<HashMap<Ref<String>, long>>())[make<String>("key")] = 1;
    make<WeakMap<Node>>(), make<InternTable<String>>();
    tenure_string_make("text", 4), tenure_weak_map_make(), tenure_from_double(1e-300);
    heap.collect();
    if (has_had_doubtful()) return 1;
    make<Untyped>(), heap.collect();
    return has_had_doubtful() ? 0 : 2;
  };
  EXPECT_EXIT(std::_Exit(run()), testing::ExitedWithCode(0), "");
}

// What is learnt of a type when it is defined.

using detail::Members;
using Offsets = std::vector<std::size_t>;

template <class T>
std::pair<Members, Offsets> survey() {
  Offsets offsets;
  detail::add_unlisted_slots<T>(offsets);
  return {detail::members_of<T>, offsets};
}

template <class Member>
struct After {
  Ref<Node> first;
  Member second;
};

TEST(MemberSurvey, FindsTheSlotsOfAnAggregate) {
  struct Empty {};
  struct Odd : Empty {
    unsigned flag : 1;
    const Ref<Node> fixed;
    long initialized = 0xa500;
    Vector<char> bytes;
  };
  EXPECT_EQ(survey<Derived>(), std::pair(Members::plain, Offsets{0, 16}));
  EXPECT_EQ(survey<Odd>(), std::pair(Members::plain, Offsets{8, 24}));
  EXPECT_EQ(survey<After<Value>>(), std::pair(Members::with_pointers, Offsets{0}));
  EXPECT_EQ(survey<After<std::span<long>>>(), std::pair(Members::with_pointers, Offsets{0}));
  EXPECT_EQ(survey<After<const Node*>>().first, Members::with_pointers);
  EXPECT_EQ(survey<After<struct Incomplete*>>().first, Members::with_pointers);
  EXPECT_EQ((survey<After<std::array<char, 5000>>>().first), Members::plain);
  EXPECT_EQ(survey<After<std::vector<int>>>().first, Members::plain);
  EXPECT_EQ(survey<Assorted>().first, Members::plain);
}

struct TakesAnything {
  TakesAnything() = default;
  template <class T>
  TakesAnything(T&& /*anything*/) {  // NOLINT(bugprone-forwarding-reference-overload)
    ADD_FAILURE() << "the program's code ran";
  }
  long word = 0;
};

template <class Argument>
class MadeFrom {
 public:
  MadeFrom() = default;
  MadeFrom(Argument /*argument*/) noexcept { ADD_FAILURE() << "the program's code ran"; }

 private:
  Node* node_ = nullptr;
};

TEST(MemberSurvey, ATypeMaySayThatItIsNotPlainData) {
  struct Number {
    std::uintptr_t address;
  };
  EXPECT_TRUE(detail::is_plain_data<Number>());
  EXPECT_FALSE(detail::is_plain_data<DeclaredDoubtful>());
}

struct NeedsAnything {
  template <class T>
  NeedsAnything(T /*anything*/) {}
  Node* node = nullptr;
};

long some_number = 0;

TEST(MemberSurvey, ClaimsNothingOfMembersThatItCannotSeeInto) {
  union Either {
    long number;
    Node* node;
  };
  struct Referring {
    const long& number;
  };
  struct ReferringByDefault {
    long first;
    long& number = some_number;
  };
  struct GreedyByDefault {
    long first;
    NeedsAnything second = 1;
  };
  const auto expect_unknown = []<class... T>(std::type_identity<T>...) {
    for (const auto& found : {survey<T>()...}) {
      EXPECT_EQ(found, std::pair(Members::unknown, Offsets{}));
    }
  };
  expect_unknown(
      std::type_identity<After<Either>>{}, std::type_identity<Referring>{},
      std::type_identity<ReferringByDefault>{}, std::type_identity<GreedyByDefault>{},
      std::type_identity<After<std::optional<Ref<Node>>>>{},
      std::type_identity<After<std::variant<long, Node*>>>{}, std::type_identity<After<std::any>>{},
      std::type_identity<After<TakesAnything>>{}, std::type_identity<After<tenure_slot>>{},
      std::type_identity<PrivateSlot>{}, std::type_identity<After<MadeFrom<long>>>{},
      std::type_identity<After<MadeFrom<Node*>>>{}, std::type_identity<MadeFrom<long>>{});
}

// How audits cover the young generation.

using gc::AuditPolicy;

TEST(AuditPolicy, WalksForAsLongAsASearchWouldTake) {
  AuditPolicy policy;
  EXPECT_EQ(policy.next_walk(64 * kib, 1), 0);
  EXPECT_EQ(policy.next_walk(64 * mib, 1), 64 * mib / AuditPolicy::bytes_per_step);
  EXPECT_EQ(policy.next_walk(64 * mib, 4), 16 * mib / AuditPolicy::bytes_per_step);
}

TEST(AuditPolicy, RestsLongerAfterEachWalkThatGaveUp) {
  AuditPolicy policy;
  const auto rest_after_failure = [&] {
    unsigned audits = 0;
    for (policy.after_walk_gave_up(); policy.next_walk(64 * mib, 1) == 0;) ++audits;
    return audits;
  };
  for (const unsigned expected : {1U, 2U, 4U, 8U, 16U, 16U}) {
    EXPECT_EQ(rest_after_failure(), expected);
  }
  policy.after_walk_ended(false);
  EXPECT_EQ(rest_after_failure(), 1);
}

TEST(AuditPolicy, WalksToTheEndWhileThereAreTargets) {
  AuditPolicy policy;
  policy.after_walk_ended(true);
  EXPECT_EQ(policy.next_walk(kib, 1), SIZE_MAX);
  policy.after_walk_ended(false);
  EXPECT_EQ(policy.next_walk(kib, 1), 0);
}

}  // namespace tenure::test::unlisted
