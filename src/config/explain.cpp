#include <fmt/format.h>

#include <tenure/explain.hpp>

#include "config/plan.hpp"
#include "config/settings.hpp"
#include "platform/zeroing.hpp"

namespace tenure {
namespace {

template <class Value>
std::string unless_given(const std::optional<Value>& option, std::string_view reason) {
  return std::string{option ? "given" : reason};
}

Finding describe_group(std::string name, const Cgroup& group) {
  if (group.version == CgroupVersion::none) return {std::move(name), "none", {}};
  return {std::move(name), group.version == CgroupVersion::v1 ? "v1" : "v2",
          group.directories.empty() ? "not mounted here, so its limits cannot be seen"
                                    : group.directories.front()};
}

std::vector<Finding> describe_environment(const Environment& found) {
  const auto& quota = found.cpu_quota;
  const auto& limit = found.memory_limit;
  const auto& throttle = found.memory_throttle;
  return {
      {"allowed CPUs", std::to_string(found.affinity.amount), found.affinity.file},
      describe_group("CPU cgroup", found.cpu_group),
      {"CPU quota", quota ? fmt::format("{:g}", quota->amount) : "none", quota ? quota->file : ""},
      {"machine memory", format_size(found.machine_memory.amount), found.machine_memory.file},
      describe_group("memory cgroup", found.memory_group),
      {"memory limit", limit ? format_size(limit->amount) : "none", limit ? limit->file : ""},
      {"memory throttle", throttle ? format_size(throttle->amount) : "none",
       throttle ? throttle->file : ""}};
}

std::vector<Finding> describe_choices(const Plan& plan) {
  const Options& given = plan.given;
  const Reasons& why = plan.reasons;
  const bool is_quota = plan.cpus < plan.environment.affinity.amount;
  const bool is_limit = plan.environment.memory_limit.has_value();
  constexpr std::string_view area_default = "JRockit's default, kept in order with the others";
  return {
      {"CPUs", std::to_string(plan.cpus),
       unless_given(given.cpus, is_quota ? "the quota, rounded up" : "the allowed CPUs")},
      {"memory", format_size(plan.memory_bytes),
       unless_given(given.memory, is_limit ? "the container's limit" : "the machine's")},
      {"collector", std::string{collector_name(plan.collector)}, std::string{why.collector}},
      {"minimum heap", format_size(plan.min_heap_bytes),
       unless_given(given.min_heap ? given.min_heap : given.heap,
                    "it starts small, and grows while collecting takes much of the time")},
      {"maximum heap", format_size(plan.max_heap_bytes), std::string{why.max_heap}},
      {"nursery", plan.nursery_bytes ? format_size(*plan.nursery_bytes) : "adaptive",
       unless_given(given.nursery, "it follows the free memory and what survives")},
      {"parallel workers", std::to_string(plan.parallel_workers),
       std::string{why.parallel_workers}},
      {"concurrent workers", std::to_string(plan.concurrent_workers),
       std::string{why.concurrent_workers}},
      {"minimum area", format_size(plan.areas.min), unless_given(given.area_min, area_default)},
      {"preferred area", format_size(plan.areas.preferred),
       unless_given(given.area_preferred, "at first; it follows each thread's allocation rate")},
      {"area waste limit", format_size(plan.areas.waste_limit),
       unless_given(given.area_waste_limit, area_default)},
      {"vector code", std::string{gc::zeroing_instructions()},
       "for zeroing; from the CPU's features"}};
}

// "Just short" is what one step of a deployment's settings would mend.
std::vector<std::string> warnings_for(const Plan& plan) {
  std::vector<std::string> warnings;
  const bool is_by_class =
      !plan.given.collector && plan.given.goal.value_or(Goal::balanced) == Goal::balanced;
  const bool lacks_cpus = plan.cpus < server_class_cpus;
  const bool lacks_memory = plan.memory_bytes < server_class_bytes;
  if (is_by_class && lacks_cpus && !lacks_memory) {
    warnings.push_back(fmt::format(
        "just short of server class: with {} CPUs, or any quota above {}, Tenure would choose "
        "regional and HotSpot G1",
        server_class_cpus, server_class_cpus - 1));
  }
  if (is_by_class && lacks_memory && !lacks_cpus &&
      plan.memory_bytes >= server_class_bytes * 3 / 4) {
    warnings.push_back(fmt::format(
        "just short of server class: with {} more memory ({} MiB in all), Tenure would choose "
        "regional and HotSpot G1",
        format_size(server_class_bytes - plan.memory_bytes), server_class_bytes / MiB));
  }
  if (plan.max_heap_bytes > scale(plan.memory_bytes, 0.9)) {
    warnings.push_back(
        fmt::format("a heap of {} and its tables do not fit in {}; the process may be killed",
                    format_size(plan.max_heap_bytes), format_size(plan.memory_bytes)));
  }
  return warnings;
}

}  // namespace

Explanation explain(const Options& options) {
  const Plan plan = plan_for_this_process(options);
  return {.cpus = plan.cpus,
          .memory_bytes = plan.memory_bytes,
          .collector = plan.collector,
          .min_heap_bytes = plan.min_heap_bytes,
          .max_heap_bytes = plan.max_heap_bytes,
          .parallel_workers = plan.parallel_workers,
          .concurrent_workers = plan.concurrent_workers,
          .area_min_bytes = plan.areas.min,
          .area_preferred_bytes = plan.areas.preferred,
          .area_waste_limit_bytes = plan.areas.waste_limit,
          .prints_flags = plan.given.print_flags.value_or(false),
          .found = describe_environment(plan.environment),
          .choices = describe_choices(plan),
          .settings = settings_of(plan),
          .warnings = warnings_for(plan)};
}

}  // namespace tenure
