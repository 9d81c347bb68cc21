#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recording/chunk.hpp"
#include "recording/value.hpp"

namespace tenure::tool {

/// The events of one name, from every chunk. They are in file order, which is not time order.
class Events {
 public:
  void declare(const Type& type) { declarations_.push_back(&type); }
  void add(const Chunk& chunk, const Type& type, std::span<const std::uint32_t> offsets);

  /// Chunks from different JVMs may give one name different fields.
  [[nodiscard]] const std::vector<const Type*>& declarations() const { return declarations_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Value operator[](std::size_t index) const;
  /// Null if there is none.
  [[nodiscard]] Value last() const { return size_ == 0 ? Value{} : (*this)[size_ - 1]; }

  template <class Visit>
  void each(Visit visit) const {
    for (const Run& run : runs_) {
      for (const std::uint32_t offset : run.offsets) visit(run.event_at(offset));
    }
  }

 private:
  struct Run {
    std::size_t first_index;
    const Chunk* chunk;
    const Type* type;
    std::span<const std::uint32_t> offsets;

    [[nodiscard]] Value event_at(std::uint32_t offset) const {
      return {*chunk, *type, chunk->at(offset)};
    }
  };

  std::vector<const Type*> declarations_;
  std::vector<Run> runs_;
  std::size_t size_ = 0;
};

/// A Java Flight Recorder file, held in memory. Reading keeps all that is whole, and notes the rest
/// in `warnings()`. It throws `BadInput` if nothing is whole.
class Recording {
 public:
  /// The file may be gzipped.
  static Recording open(const std::filesystem::path& path);
  static Recording of(std::string name, std::string_view bytes);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  [[nodiscard]] const std::deque<Chunk>& chunks() const { return chunks_; }
  /// Every declared event type, by its modern name.
  [[nodiscard]] const std::map<std::string_view, Events>& event_types() const { return events_; }
  /// Empty if the type is not declared.
  [[nodiscard]] const Events& events(std::string_view name) const;

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  void print_warnings() const;

 private:
  /// Gives the next `size` bytes of a file, or fewer at its end.
  using Source = std::function<std::string(std::size_t size)>;

  Recording(std::string name, const Source& read);
  bool read_chunk(const Source& read);
  void index(const Chunk& chunk, const Chunk* previous);
  void warn(std::string_view problem);

  std::string name_;
  std::deque<Chunk> chunks_;
  std::map<std::string_view, Events> events_;
  std::vector<std::string> warnings_;
};

}  // namespace tenure::tool
