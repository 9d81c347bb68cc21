// Containers of a type that one source file defines before this header, and the other after it.
#pragma once

#include <cstddef>
#include <list>
#include <vector>

#include <tenure/tenure.hpp>

struct Road;

struct Town {
  std::vector<Road> roads;
  std::list<Road> lanes;
};

struct County {
  std::vector<Town> towns;
  long last = 7;
};

std::size_t size_of_a_county();
void add_town(County& county, long length);
