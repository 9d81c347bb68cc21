#include <tenure/c/numbers.h>

#include "api/errors.hpp"

using namespace tenure::gc;

// Until there is a box, it is a header that no object has.
std::uint32_t tenure_detail_box_header = UINT32_MAX;

namespace {

const Type& box_type() {
  static const Type& type = []() -> const Type& {
    tenure_type_spec spec{};
    spec.name = "double";
    spec.size = sizeof(tenure_detail_box);
    spec.plain_data = true;
    const Type& defined = TypeTable::define(spec);
    const Header header = Header::for_object(defined, header_bytes + spec.size);
    // Whatever publishes a box publishes this too.
    store_relaxed(tenure_detail_box_header, static_cast<std::uint32_t>(header.bits()));
    return defined;
  }();
  return type;
}

}  // namespace

tenure_value tenure_detail_box_double(double number) {
  return guarded([&] {
    auto* box = static_cast<tenure_detail_box*>(tenure_make(&box_type()));
    if (box != nullptr) *box = {TENURE_DETAIL_BOX_KEY, number};
    return tenure_from_object(box);
  });
}
