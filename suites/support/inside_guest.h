// Takes the tests of suites/guest/inside into a guest.
#pragma once

#include <filesystem>

#include "suites/support/guests.h"

namespace perfrig::harness {

// The caller's program must depend on the target guest_inside.
inline void expect_to_pass_inside(const Guest& guest, const std::vector<std::string>& suites) {
  const std::string inside = std::filesystem::path(own_program()).replace_filename("guest_inside");
  GuestJob job{.programs = {inside, perfrig_program()}};
  for (const std::string& suite : suites) {
    job.steps.push_back({.title = suite, .arguments = {inside, "--gtest_filter=*" + suite + ".*"}});
  }
  run_in_guest(guest, job, expect_all_passed);
}

}  // namespace perfrig::harness
