#include "libgc/entry.hpp"

#include <cerrno>
#include <memory>
#include <utility>

#include "runtime/attachment.hpp"

namespace tenure::libgc {
namespace {

// Sets what the fast path sees, while it lives.
class AreasInUse {
 public:
  explicit AreasInUse(CellAreas* areas) : before_{std::exchange(own_areas, areas)} {}
  AreasInUse(const AreasInUse&) = delete;
  AreasInUse& operator=(const AreasInUse&) = delete;
  ~AreasInUse() { own_areas = before_; }

 private:
  CellAreas* before_;
};

}  // namespace

Member::~Member() {
  own_member = nullptr;
  own_areas = nullptr;
}

Member& join(Process& process) {
  if (Mutator::running() == nullptr) attach(process.runtime());
  Mutator& mutator = *Mutator::running();
  try {
    auto member = std::make_unique<Member>(mutator);
    own_member = member.get();
    mutator.extension = std::move(member);
  } catch (...) {
    detach(process.runtime());
    throw;
  }
  own_areas = &own_member->areas;
  return *own_member;
}

void while_blocked(FunctionRef<void()> body) {
  Mutator* mutator = Mutator::running();
  if (mutator == nullptr) return body();
  const AreasInUse none{nullptr};
  int error = errno;
  mutator->while_blocked([&] {
    const InProgram outside;
    errno = error;
    body();
    error = errno;
  });
  errno = error;
}

void while_active(FunctionRef<void()> body) {
  Process& process = Process::get();
  if (own_member == nullptr) join(process);
  if (Mutator::running() != nullptr) return body();
  TENURE_CHECK(!World::is_held_by_this_thread(),
               "a callback of a collection has called a function that needs the allocation lock");
  own_member->mutator.while_running([&] {
    const AreasInUse own{&own_member->areas};
    body();
  });
}

}  // namespace tenure::libgc
