// The guests that a command line asks for.
#pragma once

#include <string>
#include <vector>

#include "harness/guest/guest.h"
#include "harness/results/results.h"

namespace perfrig::harness {

struct GuestChoice {
  // As parse_shape() and Guest::kernel take them.
  std::vector<std::string> shapes;
  std::vector<std::string> kernels;
  Accelerator accelerator = Accelerator::kEmulation;
  int limit_seconds = 0;

  bool empty() const {
    return shapes.empty() && kernels.empty() && limit_seconds == 0 &&
           accelerator == Accelerator::kEmulation;
  }
};

// A guest that is one of a run's several.
struct TaggedGuest {
  Guest guest;
  // What sets its rows apart from those of the first kernel and shape.
  Variant variant;
};

// Every kernel in every shape that has enough CPUs for one of `cpus`; without shapes, in a plain
// one for each. Throws InputError, before anything boots, for a bad or repeated shape or kernel.
std::vector<TaggedGuest> chosen_guests(const GuestChoice& choice,
                                       const std::vector<int>& cpus = {});

// An unfinished part for each shape that is too small for one of `cpus`.
Results counts_beyond_guests(const GuestChoice& choice, const std::vector<int>& cpus);

// For a command that describes one machine. Throws InputError if the choice is of more.
Guest chosen_guest(const GuestChoice& choice);

}  // namespace perfrig::harness
