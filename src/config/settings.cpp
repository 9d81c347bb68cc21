#include "config/settings.hpp"

#include <cmath>

#include "config/table.hpp"

namespace tenure {
namespace {

Options options_in_force(const Plan& plan) {
  Options options = plan.given;
  options.collector = plan.collector;
  options.goal = options.goal.value_or(Goal::balanced);
  options.pause_goal = plan.pause_goal;

  const bool is_fixed = plan.min_heap_bytes == plan.reserve_heap_bytes;
  options.heap = is_fixed ? std::optional{plan.max_heap_bytes} : std::nullopt;
  options.min_heap = plan.min_heap_bytes;
  options.max_heap = plan.max_heap_bytes;
  const double percent = 100 * share(plan.max_heap_bytes, plan.memory_bytes);
  options.max_heap_percent = std::round(percent * 1000) / 1000;
  options.uncommit_delay = plan.uncommit_delay;

  options.area_min = plan.areas.min;
  options.area_preferred = plan.areas.preferred;
  options.area_waste_limit = plan.areas.waste_limit;

  options.cpus = plan.cpus;
  options.memory = plan.memory_bytes;
  options.parallel_workers = plan.parallel_workers;
  options.concurrent_workers = plan.concurrent_workers;
  options.numa = plan.numa;

  options.log = plan.log.topics;
  options.log_file = plan.log.file;
  const auto& rotation = plan.log.rotation;
  options.log_file_count = rotation ? std::optional{rotation->file_count} : std::nullopt;
  options.log_file_size = rotation ? std::optional{rotation->file_bytes} : std::nullopt;
  options.log_style = plan.log.style;
  options.log_decorations = plan.log.decorations;
  options.print_flags = options.print_flags.value_or(false);
  options.safepoint_warning = plan.safepoint_warning;
  options.record_duration = plan.recording ? plan.recording->duration : std::nullopt;
  options.record_max_size = plan.recording ? plan.recording->max_bytes : std::nullopt;
  options.record_max_age = plan.recording ? plan.recording->max_age : std::nullopt;
  options.inspect = plan.allows_inspection;

  options.audit = plan.checks.audit;
  options.verify = plan.checks.verify;
  options.poison = plan.checks.poison;
  options.collect_every = plan.checks.collect_every;
  options.fail_copy_every = plan.checks.fail_copy_every;
  options.delay_every = plan.checks.delay_every;
  options.relocate_in_place = plan.checks.relocate_in_place;
  options.stop_anywhere = plan.checks.stop_anywhere;
  return options;
}

}  // namespace

std::vector<Finding> settings_of(const Plan& plan) {
  const Options in_force = options_in_force(plan);
  std::vector<Finding> settings;
  for (const Option& option : option_table()) {
    settings.push_back({std::string{option.name},
                        option.field.show(in_force).value_or(std::string{option.unset_as}),
                        option.field.show(plan.given) ? "given" : "chosen"});
  }
  return settings;
}

}  // namespace tenure
