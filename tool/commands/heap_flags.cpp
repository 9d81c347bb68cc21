#include "commands/heap_flags.hpp"

#include <CLI/CLI.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tenure::tool {
namespace {

/// Hands the library the words that CLI11 does not know: JVM aliases, and mistakes.
class UnknownWords {
 public:
  UnknownWords(CLI::App& command, Options& options) : command_{command}, options_{options} {}

  /// Takes those met so far. Called before each known flag, so that the last one typed wins.
  void apply() {
    std::vector<std::string> words = command_.remaining(true);
    std::erase(words, "--");
    options_.set_all(std::span{words}.subspan(applied_), own_flags());
    applied_ = words.size();
  }

 private:
  [[nodiscard]] std::vector<std::string> own_flags() const {
    std::vector<std::string> flags;
    for (const CLI::Option* option : command_.get_options()) {
      if (option->get_group().empty()) continue;
      for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
    }
    return flags;
  }

  CLI::App& command_;
  Options& options_;
  std::size_t applied_ = 0;
};

// CLI11 does not wrap help text.
std::string wrap(std::string text) {
  constexpr std::size_t width = 68;
  for (std::size_t line = 0; text.size() - line > width;) {
    const std::size_t space = text.rfind(' ', line + width);
    if (space == std::string::npos || space < line) break;
    text[space] = '\n';
    line = space + 1;
  }
  return text;
}

std::string help_for(const OptionInfo& option) {
  std::string help{option.help};
  if (!option.aliases.empty()) help += " Also:";
  for (const std::string& alias : option.aliases) help.append(" ").append(alias);
  return wrap(help);
}

}  // namespace

void add_heap_flags(CLI::App& command, Options& options) {
  const auto unknown = std::make_shared<UnknownWords>(command, options);
  command.allow_extras();
  // A hidden flag that always fires at the end leaves the command's own callbacks to the caller.
  command.add_flag_function("--end-of-heap-flags", [unknown](std::int64_t) { unknown->apply(); })
      ->default_str("1")
      ->force_callback()
      ->group("");
  for (const OptionInfo& option : list_options()) {
    const std::string flag = std::string{"--"}.append(option.name);
    const auto set = [unknown, flag, &options](const std::string& value) {
      unknown->apply();
      options.set(flag, value);
    };
    CLI::Option* added = option.placeholder.empty()
                             ? command.add_flag(flag)->each(set)
                             : command.add_option_function<std::string>(flag, set)->type_name(
                                   std::string{option.placeholder});
    added->description(help_for(option))->group(std::string{option.group})->trigger_on_parse();
  }
}

}  // namespace tenure::tool
