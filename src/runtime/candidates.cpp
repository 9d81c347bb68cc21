#include "runtime/candidates.hpp"

#include "platform/word_vectors.hpp"

namespace tenure::gc {
namespace {

// Sanitizers must not see the reads, for the same reasons as in peek().
template <std::size_t lanes>
[[gnu::always_inline, gnu::no_sanitize_address, gnu::no_sanitize_thread]] inline Range
skip_plain_data_by(Range words, Range heap) {
  using Vector = typename WordVectors<lanes>::Vector;
  using InMemory = typename WordVectors<lanes>::InMemory;
  constexpr std::size_t vectors_in_block = 8;
  constexpr std::size_t block_bytes = vectors_in_block * sizeof(Vector);
  const Address first = heap.begin;
  const Address limit = heap.end + 1;

  for (; words.end - words.begin >= block_bytes; words.begin += block_bytes) {
    // There is no unsigned comparison of vectors, but two differences have telling signs.
    Vector inside{};
#pragma GCC unroll 8
    for (std::size_t index = 0; index < vectors_in_block; ++index) {
      const Vector whole = reinterpret_cast<const volatile InMemory*>(words.begin)[index];
      const Vector plain = whole & address_bits;
      const Vector decoded = whole >> colour::width;
      inside |= ((plain - limit) & ~(plain - first)) | ((decoded - limit) & ~(decoded - first));
    }
    Address signs = 0;
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; ++lane) signs |= inside[lane];
    if (static_cast<std::intptr_t>(signs) < 0) break;
  }
  return words;
}

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] Range skip_plain_data_by_two(Range words,
                                                                                   Range heap) {
  return skip_plain_data_by<2>(words, heap);
}

TENURE_FOUR_WORD_VECTORS [[gnu::no_sanitize_address, gnu::no_sanitize_thread]] Range
skip_plain_data_by_four(Range words, Range heap) {
  return skip_plain_data_by<4>(words, heap);
}

}  // namespace

Range skip_plain_data(Range words, Range heap) {
  return widest_vectors() == VectorWidth::four_words ? skip_plain_data_by_four(words, heap)
                                                     : skip_plain_data_by_two(words, heap);
}

}  // namespace tenure::gc
