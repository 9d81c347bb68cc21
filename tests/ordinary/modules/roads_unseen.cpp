#include "town.hpp"
// Too late for the containers to see it.
#include "road.hpp"

std::size_t size_of_a_county() { return sizeof(County); }

void add_town(County& county, long length) {
  Town& town = county.towns.emplace_back();
  town.roads.push_back({tenure::make<long>(length)});
  town.lanes.push_back({tenure::make<long>(length)});
}
