#include "config/unified_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "config/values.hpp"
#include "config/words.hpp"

namespace tenure {
namespace {

// A JVM's command line may select any of these. Most match nothing that Tenure logs.
constexpr std::string_view jdk_tags =
    "add age alloc annotation aot arguments array attach barrier blocks bot breakpoint bytecode "
    "cause cds census class classhisto cleanup codecache compaction compilation condy "
    "constantpool constraints container continuations coops cpu cset data datacreation dcmd "
    "decoder defaultmethods deoptimization dependencies director dump dynamic ergo event "
    "exceptions exit fastlock finalizer fingerprint free freelist gc handshake hashtables heap "
    "heapdump humongous ihop iklass indy init inlinecache inlining install interpreter itables "
    "jfr jit jmethod jni jvmci jvmti lambda library link liveness load loader logging malloc map "
    "mark marking membername memops metadata metaspace methodcomparator methodhandles methodtrace "
    "mirror mmu module monitorinflation monitormismatch monitortable native nestmates nmethod nmt "
    "normalize numa objecttagging obsolete oldobject oom oopmap oops oopstorage os owner page "
    "pagesize parser patch path perf periodic phases plab placeholders preempt preorder preview "
    "promotion ptrqueue purge record redefine ref refine region reloc remset resolve safepoint "
    "sampling scavenge sealed setting smr stackbarrier stackmap stacktrace stackwalk start "
    "startup startuptime state stats streaming stringdedup stringtable stubs subclass survivor "
    "suspend sweep symboltable system table task thread throttle timer tlab tracking training "
    "trimnative unload unmap unshareable update valuebasedclasses verification verify vmmutex "
    "vmoperation vmthread vtables vtablestubs";

enum class Verbosity { off, error, warning, info, debug, trace };

/// The tags and the level under which `-Xlog` finds a topic.
struct TagSet {
  bool LogTopics::*topic;
  std::string_view tags;
  Verbosity level;
};

// The first row of a topic is its own. The others let `gc=debug` ask for detail.
constexpr std::size_t own_tag_sets = 3;
constexpr std::array tag_sets{TagSet{&LogTopics::gc, "gc", Verbosity::info},
                              TagSet{&LogTopics::phases, "gc+phases", Verbosity::info},
                              TagSet{&LogTopics::areas, "gc+tlab", Verbosity::debug},
                              TagSet{&LogTopics::phases, "gc", Verbosity::debug},
                              TagSet{&LogTopics::areas, "gc", Verbosity::debug}};

bool has_tag(std::span<const std::string_view> tags, std::string_view tag) {
  return std::ranges::any_of(tags, [tag](auto each) { return equal_ignoring_case(each, tag); });
}

/// `tag[+tag...][*][=level]`
class Selection {
 public:
  explicit Selection(std::string_view text) {
    using enum Verbosity;
    static constexpr Named<Verbosity> levels[] = {{"off", off},         {"error", error},
                                                  {"warning", warning}, {"info", info},
                                                  {"debug", debug},     {"trace", trace}};
    auto [tags, level] = cut(trim(text), "=");
    if (tags.size() < trim(text).size()) level_ = choose(level, levels);
    takes_more_tags_ = tags.ends_with('*') || equal_ignoring_case(tags, "all");
    if (equal_ignoring_case(tags, "all")) return;
    tags_ = split(tags.substr(0, tags.size() - (takes_more_tags_ ? 1 : 0)), "+");
    if (tags_.empty()) throw OptionError{quote(text) + " names no tag, such as gc"};
    for (const std::string_view tag : tags_) {
      if (has_tag(split(jdk_tags, " "), tag)) continue;
      throw OptionError{fmt::format(
          "{} is no tag of JDK 25; Tenure logs under gc, gc+phases and gc+tlab", quote(tag))};
    }
  }

  [[nodiscard]] bool matches(const TagSet& set) const {
    const std::vector<std::string_view> offered = split(set.tags, "+");
    return (takes_more_tags_ || tags_.size() == offered.size()) &&
           std::ranges::all_of(tags_, [&](std::string_view tag) { return has_tag(offered, tag); });
  }
  [[nodiscard]] bool reaches(const TagSet& set) const { return level_ >= set.level; }

 private:
  std::vector<std::string_view> tags_;
  bool takes_more_tags_ = false;
  Verbosity level_ = Verbosity::info;
};

// The last selection that matches a tag set decides it.
LogTopics select_topics(LogTopics before, std::string_view selections) {
  std::vector<Selection> parsed;
  for (const std::string_view text : split(selections.empty() ? "all" : selections, ",")) {
    parsed.emplace_back(text);
  }
  LogTopics after;
  for (std::size_t row = 0; row < tag_sets.size(); ++row) {
    const TagSet& set = tag_sets[row];
    bool is_on = row < own_tag_sets && before.*set.topic;
    for (const Selection& selection : parsed) {
      if (selection.matches(set)) is_on = selection.reaches(set);
    }
    if (is_on) after.*set.topic = true;
  }
  return after;
}

LogDecorations parse_decorators(std::string_view list) {
  using Shown = LogDecorations;
  // clang-format off
  static constexpr Named<bool Shown::*> decorators[] = {
      {"time", &Shown::timestamp},             {"t", &Shown::timestamp},
      {"utctime", &Shown::utc},                {"utc", &Shown::utc},
      {"uptime", &Shown::uptime},              {"u", &Shown::uptime},
      {"timemillis", &Shown::millis},          {"tm", &Shown::millis},
      {"uptimemillis", &Shown::uptime_millis}, {"um", &Shown::uptime_millis},
      {"timenanos", &Shown::nanos},            {"tn", &Shown::nanos},
      {"uptimenanos", &Shown::uptime_nanos},   {"un", &Shown::uptime_nanos},
      {"hostname", &Shown::host},              {"hn", &Shown::host},
      {"pid", &Shown::pid},                    {"p", &Shown::pid},
      {"tid", &Shown::tid},                    {"ti", &Shown::tid},
      {"level", &Shown::level},                {"l", &Shown::level},
      {"tags", &Shown::module},                {"tg", &Shown::module},
      {"none", nullptr}};
  // clang-format on
  LogDecorations decorations;
  for (const std::string_view name : split(list, ",")) {
    if (const auto member = choose(name, decorators)) decorations.*member = true;
  }
  return decorations;
}

void set_output_options(LogTarget& target, std::string_view list) {
  // No entry has a line break in it, so there is nothing to fold.
  static constexpr Named<std::string_view> keys[] = {
      {"filecount", "log-file-count"}, {"filesize", "log-file-size"}, {"foldmultilines", ""}};
  Options parsed{.log_file_count = target.file_count, .log_file_size = target.file_size};
  for (const std::string_view field : split(list, ",")) {
    const auto [key, value] = cut(field, "=");
    const std::string_view option = choose(key, keys);
    if (option.empty()) {
      values::on_off.parse(value);
    } else if (target.file == "stdout" || target.file == "stderr") {
      throw OptionError{fmt::format("{} needs a file, not {}", quote(key), target.file)};
    } else {
      parsed.set(option, value);
    }
  }
  target.file_count = parsed.log_file_count;
  target.file_size = parsed.log_file_size;
}

std::string output_named(std::string_view output, const Options& options) {
  // A file that was named with nothing to log yet is waiting for this flag.
  if (output.empty()) return options.log ? "stdout" : options.log_file.value_or("stdout");
  if (output == "#0") return "stdout";
  if (output == "#1") return "stderr";
  return values::file.parse(
      unquoted(output.starts_with("file=") ? cut(output, "=").second : output));
}

void set_first_log(Options& options, const LogTarget& target) {
  options.log = target.topics;
  options.log_file = target.file;
  if (target.decorations) options.log_decorations = target.decorations;
  if (target.file_count) options.log_file_count = target.file_count;
  if (target.file_size) options.log_file_size = target.file_size;
}

void disable_logs(Options& options) {
  options.log = LogTopics{};
  options.log_file.reset();
  options.log_decorations.reset();
  options.log_file_count.reset();
  options.log_file_size.reset();
  options.more_logs.clear();
}

}  // namespace

LogTarget first_log(const Options& options) {
  // Whoever names a file wants something in it.
  return {options.log_file.value_or("stderr"),
          options.log.value_or(LogTopics{.gc = options.log_file.has_value()}),
          options.log_decorations, options.log_file_count, options.log_file_size};
}

void jvm::set_unified_log(Options& options, std::string_view text) {
  std::vector<std::string_view> parts = split_outside_quotes(text, ':');
  if (parts.size() > 4) {
    throw OptionError{"it has at most four parts; a file name with ':' in it needs quotes"};
  }
  parts.resize(4);
  if (equal_ignoring_case(text, "disable")) return disable_logs(options);
  if (equal_ignoring_case(parts[0], "async")) {  // Tenure writes each entry at once.
    static constexpr std::string_view modes[] = {"", "drop", "stall"};
    (void)find_word(parts[1], modes);
    return;
  }

  const std::string file = output_named(parts[1], options);
  const LogTarget first = first_log(options);
  const auto other = std::ranges::find(options.more_logs, file, &LogTarget::file);
  const bool is_first = options.log_file ? first.file == file : parts[1].empty();
  const bool is_other = !is_first && other != options.more_logs.end();
  LogTarget target = is_first ? first : is_other ? *other : LogTarget{};
  target.file = file;
  target.topics = select_topics(target.topics, parts[0]);
  if (!parts[2].empty()) target.decorations = parse_decorators(parts[2]);
  set_output_options(target, parts[3]);

  if (is_first) {
    set_first_log(options, target);
  } else if (is_other) {
    *other = target;
  } else if (target.topics != LogTopics{}) {
    const bool has_output = options.log_file && first.topics != LogTopics{};
    has_output ? options.more_logs.push_back(target) : set_first_log(options, target);
  }
}

void jvm::print_gc(Options& options, std::string_view selections) {
  options.log = select_topics(options.log.value_or(LogTopics{}), selections);
  if (!options.log_file) options.log_file = "stdout";
}

void jvm::set_gc_log_file(Options& options, std::string_view file) {
  options.log_file = values::file.parse(unquoted(file));
  if (options.log) options.log->gc = true;
}

}  // namespace tenure
