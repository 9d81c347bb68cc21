// Looks for unlisted references by reading pages from end to end, whether their objects are alive
// or not. The world must be stopped, and every page walkable.
#pragma once

#include <cstddef>
#include <span>

#include "tracing/unlisted.hpp"

namespace tenure::gc {

/// Shows `finder` each doubtful object on a page, and says whether there is any.
[[nodiscard]] bool search_page(const PageHeap& heap, const Page& page,
                               const UnlistedFinder& finder);

/// The doubtful type that takes most room in a sample of these pages, or null.
[[nodiscard]] const Type* commonest_doubtful_type(const PageHeap& heap,
                                                  std::span<Page* const> pages);

}  // namespace tenure::gc
