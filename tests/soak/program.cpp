#include "soak/program.hpp"

#include <algorithm>
#include <chrono>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#include "soak/mirror.hpp"
#include "soak/require.hpp"

namespace tenure::soak {
namespace {

/// Any allocation may fail, since another thread may be filling the heap. So each action allocates
/// first, and tells the mirror afterwards.
class Program {
 public:
  Program(const Stage& stage, std::uint64_t seed, std::size_t budget)
      : stage_{stage},
        random_{seed},
        mirror_{stage.heap},
        budget_{budget},
        heap_bytes_{stage.heap.statistics().max_heap_bytes},
        last_id_{static_cast<Id>(random_.below(1U << 31))} {}

  void run(std::size_t steps) {
    const std::vector<Choice> choices = weigh_actions();
    for (std::size_t step = 0; step < steps; ++step) {
      const std::size_t draw = random_.below(choices.back().weight);
      try {
        (this->*std::ranges::upper_bound(choices, draw, {}, &Choice::weight)->action)();
      } catch (const OutOfMemory&) {
        compare(random_.one_in(4) ? bytes_ / 2 : budget_);
        run_finalizers();
      }
      if (bytes_ > compare_at_) compare(budget_);
    }
    compare(budget_);
  }

 private:
  struct Choice {
    void (Program::*action)();
    std::size_t weight;
  };

  // Returns running totals. A round with every action at its usual rate would hide the faults that
  // one action happens to repair, as a full collection repairs a remembered set.
  [[nodiscard]] std::vector<Choice> weigh_actions() const {
    std::vector<Choice> choices{{&Program::insert, 300'000},     {&Program::make_garbage, 200'000},
                                {&Program::overwrite, 40'000},   {&Program::swap, 100'000},
                                {&Program::exchange, 20'000},    {&Program::copy, 5'000},
                                {&Program::fill, 1'000},         {&Program::move_anchor, 500},
                                {&Program::touch, 50'000},       {&Program::watch, 10'000},
                                {&Program::finalize, 2'000},     {&Program::run_finalizers, 500},
                                {&Program::share, 100'000},      {&Program::doze, 100},
                                {&Program::host_visitor, 20},    {&Program::collect_young, 20},
                                {&Program::disturb_the_heap, 4}, {&Program::exhaust, 1}};
    Random habits{stage_.habits};
    std::size_t total = 0;
    for (Choice& choice : choices) {
      const std::size_t emphasis = habits.one_of<std::size_t>({0, 1, 1, 1, 3});
      total += choice.weight * (choice.action == &Program::insert ? 1 : emphasis);
      choice.weight = total;
    }
    return choices;
  }

  void compare(std::size_t budget) {
    bytes_ = mirror_.compare(budget);
    compare_at_ = bytes_ + budget_ / 2;
  }

  // Finding things

  struct Place {
    Head* table;
    std::size_t index;

    [[nodiscard]] std::size_t room() const { return table->length - index; }
  };

  bool is(Kind kind, Value value) {
    return value.is_object() && mirror_.image_of(value.as<Head>()).kind == kind;
  }

  Place place_in(Head* table) { return {table, random_.below(table->length)}; }
  Value load(Place place) { return mirror_.load(place.table, place.index); }
  void store(Place place, Value value) { mirror_.store(place.table, place.index, value); }

  // A slot at the end of a random walk from an anchor.
  Place any_place() {
    const std::size_t anchor = random_.below(Anchors::count);
    if (!is(Kind::table, mirror_.anchor(anchor))) {
      mirror_.set_anchor(anchor, new_table(random_.between(1, 64), Mobility::movable));
    }
    Place place = place_in(mirror_.anchor(anchor).as<Head>());
    for (std::size_t steps = random_.below(12); steps > 0; --steps) {
      const Value next = load(place);
      place = place_in(is(Kind::table, next) ? next.as<Head>() : place.table);
    }
    return place;
  }

  // What is found through a weak reference comes back to life if the caller stores it.
  Value any_value() {
    if (random_.one_in(8)) return Value::immediate(static_cast<std::int64_t>(random_.next()));
    const Value value = load(any_place());
    if (!is(Kind::weak, value) && !is(Kind::ephemeron, value)) return value;
    const Mirror::Entry entry = mirror_.look_through(value.as<Head>());
    return random_.one_of({value, entry.key, entry.value});
  }

  Head* any_object() {
    const Value value = any_value();
    return value.is_object() ? value.as<Head>() : any_place().table;
  }

  // Making things

  std::size_t any_length(std::size_t most_bytes) {
    const std::size_t bytes = random_.one_in(8'000)   ? 4 * max_medium_bytes
                              : random_.one_in(2'000) ? max_medium_bytes
                              : random_.one_in(500)   ? max_small_bytes
                              : random_.one_in(20)    ? 1024
                                                      : 48;
    return 1 + random_.below(std::min(bytes, most_bytes) / 8);
  }

  Mobility any_mobility() { return random_.one_in(30) ? Mobility::immovable : Mobility::movable; }

  Image& adopt(Head* object, Kind kind, Mobility mobility = Mobility::movable) {
    bytes_ += object->bytes();
    return mirror_.add(object, kind, mobility);
  }

  Head* new_table(std::size_t length, Mobility mobility) {
    Head* table = make_table(++last_id_, length, mobility);
    adopt(table, Kind::table, mobility);
    return table;
  }

  Head* new_data() {
    const Mobility mobility = any_mobility();
    Head* data = make_data(++last_id_, any_length(budget_ / 2), mobility);
    std::ranges::generate(data->data(), [&] { return random_.next(); });
    std::ranges::copy(data->data(), adopt(data, Kind::data, mobility).words.begin());
    return data;
  }

  Head* new_branch(int depth) {
    std::vector<Word> words;
    const auto grow = [&] {
      // Enough, at times, to promote the object that is being constructed.
      if (random_.one_in(20'000)) {
        for (std::size_t count = random_.between(1, 17); count > 0; --count) collect_young();
      }
      const Value child = depth > 0 && random_.one_in(2) ? new_branch(depth - 1)
                          : random_.one_in(8)            ? any_value()
                                                         : new_data();
      words.push_back(word_of(child));
      return child;
    };
    Head* branch = &make<Branch>(++last_id_, grow)->head;
    adopt(branch, Kind::table).words = words;
    return branch;
  }

  Head* new_owner() {
    const auto fate = std::make_shared<Fate>(stage_.open_fates);
    Head* owner = &make<Owner>(++last_id_, fate)->head;
    adopt(owner, Kind::table, Mobility::immovable).fate = fate;
    return owner;
  }

  // Puts a new table between a slot and what it held, so that nothing is lost.
  void splice(Head* table) {
    const Place place = any_place();
    store(place_in(table), load(place));
    store(place, table);
  }

  // Actions

  void insert() {
    splice(random_.one_in(4) ? new_branch(2) : new_table(any_length(budget_ / 2), any_mobility()));
  }

  void make_garbage() {
    for (std::size_t count = random_.below(32); count > 0; --count) {
      const std::size_t length = any_length(heap_bytes_ / 8);
      if (random_.one_in(2)) {
        // The next object here must not see these.
        std::ranges::fill(make_data(0, length, any_mobility())->data(), ~std::uint64_t{0});
      } else {
        Head* table = make_table(0, length, any_mobility());
        table->slots().back() = table;
      }
    }
  }

  void overwrite() {
    const Value value = random_.one_in(2) ? any_value() : new_data();
    store(any_place(), value);
  }

  // Hides objects from a concurrent marker, if the barrier lets it.
  void swap() {
    const Place one = any_place();
    const Place other = any_place();
    const Value held = load(one);
    store(one, load(other));
    store(other, held);
  }

  void exchange() {
    const Value desired = random_.one_in(2) ? any_value() : new_data();
    const Place place = any_place();
    const Value expected = random_.one_in(4) ? any_value() : load(place);
    mirror_.compare_exchange(place.table, place.index, expected, desired);
  }

  void copy() {
    const Place to = any_place();
    const Place from = random_.one_in(2) ? place_in(to.table) : any_place();
    const std::size_t count = random_.between(0, std::min(to.room(), from.room()));
    mirror_.copy(to.table, to.index, from.table, from.index, count);
  }

  void fill() {
    const Value value = random_.one_in(2) ? any_value() : new_data();
    const Place place = any_place();
    mirror_.fill(place.table, place.index, random_.between(0, place.room()), value);
  }

  void move_anchor() {
    const std::size_t anchor = random_.below(Anchors::count);
    Head* table = new_table(random_.between(1, 64), any_mobility());
    store(place_in(table), mirror_.anchor(anchor));
    mirror_.set_anchor(anchor, random_.one_in(8) ? any_value() : table);
  }

  void touch() {
    Head* object = any_object();
    if (random_.one_in(4)) mirror_.hash(object);
    if (is(Kind::data, object)) {
      mirror_.write(object, random_.below(object->length), random_.next());
    } else if (is(Kind::ephemeron, object)) {
      mirror_.set_ephemeron_value(object, new_branch(0));
    }
  }

  void watch() {
    Head* key = random_.one_in(4) ? new_branch(0) : any_object();
    const Kind kind = random_.one_of({Kind::weak, Kind::ephemeron});
    const Value value = kind == Kind::weak  ? nullptr
                        : random_.one_in(2) ? any_value()
                                            : new_branch(1);
    Head* watcher = make_table(++last_id_, 1);
    watcher->slots()[0] = kind == Kind::weak ? Value{make_weak(key)} : make_ephemeron(key, value);
    adopt(watcher, kind).words = {word_of(key), word_of(value)};
    store(any_place(), watcher);
  }

  void finalize() {
    if (random_.one_in(2)) return splice(new_owner());
    Head* table = random_.one_in(2) ? new_branch(0) : any_place().table;
    std::shared_ptr<Fate>& fate = mirror_.image_of(table).fate;
    if (fate) return;
    fate = std::make_shared<Fate>(stage_.open_fates);
    fate->open();
    add_finalizer(table, [fate, &commons = stage_.commons, seed = random_.next()](Head* dead) {
      fate->close();
      check_neighbours(*dead);
      // It comes back to life, but without the graph behind it.
      fill_slots(dead->slots().data(), dead->length, nullptr);
      Random random{seed};
      if (dead->bytes() < 1024) commons.post(dead, random);
      try {
        commons.use_notices(random);
      } catch (const OutOfMemory&) {  // A finalizer must not throw.
      }
    });
  }

  void run_finalizers() { stage_.heap.run_finalizers(); }

  void share() {
    const auto use = random_.one_of(
        {&Commons::use_notices, &Commons::count, &Commons::move_token, &Commons::deposit});
    (stage_.commons.*use)(random_);
  }

  void doze() {
    const Place place = any_place();
    const std::chrono::microseconds nap{random_.below(500)};
    blocking([&] { std::this_thread::sleep_for(nap); });
    store(place, load(place));
  }

  // A short-lived thread, which may exit without detaching and with entries in its logs.
  void host_visitor() {
    std::thread visitor{[this, seed = random_.next(), detaches = random_.one_in(2)] {
      require(tenure_attach(stage_.heap.handle()) == TENURE_OK, "{}", tenure_last_error());
      run_program(stage_, seed, 300, std::min<std::size_t>(budget_, 16 << 10));
      if (detaches) tenure_detach(stage_.heap.handle());
    }};
    blocking([&] { visitor.join(); });
  }

  void collect_young() { stage_.heap.collect_young(); }

  void disturb_the_heap() {
    Heap& heap = stage_.heap;
    switch (random_.below(6)) {
      case 0: return heap.trim();
      case 1: return heap.finish_collection();
      case 2: return heap.verify();
      case 3: return require(!heap.census().empty(), "the census found nothing");
      case 4: return require(!heap.path_to(any_object()).empty(), "a live object has no path");
      default: return heap.collect();
    }
  }

  void exhaust() {
    const std::size_t length = std::size_t{1} << random_.between(7, 16);
    const Mobility mobility = random_.one_of({Mobility::movable, Mobility::immovable});
    Value hoard;
    Id count = 0;
    try {
      for (;; ++count) {
        Head* table = make_table(count, length, mobility);
        table->slots()[0] = std::exchange(hoard, table);
      }
    } catch (const OutOfMemory&) {
      // Unlinked piece by piece, so that a stale word on the stack cannot keep it all.
      while (count > 0) {
        Head* table = checked(hoard);
        require(table->id == --count, "piece {} of a hoard has become {}", count, table->id);
        hoard = table->slots()[0];
        table->slots()[0] = Value{};
      }
    }
  }

  const Stage& stage_;
  Random random_;
  Mirror mirror_;
  std::size_t budget_;
  std::size_t heap_bytes_;
  std::size_t bytes_ = 0;  // The graph's size at the last comparison, and all additions since.
  std::size_t compare_at_ = 0;
  Id last_id_;
};

}  // namespace

void run_program(const Stage& stage, std::uint64_t seed, std::size_t steps, std::size_t budget) {
  Program{stage, seed, budget}.run(steps);
}

}  // namespace tenure::soak
