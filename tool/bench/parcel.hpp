#pragma once

#include <tenure/tenure.hpp>

namespace tenure::tool {

/// A small tree with 40 bytes of text at each leaf: the data of `splay`, `weak` and `script`.
struct Parcel {
  Ref<Parcel> left;
  Ref<Parcel> right;
  Ref<Array<char>> text;
  static constexpr auto references = fields(&Parcel::left, &Parcel::right, &Parcel::text);
};

inline Parcel* make_parcel(int depth) {
  if (depth == 0) return make<Parcel>(nullptr, nullptr, make_array<char>(40));
  Parcel* left = make_parcel(depth - 1);
  return make<Parcel>(left, make_parcel(depth - 1), nullptr);
}

}  // namespace tenure::tool
