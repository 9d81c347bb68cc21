/* The twin of tool/bench/text.cpp. */
#include <stdbool.h>

#include "yardstick.h"

static Text* resized(const Text* from, size_t used, size_t length) {
  Text* to = allocate_text(length);
  memcpy(to->bytes, from->bytes, used);
  memset(to->bytes + used, 0, length - used);
  return to;
}

static uint32_t paragraph_length(void) {
  bool is_long = below(512) == 0;
  return 1 + below(is_long ? 4096 << below(10) : 16 << below(8));
}

static Text* write_paragraph(void) {
  uint32_t length = paragraph_length();
  Text* buffer = make_text(64);
  for (uint32_t used = 0; used < length;) {
    uint32_t word = 1 + below(64);
    if (word > length - used) word = length - used;
    if (used + word > buffer->length) buffer = resized(buffer, used, 2 * buffer->length);
    memset(buffer->bytes + used, word, word);
    used += word;
  }
  return resized(buffer, length, length);
}

__attribute__((noinline)) static int64_t write_and_read(uint32_t paragraphs) {
  uint32_t capacity = 16;
  Text** document = GC_MALLOC(capacity * sizeof *document);
  for (uint32_t i = 0; i < paragraphs; i++) {
    if (i == capacity) {
      capacity *= 2;
      document = memcpy(GC_MALLOC(capacity * sizeof *document), document, i * sizeof *document);
    }
    document[i] = write_paragraph();
  }
  int64_t sum = 0;
  for (uint32_t i = 0; i < paragraphs; i++) {
    const Text* paragraph = document[i];
    sum += paragraph->length * paragraph->bytes[paragraph->length / 2];
  }
  return sum;
}

int64_t run_text(void) {
  int64_t sum = 0;
  for (int i = 0; i < 96; i++) sum += write_and_read((i % 16 == 4 ? 150000 : 8000) * SCALE);
  return sum;
}
