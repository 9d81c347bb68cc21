// Which elements make a standard container use scanned memory. Every container in a program is
// asked, so all those without slots must compile as before, and keep their layout.
#include <any>
#include <array>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include <gtest/gtest.h>

#include "support/heaps.hpp"

namespace tenure::test::elements {

template <class... Ts>
constexpr bool are_scanned = (detail::ScannedContainer<std::vector<Ts>> && ...);
template <class... Ts>
constexpr bool are_plain = ((sizeof(std::vector<Ts>) == sizeof(std::vector<int>) &&
                             !are_scanned<Ts>)&&...);

struct Undefined;

// Its constructor accepts anything, and compiles for little.
struct Greedy {
  template <class T>
  constexpr Greedy(T sized) : size{sized.size()} {}
  std::size_t size;
};

template <class... Members>
struct Record;
template <class Only>
struct Record<Only> {
  Only only;
};
template <class First, class Last>
struct Record<First, Last> {
  First first;
  Last last;
};

struct Edge {
  Ref<Undefined> to;
};
struct Derived : Edge {
  int weight;
};
struct AfterMuch {
  char name[100];
  std::any any;
  std::function<void()> call;
  std::unique_ptr<int> owned;
  std::mutex mutex;
  Slot slot;
};
struct Graph {
  struct Arc {
    int weight = 1;
    Ref<Node> to;
  };
  std::vector<Arc> arcs;
};

union Either {
  long number;
  Slot slot;
};

static_assert(are_scanned<Edge, Derived, AfterMuch, Graph, Graph::Arc, Either>);
static_assert(sizeof(std::vector<Edge>) == sizeof(std::vector<Undefined>));
static_assert(are_scanned<Record<Edge[2]>, Record<const Slot>, Record<std::optional<Edge>>,
                          Record<std::variant<long, Slot>>, Record<std::map<int, Edge>>,
                          Record<Slot, Greedy>, Record<Record<std::string>&, Slot>>);

// Classes, whose members no initializer can reach.
template <class Member, std::size_t bytes_before = 1>
class Hiding {
 public:
  virtual ~Hiding() = default;

 private:
  [[maybe_unused]] char before_[bytes_before];
  Member member_;
};
struct SharedBase : virtual Edge {
  std::string name;
};

static_assert(are_scanned<Hiding<Edge>, Hiding<Edge[3], 5000>, Hiding<std::optional<Edge>>,
                          Hiding<Hiding<Edge>>, Hiding<std::vector<Edge>>, Hiding<String>,
                          Hiding<std::variant<std::string, Edge>>, SharedBase>);
static_assert(are_plain<Hiding<std::string>, Hiding<Edge*, 5000>, Hiding<std::unique_ptr<Edge>>>);

static_assert(are_scanned<Hiding<Edge, 20'000'000>>);

struct Pimpl {
  std::unique_ptr<Undefined> state;
  std::vector<Undefined> parts;
  std::map<int, Undefined> named;
};
struct Referring {
  const Undefined& undefined;
  const Referring& parent;
  std::optional<std::reference_wrapper<Referring>> sibling;
  Edge& edge;
  std::string name;
};

static_assert(are_plain<std::string, Node*, Root<Node>, std::unique_ptr<Node>, Pimpl, Referring>);
static_assert(are_plain<Record<Greedy, std::string>, Record<std::optional<Greedy>, std::string>,
                        Record<std::variant<int, std::vector<std::unique_ptr<int>>>>>);

template <class T>
struct Table {
  struct Entry {
    T value;
  };
  std::vector<Entry> entries;
};

struct Document {
  std::variant<int, std::vector<Document>, std::map<std::string, Document>> value;
  std::vector<Record<Document>> boxed;
  std::list<Document> listed;
  Table<Document> table;
};

struct alignas(256) AlignedTree {
  std::vector<AlignedTree> children;
};

static_assert(are_plain<Document, AlignedTree>);

// Nothing may be instantiated for these members before it would be without Tenure.
struct Cache {
  struct Entry {
    int hits = 0;
  };
  struct Hash {
    std::size_t seed = 1;
    std::size_t operator()(int key) const { return seed + static_cast<std::size_t>(key); }
  };
  std::map<std::string, Entry> ordered;
  std::unordered_map<int, Entry> hashed;
  std::vector<std::unordered_map<int, int, Hash>> tables;
};
static_assert(std::is_default_constructible_v<Cache::Entry> &&
              std::is_default_constructible_v<std::unordered_map<int, int, Cache::Hash>>);

struct Id {
  int number;
  bool operator==(const Id&) const = default;
};
struct Groups {
  std::vector<std::unordered_set<Id>> all;
};

}  // namespace tenure::test::elements

template <>
struct std::hash<tenure::test::elements::Id> {
  std::size_t operator()(tenure::test::elements::Id id) const {
    return std::hash<int>{}(id.number);
  }
};

namespace tenure::test::elements {

TEST(ContainerElements, AHashMayComeAfterAContainerOfItsTables) {
  Groups groups;
  groups.all.emplace_back().insert({7});
  EXPECT_TRUE(groups.all[0].contains({7}));
}

TEST(ContainerElements, AMemberNamedReferencesMayBeAnything) {
  struct Uses {
    std::vector<std::string> members;
  };
  struct Symbol {
    Uses references;
  };
  static_assert(are_plain<Symbol>);
  Heap heap;
  EXPECT_EQ(make<Symbol>(Uses{{"use"}})->references.members.size(), 1U);
}

template <class T>
struct Branch;
template <class T>
struct Trie {
  std::vector<Branch<T>> branches;
};
template <class T>
struct Branch {
  T label;
  Trie<T> rest;
};

TEST(ContainerElements, ATemplateMayHoldTheClassThatHasItsContainer) {
  Trie<char> letters;
  letters.branches.emplace_back().rest.branches.resize(2);
  EXPECT_EQ(letters.branches[0].rest.branches.size(), 2U);
  Trie<Edge> edges;
  static_assert(are_plain<Branch<char>> && are_scanned<Branch<Edge>>);
}

// Nothing may ask about these elements, which are never complete.
TEST(ContainerElements, AnAllocatorNeedsNoCompleteType) {
  const std::allocator<Record<Undefined>> one;
  const std::allocator<Table<Undefined>::Entry> other{one};
  EXPECT_EQ(sizeof other, 1U);
}

// Code that has never seen Tenure's headers may free such a container.
TEST(ContainerElements, ThoseWithoutSlotsLieInMemoryFromNew) {
  Document document;
  document.value = std::map<std::string, Document>{{"key", {}}};
  document.boxed.resize(2);
  document.listed.resize(2);
  document.table.entries.resize(2);
  EXPECT_EQ(Document{document}.table.entries.size(), 2U);
  ::operator delete (std::allocator<Document>{}.allocate(3));

  const std::vector<AlignedTree> trees(3);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(trees.data()) % alignof(AlignedTree), 0U);
}

}  // namespace tenure::test::elements
