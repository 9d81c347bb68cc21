#include "recording/cursor.hpp"

namespace tenure::tool {
namespace {

constexpr char32_t replacement_character = 0xfffd;

constexpr bool is_high_surrogate(char32_t unit) { return unit >= 0xd800 && unit < 0xdc00; }
constexpr bool is_low_surrogate(char32_t unit) { return unit >= 0xdc00 && unit < 0xe000; }

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xff80 >> trailing) | (code >> (6 * trailing)));
  while (trailing-- > 0) text += static_cast<char>(0x80 | ((code >> (6 * trailing)) & 0x3f));
}

std::string read_utf16(Cursor& cursor, std::size_t limit) {
  std::string text;
  for (std::size_t left = cursor.count(); left > 0 && text.size() < limit; --left) {
    char32_t code = static_cast<char16_t>(cursor.varint());
    if (is_high_surrogate(code) && left > 1) {
      Cursor ahead = cursor;
      if (const char32_t low = static_cast<char16_t>(ahead.varint()); is_low_surrogate(low)) {
        code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
        cursor = ahead;
        --left;
      }
    }
    const bool is_unpaired = is_high_surrogate(code) || is_low_surrogate(code);
    append_utf8(text, is_unpaired ? replacement_character : code);
  }
  return text;
}

std::string from_latin1(std::string_view bytes) {
  std::string text;
  for (const char letter : bytes) append_utf8(text, static_cast<unsigned char>(letter));
  return text;
}

}  // namespace

StringForm Cursor::string_form() {
  const StringForm form{byte()};
  if (form > StringForm::latin1) throw Malformed{"a string has an unknown encoding"};
  return form;
}

void Cursor::skip_string() {
  switch (string_form()) {
    case StringForm::null:
    case StringForm::empty: break;
    case StringForm::pooled: varint(); break;
    case StringForm::utf8:
    case StringForm::latin1: take(count()); break;
    case StringForm::utf16:
      for (std::size_t left = count(); left > 0; --left) varint();
  }
}

std::string Cursor::string(std::size_t limit) {
  switch (string_form()) {
    case StringForm::null:
    case StringForm::empty: break;
    case StringForm::pooled: varint(); break;
    case StringForm::utf8: return std::string{take(count()).substr(0, limit)};
    case StringForm::latin1: return from_latin1(take(count()).substr(0, limit));
    case StringForm::utf16: return read_utf16(*this, limit);
  }
  return {};
}

}  // namespace tenure::tool
