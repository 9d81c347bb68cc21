// What a client says of its objects: which words may be pointers, and which pointers count.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/units.hpp"

namespace tenure::conservative {

class Scanner;

/// Says which words of an object may be pointers. Clients build these with macros, so the bits are
/// those of libgc's interface. The lowest two give the form.
class Descriptor {
 public:
  enum class Form {
    length,      ///< The words in so many bytes from the start.
    bitmap,      ///< The highest bit stands for the first word.
    procedure,   ///< One of the client's finds them.
    per_object,  ///< The object holds its descriptor, or its first word leads to it.
  };
  static constexpr std::size_t bitmap_words = 62;
  static constexpr std::size_t procedure_count = 64;

  explicit constexpr Descriptor(std::uintptr_t bits = 0) : bits_{bits} {}
  [[nodiscard]] static constexpr Descriptor of(Form form, std::uintptr_t value) {
    return Descriptor{value | static_cast<std::uintptr_t>(form)};
  }
  [[nodiscard]] static constexpr Descriptor calling(std::size_t index, std::uintptr_t argument) {
    return of(Form::procedure, (argument * procedure_count + index) * forms);
  }

  [[nodiscard]] constexpr std::uintptr_t bits() const { return bits_; }
  [[nodiscard]] constexpr Form form() const { return static_cast<Form>(bits_ % forms); }
  [[nodiscard]] constexpr std::uintptr_t value() const { return round_down(bits_, forms); }
  [[nodiscard]] constexpr std::size_t procedure() const { return bits_ / forms % procedure_count; }
  [[nodiscard]] constexpr std::uintptr_t argument() const {
    return bits_ / forms / procedure_count;
  }

 private:
  static constexpr std::uintptr_t forms = 4;

  std::uintptr_t bits_;
};

/// The client takes `scanner` for a pointer into a stack, and only hands it back.
using MarkProcedure = Scanner* (*)(void* object, Scanner* scanner, Scanner* limit,
                                   std::uintptr_t argument);

/// What the objects of a page have in common, beside their size.
struct Kind {
  std::string_view name;
  Descriptor descriptor{};
  bool adds_size = false;  ///< The object's size is added to the descriptor.
  bool is_zeroed = false;
  bool is_uncollectable = false;

  [[nodiscard]] Descriptor descriptor_for(std::size_t bytes) const {
    return Descriptor{descriptor.bits() + (adds_size ? bytes : 0)};
  }
  [[nodiscard]] bool has_pointers() const { return adds_size || descriptor.bits() != 0; }
};

using KindId = unsigned;

/// Clients know the first four by their numbers.
namespace kind {
constexpr KindId atomic = 0;
constexpr KindId normal = 1;
constexpr KindId uncollectable = 2;
constexpr KindId atomic_uncollectable = 3;
constexpr KindId typed = 4;  ///< Its last word is its descriptor.
constexpr KindId first_custom = 5;
constexpr KindId limit = 32;
}  // namespace kind

/// Whoever changes it keeps collections out meanwhile.
class Layouts {
 public:
  /// Those below are for procedures whose numbers compilers know.
  static constexpr std::size_t first_custom_procedure = 8;
  static constexpr std::size_t displacement_limit = 4 * KiB;

  [[nodiscard]] const Kind& kind(KindId id) const { return kinds_[id]; }
  [[nodiscard]] KindId kind_count() const { return kind_count_.load(); }
  [[nodiscard]] std::optional<KindId> add_kind(const Kind& kind) {
    if (kind_count() == kinds_.size()) return std::nullopt;
    kinds_[kind_count()] = kind;
    return kind_count_.fetch_add(1);
  }

  [[nodiscard]] MarkProcedure procedure(std::size_t index) const { return procedures_[index]; }
  [[nodiscard]] bool has_custom_procedures() const { return next_ != first_custom_procedure; }
  void set_reserved_procedure(std::size_t index, MarkProcedure own) { procedures_[index] = own; }
  [[nodiscard]] std::optional<std::size_t> add_procedure(MarkProcedure custom) {
    if (next_ == procedures_.size()) return std::nullopt;
    procedures_[next_] = custom;
    return next_++;
  }

  /// Whether a word of the heap or of a global keeps an object by pointing this far into it.
  [[nodiscard]] bool counts_at(std::size_t offset) const {
    return counts_anywhere_ || (offset < displacement_limit && displacements_[offset]);
  }
  void set_counts_anywhere(bool counts) { counts_anywhere_ = counts; }
  void add_displacement(std::size_t offset) { displacements_[offset] = true; }

 private:
  static constexpr Descriptor in_last_word =
      Descriptor::of(Descriptor::Form::per_object, -word_bytes);

  std::array<Kind, kind::limit> kinds_{{
      {.name = "atomic"},
      {.name = "normal", .adds_size = true, .is_zeroed = true},
      {.name = "uncollectable", .adds_size = true, .is_zeroed = true, .is_uncollectable = true},
      {.name = "atomic uncollectable", .is_uncollectable = true},
      {.name = "typed", .descriptor = in_last_word, .adds_size = true, .is_zeroed = true},
  }};
  std::atomic<KindId> kind_count_{kind::first_custom};
  std::array<MarkProcedure, Descriptor::procedure_count> procedures_{};
  std::size_t next_ = first_custom_procedure;
  bool counts_anywhere_ = true;
  std::array<bool, displacement_limit> displacements_{true};
};

}  // namespace tenure::conservative
