// The types in Tenure's recordings. Names and fields are the JDK's wherever it has them.
#pragma once

#include <string_view>
#include <vector>

namespace tenure::flight {

enum class TypeId {
  // The format's own records.
  metadata,
  constants,

  boolean,
  int32,
  int64,
  string,

  // Annotations.
  content_type,
  label,
  category,
  timestamp,
  timespan,
  data_amount,
  unsigned_number,

  // Kept in constant pools.
  thread,
  object_class,
  symbol,
  gc_name,
  gc_cause,
  gc_when,
  page_kind,
  class_loader,
  stack_trace,
  method,
  frame_type,
  old_object,
  referrer,
  gc_root,

  virtual_space,
  stack_frame,

  // Events.
  collection,
  young_collection,
  old_collection,
  pause_phase,
  concurrent_phase,
  heap_summary,
  cpu_time,
  area_statistics,
  numa_relocation,
  stall,
  allocation_sample,
  allocation_in_new_area,
  allocation_outside_area,
  runtime_information,
  gc_configuration,
  heap_configuration,
  container_configuration,
  tenure_configuration,
  data_loss,
  delay,
  out_of_memory,
  object_count,
  object_count_after_collection,
  old_object_sample,
  holding_path,
};

struct Annotation {
  TypeId type;
  std::string_view value = {};
};

enum class Storage { in_place, pooled, array };

struct FieldSchema {
  std::string_view name;
  TypeId type;
  std::vector<Annotation> annotations = {};
  Storage storage = Storage::in_place;
};

enum class Role { value, wrapper, annotation, event };

struct TypeSchema {
  TypeId id;
  std::string_view name;
  Role role = Role::value;
  std::vector<FieldSchema> fields = {};  ///< In the order in which they are written.
  std::vector<Annotation> annotations = {};
};

[[nodiscard]] std::vector<TypeSchema> make_schema();

}  // namespace tenure::flight
