// Slots in the standard containers, wherever those lie.
#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <stack>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "support/collectors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {

TENURE_COLLECTOR_SUITE(StandardContainers);

constexpr std::string_view checked_heap = "--heap=16m --verify --poison";

// Counts its own lives, so a test sees both a leak and a destructor that ran too soon.
struct Member {
  static inline std::atomic<long> alive = 0;

  explicit Member(long number = 0) : value{number} { ++alive; }
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  virtual ~Member() { --alive; }

  long value;
};

template <class Container>
struct Holding : Member {
  Container held;
};

// It can move, and may close a cycle.
struct Item {
  Ref<Member> parent;
  long value = 0;
  static constexpr auto references = fields(&Item::parent);
};

struct Listed {
  long weight = 0;
  Ref<Item> item;
  static constexpr auto references = fields(&Listed::item);
};

struct Unlisted {
  std::string name;
  std::array<int, 2> position{};
  Ref<Item> item;
};

using ItemRef = Ref<Item>;

class Private {
 public:
  Private(Item* item) : item_{item} {}
  [[nodiscard]] Item* item() const { return item_; }

 private:
  std::string name_;
  ItemRef item_;
};

// A member of a template counts as incomplete.
template <class T>
struct Enclosing {
  struct Element {
    Element(T* target) : item{target} {}
    bool operator==(const Element& other) const { return item == other.item; }
    Ref<T> item;
  };
};
using Late = Enclosing<Item>::Element;
static_assert(sizeof(std::vector<Late>) == sizeof(std::vector<int>));

struct SeededHash {
  std::size_t operator()(const Late& element) const {
    return identity_hash(element.item) + seeds[1];
  }
  std::array<std::size_t, 3> seeds{1, 2, 3};
};

// Each kind of element, made from a pointer and read back.
template <class T>
T element_for(Item* item) {
  if constexpr (std::same_as<T, Slot>)
    return Value{item};
  else if constexpr (std::same_as<T, Listed>)
    return {1, item};
  else if constexpr (std::same_as<T, Unlisted>)
    return {"name", {}, item};
  else if constexpr (std::is_constructible_v<T, Item*>)
    return T{item};
  else if constexpr (requires { typename T::allocator_type; })
    return T{typename T::value_type{item}};
  else
    return T{std::tuple_element_t<0, T>{}, item};
}

Item* item_in(Item* item) { return item; }
Item* item_in(const ItemRef& slot) { return slot; }
Item* item_in(const Slot& slot) { return slot.get().as<Item>(); }
Item* item_in(const Listed& element) { return element.item; }
Item* item_in(const Unlisted& element) { return element.item; }
Item* item_in(const std::optional<ItemRef>& element) { return element.value(); }
Item* item_in(const Private& element) { return element.item(); }
Item* item_in(const Late& element) { return element.item; }
Item* item_in(const std::vector<ItemRef>& element) { return element.front(); }
Item* item_in(const std::deque<Late>& element) { return element.front().item; }
Item* item_in(const std::vector<Late>& element) { return element.front().item; }
template <class T>
Item* item_in(const T& element) requires requires {
  std::get<1>(element);
}
{
  if constexpr (std::same_as<T, std::pair<const ItemRef, long>>)
    return element.first;
  else
    return item_in(std::get<1>(element));
}

template <class Container>
void add_item(Container& container, Item* item) {
  using Element = typename Container::value_type;
  if constexpr (std::same_as<Element, std::pair<const ItemRef, long>>) {
    container.emplace(item, item->value);
  } else if constexpr (requires { typename Container::mapped_type; }) {
    container.emplace(std::to_string(item->value),
                      element_for<typename Container::mapped_type>(item));
  } else if constexpr (requires { container.before_begin(); }) {
    container.push_front(element_for<Element>(item));
  } else {
    container.insert(container.end(), element_for<Element>(item));
  }
}

// Among garbage, so that a collection wants to move them.
template <class Container>
void add_items(Container& container, long count, Member* parent = nullptr) {
  for (long value = 1; value <= count; ++value) {
    add_item(container, make<Item>(parent, value));
    make_garbage(256);
  }
}

template <class Container>
[[nodiscard]] bool has_items(const Container& container, long count) {
  long sum = 0;
  for (const auto& element : container) sum += item_in(element)->value;
  return sum == count * (count + 1) / 2;
}

template <class... Containers, class Test>
void for_each_of(Test test) {
  const auto run = [&]<class Container>() {
    SCOPED_TRACE(detail::name_of<Container>());
    test.template operator()<Container>();
  };
  (run.template operator()<Containers>(), ...);
}

template <class Test>
void for_each_container(Test test) {
  for_each_of<std::vector<ItemRef>, std::deque<ItemRef>, std::list<ItemRef>,
              std::forward_list<ItemRef>, std::set<ItemRef>, std::unordered_set<ItemRef>,
              std::multimap<std::string, ItemRef>, std::unordered_map<std::string, Slot>>(test);
  for_each_of<std::vector<Late>, std::deque<Late>, std::list<Late>, std::forward_list<Late>,
              std::multimap<std::string, Late>, std::unordered_map<std::string, Late>,
              std::unordered_set<Late, SeededHash>>(test);
  for_each_of<std::deque<Listed>, std::list<Listed>, std::unordered_map<std::string, Listed>>(test);
}

template <class Test>
void for_each_element(Test test) {
  for_each_of<std::set<Slot>, std::unordered_map<ItemRef, long>, std::vector<Listed>,
              std::vector<Unlisted>, std::vector<std::pair<long, ItemRef>>,
              std::vector<std::tuple<long, ItemRef>>, std::vector<std::array<ItemRef, 2>>,
              std::vector<std::optional<ItemRef>>, std::vector<std::variant<long, ItemRef>>,
              std::vector<std::vector<ItemRef>>, std::map<std::string, std::vector<ItemRef>>,
              std::vector<Private>, std::map<std::string, Private>, std::vector<std::vector<Late>>,
              std::map<std::string, std::vector<Late>>, std::vector<std::deque<Late>>,
              std::vector<Item*, ScannedAllocator<Item*>>>(test);
}

void bury(Heap& heap) {
  heap.collect();
  const Attach guard{heap};
  heap.run_finalizers();
}

TEST_P(StandardContainers, KeepTheirObjectsAndLetCyclesDie) {
  const auto test = [&]<class Container>() {
    ExactHeap heap{options(checked_heap)};
    const auto outside = std::make_unique<Container>();
    Root<Holding<Container>> parent;
    heap.visit([&] {
      parent = make<Holding<Container>>();
      add_items(parent->held, 300, parent);
      add_items(*outside, 300);
    });
    shake(heap);
    heap.visit([&] {
      EXPECT_TRUE(has_items(parent->held, 300));
      EXPECT_TRUE(has_items(*outside, 300));
      parent = nullptr;
    });
    bury(heap);
    EXPECT_EQ(Member::alive, 0);
  };
  for_each_container(test);
  for_each_element(test);
}

TEST_P(StandardContainers, PassBetweenOwnersByCopyMoveAndSwap) {
  for_each_container([&]<class Container>() {
    ExactHeap heap{options(checked_heap)};
    std::array<std::optional<Container>, 4> taken;
    heap.visit([&] {
      const auto doomed = [](Member* target) -> Container& {
        auto* parent = make<Holding<Container>>();
        add_items(parent->held, 50, target);
        return parent->held;
      };
      taken[0].emplace(doomed(make<Member>()));
      taken[1].emplace(std::move(doomed(make<Member>())));
      taken[2].emplace() = std::move(doomed(make<Member>()));
      taken[3].emplace().swap(doomed(make<Member>()));

      // The other way, each closes a cycle.
      auto* adopter = make<Holding<std::optional<Container>>>();
      auto* swapper = make<Holding<Container>>();
      Container local;
      add_items(local, 50, swapper);
      local.swap(swapper->held);
      add_items(local, 50, adopter);
      adopter->held.emplace(std::move(local));
    });
    bury(heap);
    shake(heap);
    EXPECT_EQ(Member::alive, 4);
    heap.visit([&] {
      for (const auto& container : taken) EXPECT_TRUE(has_items(container.value(), 50));
    });
  });
}

TEST_P(StandardContainers, NodesPassBetweenOwnersThatKeepIterators) {
  for_each_of<std::list<ItemRef>, std::forward_list<ItemRef>, std::multimap<std::string, ItemRef>,
              std::unordered_set<ItemRef>, std::list<Late>, std::forward_list<Late>,
              std::unordered_set<Late, SeededHash>>([&]<class Container>() {
    ExactHeap heap{options(checked_heap)};
    Container outside;
    heap.visit([&] {
      auto* parent = make<Holding<std::pair<Container, typename Container::iterator>>>();
      Container& nodes = parent->held.first;
      auto& first = parent->held.second;
      add_items(nodes, 50, make<Member>());
      first = nodes.begin();
      if constexpr (requires { outside.before_begin(); }) {
        outside.splice_after(outside.before_begin(), nodes);
      } else if constexpr (requires { outside.splice(outside.end(), nodes); }) {
        outside.splice(outside.end(), nodes);
      } else {
        outside.insert(nodes.extract(first));
        outside.merge(nodes);
      }
    });
    bury(heap);
    shake(heap);
    EXPECT_EQ(Member::alive, 1);
    heap.visit([&] { EXPECT_TRUE(has_items(outside, 50)); });
  });
}

TEST_P(StandardContainers, AreNotOwnedThroughWhatADestroyedOneLeftBehind) {
  for_each_of<std::vector<ItemRef>, std::vector<Late>>([&]<class Container>() {
    ExactHeap heap{options(checked_heap)};
    Container outside;
    heap.visit([&] {
      auto* parent = make<Holding<std::optional<Container>>>();
      const void* const block = parent->held.emplace(1, nullptr).data();
      parent->held.reset();
      outside.emplace_back(make<Item>(make<Member>()));
      ASSERT_EQ(outside.data(), block);
    });
    bury(heap);
    EXPECT_EQ(Member::alive, 1);
  });
}

TEST_P(StandardContainers, LetGoOfWhatIsRemoved) {
  struct Entry {
    Ref<Member> member;
  };
  for_each_of<std::vector<Ref<Member>>, std::deque<Ref<Member>>, std::vector<Entry>,
              std::deque<Entry>>([&]<class Container>() {
    ExactHeap heap{options()};
    Container members;
    heap.visit([&] {
      for (int count = 0; count < 100; ++count) members.push_back({make<Member>()});
      members.pop_back();
      members.erase(members.begin(), members.begin() + 9);
    });
    bury(heap);
    EXPECT_EQ(Member::alive, 90);
    members.clear();
    bury(heap);
    EXPECT_EQ(Member::alive, 0);
  });
}

TEST_P(StandardContainers, YoungCyclesDieInAYoungCollection) {
  ExactHeap heap{options()};
  heap.visit([&] {
    for (int count = 0; count < 100; ++count) {
      auto* parent = make<Holding<std::vector<ItemRef>>>();
      add_items(parent->held, 3, parent);
    }
  });
  heap.collect_young();
  heap.visit([&] { heap.run_finalizers(); });
  EXPECT_EQ(Member::alive, 0);
}

struct Summing {
  explicit Summing(long& total) : sum{total} {}
  Summing(const Summing&) = delete;
  Summing& operator=(const Summing&) = delete;
  ~Summing() {
    for (const Item* item : items) sum += item->value;
  }

  long& sum;
  std::vector<ItemRef> items;
  std::stack<ItemRef> stack;
  std::queue<Slot> queue;
  static constexpr auto references = fields(&Summing::items, &Summing::stack);
};

TEST_P(StandardContainers, ADestructorFindsItsChildren) {
  long sum = 0;
  ExactHeap heap{options(checked_heap)};
  heap.visit([&] { add_items(make<Summing>(sum)->items, 100); });
  shake(heap);
  bury(heap);
  EXPECT_EQ(sum, 5050);
}

TEST_P(StandardContainers, ALoopOverOneKeepsItsOwner) {
  Heap heap{options()};
  std::array<std::span<const ItemRef>, 50> loops;
  run_on_threads(heap, 1, [&](std::size_t) {
    for (auto& loop : loops) {
      auto* parent = make<Holding<std::vector<ItemRef>>>();
      add_items(parent->held, 5);
      loop = parent->held;
    }
  });
  bury(heap);
  ASSERT_EQ(Member::alive, 50);
  for (const auto& loop : loops) EXPECT_TRUE(has_items(loop, 5));
}

// Pinned, the objects would keep several times the heap.
TEST_P(StandardContainers, DoNotKeepTheGarbageBetweenTheirObjects) {
  Heap heap{options("--heap=8m")};
  std::vector<ItemRef> items;
  std::map<std::string, Listed> named;
  for (long value = 1; value <= 20'000; ++value) {
    add_item(items, make<Item>(nullptr, value));
    make_garbage(kib);
    add_item(named, make<Item>(nullptr, value));
    make_garbage(kib);
  }
  EXPECT_TRUE(has_items(items, 20'000));
  EXPECT_TRUE(has_items(named, 20'000));
}

TEST_P(StandardContainers, KeysAreFoundAfterCollections) {
  ExactHeap heap{options(checked_heap)};
  std::set<ItemRef> ordered;
  std::unordered_set<ItemRef> hashed;
  heap.visit([&] { add_items(ordered, 2000), add_items(hashed, 2000); });
  shake(heap);
  heap.visit([&] {
    for (const ItemRef& key : ordered) ASSERT_TRUE(ordered.contains(key));
    for (const ItemRef& key : hashed) ASSERT_TRUE(hashed.contains(key));
  });
}

TEST_P(StandardContainers, AStableSortMayCollect) {
  for_each_of<std::vector<ItemRef>, std::vector<Listed>, std::vector<Late>>([&]<class Container>() {
    Heap heap{options("--heap=16m --poison")};
    Container items;
    add_items(items, 500);
    std::stable_sort(items.begin(), items.end(), [](const auto& left, const auto& right) {
      make_garbage(16 * kib);
      return item_in(left)->value % 7 < item_in(right)->value % 7;
    });
    EXPECT_TRUE(has_items(items, 500));
    EXPECT_EQ(item_in(items.front())->value, 7);
  });
}

std::vector<ItemRef> global_items;
thread_local std::list<ItemRef> thread_items;

TEST_P(StandardContainers, OutliveTheirHeapWithNullSlots) {
  {
    ExactHeap heap{options(checked_heap)};
    heap.visit([&] { add_items(global_items, 100), add_items(thread_items, 100); });
    shake(heap);
    heap.visit([&] { EXPECT_TRUE(has_items(global_items, 100) && has_items(thread_items, 100)); });
  }
  Heap next{options(checked_heap)};
  shake(next);
  EXPECT_EQ(global_items.back().get(), nullptr);
  EXPECT_EQ(thread_items.back().get(), nullptr);
  global_items.clear();
  thread_items.clear();
}

struct Branch {
  std::vector<Branch> branches;
  std::list<Branch> twigs;
  ItemRef item;
};

struct Outer {
  struct Inner {
    ItemRef item;
    long weight = 1;
  };
  std::vector<Inner> inners;
};

TEST_P(StandardContainers, HoldTypesThatWereIncompleteAndSharedOnes) {
  ExactHeap heap{options(checked_heap)};
  Branch trunk;
  Outer outer;
  std::shared_ptr<Listed> shared;
  heap.visit([&] {
    trunk.branches.emplace_back().item = make<Item>(make<Member>(), 1);
    trunk.twigs.emplace_back().item = make<Item>(make<Member>(), 2);
    outer.inners.push_back({make<Item>(make<Member>(), 3)});
    shared = std::make_shared<Listed>(Listed{0, make<Item>(make<Member>(), 4)});
  });
  bury(heap);
  shake(heap);
  ASSERT_EQ(Member::alive, 4);
  heap.visit([&] {
    EXPECT_EQ(trunk.branches.front().item->value, 1);
    EXPECT_EQ(trunk.twigs.front().item->value, 2);
    EXPECT_EQ(outer.inners.front().item->value, 3);
    EXPECT_EQ(shared->item->value, 4);
  });
}

struct Road;
struct Town : Member {
  std::vector<Road> roads;
  static constexpr auto references = fields(&Town::roads);
};
struct Road {
  Ref<Town> to;
};

struct Json {
  std::variant<long, Ref<Member>, std::vector<Json>, std::map<std::string, Json>> value;
};

TEST_P(StandardContainers, CyclesThroughTypesThatWereIncompleteDie) {
  using Object = std::map<std::string, Json>;
  ExactHeap heap{options(checked_heap)};
  Root<Holding<Json>> document;
  heap.visit([&] {
    auto* town = make<Town>();
    town->roads.push_back({make<Town>()});
    town->roads[0].to->roads.push_back({town});

    document = make<Holding<Json>>();
    auto& list = document->held.value.emplace<std::vector<Json>>();
    for (Member* member : std::array<Member*, 2>{town, document.get()}) {
      list.push_back({Object{{"key", Json{std::vector{Json{Ref{member}}}}}}});
    }
  });
  bury(heap);
  shake(heap);
  EXPECT_EQ(Member::alive, 3);
  heap.visit([&] { document = nullptr; });
  bury(heap);
  EXPECT_EQ(Member::alive, 0);
}

// Code that knows nothing of slots may share the containers of these.
struct PlainBranch {
  std::vector<PlainBranch> branches;
  std::string name;
};
static_assert(sizeof(std::vector<PlainBranch>) == sizeof(std::vector<int>));
static_assert(sizeof(std::vector<Root<Item>>) == sizeof(std::vector<int>));
static_assert(sizeof(std::vector<std::unique_ptr<Listed>>) == sizeof(std::vector<int>));

struct Leaking {
  Leaking() : items{} {}
  Leaking(const Leaking&) = delete;
  Leaking& operator=(const Leaking&) = delete;
  static constexpr bool movable = false;

  alignas(void*) std::array<std::byte, sizeof(std::vector<ItemRef>)> items;
};

TEST_P(StandardContainers, OneThatIsNeverDestroyedDoesNotDangle) {
  ExactHeap heap{options(checked_heap)};
  std::span<ItemRef> leaked;
  heap.visit([&] {
    auto* items = new (&make<Leaking>()->items) std::vector<ItemRef>;
    add_items(*items, 100);
    leaked = *items;
  });
  shake(heap);
  heap.visit([&] { EXPECT_TRUE(has_items(leaked, 100)); });
  tenure_scanned_free(leaked.data());
}

TEST_P(StandardContainers, ShowInPaths) {
  ExactHeap heap{options()};
  std::vector<Ref<Holding<std::vector<ItemRef>>>> parents;
  heap.visit([&] {
    parents.emplace_back(make<Holding<std::vector<ItemRef>>>());
    add_items(parents[0]->held, 1);
    const auto path = heap.path_to(parents[0]->held[0].get());
    ASSERT_EQ(path.size(), 2U);
    EXPECT_STREQ(path[0].root_kind, "scanned memory");
    EXPECT_EQ(path[1].slot_offset, sizeof(Member));
  });
}

// Collections of every kind begin while the threads change the containers and their owners.
TEST_P(StandardContainers, ThreadsChangeThemDuringCollections) {
  using Parent = Holding<std::map<std::string, std::vector<ItemRef>>>;
  Heap heap{options("--heap=16m --poison --collect-every=700")};
  run_on_threads(heap, 3, [&](std::size_t) {
    std::deque<Ref<Parent>> parents;
    for (int round = 0; round < 1500; ++round) {
      Parent* parent = parents.emplace_back(make<Parent>());
      add_items(parent->held, 8);
      parent->held.swap(parents[parents.size() / 2]->held);
      if (parents.size() < 100) continue;
      ASSERT_TRUE(has_items(parents.front()->held, 8));
      parents.pop_front();
      heap.run_finalizers();
    }
  });
}

}  // namespace
}  // namespace tenure::test
