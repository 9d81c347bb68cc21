#include "tracing/work_pool.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "base/atomics.hpp"
#include "base/list.hpp"
#include "base/report.hpp"

namespace tenure::gc {
namespace {

constexpr std::size_t kept_arena_bytes = 512 * KiB;

}  // namespace

// Any two neighbours on a shelf hold more than one packet's worth, hence the factor.
WorkPool::WorkPool(std::size_t most_tasks, unsigned workers)
    : shelves_(workers + stripe_count), arena_{2 * most_tasks * sizeof(Task) + 16 * MiB} {
  if (!arena_.grow_to(kept_arena_bytes)) throw std::bad_alloc{};
}

// A trace cannot stop halfway, so if the system refuses the arena more, the reserve steps in.
WorkPool::Packet& WorkPool::new_packet() {
  const std::scoped_lock lock{arena_mutex_};
  if (recycled_ != nullptr) return *std::exchange(recycled_, recycled_->next);
  const std::size_t needed = used_bytes_ + sizeof(Packet);
  if (needed <= arena_.accessible().size() || arena_.grow_to(2 * needed) ||
      arena_.grow_to(needed)) {
    return *pointer_at<Packet>(arena_.accessible().begin + std::exchange(used_bytes_, needed));
  }
  Packet* packet = nullptr;
  const bool is_had = if_memory_allows([&] { packet = reserve::Allocator<Packet>{}.allocate(1); });
  TENURE_CHECK(is_had, "the system refused the memory that a collection needs to finish");
  return *packet;
}

void WorkPool::recycle(Packet& packet) {
  const std::scoped_lock lock{arena_mutex_};
  if (!arena_.accessible().contains(address_of(&packet))) {
    return reserve::Allocator<Packet>{}.deallocate(&packet, 1);
  }
  packet.next = std::exchange(recycled_, &packet);
}

void WorkPool::shelve(std::span<const Task> tasks, unsigned worker) {
  Shelf& shelf = worker == shelf_aside() ? aside_ : shelves_[worker];
  {
    const std::scoped_lock lock{shelf.mutex};
    if (shelf.top == nullptr || shelf.top->count + tasks.size() > packet_tasks) {
      Packet& packet = shelf.spare != nullptr ? *std::exchange(shelf.spare, nullptr) : new_packet();
      packet.count = 0;
      packet.next = shelf.top;
      store_relaxed(shelf.top, &packet);
      if (&shelf != &aside_) {
        pending_.fetch_add(1);
        shelved_.fetch_add(1);
      }
    }
    std::ranges::copy(tasks, shelf.top->tasks.begin() + shelf.top->count);
    shelf.top->count += tasks.size();
  }
  if (hungry_.load() != 0) changed_.notify(1);
}

std::size_t WorkPool::take_from(Shelf& shelf, std::span<Task, packet_tasks> tasks) {
  if (load_relaxed(shelf.top) == nullptr) return 0;
  const std::scoped_lock lock{shelf.mutex};
  if (shelf.top == nullptr) return 0;
  Packet& packet = *shelf.top;
  store_relaxed(shelf.top, packet.next);
  shelved_.fetch_sub(1);
  const std::size_t count = packet.count;
  std::copy_n(packet.tasks.begin(), count, tasks.begin());
  if (shelf.spare == nullptr && arena_.range().contains(address_of(&packet))) {
    shelf.spare = &packet;
  } else {
    recycle(packet);
  }
  return count;
}

std::size_t WorkPool::take(std::span<Task, packet_tasks> tasks, unsigned worker) {
  while (has_work() && !is_stopping()) {
    for (std::size_t step = 0; step < shelves_.size() && shelved_.load() != 0; ++step) {
      Shelf& shelf = shelves_[(worker + step) % shelves_.size()];
      if (const std::size_t count = take_from(shelf, tasks); count != 0) return count;
    }
    hungry_.fetch_add(1);
    changed_.spin_until([&] { return shelved_.load() != 0 || !has_work() || is_stopping_.load(); });
    hungry_.fetch_sub(1);
  }
  return 0;
}

void WorkPool::let_go() {
  if (pending_.fetch_sub(1) == 1 && hungry_.load() != 0) changed_.notify();
}

// Returns how many.
std::size_t WorkPool::move_packets(Shelf& from, Shelf& to) {
  std::size_t count = 0;
  Packet** end = &from.top;
  for (; *end != nullptr; end = &(*end)->next) ++count;
  *end = to.top;
  to.top = std::exchange(from.top, nullptr);
  return count;
}

void WorkPool::set_all_aside() {
  for (Shelf& shelf : shelves_) move_packets(shelf, aside_);
  pending_.store(0);
  shelved_.store(0);
}

void WorkPool::take_up_again() {
  const std::size_t count = move_packets(aside_, shelves_.front());
  pending_.fetch_add(count);
  shelved_.fetch_add(count);
}

void WorkPool::stop() {
  is_stopping_.store(true);
  changed_.notify();
}

void WorkPool::shrink() {
  if (used_bytes_ <= kept_arena_bytes || has_any_aside()) return;
  arena_.shrink_to(kept_arena_bytes);
  used_bytes_ = 0;
  recycled_ = nullptr;
  for (Shelf& shelf : shelves_) shelf.spare = nullptr;
}

bool WorkQueue::look_around(StopRequest should_stop) {
  until_look_ = tasks_between_looks;
  if (should_stop()) pool_.stop();
  // The oldest tasks lie nearest the roots, so they lead to the most work.
  if (size() != 0 && pool_.is_starving()) shelve_oldest(divide_up(size(), 2));
  return !pool_.is_stopping();
}

void WorkQueue::push_parts(Object array, const Type& type) {
  const Range elements = array.elements(type);
  const std::size_t parts = divide_up(elements.size(), Task::part_bytes(elements, type));
  for (std::size_t part = 0; part < parts; ++part) push(Task::visit_part(array, part));
}

void WorkQueue::shelve_oldest(std::size_t count) {
  pool_.shelve({tasks_.data(), count}, worker_);
  top_ = std::copy(tasks_.data() + count, top_, tasks_.data());
}

void WorkQueue::shelve_all() {
  while (entered_ != left_) push(ring_[--entered_ % ring_.size()]);
  while (size() != 0) shelve_oldest(std::min(size(), WorkPool::packet_tasks));
}

}  // namespace tenure::gc
