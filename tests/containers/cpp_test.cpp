// The containers of the C++ API.
#include <algorithm>
#include <iterator>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <sstream>

#include "containers/pressure.hpp"
#include "support/collectors.hpp"

namespace tenure::test {
namespace {

using Nodes = Vector<Ref<Node>>;
using Numbers = std::vector<long>;

static_assert(std::ranges::contiguous_range<Nodes>);
static_assert(std::ranges::contiguous_range<const String>);
static_assert(std::ranges::forward_range<HashMap<Ref<Node>, Slot>>);
static_assert(std::ranges::forward_range<const HashMap<long, long>>);
static_assert(std::ranges::input_range<InternTable<String>>);
static_assert(std::ranges::input_range<WeakMap<Node>>);

Node* node_of(long value) { return make<Node>(nullptr, value); }

Numbers values_of(const auto& nodes) {
  Numbers values;
  for (const Node* node : nodes) values.push_back(node->value);
  return values;
}

TEST(LongVectors, OfPlainDataAreMovedFilledAndClearedWhole) {
  constexpr long count = 30'001;  // Several times what goes between two safepoints.
  const Heap heap{"--heap=16m"};
  Numbers model(count);
  std::iota(model.begin(), model.end(), 1);
  Vector<long> numbers;
  numbers.append(model);
  numbers.insert(numbers.begin() + 5, -1);
  model.insert(model.begin() + 5, -1);
  numbers.erase(numbers.begin() + 1, numbers.begin() + 4);
  model.erase(model.begin() + 1, model.begin() + 4);
  numbers.resize(2 * count, 7);
  model.resize(2 * count, 7);
  EXPECT_TRUE(std::ranges::equal(numbers, model));
  numbers.clear();
  EXPECT_EQ(std::count(numbers.data(), numbers.data() + 2 * count, 0), 2 * count);
}

TENURE_COLLECTOR_SUITE(Vectors);

TEST_P(Vectors, AgreeWithAStandardVectorOverRandomChanges) {
  const Heap heap{options(restless)};
  Nodes& nodes = *make<Nodes>();
  Numbers model;
  std::minstd_rand random{1};
  for (long step = 0; step < 3000; ++step) {
    const auto at = static_cast<long>(random() % (model.size() + 1));
    const long count = std::min<long>(random() % 4, std::ssize(model) - at);
    switch (random() % 6) {
      case 0:
        nodes.push_back(node_of(step));
        model.push_back(step);
        break;
      case 1:
        ASSERT_EQ((*nodes.insert(nodes.begin() + at, node_of(step)))->value, step);
        model.insert(model.begin() + at, step);
        break;
      case 2:
        ASSERT_EQ(nodes.erase(nodes.begin() + at, nodes.begin() + at + count), nodes.begin() + at);
        model.erase(model.begin() + at, model.begin() + at + count);
        break;
      case 3:
        nodes.append({nodes.begin() + at, nodes.begin() + at + count});
        for (long index = at; index < at + count; ++index) model.push_back(model[index]);
        break;
      case 4:
        nodes.resize(model.size() + 1 - count, node_of(step));
        model.resize(model.size() + 1 - count, step);
        break;
      default: nodes.shrink_to_fit(); ASSERT_EQ(nodes.capacity(), model.size());
    }
    ASSERT_EQ(values_of(nodes), model) << "at step " << step;
  }
}

TEST_P(Vectors, WorkAsLocalVariablesWithTheStandardAlgorithms) {
  Heap heap{options(restless)};
  Nodes nodes;
  for (long index = 0; index < 500; ++index) nodes.push_back(node_of(index * 7 % 500));
  std::sort(nodes.begin(), nodes.end(), [](const Node* a, const Node* b) {
    make_garbage(1);
    return a->value < b->value;
  });
  shake(heap);
  Numbers expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(values_of(nodes), expected);
  EXPECT_EQ((*nodes.rbegin())->value, 499);
  EXPECT_EQ(nodes.at(1)->value, 1);
  EXPECT_THROW(static_cast<void>(nodes.at(500)), std::out_of_range);
}

struct Holder {
  Vector<Slot> values{Value::immediate(-1), nullptr};
  Vector<double> reals = Vector<double>(3, 0.5);
  static constexpr auto references = fields(&Holder::values, &Holder::reals);
};

TEST_P(Vectors, AreTracedAsMembersAndHoldImmediatesAndPlainData) {
  ExactHeap heap{options(checked)};
  const Root<Holder> holder = heap.visit([] { return Root<Holder>{make<Holder>()}; });
  shake(heap);
  heap.visit([&] { holder->values.push_back(make_lone_node(7)); });
  shake(heap);
  heap.visit([&] {
    ASSERT_EQ(holder->values.size(), 3);
    EXPECT_EQ(holder->values.front().get(), Value::immediate(-1));
    EXPECT_TRUE(holder->values[1].get().is_null());
    EXPECT_EQ(holder->values.back().get().as<Node>()->value, 7);
    EXPECT_EQ(std::accumulate(holder->reals.begin(), holder->reals.end(), 0.0), 1.5);
  });
}

TEST_P(Vectors, KeepNoDroppedElementAlive) {
  ExactHeap heap{options(checked)};
  Root<Nodes> nodes;
  heap.visit([&] {
    nodes = make<Nodes>();
    for (long value = 0; value < 10; ++value) nodes->push_back(node_of(value));
    nodes->pop_back();
    nodes->erase(nodes->begin());
    nodes->resize(5);
  });
  EXPECT_EQ(live_nodes(heap), 5);
  heap.visit([&] { nodes->clear(); });
  EXPECT_EQ(live_nodes(heap), 0);
}

TEST_P(Vectors, GrowByNullsOverElementsThatWereDropped) {
  const Heap heap{options()};
  Nodes nodes(100, node_of(1));
  nodes.resize(10);
  nodes.resize(90);
  EXPECT_EQ(std::count(nodes.begin(), nodes.end(), nullptr), 80);
}

TEST_P(Vectors, AreUnchangedByGrowthThatFindsNoRoom) {
  const Heap heap{options(checked)};
  Vector<long> numbers{1, 2, 3};
  EXPECT_THROW(numbers.resize(16 * mib), OutOfMemory);
  EXPECT_THROW(numbers.reserve(SIZE_MAX), OutOfMemory);
  numbers.push_back(4);
  EXPECT_EQ(Numbers(numbers.begin(), numbers.end()), (Numbers{1, 2, 3, 4}));
}

TENURE_COLLECTOR_SUITE(Strings);

TEST_P(Strings, AgreeWithAStandardStringAndAlwaysEndInANullByte) {
  const Heap heap{options(restless)};
  String& text = *make<String>();
  std::string model;
  EXPECT_STREQ(text.c_str(), "");
  std::minstd_rand random{2};
  for (int step = 0; step < 3000; ++step) {
    const std::size_t at = random() % (model.size() + 1);
    const auto byte = static_cast<char>(random());
    switch (random() % 4) {
      case 0: text.push_back(byte), model.push_back(byte); break;
      case 1: text += text.view().substr(at, 90), model += model.substr(at, 90); break;
      case 2: text.resize(at + 9, byte), model.resize(at + 9, byte); break;
      default: text = text.view().substr(at / 8), model = model.substr(at / 8);
    }
    ASSERT_EQ(text.view(), model) << "at step " << step;
    ASSERT_EQ(text.c_str()[text.size()], '\0');
  }
}

TEST_P(Strings, CompareAndPrintAsTheirBytes) {
  const Heap heap{options()};
  const String apple{"apple"};
  EXPECT_TRUE(apple == String{"apple"} && apple == "apple" && apple != "apples");
  EXPECT_TRUE(apple < String{"pear"} && apple > "ant");
  std::ostringstream out;
  out << apple;
  EXPECT_EQ(out.str(), "apple");
}

TEST_P(Strings, AViewKeepsItsBytesAfterTheStringHasLetThemGo) {
  Heap heap{options(checked)};
  String* text = make<String>("a view into the middle");
  const std::string_view middle = text->view().substr(7, 4);
  *text = "something else";
  shake(heap);
  EXPECT_EQ(middle, "into");
  EXPECT_THROW(text->resize(SIZE_MAX), OutOfMemory);
  EXPECT_EQ(text->view(), "something else");
}

TENURE_COLLECTOR_SUITE(HashMaps);

struct PoorHash {
  std::size_t operator()(long key) const { return static_cast<std::size_t>(key % 16); }
};

TEST_P(HashMaps, AgreeWithAStandardMapAndKeepTheOrderOfInsertion) {
  const Heap heap{options(restless)};
  auto& map = *make<HashMap<long, Ref<Node>, PoorHash>>();
  std::map<long, long> model;
  Numbers order;
  std::minstd_rand random{3};
  for (long step = 0; step < 5000; ++step) {
    const auto key = static_cast<long>(random() % 300);
    const bool is_new = !model.contains(key);
    ASSERT_NE(map.contains(key), is_new) << "at step " << step;
    switch (random() % 3) {
      case 0:
        ASSERT_EQ(map.insert(key, node_of(step)).second, is_new);
        model.insert({key, step});
        break;
      case 1:
        ASSERT_EQ(map.insert_or_assign(key, node_of(step)).second, is_new);
        model[key] = step;
        break;
      default:
        ASSERT_EQ(map.erase(key), model.erase(key));
        std::erase(order, key);
        continue;
    }
    if (is_new) order.push_back(key);
  }
  Numbers keys;
  for (const auto [key, node] : map) {
    keys.push_back(key);
    EXPECT_EQ(node->value, model.at(key));
  }
  EXPECT_EQ(keys, order);
  EXPECT_EQ(map.size(), model.size());
  EXPECT_THROW(static_cast<void>(map.at(300)), std::out_of_range);
}

TEST_P(HashMaps, FindObjectsByIdentityAfterTheyMove) {
  ExactHeap heap{options(checked)};
  Root<HashMap<Ref<Node>, long>> map;
  std::vector<Root<Node>> keys;
  heap.visit([&] {
    map = make<HashMap<Ref<Node>, long>>();
    for (long index = 0; index < 20; ++index) (*map)[keys.emplace_back(make_lone_node(0))] = index;
    (*map)[nullptr] = -1;
  });
  shake(heap);
  heap.visit([&] {
    for (long index = 0; index < 20; ++index) EXPECT_EQ(map->at(keys[index]), index);
    EXPECT_EQ(map->at(nullptr), -1);
    EXPECT_FALSE(map->contains(node_of(0)));
  });
}

TEST_P(HashMaps, FindStringsByTheirBytes) {
  const Heap heap{options(restless)};
  HashMap<Ref<String>, long> counts;
  for (long index = 0; index < 900; ++index) ++counts[make<String>(std::to_string(index % 300))];
  EXPECT_EQ(counts.size(), 300);
  EXPECT_EQ(counts.at("299"), 3);
  EXPECT_EQ(counts.find("300"), counts.end());
}

TEST_P(HashMaps, KeepNoErasedEntryAlive) {
  ExactHeap heap{options(checked)};
  Root<HashMap<Slot, Ref<Node>>> map;
  heap.visit([&] {
    map = make<HashMap<Slot, Ref<Node>>>();
    for (long value = 0; value < 100; ++value) map->insert(node_of(value), node_of(value));
    for (auto entry = map->begin(); entry != map->end();) {
      entry = entry->second->value < 90 ? map->erase(entry) : std::next(entry);
    }
  });
  EXPECT_EQ(live_nodes(heap), 20);
  heap.visit([&] { map->clear(); });
  EXPECT_EQ(live_nodes(heap), 0);
}

TEST_P(HashMaps, AreUnchangedByGrowthThatFindsNoRoom) {
  const Heap heap{options()};
  HashMap<long, long> map;
  long added = 0;
  EXPECT_THROW(for (;; ++added) map.insert(added, -added), OutOfMemory);
  EXPECT_THROW(map.reserve(SIZE_MAX), OutOfMemory);
  EXPECT_EQ(map.size(), added);
  for (long key = 0; key < added; ++key) ASSERT_EQ(map.at(key), -key);
  EXPECT_FALSE(map.contains(added));
}

TEST_P(HashMaps, AreSharedByThreadsUnderAMutex) {
  Heap heap{options(checked)};
  auto* lists = make<HashMap<long, Ref<Node>>>();
  Mutex mutex;
  run_on_threads(heap, 4, [&](std::size_t) {
    for (long index = 0; index < 10'000; ++index) {
      make_garbage(kib);
      const std::scoped_lock lock{mutex};
      Node* head = (*lists)[index % 2500];
      (*lists)[index % 2500] = make<Node>(head, head != nullptr ? head->value + 1 : 0);
    }
  });
  EXPECT_EQ(lists->size(), 2500);
  for (const auto [key, list] : *lists) ASSERT_TRUE(is_intact_list(list, 16)) << key;
}

TENURE_COLLECTOR_SUITE(InternTables);

TEST_P(InternTables, GiveOneObjectForAKeyForAsLongAsItIsHeld) {
  ExactHeap heap{options(checked)};
  Root<InternTable<String>> table;
  std::vector<Root<String>> held;
  heap.visit([&] {
    table = make<InternTable<String>>();
    for (int index = 0; index < 1000; ++index) {
      String* name = table->intern(std::to_string(index));
      if (index % 100 == 0) held.emplace_back(name);
    }
  });
  shake(heap);
  heap.visit([&] {
    EXPECT_EQ(table->size(), 10);
    EXPECT_TRUE(std::ranges::equal(*table, held, {}, {}, &Root<String>::get));
    EXPECT_EQ(table->intern("300"), held[3].get());
    EXPECT_EQ(table->find("301"), nullptr);
    EXPECT_EQ(table->intern("301")->view(), "301");
    table->clear();
    EXPECT_EQ(table->find("300"), nullptr);
  });
}

TEST_P(InternTables, TakeFarMoreShortLivedKeysThanTheHeapHolds) {
  const Heap heap{options("--heap=4m")};
  auto* table = make<InternTable<String>>();
  const String* held = table->intern("held");
  const std::string padding(400, '.');
  for (int index = 0; index < 25'000; ++index) table->intern(padding + std::to_string(index));
  EXPECT_EQ(table->find("held"), held);
}

TENURE_COLLECTOR_SUITE(WeakMaps);

TEST_P(WeakMaps, DropAnEntryWhoseKeyOnlyItsValueHolds) {
  ExactHeap heap{options(checked)};
  Root<WeakMap<Node, Ref<Node>>> map;
  std::vector<Root<Node>> held;
  heap.visit([&] {
    map = make<WeakMap<Node, Ref<Node>>>();
    for (long value = 0; value < 300; ++value) {
      Node* key = node_of(value);
      map->set(key, make<Node>(key, -value));
      if (value % 100 == 1) held.emplace_back(key);
    }
  });
  shake(heap);
  EXPECT_EQ(live_nodes(heap), 6);
  heap.visit([&] {
    EXPECT_EQ(map->size(), 3);
    Numbers walked;
    for (const auto [key, value] : *map) walked.insert(walked.end(), {key->value, value->value});
    EXPECT_EQ(walked, (Numbers{1, -1, 101, -101, 201, -201}));
  });
}

TEST_P(WeakMaps, ReplaceAndEraseEntries) {
  const Heap heap{options(restless)};
  WeakMap<Node> map;
  Nodes keys;
  for (long value = 0; value < 500; ++value) {
    keys.push_back(node_of(0));
    map.set(keys.back(), node_of(0));
    map.set(keys[value / 2], Value::immediate(value / 2));
  }
  for (long index = 0; index < 250; ++index) {
    EXPECT_EQ(map.get(keys[index]), Value::immediate(index));
    EXPECT_EQ(map.erase(keys[index]), 1);
    EXPECT_EQ(map.erase(keys[index]), 0);
    EXPECT_EQ(map.get(keys[index]), std::nullopt);
    EXPECT_TRUE(map.contains(keys[index + 250]));
  }
  EXPECT_THROW(map.set(nullptr, nullptr), UsageError);
  EXPECT_EQ(map.size(), 250);
  keep_alive(keys.data());
}

TEST_P(WeakMaps, GiveBackTheRoomOfDeadEntriesAtTheNextAddition) {
  ExactHeap heap{options()};
  Root<WeakMap<Node>> map;
  heap.visit([&] {
    map = make<WeakMap<Node>>();
    for (Node* key = make_list(20'000); key != nullptr; key = key->next) map->set(key, nullptr);
  });
  heap.collect();
  heap.visit([&] { map->set(node_of(0), nullptr); });
  std::size_t live_bytes = 0;
  for (const CensusRow& row : heap.census()) live_bytes += row.bytes;
  EXPECT_LT(live_bytes, kib);
}

}  // namespace
}  // namespace tenure::test
