// What `report` makes of call chains, for the made-up profile.
#include <fmt/format.h>

#include <algorithm>

#include "harness/check/perf/recordings/histogram.h"

namespace perfrig::harness::conformance::recordings {
namespace {

// perf's versions print a frame without a symbol in different ways, so these leave its thread out.
const std::string kResolvedOnly = "--time=0%-82%";

Samples resolved(const Samples& all) {
  const std::uint64_t first = all.front().record.time;
  return between(all, first, first + (all.back().record.time - first) * 82 / 100);
}

Words graphs(const std::string& option) {
  return {kResolvedOnly, "--no-children", "--sort=comm", option};
}

Words tables(const Words& options) { return Words{kResolvedOnly, "--call-graph=none"} + options; }

Answer children_of(const Samples& samples, const Columns& columns = {by_symbol}) {
  return {children_table(samples, columns, samples)};
}

// The innermost frame that is one of these two.
std::string by_parent(const Sample& sample) {
  for (const Frame& frame : sample.frames) {
    if (frame.name() == "evaluate" || frame.name() == "walk") return frame.name();
  }
  return "[other]";
}

std::vector<Question> children_questions() {
  return {
      {"report-children",
       "Children is the share of the samples whose chains hold the function, "
       "each counted once however often it recurs",
       kChains, tables({"--sort=sym"}),
       [](const Samples& all) { return children_of(resolved(all)); }},
      {"report-children-dso", "A chain that passes through a library twice counts once for it",
       kChains, tables({"--sort=comm,dso"}),
       [](const Samples& all) {
         return children_of(resolved(all), {by_comm, by_dso});
       }},
      {"report-children-kernel", "A chain goes on from the kernel into the program",
       kChains | kKernelFrames, tables({"--sort=sym"}),
       [](const Samples& all) {
         return Answer{
             children_of(resolved(all), {[](const Sample& it) { return "* " + it.leaf().name(); }})
                 .lines};
       }},
      {"report-kernel-callers", "A kernel function that is first met as a caller is marked `[k]`",
       kChains | kKernelFrames, tables({"--sort=sym"}),
       [](const Samples&) {
         return Answer{{"* * [k] do_fault", "* * [k] clear_page"}, {"do_fault", "clear_page"}};
       }},
      {"report-children-events", "Each event has its own Children", kChains | kTwoEvents,
       tables({"--sort=dso"}),
       [](const Samples& all) {
         return Answer{children_of(of_event(resolved(all), 0), {by_dso}).lines +
                       children_of(of_event(resolved(all), 1), {by_dso}).lines};
       }},
      {"report-children-samples", "With Children, a row's number of samples is still its own",
       kChains, tables({"--sort=sym", "--show-nr-samples"}),
       [](const Samples& all) {
         const Samples kept = resolved(all);
         return Answer{
             each(entries_of(with_callers(kept, {by_symbol}), {by_symbol}), [&](auto& it) {
               const Samples own = where(kept, [&](auto& one) { return by_symbol(one) == it.key; });
               return fmt::format("* * {} {}", own.size(), it.key);
             })};
       }},
      {"report-children-limit", "`--percent-limit` applies to Children", kChains,
       tables({"--sort=sym", "--percent-limit=20"}),
       [](const Samples& all) {
         const Samples kept = resolved(all);
         Answer answer = children_of(kept);
         answer.lines.resize(
             hierarchy(with_callers(kept, {by_symbol}), {by_symbol}, kept, 20).size());
         return answer;
       }},
      {"report-children-relative", "Children is relative to the commands that a filter keeps",
       kChains, tables({"--sort=comm,sym", "--comms=worker1,tool", "--percentage=relative"}),
       [](const Samples& all) {
         const Samples kept = where(
             resolved(all), [](auto& it) { return it.is_named("worker1") || it.is_named("tool"); });
         return Answer{children_of(kept, {by_comm, by_symbol}).lines, {}, true};
       }},
      {"report-children-group", "Each member of a group has its own Children",
       kChains | kTwoEvents | kGrouped, tables({"--sort=sym"}),
       [](const Samples& all) {
         const Samples kept = resolved(all);
         return Answer{each(entries_of(with_callers(kept, {by_symbol}), {by_symbol}),
                            [&](const Entry& it) {
                              const auto part = [&](int event) {
                                return share(total_period(of_event(it.samples, event)),
                                             total_period(of_event(kept, event)));
                              };
                              return fmt::format("{} {} * * {}", part(0), part(1), it.key);
                            }),
                       {},
                       true};
       }},
      {"report-children-leader", "With `:S`, a member's Children follows the leader's chains",
       kChains | kTwoEvents | kGrouped | kLeaderSampled, tables({"--sort=dso", "--no-group"}),
       [](const Samples& all) {
         return Answer{children_of(of_event(resolved(all), 0), {by_dso}).lines +
                       children_of(of_event(resolved(all), 1), {by_dso}).lines};
       }},
      {"report-children-wide", "Children holds sums of more than 32 bits", kChains | kMemory,
       tables({"--sort=sym"}), [](const Samples& all) { return children_of(resolved(all)); }},
      {"report-no-children", "`--no-children` gives each function its own samples alone", kChains,
       tables({"--no-children"}), [](const Samples& all) { return Answer{table(resolved(all))}; }},
      {"report-children-max-stack",
       "`--max-stack` keeps the callers beyond it out of Children",
       kChains,
       {kResolvedOnly, "--call-graph=callee,none", "--sort=sym", "--max-stack=2"},
       [](const Samples& all) { return children_of(cut_to(resolved(all), 2)); }},
      {"report-parent", "`--parent` gives each sample the innermost caller that matches", kChains,
       tables({"--no-children", "--sort=parent", "--parent=^(evaluate|walk)$"}),
       [](const Samples& all) { return Answer{table(resolved(all), {by_parent})}; }},
      {"report-exclude-other", "`--exclude-other` hides the samples that have no such caller",
       kChains,
       tables({"--no-children", "--sort=parent", "--parent=^(evaluate|walk)$", "--exclude-other"}),
       [](const Samples& all) {
         const Samples kept = resolved(all);
         return Answer{table(where(kept, [](auto& it) { return by_parent(it) != "[other]"; }),
                             {by_parent}, kept)};
       }},
  };
}

std::vector<Question> graph_questions() {
  using Style = GraphStyle;
  return {
      {"report-graph", "Each branch of a call graph has its share of the whole", kChains,
       graphs("--call-graph=graph,0,caller"),
       [](const Samples& all) { return Answer{call_graphs(resolved(all), {})}; }},
      {"report-graph-callee",
       "Without Children, a call graph starts at the callee",
       kChains,
       {kResolvedOnly, "--sort=comm", "--no-children"},
       [](const Samples& all) {
         return Answer{call_graphs(resolved(all), {.caller_first = false, .threshold = 0.5})};
       }},
      {"report-graph-inverted", "`--inverted` starts a call graph at the caller", kChains,
       graphs("--inverted"),
       [](const Samples& all) { return Answer{call_graphs(resolved(all), {.threshold = 0.5})}; }},
      {"report-graph-threshold", "A call graph leaves out the branches under its threshold",
       kChains, graphs("--call-graph=graph,5,caller"),
       [](const Samples& all) { return Answer{call_graphs(resolved(all), {.threshold = 5})}; }},
      {"report-graph-percent-limit", "`--percent-limit` is also the call graphs' threshold",
       kChains, graphs("--inverted") + Words{"--percent-limit=6"},
       [](const Samples& all) { return Answer{call_graphs(resolved(all), {.threshold = 6})}; }},
      {"report-graph-period", "`-g period` gives each branch its periods' sum", kChains,
       graphs("--call-graph=graph,0,caller,period"),
       [](const Samples& all) {
         return Answer{call_graphs(resolved(all), {.value = Style::kPeriod})};
       }},
      {"report-graph-count", "`-g count` gives each branch its number of samples", kChains,
       graphs("--call-graph=graph,0,caller,count"),
       [](const Samples& all) {
         return Answer{call_graphs(resolved(all), {.value = Style::kCount})};
       }},
      {"report-fractal", "`-g fractal` gives each branch its share of the one above", kChains,
       graphs("--call-graph=fractal,0,caller"),
       [](const Samples& all) { return Answer{call_graphs(resolved(all), {Style::kFractal})}; }},
      {"report-graph-wide", "A call graph holds sums of more than 32 bits", kChains | kMemory,
       graphs("--call-graph=graph,0,caller,period"),
       [](const Samples& all) {
         return Answer{call_graphs(resolved(all), {.value = Style::kPeriod})};
       }},
      {"report-graph-events", "Each event's call graphs have shares of its own total",
       kChains | kTwoEvents, graphs("--call-graph=graph,0,caller"),
       [](const Samples& all) {
         return Answer{call_graphs(of_event(resolved(all), 0), {}) +
                       call_graphs(of_event(resolved(all), 1), {})};
       }},
      {"report-graph-configured",
       "The configuration sets a call graph's kind, order and threshold",
       kChains,
       {kResolvedOnly, "--sort=comm"},
       [](const Samples& all) {
         return Answer{call_graphs(resolved(all), {.shape = Style::kFolded, .threshold = 4})};
       },
       {{".perfconfig",
         "[report]\nchildren = false\n[call-graph]\nprint-type = folded\norder = caller\nthreshold "
         "= "
         "4\n"}}},
      {"report-flat", "`-g flat` gives each whole chain its share", kChains,
       graphs("--call-graph=flat,0,callee"),
       [](const Samples& all) {
         return Answer{call_graphs(resolved(all), {.shape = Style::kFlat, .caller_first = false})};
       }},
      {"report-folded", "`-g folded` gives each chain on a line, through the kernel too",
       kChains | kKernelFrames, graphs("--call-graph=folded,0,caller,count"),
       [](const Samples& all) {
         return Answer{call_graphs(resolved(all), {Style::kFolded, Style::kCount})};
       }},
      {"report-folded-limits", "A threshold and a print limit keep the largest chains", kChains,
       graphs("--call-graph=folded,2,3,caller,period"),
       [](const Samples& all) {
         return Answer{call_graphs(resolved(all), {Style::kFolded, Style::kPeriod, true, 2, 3})};
       }},
      {"report-max-stack", "`--max-stack` keeps that many frames from the callee up",
       kChains | kKernelFrames, graphs("--call-graph=folded,0,callee") + Words{"--max-stack=3"},
       [](const Samples& all) {
         return Answer{call_graphs(cut_to(resolved(all), 3),
                                   {.shape = Style::kFolded, .caller_first = false})};
       }},
      {"report-ignore-callees", "`--ignore-callees` ends each chain at that function", kChains,
       graphs("--call-graph=folded,0,callee") + Words{"--ignore-callees=^evaluate$"},
       [](const Samples& all) {
         const Samples cut = changed(resolved(all), [](Sample& it) {
           const auto found = std::ranges::find(it.frames, "evaluate", &Frame::name);
           if (found != it.frames.end()) it.frames.erase(it.frames.begin(), found);
         });
         return Answer{call_graphs(cut, {.shape = Style::kFolded, .caller_first = false})};
       }},
      {"report-children-callees",
       "With Children, a function's graph has the calls that it made, and the chains of its own "
       "samples",
       kChains,
       {kResolvedOnly, "--sort=sym", "--call-graph=folded,0,caller,period"},
       [](const Samples& all) {
         const Samples kept = resolved(all);
         Answer answer;
         for (const Entry& entry : entries_of(with_callers(kept, {by_symbol}), {by_symbol})) {
           const std::string name = entry.samples.front().leaf().name();
           const Samples below = changed(kept, [&](Sample& it) {
             if (it.leaf().name() == name) return;
             while (!it.frames.empty() && it.frames.back().name() != name) it.frames.pop_back();
           });
           answer.lines = answer.lines + Lines{"* * " + entry.key} +
                          call_graph(where(below, [](auto& it) { return !it.frames.empty(); }),
                                     {Style::kFolded, Style::kPeriod}, 1);
         }
         return answer;
       }},
      {"report-children-callers",
       "With Children, a function's graph has the chains that led to it",
       kChains,
       {kResolvedOnly, "--sort=sym", "--call-graph=folded,0,callee,period"},
       [](const Samples& all) {
         const Samples kept = resolved(all);
         Answer answer;
         for (const Entry& it : entries_of(with_callers(kept, {by_symbol}), {by_symbol})) {
           answer.lines = answer.lines + Lines{"* * " + it.key} +
                          call_graph(it.samples, {Style::kFolded, Style::kPeriod, false}, 1);
         }
         return answer;
       }},
  };
}

}  // namespace

PerfChecks call_graph_checks =
    checks_of({"report", "--stdio"}, {children_questions(), graph_questions()});

}  // namespace perfrig::harness::conformance::recordings
