#include "commands/command_words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <utility>

#include <tenure/detail/spelling.hpp>

#include "bad_input.hpp"
#include "recording/describe.hpp"

namespace tenure::tool {
namespace {

std::vector<const CLI::App*> subcommands_of(const CLI::App& command) {
  return command.get_subcommands([](const CLI::App*) { return true; });
}

/// What is typed to run it, such as "tenure bench trees".
std::string full_name(const CLI::App& command) {
  const CLI::App* parent = command.get_parent();
  return (parent != nullptr ? full_name(*parent) + ' ' : "") + command.get_name();
}

/// The nearer ones come first.
std::vector<const CLI::App*> all_below(const CLI::App& command) {
  std::vector<const CLI::App*> found = subcommands_of(command);
  for (std::size_t index = 0; index < found.size(); ++index) {
    for (const CLI::App* below : subcommands_of(*found[index])) found.push_back(below);
  }
  return found;
}

[[noreturn]] void refuse_subcommand(const CLI::App& command, const std::string& word) {
  std::vector<std::string> names;
  std::vector<std::string> lines;
  for (const CLI::App* below : all_below(command)) {
    names.push_back(below->get_name());
    lines.push_back(full_name(*below));
  }
  for (const CLI::Option* flag : command.get_options()) {
    names.push_back(flag->get_lnames().front());
    lines.push_back(full_name(command) + " --" + names.back());
  }
  const std::optional<std::string> nearest = detail::nearest_word(word, names);
  const std::string hint =
      nearest
          ? fmt::format("did you mean `{}`?",
                        lines[std::ranges::find(names, *nearest) - names.begin()])
          : fmt::format("`{}` takes one of {}", full_name(command),
                        fmt::join(std::span{names}.first(subcommands_of(command).size()), ", "));
  throw BadInput{fmt::format("unknown command '{}'; {}", printable(word), hint)};
}

}  // namespace

bool resolve_command(const CLI::App& app, std::vector<std::string>& words) {
  const CLI::App* command = &app;
  for (std::size_t at = 0; !subcommands_of(*command).empty();) {
    if (at == words.size()) {
      const CLI::App* parent = command->get_parent();
      std::cerr << command->help(parent != nullptr ? full_name(*parent) : "");
      return false;
    }
    const std::string word = words[at];
    if (word == "help") {
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(at));
      words.emplace_back("--help");
      continue;
    }
    if (word.starts_with('-') && command->get_option_no_throw(word) != nullptr) break;
    const auto named = command->get_subcommands(
        [&word](const CLI::App* subcommand) { return subcommand->check_name(word); });
    if (named.empty()) refuse_subcommand(*command, word);
    command = named.front();
    ++at;
  }
  return true;
}

}  // namespace tenure::tool
