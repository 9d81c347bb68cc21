#pragma once

#include <tenure/tenure.hpp>

struct Road {
  tenure::Ref<long> length;
};
