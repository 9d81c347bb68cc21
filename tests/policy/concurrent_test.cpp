// The pacer, the relocation set and the order in which workers claim it.
#include <gtest/gtest.h>

#include <vector>

#include "collectors/concurrent/cycle_kind.hpp"
#include "collectors/concurrent/pacer.hpp"
#include "collectors/concurrent/selection.hpp"
#include "support/topologies.hpp"
#include "tracing/claim_order.hpp"

namespace tenure::gc {
namespace {

using namespace std::chrono_literals;

// Allocates in an empty heap until the pacer starts a cycle.
PacingSample first_start(double bytes_per_second, Seconds work) {
  PacingSample now{GiB, GiB, 0, bytes_per_second, work, 4};
  while (!should_start_cycle(now)) {
    now.free_bytes -= pacing_step(GiB);
    now.new_bytes += pacing_step(GiB);
  }
  return now;
}

TEST(CycleKinds, AMajorOneGetsAHeadStartWhileMinorOnesPay) {
  using enum CycleKind;
  EXPECT_EQ(kind_due({}), minor);
  EXPECT_EQ(kind_due({.old_is_due = true}), opening);
  EXPECT_EQ(kind_due({HeadStart::under_way, true}), minor);
  EXPECT_EQ(kind_due({HeadStart::complete, true}), closing);
  EXPECT_EQ(kind_due({.old_is_due = true, .may_get_ahead = false}), major);
  EXPECT_EQ(kind_due({.minors_pay = false}), major);
  EXPECT_EQ(kind_due({.head_start = HeadStart::under_way, .minors_pay = false}), closing);
}

TEST(CycleKinds, AHeadStartIsOpenedOnceAndClosedBeforeAnyOtherMajorOne) {
  using enum CycleKind;
  EXPECT_EQ(kind_for(opening, HeadStart::under_way), minor);
  EXPECT_EQ(kind_for(closing, HeadStart::none), minor);
  EXPECT_EQ(kind_for(thorough, HeadStart::complete), closing);
  EXPECT_EQ(kind_for(thorough, HeadStart::none), thorough);
}

TEST(Pacer, StartsLateButInTime) {
  for (const double rate : {1e6, 1e8, 2e9}) {
    for (const Seconds work : {1ms, 50ms, 300ms}) {
      const PacingSample start = first_start(rate, work);
      EXPECT_GT(start.free_bytes, start.needed_bytes());
      EXPECT_LT(start.free_bytes, 2 * start.needed_bytes() + 128 * MiB);
      EXPECT_EQ(workers_for_cycle(start), 1);
    }
  }
}

TEST(Pacer, AddsWorkersWhenOneWouldBeLate) {
  EXPECT_EQ(workers_for_cycle(first_start(2.5e9, 1s)), 3);
  EXPECT_EQ(workers_for_cycle(first_start(2.5e9, 100s)), 4);
  EXPECT_EQ(workers_for_cycle({0, GiB, 0, 1e9, 1s, 4}), 4);
}

TEST(Pacer, DoesNotLoopOnAHeapThatIsAllAlive) {
  EXPECT_FALSE(should_start_cycle({10 * MiB, GiB, 0, 1e9, 1s, 4}));
}

Page page_of_density(double density, Space space = Space::small) {
  Page page{};
  page.range = Range::sized(GiB, small_page_bytes);
  page.live_bytes = scale(small_page_bytes, density);
  page.space = space;
  return page;
}

TEST(RelocationChoice, LeavesDensePagesAndThoseThatCannotMove) {
  EXPECT_TRUE(is_worth_relocating(page_of_density(0.5), false));
  EXPECT_FALSE(is_worth_relocating(page_of_density(0.9), false));
  EXPECT_TRUE(is_worth_relocating(page_of_density(0.9), true));
  EXPECT_FALSE(is_worth_relocating(page_of_density(0.1, Space::cells), true));
}

TEST(RelocationChoice, SpendsItsTablesOnTheSparsestPages) {
  std::array pages{page_of_density(0.7), page_of_density(0.1), page_of_density(0.4)};
  std::vector<RelocationSet::Source> sources;
  sources.reserve(pages.size());
  for (Page& page : pages) sources.push_back({&page, old_age, 100});
  ASSERT_EQ(select_sources(sources, 4, 2 * sources[0].table_bytes(4)), 2);
  EXPECT_EQ(sources[0].page, &pages[1]);
  EXPECT_EQ(sources[1].page, &pages[2]);
}

TEST(ForwardingEntry, ReachesBothEndsOfAHeapOfAnySize) {
  for (const std::size_t size : {MiB, 32 * GiB - 2 * MiB, 32 * GiB, 1024 * GiB}) {
    const Range heap = Range::sized(4096 * GiB, size);
    const auto format = ForwardingEntry::Format::for_heap(heap);
    EXPECT_EQ(format.bytes, size < 32 * GiB ? 4 : 8);
    for (const Address start : {heap.begin, heap.end - min_object_bytes}) {
      std::array<std::uint64_t, 2> table{};
      const ForwardingEntry entry{address_of(table.data()), format};
      EXPECT_TRUE(entry.claim());
      EXPECT_FALSE(entry.claim());
      EXPECT_EQ(entry.load(), ForwardingEntry::claimed);
      entry.publish(Object::starting_at(start));
      EXPECT_EQ(entry.load(), start);
      const ForwardingEntry next{address_of(table.data()) + format.bytes, format};
      EXPECT_EQ(next.load(), ForwardingEntry::unclaimed);
    }
  }
}

class Claiming : public testing::Test {
 protected:
  // Returns the live share of the page, in percent.
  std::size_t claim(Node worker, bool is_stalled = false) {
    const Forwarding* page = order_.claim(worker, is_stalled);
    return page != nullptr ? page->live_bytes : 0;
  }

 private:
  static Forwarding page(Node node, std::size_t percent) {
    return {nullptr, {0, 100}, node, old_age, false, percent, 0, {}, 0, {}};
  }

  Topology topology_{test::nodes_in_a_row({0, 1, 2})};  // 10, 20 and 30 from the first.
  std::vector<Forwarding> pages_{page(0, 50), page(0, 25), page(1, 60), page(1, 15), page(2, 5)};
  ClaimOrder order_{topology_, pages_};
};

TEST_F(Claiming, TakesItsOwnNodeSparsestFirstAndThenTheNearest) {
  for (const std::size_t percent : {25, 50, 15, 60, 5, 0}) EXPECT_EQ(claim(0), percent);
}

TEST_F(Claiming, FollowsAWorkerThatMigrates) {
  EXPECT_EQ(claim(0), 25);
  EXPECT_EQ(claim(1), 15);
  EXPECT_EQ(claim(0), 50);
}

TEST_F(Claiming, UnderAStallWeighsLiveBytesByDistance) {
  for (const std::size_t percent : {5, 25, 15, 50, 60}) EXPECT_EQ(claim(0, true), percent);
}

}  // namespace
}  // namespace tenure::gc
