#include <fmt/format.h>

#include <cstdlib>
#include <map>

#include "perfrig/support/text.h"
#include "suites/support/guests.h"
#include "suites/support/runs.h"

namespace perfrig::harness {
namespace {

std::string outline_of(const MachineSummary& machine) {
  return fmt::format("CPUs {} of {}, cores {}, dies {}, packages {}, nodes {}, caches {}",
                     machine.online.value(), machine.possible.value(), machine.cores.value(),
                     machine.dies.value(), machine.packages.value(), machine.nodes.value(),
                     machine.caches.value());
}

TEST(GuestOfQemu10, EveryNamedShapeIsTheMachineThatItNames) {
  const std::map<std::string, std::string> outlines{
      {"odd-caches", "CPUs 0-1 of 0-1, cores 2, dies 2, packages 2, nodes 1, caches 8"},
      {"two-dies", "CPUs 0-15 of 0-15, cores 8, dies 4, packages 2, nodes 1, caches 28"},
      {"cpuless-node", "CPUs 0-1 of 0-1, cores 2, dies 1, packages 1, nodes 2, caches 7"},
      {"offline-cpus", "CPUs 0-3 of 0-15, cores 4, dies 1, packages 1, nodes 1, caches 13"},
      {"wide-masks", "CPUs 0-1 of 0-1099, cores 2, dies 1, packages 1, nodes 1, caches 7"}};
  SKIP_WITHOUT_GUEST();
  SKIP_WITHOUT_GUEST({.shape = parse_shape("wide-masks")});
  const Finished fetched = run_command(
      {.arguments = {source_path("scripts/fetch-qemu")}, .limit = std::chrono::minutes(15)});
  if (!fetched.ok()) GTEST_SKIP() << "there is no QEMU 10: " << fetched.err;
  const std::string path = fmt::format("{}:{}", trim(fetched.out), std::getenv("PATH"));

  for (const std::string& shape : shape_names()) {
    const harness::Run run =
        run_of(run_command({.arguments = {perfrig_program(), "machine", "show", "--on", "guest",
                                          "--shape", shape, "--json", "-"},
                            .environment = {{"PATH", path}},
                            .limit = std::chrono::minutes(10)}));
    ASSERT_TRUE(run.machine.has_value()) << shape << " did not boot";
    EXPECT_EQ(outline_of(run.machine.value()), outlines.at(shape)) << shape;
  }
}

}  // namespace
}  // namespace perfrig::harness
