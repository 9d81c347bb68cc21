// Phases and spikes: documents of growing strings, from a byte to 2 MiB, are built and dropped.
#include <algorithm>
#include <cstring>
#include <tenure/tenure.hpp>

#include "bench/random.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {
namespace {
namespace documents {

constexpr std::uint32_t documents = 96;

using Text = Array<char>;
using Document = Array<Ref<Text>>;

Text* resized(const Text* from, std::size_t used, std::size_t length) {
  Text* const to = make_array<char>(length);
  std::memcpy(to->data(), from->data(), used);
  return to;
}

// One paragraph in 512 is long, and those hold most of the bytes.
std::uint32_t paragraph_length(Random& random) {
  const bool is_long = random.below(512) == 0;
  return 1 + random.below(is_long ? 4096 << random.below(10) : 16 << random.below(8));
}

// As with a string builder: words go into a buffer that doubles, and the result is a copy.
Text* write_paragraph(Random& random) {
  const std::uint32_t length = paragraph_length(random);
  Text* buffer = make_array<char>(64);
  for (std::uint32_t used = 0; used < length;) {
    const std::uint32_t word = std::min(1 + random.below(64), length - used);
    if (used + word > buffer->size()) buffer = resized(buffer, used, 2 * buffer->size());
    std::memset(buffer->data() + used, static_cast<int>(word), word);
    used += word;
  }
  return resized(buffer, length, length);
}

// Out of line, so that the document is dead once this returns.
[[gnu::noinline]] std::int64_t write_and_read(Random& random, std::uint32_t paragraphs) {
  Document* document = make_array<Ref<Text>>(16);
  for (std::uint32_t i = 0; i < paragraphs; ++i) {
    if (i == document->size()) {
      Document* const longer = make_array<Ref<Text>>(2 * i);
      copy_slots(longer->data(), document->data(), i);
      document = longer;
    }
    (*document)[i] = write_paragraph(random);
  }
  std::int64_t sum = 0;
  for (std::uint32_t i = 0; i < paragraphs; ++i) {
    const Text& paragraph = *(*document)[i];
    sum += static_cast<std::int64_t>(paragraph.size()) * paragraph[paragraph.size() / 2];
  }
  return sum;
}

}  // namespace documents
}  // namespace

Outcome run_text(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  Random random;
  std::int64_t sum = 0;
  for (std::uint32_t i = 0; i < documents::documents; ++i) {
    progress.show(static_cast<double>(i) / documents::documents);
    sum += documents::write_and_read(random, (i % 16 == 4 ? 150'000 : 8'000) * scale);
  }
  return {{"checksum", sum}};
}

}  // namespace tenure::tool
