#pragma once

#include <cstddef>
#include <cstdint>

#include "base/address.hpp"
#include "base/bitmap.hpp"
#include "base/units.hpp"
#include "platform/numa.hpp"

namespace tenure::gc {

/// A page is a run of granules. They are small so that a large object wastes little by rounding.
constexpr std::size_t granule_bytes = 32 * KiB;
/// The least memory that can be given back from between a page's objects.
constexpr std::size_t vacancy_bytes = 4 * KiB;
constexpr std::size_t small_page_bytes = 256 * KiB;
constexpr std::size_t max_medium_bytes = 256 * KiB;

/// What a page holds.
enum class Space : std::uint8_t {
  small,   ///< Objects of up to 32 KiB.
  medium,  ///< Objects of up to 256 KiB.
  large,   ///< One object, which is never copied.
  cells,   ///< Objects that never move, all of one size class.
};

/// How many young collections a page's objects have survived.
using Age = std::uint8_t;
constexpr Age old_age = 15;

enum class Generation { young, old };

/// What the hot paths need to know of a page, kept in one byte per granule.
class PageState {
 public:
  enum class Role : std::uint8_t {
    none,
    copying,    ///< This pause copies its live objects elsewhere.
    staying,    ///< This pause marks its live objects where they are.
    candidate,  ///< A later pause will copy it, so slots that point into it are recorded.
  };

  explicit constexpr PageState(std::uint8_t bits) : bits_{bits} {}
  [[nodiscard]] static constexpr PageState of_age(Age age) {
    return PageState{age == old_age ? std::uint8_t{0} : young_bit};
  }

  [[nodiscard]] constexpr std::uint8_t bits() const { return bits_; }
  [[nodiscard]] constexpr bool is_young() const { return (bits_ & young_bit) != 0; }

  /// Whether the marker covers it. Objects on other pages count as live, and are not traced.
  [[nodiscard]] constexpr bool is_marking() const { return (bits_ & marking_bit) != 0; }
  [[nodiscard]] constexpr PageState marking() const {
    return PageState{static_cast<std::uint8_t>((bits_ & ~ahead_bit) | marking_bit)};
  }
  /// Whether it is covered only for a head start, so that an unmarked object on it may be alive.
  [[nodiscard]] constexpr bool is_marked_ahead() const {
    return (bits_ & (marking_bit | ahead_bit)) == (marking_bit | ahead_bit);
  }
  [[nodiscard]] constexpr PageState marked_ahead() const {
    return PageState{static_cast<std::uint8_t>(bits_ | marking_bit | ahead_bit)};
  }
  /// Whether the present marking decides which of its objects live.
  [[nodiscard]] constexpr bool is_judged() const { return is_marking() && !is_marked_ahead(); }

  [[nodiscard]] constexpr Role role() const { return static_cast<Role>(bits_ & role_mask); }
  /// The age of the copies of its objects.
  [[nodiscard]] constexpr Age destination() const { return bits_ >> destination_shift; }
  [[nodiscard]] constexpr PageState with_role(Role role, Age destination = 0) const {
    return PageState{static_cast<std::uint8_t>((bits_ & young_bit) | static_cast<unsigned>(role) |
                                               destination << destination_shift)};
  }

 private:
  static constexpr std::uint8_t role_mask = 0b0011;
  static constexpr std::uint8_t young_bit = 0b0100;
  static constexpr std::uint8_t marking_bit = 0b1000;
  static constexpr unsigned destination_shift = 4;
  static constexpr std::uint8_t ahead_bit = 0b1'0000;  // A covered page has no destination.

  std::uint8_t bits_;
};

struct Page {
  Range range;
  /// As of its last tracing, or as filled with copies. The whole page while threads allocate in it.
  std::size_t live_bytes;
  /// The whole system pages between its objects that count as free memory, and that no one may
  /// touch.
  std::size_t vacant_bytes;
  std::uint32_t roster_index;
  Node node;
  Space space;
  std::uint8_t size_class;  ///< Of a page of cells. In a shortage, its gaps serve others too.
  std::uint8_t padding;     ///< Before the object of a large page.
  Age age;
  /// Objects and fillers cover it, and a start bit only marks a place to walk from. On any other
  /// page, the start bits are exactly the objects. A change is released, as look-ups may be under
  /// way.
  bool is_walkable;
  bool kept_objects;    ///< Its last evacuation left objects behind.
  bool is_surveyed;     ///< `vacant_bytes` covers all that it can.
  bool has_containers;  ///< A standard container of slots was built in it. Any thread sets this.
  /// Invariant doubt-is-flagged: in a pause that has retired the areas, this is set for every page
  /// with an object of a doubtful type. Any thread sets it, and only an audit clears it.
  bool has_doubtful;

  [[nodiscard]] bool is_young() const { return age != old_age; }
  [[nodiscard]] Generation generation() const {
    return is_young() ? Generation::young : Generation::old;
  }
  [[nodiscard]] bool can_move_objects() const {
    return space == Space::small || space == Space::medium;
  }
  /// What it counts for in the heap's use.
  [[nodiscard]] std::size_t used_bytes() const { return range.size() - vacant_bytes; }
  [[nodiscard]] std::size_t garbage_bytes() const {
    return saturating_subtract(used_bytes(), live_bytes);
  }
  [[nodiscard]] double density() const { return share(live_bytes, range.size()); }

  [[nodiscard]] Address large_object_start() const { return range.begin + padding; }
  /// The part in which objects may start, as whole words of a bitmap.
  [[nodiscard]] Range start_range() const {
    return space == Space::large ? Range::sized(range.begin, WordBitmap::word_span) : range;
  }
};

}  // namespace tenure::gc
