#include "soak/mirror.hpp"

#include <algorithm>
#include <cstring>

#include "soak/require.hpp"

namespace tenure::soak {
namespace {

Id id_of(Word word) { return static_cast<Id>(word >> 1); }

}  // namespace

Word word_of(Value value) {
  return value.is_object() ? Word{checked(value)->id} << 1 : value.bits();
}

Image& Mirror::add(Head* object, Kind kind, Mobility mobility) {
  Image& image = images_[object->id];
  image.kind = kind;
  image.words.resize(object->length);
  if (mobility == Mobility::immovable || object->bytes() > max_medium_bytes) {
    image.fixed_address = Value{object}.bits();
  }
  return image;
}

Image& Mirror::image_of(const Head* object) {
  const auto found = images_.find(object->id);
  require(found != images_.end(), "object {} at {} should be out of reach", object->id,
          static_cast<const void*>(object));
  return found->second;
}

Value Mirror::expect(Value found, Word expected, const char* where, std::size_t index) {
  require(word_of(found) == expected, "{} {} holds {:#x}, which stands for {:#x} and not for {:#x}",
          where, index, found.bits(), word_of(found), expected);
  if (!found.is_object()) return found;
  const Image& image = image_of(found.as<Head>());
  require(image.fixed_address == 0 || image.fixed_address == found.bits(),
          "an object that may not move went from {:#x} to {:#x}", image.fixed_address,
          found.bits());
  require(!image.fate || !image.fate->is_closed(),
          "the object at {:#x} was finalized while in reach of {} {}", found.bits(), where, index);
  return found;
}

Value Mirror::anchor(std::size_t index) {
  return expect(anchors_.get(index), anchor_words_[index], "anchor", index);
}

void Mirror::set_anchor(std::size_t index, Value value) {
  anchors_.set(index, value);
  anchor_words_[index] = word_of(value);
}

Value Mirror::load(Head* table, std::size_t index) {
  const Value found = expect(table->slots()[index], image_of(table).words[index], "slot", index);
  keep_alive(table);  // For whoever debugs a failure.
  return found;
}

void Mirror::store(Head* table, std::size_t index, Value value) {
  table->slots()[index] = value;
  image_of(table).words[index] = word_of(value);
}

void Mirror::compare_exchange(Head* table, std::size_t index, Value expected, Value desired) {
  Word& word = image_of(table).words[index];
  const bool should_write = word == word_of(expected);
  require(table->slots()[index].compare_exchange(expected, desired) == should_write,
          "compare_exchange on slot {} should have returned {}", index, should_write);
  expect(expected, word, "exchanged slot", index);
  if (should_write) word = word_of(desired);
}

void Mirror::copy(Head* to, std::size_t to_index, Head* from, std::size_t from_index,
                  std::size_t count) {
  copy_slots(&to->slots()[to_index], &from->slots()[from_index], count);
  std::memmove(&image_of(to).words[to_index], &image_of(from).words[from_index],
               count * sizeof(Word));
}

void Mirror::fill(Head* table, std::size_t index, std::size_t count, Value value) {
  fill_slots(&table->slots()[index], count, value);
  std::fill_n(&image_of(table).words[index], count, word_of(value));
}

void Mirror::write(Head* data, std::size_t index, std::uint64_t word) {
  data->data()[index] = image_of(data).words[index] = word;
}

void Mirror::hash(Head* object) {
  std::uint32_t& known = image_of(object).hash;
  const std::uint32_t found = identity_hash(object);
  require(found != 0 && (known == 0 || known == found), "an identity hash went from {:#x} to {:#x}",
          known, found);
  known = found;
}

Mirror::Entry Mirror::look_through(Head* watcher) {
  Image& image = image_of(watcher);
  const Value inner = watcher->slots()[0];
  Entry entry;
  if (image.kind == Kind::weak) {
    entry.key = inner.as<Weak<Head>>()->get();
  } else {
    entry = {inner.as<Ephemeron<Head>>()->key(), inner.as<Ephemeron<Head>>()->value()};
  }
  if (entry.key.is_null()) image.was_seen_empty = true;
  expect(entry.key, image.was_seen_empty ? 0 : image.words[0], "the key of watcher", watcher->id);
  expect(entry.value, image.was_seen_empty ? 0 : image.words[1], "the value of watcher",
         watcher->id);
  keep_alive(entry.key.as<void>());
  return entry;
}

void Mirror::set_ephemeron_value(Head* watcher, Value value) {
  watcher->slots()[0].get().as<Ephemeron<Head>>()->set_value(value);
  image_of(watcher).words[1] = word_of(value);
}

/// A breadth-first walk of both graphs in step.
class Mirror::Comparison {
 public:
  Comparison(Mirror& mirror, std::size_t budget)
      : mirror_{mirror}, budget_{budget}, callback_{mirror.heap_, [this](RootVisitor visitor) {
                                                      visitor.visit(reached_);
                                                    }} {}

  std::size_t run() {
    for (std::size_t index = 0; index < Anchors::count; ++index) reach(mirror_.anchor(index));
    do {
      drain();
    } while (follow_watchers_of_reached_keys());
    // What is left may die at any moment, but until it does it must be intact.
    while (!watchers_.empty()) {
      const std::size_t watcher = watchers_.back();
      watchers_.pop_back();
      follow(watcher);
      drain();
    }
    return bytes_;
  }

 private:
  void reach(Value value) {
    if (!value.is_object()) return;
    Image& image = mirror_.image_of(value.as<Head>());
    if (image.visit == 0) {
      reached_[reached_count_] = value;
      image.visit = ++reached_count_;
      bytes_ += value.as<Head>()->bytes();
    }
    require(reached_[image.visit - 1] == value, "one object is at both {:#x} and {:#x}",
            reached_[image.visit - 1].bits(), value.bits());
  }

  [[nodiscard]] bool is_reached(Word word) const {
    const auto found = mirror_.images_.find(id_of(word));
    return found != mirror_.images_.end() && found->second.visit != 0;
  }

  void drain() {
    for (; scanned_ < reached_count_; ++scanned_) {
      Head* object = reached_[scanned_].as<Head>();
      const Image& image = mirror_.image_of(object);
      if (image.hash != 0) mirror_.hash(object);
      if (image.kind == Kind::table) {
        scan_table(object, image);
      } else if (image.kind == Kind::data) {
        require(std::ranges::equal(object->data(), image.words), "the data at {} has changed",
                static_cast<void*>(object));
      } else {
        watchers_.push_back(scanned_);
      }
    }
  }

  void scan_table(Head* table, const Image& image) {
    for (std::size_t index = 0; index < table->length; ++index) {
      const Value value = mirror_.expect(table->slots()[index], image.words[index], "slot", index);
      if (bytes_ > budget_ && value.is_object() && !is_reached(image.words[index])) {
        mirror_.store(table, index, nullptr);
      } else {
        reach(value);
      }
    }
  }

  bool follow_watchers_of_reached_keys() {
    return 0 != std::erase_if(watchers_, [&](std::size_t watcher) {
             if (!is_reached(mirror_.image_of(reached_[watcher].as<Head>()).words[0])) return false;
             require(follow(watcher), "the watcher at {:#x} is empty, though its key is in reach",
                     reached_[watcher].bits());
             return true;
           });
  }

  bool follow(std::size_t watcher) {
    const Entry entry = mirror_.look_through(reached_[watcher].as<Head>());
    reach(entry.key);
    reach(entry.value);
    return !entry.key.is_null();
  }

  Mirror& mirror_;
  std::size_t budget_;
  std::size_t bytes_ = 0;
  // It never grows, as the callback may read it while this thread is stopped anywhere.
  std::vector<Value> reached_ = std::vector<Value>(mirror_.images_.size());
  std::size_t reached_count_ = 0;
  std::size_t scanned_ = 0;
  std::vector<std::size_t> watchers_;  // Places in `reached_` that are yet to be looked through.
  RootCallback callback_;
};

std::size_t Mirror::compare(std::size_t budget) {
  const std::size_t bytes = Comparison{*this, budget}.run();
  blocking([&] {
    std::erase_if(images_, [](const auto& entry) { return entry.second.visit == 0; });
    for (auto& [id, image] : images_) image.visit = 0;
  });
  return bytes;
}

}  // namespace tenure::soak
