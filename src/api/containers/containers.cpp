// The C API's containers are the C++ API's templates, given C names.

// They are compiled as a program would, since its hash function, say, may switch fibers.
#undef TENURE_DETAIL_IN_LIBRARY

#include <tenure/c/containers.h>
#include <tenure/c/weak_tables.h>

#include <exception>
#include <string_view>

#include <tenure/cpp/hash_map.hpp>
#include <tenure/cpp/make.hpp>
#include <tenure/cpp/string.hpp>
#include <tenure/cpp/vector.hpp>
#include <tenure/cpp/weak_tables.hpp>

#include "api/errors.hpp"

using tenure::Slot;
using tenure::Value;

namespace tenure::containers {

struct CallHash {
  tenure_hash_function hash;
  std::size_t operator()(Value key) const {
    return hash != nullptr ? hash(key.bits()) : KeyHash<Slot>{}(key);
  }
};

struct CallEqual {
  tenure_equal_function equal;
  bool operator()(Value held, Value key) const {
    return equal != nullptr ? equal(held.bits(), key.bits()) : held.is_same(key);
  }
};

/// A key of the program's, with what it means.
struct InternKey {
  const tenure_intern_spec* spec;
  const void* key;
};

/// Both the `Hash` and the `Equal` of an intern table.
struct CallSpec {
  std::size_t operator()(const InternKey& sought) const { return sought.spec->hash(sought.key); }
  bool operator()(const void* object, const InternKey& sought) const {
    return sought.spec->matches(object, sought.key);
  }
};

}  // namespace tenure::containers

using namespace tenure::containers;

struct tenure_vector : tenure::Vector<Slot> {
  static constexpr bool plain_data = true;
};

struct tenure_string : tenure::String {
  static constexpr bool plain_data = true;
  using String::String;
};

struct tenure_map : tenure::HashMap<Slot, Slot, CallHash, CallEqual> {
  static constexpr bool plain_data = true;
  using HashMap::HashMap;
};

struct tenure_intern_table : tenure::InternTable<void, CallSpec, CallSpec> {
  static constexpr bool plain_data = true;
  explicit tenure_intern_table(const tenure_intern_spec& meaning) : spec{meaning} {}
  tenure_intern_spec spec;
};

struct tenure_weak_map : tenure::WeakMap<const void> {
  static constexpr bool plain_data = true;
};

namespace {

// The containers throw only after a call to the C API has failed, so the error is already recorded.
tenure_status attempt(auto change) {
  try {
    change();
    return TENURE_OK;
  } catch (const std::exception&) {
    return tenure_last_status();
  }
}

template <class Container>
Container* make_or_null(auto... arguments) {
  Container* container = nullptr;
  attempt([&] { container = tenure::make<Container>(arguments...); });
  return container;
}

bool deliver(Value found, tenure_value* value) {
  if (value != nullptr) *value = found.bits();
  return true;
}

bool advance(const auto& map, tenure_cursor* cursor) {
  const auto entry = map.from(cursor->position);
  if (entry == map.end()) return false;
  const auto [key, value] = *entry;
  *cursor = {Value{key}.bits(), Value{value}.bits(), entry.position() + 1};
  return true;
}

}  // namespace

tenure_vector* tenure_vector_make() { return make_or_null<tenure_vector>(); }

size_t tenure_vector_size(const tenure_vector* vector) { return vector->size(); }

tenure_value tenure_vector_get(const tenure_vector* vector, size_t index) {
  return (*vector)[index].get().bits();
}

void tenure_vector_set(tenure_vector* vector, size_t index, tenure_value value) {
  (*vector)[index] = Value::from_bits(value);
}

tenure_slot* tenure_vector_slots(tenure_vector* vector) {
  return reinterpret_cast<tenure_slot*>(vector->data());
}

tenure_status tenure_vector_push(tenure_vector* vector, tenure_value value) {
  return attempt([&] { vector->push_back(Value::from_bits(value)); });
}

tenure_value tenure_vector_pop(tenure_vector* vector) {
  if (vector->empty()) return 0;
  const Value last = vector->back();
  vector->pop_back();
  return last.bits();
}

tenure_status tenure_vector_resize(tenure_vector* vector, size_t size, tenure_value value) {
  return attempt([&] { vector->resize(size, Value::from_bits(value)); });
}

tenure_string* tenure_string_make(const char* bytes, size_t size) {
  return make_or_null<tenure_string>(std::string_view{bytes, size});
}

size_t tenure_string_size(const tenure_string* string) { return string->size(); }

const char* tenure_string_data(const tenure_string* string) { return string->c_str(); }

tenure_status tenure_string_append(tenure_string* string, const char* bytes, size_t size) {
  return attempt([&] { string->append({bytes, size}); });
}

void tenure_string_truncate(tenure_string* string, size_t size) {
  if (size < string->size()) string->resize(size);
}

tenure_map* tenure_map_make(tenure_hash_function hash, tenure_equal_function equal) {
  return tenure::gc::guarded([&] {
    tenure::gc::require(hash != nullptr || equal == nullptr,
                        "a map with an equality function needs a hash function");
    return make_or_null<tenure_map>(CallHash{hash}, CallEqual{equal});
  });
}

size_t tenure_map_size(const tenure_map* map) { return map->size(); }

bool tenure_map_get(const tenure_map* map, tenure_value key, tenure_value* value) {
  const auto entry = map->find(Value::from_bits(key));
  return entry != map->end() && deliver(entry->second, value);
}

tenure_status tenure_map_set(tenure_map* map, tenure_value key, tenure_value value) {
  return attempt([&] { map->insert_or_assign(Value::from_bits(key), Value::from_bits(value)); });
}

bool tenure_map_remove(tenure_map* map, tenure_value key) {
  return map->erase(Value::from_bits(key)) != 0;
}

void tenure_map_clear(tenure_map* map) { map->clear(); }

bool tenure_map_next(const tenure_map* map, tenure_cursor* cursor) { return advance(*map, cursor); }

tenure_intern_table* tenure_intern_table_make(const tenure_intern_spec* spec) {
  return tenure::gc::guarded([&] {
    tenure::gc::require(spec && spec->hash && spec->matches && spec->create,
                        "an intern table needs all of hash, matches and create");
    return make_or_null<tenure_intern_table>(*spec);
  });
}

void* tenure_intern(tenure_intern_table* table, const void* key) {
  const auto create = [&] { return tenure::detail::check(table->spec.create(key)); };
  void* object = nullptr;
  attempt([&] { object = table->intern(InternKey{&table->spec, key}, create); });
  return object;
}

void* tenure_intern_table_find(const tenure_intern_table* table, const void* key) {
  return table->find(InternKey{&table->spec, key});
}

size_t tenure_intern_table_size(const tenure_intern_table* table) { return table->size(); }

tenure_weak_map* tenure_weak_map_make() { return make_or_null<tenure_weak_map>(); }

size_t tenure_weak_map_size(const tenure_weak_map* map) { return map->size(); }

bool tenure_weak_map_get(const tenure_weak_map* map, const void* key, tenure_value* value) {
  const auto found = map->get(key);
  return found && deliver(*found, value);
}

tenure_status tenure_weak_map_set(tenure_weak_map* map, const void* key, tenure_value value) {
  return attempt([&] { map->set(key, Value::from_bits(value)); });
}

bool tenure_weak_map_remove(tenure_weak_map* map, const void* key) { return map->erase(key) != 0; }

void tenure_weak_map_clear(tenure_weak_map* map) { map->clear(); }

bool tenure_weak_map_next(const tenure_weak_map* map, tenure_cursor* cursor) {
  return advance(*map, cursor);
}
