// Succeeds if it can read, grow and free the containers that roads_unseen.cpp fills.
#include "road.hpp"
#include "town.hpp"

int main() {
  tenure::Heap heap{"--heap=16m --poison"};
  if (size_of_a_county() != sizeof(County)) return 1;
  auto* county = tenure::make<County>();
  for (long length = 0; length < 100; ++length) {
    add_town(*county, length);
    county->towns.reserve(county->towns.size() + 1);
    county->towns.back().roads.reserve(10);
    heap.collect();
  }
  for (long length = 0; const Town& town : county->towns) {
    if (*town.roads.front().length != length || *town.lanes.front().length != length) return 2;
    ++length;
  }
  return county->last == 7 ? 0 : 3;
}
