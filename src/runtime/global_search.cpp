#include "runtime/global_search.hpp"

#include "platform/word_vectors.hpp"
#include "runtime/roots.hpp"

namespace tenure::gc {
namespace {

// Returns what is left of `words` from the first block on in which find_candidates() may find any.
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

Range skip_plain_data(Range words, Range heap) {
  return widest_vectors() == VectorWidth::four_words ? skip_plain_data_by_four(words, heap)
                                                     : skip_plain_data_by_two(words, heap);
}

}  // namespace

void GlobalSearch::read(ForeignMemory memory) {
  reader_.for_each_readable(memory, [&](Range origin, Range contents) {
    read(origin, contents, [](Range, Generation) {});
  });
}

void GlobalSearch::read(Range origin, Range contents, LeadVisitor visit) {
  bytes_read_ += contents.size();
  while (!origin.empty()) {
    const Range source = origin.take_front(PageSet::page_bytes);
    const Range suspects = skip_plain_data(contents.take_front(source.size()), heap_.range());
    std::optional<Generation> youngest;
    find_candidates(suspects, heap_.range(), [&](std::span<const Address> found) {
      wanted_.clear();
      for (const Address address : found) {
        if (heap_.page_at(address) == nullptr) continue;
        const bool is_young = heap_.state_at(address).is_young();
        youngest = is_young ? Generation::young : youngest.value_or(Generation::old);
        if (is_young || oldest_ == Generation::old) wanted_.push_back(address);
      }
      if (!wanted_.empty()) sink_(wanted_);
    });
    if (youngest) visit(source, *youngest);
  }
}

}  // namespace tenure::gc
