// The policies for what objects own and for blocked finalizers, fed with histories and no heap.
#include "runtime/admission/pressure.hpp"

#include <gtest/gtest.h>

#include "runtime/blockers.hpp"

namespace tenure::gc {
namespace {

/// A program that holds one kind of thing, and runs the collections that the policy calls for.
struct Holder {
  Holder(std::size_t least_growth, std::size_t limit) {
    sample.least_growth = least_growth;
    sample.limit = limit;
    look();
  }

  void look() {
    sample.amount = live + young_garbage + old_garbage;
    peak = std::max(peak, sample.amount);
    pressure.note(sample);
  }
  void add(std::size_t& kind, std::size_t amount, std::size_t times) {
    for (; times > 0; --times) {
      kind += amount;
      sample.time += std::chrono::milliseconds{1};
      look();
      if (pressure.calls_for_collection()) collect();
    }
  }
  void collect() {
    const bool is_old = pressure.blames_old_objects();
    pressure.note_collection(is_old ? Rung::old : Rung::young);
    ++(is_old ? old_collections : young_collections);
    young_garbage = 0;
    if (is_old) old_garbage = 0;
    look();
    pressure.note_outcome();
  }

  Pressure pressure;
  Pressure::Sample sample;
  std::size_t live = 0;
  std::size_t young_garbage = 0;
  std::size_t old_garbage = 0;
  std::size_t peak = 0;
  int young_collections = 0;
  int old_collections = 0;
};

TEST(PressureAtTheLimit, IsRelievedOnceWhatWasInUseHasDied) {
  Holder holder{64, 256};
  holder.add(holder.live, 1, 256);
  const int before = holder.old_collections;
  holder.add(holder.live, 0, 3000);
  EXPECT_LE(holder.old_collections - before, 3);
  holder.old_garbage = std::exchange(holder.live, 0);
  holder.add(holder.live, 0, 1001);
  EXPECT_EQ(holder.old_garbage, 0);
}

TEST(Pressure, YoungGarbageNeedsOnlyYoungCollections) {
  Holder program{64 * MiB, SIZE_MAX};
  program.add(program.young_garbage, MiB, 6400);
  EXPECT_EQ(program.peak, 64 * MiB);
  EXPECT_EQ(program.young_collections, 100);
  EXPECT_EQ(program.old_collections, 0);
}

TEST(Pressure, OldGarbageIsBoundedToo) {
  Holder program{64 * MiB, SIZE_MAX};
  program.add(program.old_garbage, MiB, 6400);
  EXPECT_LE(program.peak, 192 * MiB);
}

TEST(Pressure, LiveDataIsCollectedEverMoreRarely) {
  Holder program{64 * MiB, SIZE_MAX};
  program.add(program.live, MiB, 64 * 1024);
  EXPECT_LT(program.young_collections + program.old_collections, 32);
}

TEST(Pressure, ABufferThatComesAndGoesIsExcused) {
  Holder program{64 * MiB, SIZE_MAX};
  for (int round = 0; round < 5000; ++round) {
    program.add(program.live, 100 * MiB, 1);
    program.live = 0;
    program.look();
  }
  EXPECT_LE(program.young_collections + program.old_collections, 6);
}

TEST(Pressure, WhatWasLiveAtTheLastOldCollectionIsFoundOnceItDies) {
  Holder program{64 * MiB, SIZE_MAX};
  program.add(program.live, MiB, 1024);
  program.add(program.young_garbage, MiB, 100'000);
  EXPECT_LT(program.old_collections, 16);
  program.old_garbage = std::exchange(program.live, 0);
  program.add(program.young_garbage, MiB, 200'000);
  EXPECT_EQ(program.old_garbage, 0);
}

TEST(Pressure, NeverLetsGarbageReachTheLimit) {
  for (std::size_t live = 0; live <= 250; live += 10) {
    Holder program{64, 256};
    program.add(program.live, 1, live);
    program.add(program.young_garbage, 1, 1000);
    program.add(program.old_garbage, 1, 1000);
    program.old_garbage += std::exchange(program.live, 0);
    program.add(program.live, 1, 250);
    EXPECT_LT(program.peak, 256) << live;
  }
}

TEST(Pressure, DescriptorsAreCountedBeforeAQuarterOfThoseLeftIsTaken) {
  EXPECT_EQ(owners_between_counts(1000, 0, 800), 200);
  EXPECT_EQ(owners_between_counts(100, 1000, 800), 20);
  EXPECT_EQ(owners_between_counts(4, 0, 800), 8);
  EXPECT_EQ(owners_between_counts(100, 0, 0), 1);
}

TEST(Blockers, PatienceShrinksOnlyWhenItRunsOutAndComesBack) {
  const tenure_finalizer finalizer = [](void*, void*) {};
  Blockers blockers;
  EXPECT_FALSE(blockers.contains(finalizer));
  blockers.add(finalizer, false);
  EXPECT_TRUE(blockers.contains(finalizer));
  EXPECT_EQ(blockers.patience_with(finalizer), Blockers::most_patience);
  for (int times = 0; times < 4; ++times) blockers.add(finalizer, true);
  EXPECT_EQ(blockers.patience_with(finalizer), Blockers::least_patience);
  for (int times = 0; times < 11; ++times) blockers.forgive();
  EXPECT_EQ(blockers.patience_with(finalizer), Blockers::most_patience);
}

}  // namespace
}  // namespace tenure::gc
