#include "inspection/routes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/mix.hpp"
#include "base/text.hpp"

namespace tenure::inspection {
namespace {

using detail::wire::Link;

// A graph of many types that all point at each other has routes without end.
constexpr std::size_t most_steps = 64 * KiB;
constexpr const char* start_of_the_rest = "...";

std::string describe_member(const ObjectGraph& graph, TypeKey holder, std::size_t offset) {
  for (const Member& member : graph.members_of(holder)) {
    if (offset - member.offset < member.bytes) return graph.name_of(holder) + '.' + member.name;
  }
  return fmt::format("{}+{}", graph.name_of(holder), offset);
}

}  // namespace

std::size_t Routes::HashOfStep::operator()(const Step& step) const {
  return mix(std::uint64_t{step.from} << 40 ^ static_cast<std::uint64_t>(step.type) << 20 ^
             step.offset);
}

void Routes::open_roots(const char* name) { open_ = root_named(name); }

Routes::Id Routes::root_named(const char* name) {
  for (const Id root : roots_) {
    if (std::string_view{routes_[root].root_name} == name) return root;
  }
  routes_.push_back({0, {Link::root}, {}, name});
  return roots_.emplace_back(static_cast<Id>(routes_.size() - 1));
}

void Routes::open_next_object() { open_ = static_cast<Id>(unopened_.pop()); }

// It must end the walk before the reserve runs out, since throwing calls malloc.
void Routes::count_reference() {
  constexpr std::size_t between_checks = 1024;
  if (references_++ % between_checks != 0) return;
  if (references_ == 1) start_ = Clock::now();
  has_given_up_ |= !reserve::is_ample() || (time_limit_ && Clock::now() - start_ > *time_limit_);
}

void Routes::meet_again(GraphLink /*link*/, Address /*object*/) { count_reference(); }

void Routes::arrive(GraphLink link, const GraphObject& object) {
  count_reference();
  const Step step{open_, link.kind, link.kind == Link::member ? link.place : 0, object.type};
  auto& [recent_step, route] = recent_steps_[HashOfStep{}(step) % recent_steps_.size()];
  // No step leads to route 0, which is a root's.
  if (route == 0 || recent_step != step) std::tie(recent_step, route) = std::pair{step, take(step)};
  Census::Count& count = routes_[route].count;
  count.objects += 1;
  count.bytes += object.bytes;
  unopened_.push(route);
  if (object.sample != SampleId{}) sightings_.push_back({object.sample, route});
}

Routes::Id Routes::take(Step step) {
  auto known = steps_.find(step);
  if (known == steps_.end() && steps_.size() >= most_steps) {
    step = {root_named(start_of_the_rest), Link::root, 0, step.type};
    known = steps_.find(step);
  }
  return known != steps_.end() ? known->second : steps_[step] = fold_or_add(step);
}

// Which member leads on does not matter, or a tree would have a route for each order of them.
Routes::Id Routes::fold_or_add(const Step& step) {
  for (Id earlier = step.from; routes_[earlier].link.kind != Link::root;
       earlier = routes_[earlier].parent) {
    const Route& route = routes_[earlier];
    if (route.type == step.type && routes_[route.parent].type == routes_[step.from].type)
      return earlier;
  }
  routes_.push_back({step.from, {step.kind, step.offset}, step.type});
  return static_cast<Id>(routes_.size() - 1);
}

std::vector<Routes::Id> Routes::heaviest(std::size_t count) const {
  std::vector<Id> ids(routes_.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::sort(ids, std::greater{}, [&](Id route) { return routes_[route].count.bytes; });
  ids.resize(std::min(count, ids.size() - roots_.size()));
  return ids;
}

Census Routes::census() const {
  Census census;
  for (const Route& route : routes_) census.add(route.type, route.count.objects, route.count.bytes);
  return census;
}

std::string Routes::describe(Id route, const ObjectGraph& graph) const {
  std::vector<const Route*> chain{&routes_[route]};
  while (chain.back()->root_name == nullptr) chain.push_back(&routes_[chain.back()->parent]);
  std::ranges::reverse(chain);

  std::vector<std::string> steps{chain[0]->root_name};
  for (std::size_t index = 2; index < chain.size(); ++index) {
    const Route& holder = *chain[index - 1];
    const GraphLink link = chain[index]->link;
    if (link.kind == Link::member) {
      steps.push_back(describe_member(graph, holder.type, link.place));
    } else if (link.kind == Link::weak_value) {
      steps.push_back("the value of the weak key " + graph.name_of(holder.type));
    } else if (holder.link.kind == Link::member || holder.link.kind == Link::element) {
      steps.back() += "[]";  // The array is a container's storage, and its type says nothing.
    } else {
      steps.push_back(graph.name_of(holder.type) + "[]");
    }
  }
  return join(steps, " -> ");
}

}  // namespace tenure::inspection
