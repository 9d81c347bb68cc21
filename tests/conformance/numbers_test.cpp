#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include <tenure/tenure.hpp>

#include "support/collectors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {

class Numbers : public EveryCollector {
 protected:
  Heap heap_{options("--verify")};
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Numbers);

TEST_P(Numbers, EveryExponentAndSignComesBackBitForBit) {
  std::mt19937_64 random{1};
  std::vector<std::uint64_t> all;
  for (std::uint64_t top = 0; top < 4096; ++top) {
    for (const std::uint64_t fraction : {std::uint64_t{0}, UINT64_MAX, random()})
      all.push_back(top << 52 | fraction >> 12);
  }
  auto& slots = *make_array<Slot>(all.size());
  for (std::size_t index = 0; index < all.size(); ++index)
    slots[index] = Value::real(std::bit_cast<double>(all[index]));
  heap_.collect_young();
  heap_.collect();
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Value value = slots[index];
    ASSERT_TRUE(value.kind() == TENURE_DOUBLE && value.is_real() && !value.is_integer()) << index;
    ASSERT_EQ(std::bit_cast<std::uint64_t>(value.as_real()), all[index]);
  }
}

TEST(OrdinaryDoubles, NeedNoHeap) {
  using Limits = std::numeric_limits<double>;
  for (const double number : {0.0, 2.5, 1e-38, 1e38, 0.1, Limits::infinity(), Limits::quiet_NaN(),
                              Limits::denorm_min(), Limits::max()}) {
    EXPECT_TRUE(Value::real(number).is_immediate() && Value::real(-number).is_immediate())
        << number;
  }
  EXPECT_THROW(static_cast<void>(Value::real(1e100)), UsageError);
}

TEST_P(Numbers, AreToldFromEachOtherAndFromObjects) {
  constexpr std::int64_t largest = (std::int64_t{1} << 61) - 1;
  for (const std::int64_t number : {std::int64_t{0}, std::int64_t{-1}, largest, -largest - 1}) {
    EXPECT_TRUE(tenure_fits_integer(number));
    EXPECT_EQ(Value::integer(number).kind(), TENURE_INTEGER);
    EXPECT_EQ(Value::integer(number).as_integer(), number);
  }
  EXPECT_FALSE(tenure_fits_integer(largest + 1) || tenure_fits_integer(-largest - 2));
  EXPECT_EQ(Value{}.kind(), TENURE_NULL);

  // Data that has a box's header before it is still no box.
  const Value box = Value::real(1e100);
  auto& words = *make_array<std::uint64_t>(3);
  words[0] = box.as<std::uint64_t>()[-1] & UINT32_MAX;
  EXPECT_EQ(Value{&words}.kind(), TENURE_OBJECT);
  EXPECT_EQ(Value{&words[1]}.kind(), TENURE_OBJECT);
}

TEST_P(Numbers, AreKeysByTheirBitsEvenInBoxes) {
  HashMap<Slot, int> map;
  tenure_map* c_map = tenure_map_make(nullptr, nullptr);
  for (int round = 0; round < 2; ++round) {
    for (const double number : {1.0, 1e100, -1e100, 1e-100}) {
      ++map[Value::real(number)];
      ASSERT_EQ(tenure_map_set(c_map, tenure_from_double(number), 0), TENURE_OK);
    }
  }
  EXPECT_EQ(map.at(Value::real(1e100)), 2);
  EXPECT_EQ(map.size(), 4);
  EXPECT_EQ(tenure_map_size(c_map), 4);
}

TEST(NumbersDeathTest, BitsThatAreNoValueGetAnError) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Heap heap;
  const Value bits = Value::from_bits(std::bit_cast<tenure_value>(2.5));
  auto& slots = *make_array<Slot>(32);
  const char* const message = "0x4004000000000000 is no value";
  EXPECT_DEATH(slots[0] = bits, message);
  EXPECT_DEATH(make<Slot>(bits), message);
  EXPECT_DEATH(fill_slots(slots.data(), 32, bits), message);
  Value expected;
  EXPECT_DEATH(slots[0].compare_exchange(expected, bits), message);
  EXPECT_THAT([&] { const ValueRoot root{bits}; },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr(message)));
}

}  // namespace
}  // namespace tenure::test
