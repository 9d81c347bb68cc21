#include "api/errors.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <new>

#include <tenure/options.hpp>

#include "runtime/attachment.hpp"
#include "runtime/runtime.hpp"

namespace tenure::gc {
namespace {

constinit thread_local tenure_status last_status = TENURE_OK;
constinit thread_local std::array<char, 512> last_error{};

tenure_status note(tenure_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return last_status = status;
}

}  // namespace

tenure_status note_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return note(failure.status(), failure.what());
  } catch (const OptionError& error) {
    return note(TENURE_INVALID_OPTION, error.what());
  } catch (const std::bad_alloc&) {
    return note(TENURE_OUT_OF_MEMORY, "out of memory: the process has none left outside the heap");
  } catch (const std::exception& error) {
    return note(TENURE_SYSTEM_ERROR, error.what());
  }
}

std::string complaint_about(std::uintptr_t bits) {
  return fmt::format(
      "{:#x} is no value: it is not null, an address or an immediate. Wrap a double with "
      "tenure_from_double() or Value::real()",
      bits);
}

Mutator& attach_or_throw() {
  if (Mutator* mutator = attach_by_use()) return *mutator;
  throw Failure{
      TENURE_NOT_ATTACHED,
      current_runtime() != nullptr
          ? "this thread is not attached while it is inside blocking()"
          : "this thread is not attached to a heap, and the process has none or several; use "
            "tenure::Attach or tenure_attach()"};
}

Object object_argument(const void* payload) {
  PageHeap& heap = running_mutator().runtime().heap();
  const Object place = Object::with_payload(payload);
  require(heap.page_at(place.start()) != nullptr,
          "the pointer is null, or not to an object in this thread's heap");
  return heap.holder_of_argument(place);
}

}  // namespace tenure::gc

tenure_status tenure_last_status() { return tenure::gc::last_status; }

const char* tenure_last_error() { return tenure::gc::last_error.data(); }
