// The paths that a look finds in a real heap.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <tenure/tenure.hpp>

#include "api/heap.hpp"
#include "runtime/preemption.hpp"

namespace tenure::test {

struct Leaf {
  long number = 0;
};
struct Branch {
  Ref<Branch> left, right;
  static constexpr auto references = fields(&Branch::left, &Branch::right);
};
struct Named {
  Ref<Leaf> inherited;
  static constexpr auto references = fields(&Named::inherited);
};
struct Shared {
  Ref<Leaf> virtually;
  static constexpr auto references = fields(&Shared::virtually);
};
class Holder final : public Named, public virtual Shared {
  Ref<Leaf> hidden_ = make<Leaf>();

 public:
  std::array<Ref<Leaf>, 2> pair;
  std::vector<Ref<Leaf>> standard{make<Leaf>(), make<Leaf>(), make<Leaf>()};
  static constexpr auto references = fields(Named::references, Shared::references, &Holder::hidden_,
                                            &Holder::pair, &Holder::standard);
};
struct Careless {
  long number;
  Leaf* plain;
};

namespace {

using testing::Pair;
using testing::UnorderedElementsAre;

class HoldingPaths : public testing::Test {
 protected:
  /// On a stack of its own, which then leaves no word behind.
  template <class Make>
  static auto rooted(Make make_it) {
    Root<std::remove_pointer_t<decltype(make_it())>> root;
    std::thread{[&] { root = make_it(); }}.join();
    return root;
  }

  /// The count of objects at the end of each path.
  std::map<std::string, std::uint64_t> look() {
    inspection::Routes routes;
    {
      const gc::InLibrary inside;
      heap.handle()->subject.look(routes);
    }
    std::map<std::string, std::uint64_t> paths;
    for (const auto route : routes.heaviest(100)) {
      std::string path = routes.describe(route, heap.handle()->graph());
      for (std::size_t at = 0; (at = path.find("tenure::test::")) != std::string::npos;)
        path.erase(at, 14);
      paths[path] += routes[route].count.objects;
    }
    return paths;
  }

  Heap heap;
};

TEST_F(HoldingPaths, NameMembersOfEveryKind) {
  const Root<Holder> root = rooted([] {
    auto* holder = make<Holder>();
    for (Ref<Leaf>* slot :
         {&holder->inherited, &holder->virtually, &holder->pair.front(), &holder->pair.back()}) {
      *slot = make<Leaf>();
    }
    return holder;
  });
  EXPECT_THAT(look(), UnorderedElementsAre(
                          Pair("root", 1), Pair("root -> Holder.inherited", 1),
                          Pair("root -> Holder.virtually", 1), Pair("root -> Holder.hidden_", 1),
                          Pair("root -> Holder.pair", 2), Pair("root -> Holder.standard", 3)));
}

Branch* grow(int depth) {
  return depth == 0 ? nullptr : make<Branch>(grow(depth - 1), grow(depth - 1));
}

TEST_F(HoldingPaths, OfATreeAreFew) {
  const Root<Branch> root = rooted([] { return grow(12); });
  EXPECT_THAT(look(), UnorderedElementsAre(Pair("root", 1), Pair("root -> Branch.left", 2047),
                                           Pair("root -> Branch.right", 2047)));
}

TEST_F(HoldingPaths, ALookWithATimeLimitEndsThere) {
  const Root<Branch> root = rooted([] { return grow(16); });
  inspection::Routes routes{Duration{0}};
  const gc::InLibrary inside;
  heap.handle()->subject.look(routes);
  EXPECT_TRUE(routes.has_given_up());
  EXPECT_LT(routes[routes.heaviest(1).at(0)].count.objects, 2000U);
}

TEST_F(HoldingPaths, FollowAPlainPointerByItsOffset) {
  const Root<Careless> root = rooted([] { return make<Careless>(1, make<Leaf>()); });
  EXPECT_THAT(look(), UnorderedElementsAre(Pair("root", 1), Pair("root -> Careless+8", 1)));
  EXPECT_EQ(heap.census().size(), 2U);
}

TEST_F(HoldingPaths, NameTheMembersThatACTypeNames) {
  const std::array<std::size_t, 2> offsets{0, 8};
  tenure_member member{"first", 0, 8};
  tenure_type_spec spec{};
  spec.name = "cell";
  spec.size = 16;
  spec.slot_offsets = offsets.data();
  spec.slot_count = offsets.size();
  spec.members = &member;
  spec.member_count = 1;
  const tenure_type* type = tenure_define_type(&spec);
  const Root<Named> root = rooted([&] {
    auto* slots = static_cast<tenure_slot*>(tenure_make(type));
    tenure_store(&slots[0], make<Leaf>());
    tenure_store(&slots[1], make<Leaf>());
    return reinterpret_cast<Named*>(slots);
  });
  EXPECT_THAT(look(), UnorderedElementsAre(Pair("root", 1), Pair("root -> cell.first", 1),
                                           Pair("root -> cell+8", 1)));

  member.offset = 12;
  EXPECT_EQ(tenure_define_type(&spec), nullptr);
  EXPECT_THAT(tenure_last_error(), testing::HasSubstr("the member first is outside its 16 bytes"));
}

TEST(Metrics, TheLibraryGivesThemInBothLanguages) {
  Heap heap{"--collector=serial"};
  const Root<Array<char>> kept = make_array<char>(MiB);
  heap.collect();
  const std::string text = heap.metrics();
  EXPECT_THAT(text, testing::HasSubstr("\ntenure_collections_total{scope=\"full\"} 1\n"));
  EXPECT_THAT(text, testing::ContainsRegex("\ntenure_heap_live_bytes 10485[0-9][0-9]\n"));
  EXPECT_THAT(text, testing::ContainsRegex("\ntenure_pause_seconds_total [0-9]+[.][0-9]{9}\n"));

  std::array<char, 7> start{};
  EXPECT_EQ(tenure_metrics(heap.handle(), start.data(), start.size()), text.size());
  EXPECT_STREQ(start.data(), "# HELP");
  EXPECT_EQ(tenure_metrics(heap.handle(), nullptr, 0), text.size());
}

}  // namespace
}  // namespace tenure::test
