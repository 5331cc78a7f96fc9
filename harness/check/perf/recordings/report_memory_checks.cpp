// Memory accesses, weights and branches in `report`, for the made-up profile.
#include <fmt/format.h>

#include "harness/check/perf/recordings/report_tables.h"

namespace perfrig::harness::conformance::recordings {
namespace {

std::string by_weight(const Sample& it) { return std::to_string(it.record.weight); }

// Each call as a sample of weight 1, with the callee and the caller as its frames.
Samples calls_of(const Samples& all) {
  Samples calls;
  for (Sample sample : all) {
    sample.period = 1;
    sample.number = 0;
    for (; sample.frames.size() > 1; sample.frames.erase(sample.frames.begin()), ++sample.number) {
      calls.push_back(sample);
    }
  }
  return calls;
}

Samples weighted(const Samples& all) {
  return changed(all, [](Sample& it) { it.period = it.record.weight; });
}

std::vector<Question> memory_and_branch_questions() {
  return {
      {"report-data-addresses",
       "`--mem-mode` sums the weights at each data address",
       kMemory,
       {"--mem-mode", "--sort=symbol_daddr,sym"},
       [](const Samples& all) {
         return Answer{table(weighted(all), {[](const Sample& it) {
                               return fmt::format("[.] {:#018x} {} ...", it.record.address,
                                                  by_symbol(it));
                             }}),
                       {},
                       true};
       }},
      {"report-memory-levels",
       "`--mem-mode` sums the weights by cache level and page size",
       kMemory,
       {"--mem-mode", "--sort=mem,data_page_size"},
       [](const Samples& all) {
         return Answer{table(weighted(all), {[](const Sample& it) -> std::string {
                               return it.record.nth % 2 == 0 ? "L1 hit 4K" : "L2 hit 2M";
                             }})};
       }},
      {"report-code-pages",
       "`--sort code_page_size` has a row for each size",
       kMemory,
       {"--sort=code_page_size"},
       [](const Samples& all) {
         return Answer{table(
             all, {[](const Sample& it) -> std::string { return it.pid == 100 ? "4K" : "64K"; }})};
       }},
      {"report-total-weights",
       "`--sort weight` gives the sum of a row's weights",
       kMemory,
       {"--sort=weight"},
       [](const Samples& all) {
         return Answer{each(entries_of(all, {by_weight}), [&](const Entry& it) {
           return fmt::format("{} {}", share(it.period(), total_period(all)),
                              total_period(weighted(it.samples)));
         })};
       }},
      {"report-branch-symbols",
       "`symbol_from` and `symbol_to` count the calls of each pair of functions",
       kBranches,
       {"--time=0%-82%", "--sort=dso_from", "--fields=overhead,symbol_from,symbol_to"},
       [](const Samples& all) {
         return Answer{table(calls_of(slice(all, 0, 82)), {[](const Sample& it) {
                               return fmt::format("[.] {} {} ...", it.frames[1].name(),
                                                  by_symbol(it));
                             }}),
                       {},
                       true};
       }},
      {"report-weights",
       "`--sort local_weight` has a row for each weight",
       kMemory,
       {"--sort=local_weight"},
       [](const Samples& all) { return Answer{table(all, {by_weight})}; }},
      {"report-mean-weight",
       "The field `weight1` is the mean of a row's weights",
       kMemory,
       {"--sort=comm", "--fields=comm,weight1"},
       [](const Samples& all) {
         return Answer{each(entries_of(weighted(all), {by_comm}),
                            [](const Entry& it) {
                              return fmt::format("{} {:.1f}", it.key,
                                                 static_cast<double>(it.period()) /
                                                     static_cast<double>(it.samples.size()));
                            }),
                       {},
                       true};
       }},
      {"report-branches",
       "Each branch of a branch stack counts once, from its source to its target",
       kBranches,
       {"--sort=dso_from,dso_to,mispredict"},
       [](const Samples& all) {
         return Answer{table(calls_of(all), {[](const Sample& it) {
                               return fmt::format("{} {} {}", it.frames[1].program().name,
                                                  by_dso(it), it.number == 0 ? "Y" : "N");
                             }}),
                       {},
                       true};
       }},
      {"report-no-branches",
       "`--no-branch-stack` gives the table of the samples",
       kBranches,
       {"--no-branch-stack"},
       [](const Samples& all) { return Answer{table(all)}; }},
  };
}

}  // namespace

PerfChecks report_memory_checks = checks_of({"report", "--stdio"}, {memory_and_branch_questions()});

}  // namespace perfrig::harness::conformance::recordings
