// How the CPUs' counts are added up, by core, die, package and node.
#include <fmt/format.h>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {

PerfChecks aggregation_checks;

namespace {

// With `options`, the per-package event has one row, of a clock for each of `dies`.
Judgement expect_per_package(Lab& lab, const Words& options, std::size_t dies) {
  const ClockedOutput output =
      run_clocked_stat(lab, options + Words{"-a", "-e", "rig/plain/,rig/pkg/"});
  const std::string plain = output.expect_clocks(output.rows("rig/plain/", 1).front(),
                                                 real_online_cpus().size(), "the plain event");
  return {output.expect_clocks(output.rows("rig/pkg/", 1).front(), dies, "the per-package event") +
              " for the per-package event",
          plain + " for the plain one"};
}

// `option`, such as --per-die, gives rows of `sizes` CPUs.
std::string expect_aggregates(Lab& lab, const std::string& option,
                              const std::vector<std::size_t>& sizes) {
  const ClockedOutput output = run_clocked_stat(lab, {"-a", option, "-e", "rig/plain/"});
  const std::vector<StatRow> rows = output.rows("rig/plain/", sizes.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Words& prefix = rows[i].prefix;
    const std::string what = fmt::format("row {} of {}", i + 1, option);
    expect(prefix.size() == 2 && prefix[1] == std::to_string(sizes[i]),
           fmt::format("{} to be of {} CPUs", what, sizes[i]), excerpt(join(prefix, ",")));
    output.expect_clocks(rows[i], sizes[i], what);
  }
  return fmt::format("{} from {}", rows.size(), option);
}

PERF_CHECK(aggregation_checks, "per-pkg-total", {kCpuWide, kTwoCpus},
           "An event with a `.per-pkg` file counts once for each package, not for each CPU") {
  MadeUpSysfs(lab, Layout::kOnePackage).add_clock_pmu();
  Judgement judgement = expect_per_package(lab, {}, 1);
  MadeUpSysfs(lab, Layout::kTwoPackages).add_clock_pmu();
  judgement.detail += "; with two packages, " + expect_per_package(lab, {}, 2).detail;
  return judgement;
}

PERF_CHECK(aggregation_checks, "per-pkg-socket", {kCpuWide, kTwoCpus},
           "The same holds under `--per-socket`") {
  MadeUpSysfs(lab, Layout::kOnePackage).add_clock_pmu();
  return expect_per_package(lab, {"--per-socket"}, 1);
}

PERF_CHECK(aggregation_checks, "aggregates-sum", {kCpuWide, kTwoCpus},
           "Each row by core, die, socket and node is the sum of its own CPUs") {
  const std::size_t cpus = real_online_cpus().size();
  const auto sum_each = [&](Layout layout, const std::vector<std::size_t>& cores,
                            const std::vector<std::size_t>& packages) {
    MadeUpSysfs(lab, layout).add_clock_pmu();
    Words seen{expect_aggregates(lab, "--per-core", cores)};
    for (const char* option : {"--per-die", "--per-socket", "--per-node"}) {
      seen.push_back(expect_aggregates(lab, option, packages));
    }
    return join(seen, ", ");
  };
  std::vector<std::size_t> pairs(cpus / 2, 2);
  if (cpus % 2 != 0) pairs.push_back(1);
  return {"rows that hold their CPUs' sum: " + sum_each(Layout::kOnePackage, pairs, {cpus}),
          "with two packages, " +
              sum_each(Layout::kTwoPackages, std::vector<std::size_t>(cpus, 1), {1, cpus - 1})};
}

PERF_CHECK(aggregation_checks, "per-pkg-dies", {kTwoDiesGuest},
           "With two packages of two dies, a per-package event counts four times") {
  MadeUpSysfs(lab, Layout::kReal).add_clock_pmu();
  return expect_per_package(lab, {}, 4);
}

PERF_CHECK(aggregation_checks, "aggregates-by-die", {kTwoDiesGuest},
           "There `--per-die` gives four sums and `--per-socket` two") {
  MadeUpSysfs(lab, Layout::kReal).add_clock_pmu();
  return {"rows that hold their CPUs' sum: " + expect_aggregates(lab, "--per-die", {2, 2, 2, 2}),
          expect_aggregates(lab, "--per-socket", {4, 4})};
}

}  // namespace

}  // namespace perfrig::harness::conformance
