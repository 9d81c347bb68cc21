#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "soak/anchors.hpp"
#include "soak/fate.hpp"
#include "soak/objects.hpp"

namespace tenure::soak {

/// A value with the object's id in place of its address.
using Word = std::uint64_t;

[[nodiscard]] Word word_of(Value value);

/// `weak` and `ephemeron` objects have one slot, which holds the library's object of that name.
enum class Kind { table, data, weak, ephemeron };

/// What one object should hold.
struct Image {
  Kind kind = Kind::table;
  std::vector<Word> words;           ///< Its slots or data; or else its key and value.
  std::uintptr_t fixed_address = 0;  ///< Set if it may never move.
  std::uint32_t hash = 0;            ///< Set once it has been asked for.
  bool was_seen_empty = false;       ///< For a weak reference or an ephemeron.
  std::shared_ptr<Fate> fate;        ///< Set if it has a finalizer.
  std::size_t visit = 0;             ///< During a comparison, 1 + its place among those reached.
};

/// One thread's object graph, kept twice: in the heap and outside it. Every write goes to both, and
/// every read checks one against the other. It must be on a stack.
class Mirror {
 public:
  explicit Mirror(Heap& heap) : heap_{heap}, anchors_{heap} {}

  /// Starts to follow a new object, whose words are all zero until the caller says otherwise.
  Image& add(Head* object, Kind kind, Mobility mobility = Mobility::movable);
  [[nodiscard]] Image& image_of(const Head* object);

  [[nodiscard]] Value anchor(std::size_t index);
  void set_anchor(std::size_t index, Value value);

  [[nodiscard]] Value load(Head* table, std::size_t index);
  void store(Head* table, std::size_t index, Value value);
  void compare_exchange(Head* table, std::size_t index, Value expected, Value desired);
  void copy(Head* to, std::size_t to_index, Head* from, std::size_t from_index, std::size_t count);
  void fill(Head* table, std::size_t index, std::size_t count, Value value);
  void write(Head* data, std::size_t index, std::uint64_t word);
  void hash(Head* object);

  struct Entry {
    Value key;
    Value value;
  };
  /// What a weak reference or an ephemeron holds; both are null once it is empty.
  [[nodiscard]] Entry look_through(Head* watcher);
  void set_ephemeron_value(Head* watcher, Value value);

  /// Compares all that the anchors reach, and forgets the rest. Cuts the graph down to about
  /// `budget` bytes on the way, and returns its size.
  std::size_t compare(std::size_t budget);

 private:
  class Comparison;

  Value expect(Value found, Word expected, const char* where, std::size_t index);

  Heap& heap_;
  Anchors anchors_;
  std::array<Word, Anchors::count> anchor_words_{};
  std::unordered_map<Id, Image> images_;
};

}  // namespace tenure::soak
