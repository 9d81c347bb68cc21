#include "inspection/look.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

namespace tenure::inspection {
namespace {

constexpr std::size_t sent_paths = 256;
constexpr std::size_t most_content_bytes = KiB;
constexpr std::size_t references_in_message = 1024;

// The pause for a smaller graph does not involve the client at all.
constexpr std::size_t most_unsent_bytes = 3 * MiB;
constexpr Duration time_to_take_them = std::chrono::milliseconds{250};

class GraphSender final : public Routes {
 public:
  GraphSender(Outbox& outbox, bool with_contents)
      : outbox_{outbox}, with_contents_{with_contents} {}

  void open_roots(const char* name) override {
    Routes::open_roots(name);
    outbox_.add(wire::Kind::root_name, name);
    holder_ = roots_opened_++;
  }
  void open_next_object() override {
    Routes::open_next_object();
    holder_ = objects_opened_++;
  }
  void arrive(GraphLink link, const GraphObject& object) override {
    Routes::arrive(link, object);
    const auto words =
        static_cast<std::uint32_t>(std::min<std::size_t>(object.bytes / word_bytes, UINT32_MAX));
    add({object.address, words, static_cast<std::uint16_t>(object.type), link.kind, holder_,
         link.place});
    if (!with_contents_ || object.data.empty()) return;
    end_references();
    outbox_.add(wire::Kind::contents, {pointer_at<const std::byte>(object.data.begin),
                                       std::min(object.data.size(), most_content_bytes)});
  }
  void meet_again(GraphLink link, Address object) override {
    Routes::meet_again(link, object);
    add({object, 0, 0, link.kind, holder_, link.place});
  }
  [[nodiscard]] bool has_given_up() const override {
    return Routes::has_given_up() || outbox_.is_abandoned();
  }

  void end_references() {
    outbox_.add(wire::Kind::references,
                std::as_bytes(std::span{references_}.first(std::exchange(gathered_, 0))));
    if (outbox_.unsent_bytes() >= most_unsent_bytes) outbox_.send(time_to_take_them);
  }

 private:
  void add(const wire::Reference& reference) {
    references_[gathered_++] = reference;
    if (gathered_ == references_.size()) end_references();
  }

  Outbox& outbox_;
  bool with_contents_;
  std::array<wire::Reference, references_in_message> references_{};
  std::size_t gathered_ = 0;
  std::uint32_t roots_opened_ = 0;
  std::uint32_t objects_opened_ = 0;
  std::uint32_t holder_ = 0;
};

void send_types(const Census& census, const ObjectGraph& graph, Outbox& outbox) {
  for (std::uint32_t type = 0; type < census.by_type.size(); ++type) {
    if (census.by_type[type].objects == 0) continue;
    outbox.add(wire::Kind::type_name, graph.name_of(TypeKey{type}), type);
    for (const Member& member : graph.members_of(TypeKey{type})) {
      outbox.add(wire::Kind::member, member.name, member.offset, member.bytes);
    }
  }
}

}  // namespace

void send_look(Subject& subject, bool with_contents, Outbox& outbox) {
  GraphSender sender{outbox, with_contents};
  const PauseTimes pause = subject.look(sender);
  sender.end_references();
  if (outbox.is_abandoned()) return;
  if (sender.has_given_up()) throw std::bad_alloc{};

  const ObjectGraph& graph = subject.runtime().graph();
  send_types(sender.census(), graph, outbox);
  const std::map<Routes::Id, std::string> sites = subject.find_sites(sender);
  for (const Routes::Id route : sender.heaviest(sent_paths)) {
    outbox.add(wire::Kind::path, sender.describe(route, graph),
               static_cast<std::uint64_t>(sender[route].type), sender[route].count.bytes);
    if (sites.contains(route)) outbox.add(wire::Kind::site, sites.at(route));
  }
  outbox.add(wire::Kind::pause, "", static_cast<std::uint64_t>((pause.end - pause.start).count()));
}

}  // namespace tenure::inspection
