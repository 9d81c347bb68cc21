#pragma once

#include "config/plan.hpp"
#include "heap/spaces.hpp"
#include "runtime/admission/allowance.hpp"
#include "runtime/census.hpp"
#include "runtime/cycle.hpp"
#include "runtime/delay.hpp"
#include "runtime/finalizers.hpp"
#include "runtime/race_delay.hpp"
#include "runtime/roots.hpp"
#include "runtime/weak_gate.hpp"
#include "runtime/workers.hpp"

namespace tenure::gc {

/// What a collector is built from. It hands each mechanism the few of these that it needs.
struct CollectorParts {
  const Plan& plan;
  PageHeap& heap;
  Spaces& spaces;
  Roots& roots;
  Finalizers& finalizers;
  WeakGate& weak_gate;
  Workers& workers;
  RaceDelay& race_delay;
  Allowance& allowance;
  Journal& journal;
  CensusDesk& censuses;
  DelayLog delays;
};

}  // namespace tenure::gc
