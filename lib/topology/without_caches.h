// A topology for those who ask nothing about caches, whose files are most of what there is to read.
#pragma once

#include "perfrig/topology/topology.h"

namespace perfrig {

// As load_topology(), with no cache_levels.
Topology load_topology_without_caches(const Sysfs& sysfs);

}  // namespace perfrig
