#include "telemetry/flight/metadata_record.hpp"

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace tenure::flight {
namespace {

using Attributes = std::vector<std::pair<std::string_view, std::string>>;

std::string id_text(TypeId id) { return std::to_string(static_cast<int>(id)); }

/// Writes a tree of elements, parents first, whose text is kept in one table of strings.
class TreeWriter {
 public:
  void open(std::string_view name, const Attributes& attributes, std::size_t children) {
    tree_.put(index_of(name), attributes.size());
    for (const auto& [key, value] : attributes) tree_.put(index_of(key)).put(index_of(value));
    tree_.put(children);
  }

  void finish(Bytes& out) const { out.put(indexes_.size()).raw(strings_.view()).raw(tree_.view()); }

 private:
  std::size_t index_of(std::string_view text) {
    const auto [entry, is_new] = indexes_.emplace(text, indexes_.size());
    if (is_new) strings_.put(text);
    return entry->second;
  }

  std::map<std::string, std::size_t> indexes_;
  Bytes strings_;
  Bytes tree_;
};

void write_annotations(TreeWriter& tree, std::span<const Annotation> annotations) {
  for (const auto& [type, value] : annotations) {
    Attributes attributes{{"class", id_text(type)}};
    const bool is_array = type == TypeId::category;
    if (!value.empty()) attributes.emplace_back(is_array ? "value-0" : "value", value);
    tree.open("annotation", attributes, 0);
  }
}

// To the JDK an attribute that is present is true, so false ones are left out.
void write_field(TreeWriter& tree, const FieldSchema& field) {
  Attributes attributes{{"name", std::string{field.name}}, {"class", id_text(field.type)}};
  if (field.storage == Storage::pooled) attributes.emplace_back("constantPool", "true");
  if (field.storage == Storage::array) attributes.emplace_back("dimension", "1");
  tree.open("field", attributes, field.annotations.size());
  write_annotations(tree, field.annotations);
}

void write_type(TreeWriter& tree, const TypeSchema& type) {
  Attributes attributes{{"name", std::string{type.name}}, {"id", id_text(type.id)}};
  switch (type.role) {
    case Role::value: break;
    case Role::wrapper: attributes.emplace_back("simpleType", "true"); break;
    case Role::event: attributes.emplace_back("superType", "jdk.jfr.Event"); break;
    case Role::annotation: attributes.emplace_back("superType", "java.lang.annotation.Annotation");
  }
  tree.open("class", attributes, type.fields.size() + type.annotations.size());
  for (const FieldSchema& field : type.fields) write_field(tree, field);
  write_annotations(tree, type.annotations);
}

}  // namespace

Bytes metadata_record(std::span<const TypeSchema> types) {
  TreeWriter tree;
  tree.open("root", {}, 2);
  tree.open("metadata", {}, types.size());
  for (const TypeSchema& type : types) write_type(tree, type);
  tree.open("region", {{"locale", "en"}, {"gmtOffset", "0"}}, 0);

  constexpr int version = 1;
  Bytes body;
  tree.finish(body.put(TypeId::metadata, Instant{}, Duration{}, version));
  return body.as_record();
}

}  // namespace tenure::flight
