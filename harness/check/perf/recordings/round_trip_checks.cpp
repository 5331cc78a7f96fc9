// Real recordings that perf itself reads back: what `record` writes must be enough for `script` and
// `report` to name each sample.
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>

#include "harness/check/perf/made_up.h"
#include "harness/check/perf/recordings/recorder.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance::recordings {

PerfChecks round_trip_checks;

namespace {

using Tally = std::map<std::string, std::size_t>;

// A thread that is renamed, a child that is not, and an exec, on two CPUs if there are two.
Words family() {
  return on_last_cpu() + Words{"burst", "0", "300", "name", "renamed", "burst", "0", "40"} +
         on_first_cpu() + Words{"in-thread", "name thread burst 1 170",
                                "in-child",  "burst 2 90",
                                "exec",      kWorkload,
                                "burst",     "3",
                                "25"};
}

const Tally kFamily{{"workload rig_burst_0", 300},
                    {"renamed rig_burst_0", 40},
                    {"thread rig_burst_1", 170},
                    {"renamed rig_burst_2", 90},
                    {"workload rig_burst_3", 25}};

std::string expect_tally(const Tally& right, const Tally& seen) {
  const auto lines = [](const Tally& tally) {
    return each(tally, [](const auto& it) { return fmt::format("{} {}", it.second, it.first); });
  };
  expect_answer({lines(right)}, join(lines(seen), "\n"));
  return join(lines(right), ", ");
}

// The samples of each command in each of the workload's functions that fault, by `script`.
Tally scripted(Lab& lab, const Words& options = {"--input=perf.data"}, const Launch& launch = {}) {
  Tally tally;
  const std::string out =
      run_perf(lab, Words{"script", "--fields=comm,ip,sym", "--hide-call-graph"} + options, launch)
          .out;
  for (const std::string_view line : split(out, '\n')) {
    const std::vector<std::string_view> parts = words(line);
    if (parts.size() == 3 && parts[2].starts_with("rig_burst_")) {
      ++tally[fmt::format("{} {}", parts[0], parts[2])];
    }
  }
  return tally;
}

Judgement family_with(Lab& lab, const Words& options) {
  return exactly([&] {
    run_record(lab, kEveryFault + options, family());
    return expect_tally(kFamily, scripted(lab));
  });
}

PERF_CHECK(round_trip_checks, "record-names", {kCounting, kSymbols},
           "Samples have their own command and function across a rename, a thread, a fork and an "
           "exec") {
  return family_with(lab, {});
}

PERF_CHECK(round_trip_checks, "record-pipe", {kCounting, kSymbols},
           "A stream from `--output -` has every sample, under its name, and nothing that the "
           "command prints") {
  return exactly([&] {
    lab.write("stream", "");
    run_record(lab, kEveryFault + Words{"--output=-"}, Words{"show-half"} + family(),
               {"open-as", "1", "stream"});
    return expect_tally(kFamily, scripted(lab, {"--input=-"}, {{"open-as", "0", "stream"}}));
  });
}

PERF_CHECK(round_trip_checks, "record-pipe-events", {kCounting, kSymbols},
           "A stream carries each event's name and period, and their group") {
  return exactly([&] {
    lab.write("stream", "");
    run_record(lab,
               {"--event={page-faults/name=all,period=2/,minor-faults/name=minor,period=5/}:u",
                "--output=-"},
               {"burst", "0", "300"}, on_last_cpu() + Words{"open-as", "1", "stream"});
    const Launch from_stream{{"open-as", "0", "stream"}};
    Tally seen;
    const std::string out =
        run_perf(lab, {"script", "--input=-", "--fields=period,event,ip,sym"}, from_stream).out;
    for (const std::string_view line : split(out, '\n')) {
      if (const auto parts = words(line); parts.size() == 4 && parts[3] == "rig_burst_0")
        ++seen[fmt::format("of {} {}", parts[0], parts[1])];
    }
    expect_tally({{"of 2 all:", 150}, {"of 5 minor:", 60}}, seen);
    expect_answer({{"# group: {all,minor}"}, {"# group"}},
                  run_perf(lab, {"report", "--input=-", "--header-only"}, from_stream).out);
    return "150 and 60 samples of 300 faults";
  });
}

PERF_CHECK(round_trip_checks, "record-compressed", {kCounting, kSymbols},
           "`--compression-level` keeps every sample, also one that spans two blocks") {
  require_feature(!built_without(lab.subject(), "zstd"), "zstd");
  // Chains and registers make the data longer than a block.
  return family_with(
      lab, {"-g", "--user-callchains", "--intr-regs", "--mmap-pages=128", "--compression-level=3"});
}

PERF_CHECK(round_trip_checks, "record-threads", {kCounting, kSymbols},
           "The folder that `--threads` writes has every sample, under its name") {
  return family_with(lab, {"--threads=cpu"});
}

PERF_CHECK(round_trip_checks, "record-aio", {kCounting, kSymbols},
           "`--aio` and `--mmap-flush` keep every sample") {
  require_feature(!built_without(lab.subject(), "aio"), "asynchronous writing");
  return family_with(lab, {"--mmap-flush=16K", "--aio=2"});
}

PERF_CHECK(round_trip_checks, "record-compressed-aio", {kCounting, kSymbols},
           "`--compression-level` keeps every sample under `--aio`") {
  require_feature(!built_without(lab.subject(), "zstd") && !built_without(lab.subject(), "aio"),
                  "zstd or asynchronous writing");
  return family_with(lab, {"--aio=2", "--compression-level=1"});
}

PERF_CHECK(round_trip_checks, "record-compressed-threads", {kCounting, kSymbols},
           "`--compression-level` keeps every sample under `--threads`") {
  require_feature(!built_without(lab.subject(), "zstd"), "zstd");
  return family_with(lab, {"--threads=cpu", "--compression-level=1"});
}

PERF_CHECK(round_trip_checks, "record-compressed-wraps", {kCounting, kSymbols},
           "`--compression-level` keeps every sample where a small buffer wraps around") {
  require_feature(!built_without(lab.subject(), "zstd"), "zstd");
  return exactly([&] {
    Words steps = kDrained;
    for (int i = 0; i < 12; ++i)
      steps = steps + Words{"burst", std::to_string(i % 2), std::to_string(100 + i)} + kDrained;
    run_record(lab, kEveryFault + kControlled + Words{"--mmap-pages=16K", "--compression-level=1"},
               steps, on_last_cpu() + Words{"fifos"});
    return expect_tally({{"workload rig_burst_0", 630}, {"workload rig_burst_1", 636}},
                        scripted(lab));
  });
}

PERF_CHECK(round_trip_checks, "record-switched-names", {kCounting, kSymbols},
           "A later file of `--switch-output` names its samples by itself") {
  return exactly([&] {
    remove_switched_files(lab);
    run_record(lab, kEveryFault + kControlled + Words{"--switch-output"},
               kDrained + Words{"name", "renamed", "burst", "0", "50"} + switching_output() +
                   Words{"burst", "1", "130"},
               {"fifos"});
    const Words files = switched_files(lab);
    expect(files.size() == 2, "2 files", std::to_string(files.size()));
    return expect_tally({{"renamed rig_burst_1", 130}}, scripted(lab, {"--input=" + files.back()}));
  });
}

PERF_CHECK(round_trip_checks, "record-switches", {kCounting},
           "`--switch-events` has each of the workload's sleeps, out and in by turns") {
  run_record(lab, {"--event=major-faults:u", "--count=9", "--switch-events"},
             {"hop", on_last_cpu().back()});
  const std::string out =
      run_perf(lab, {"script", "--input=perf.data", "--fields=tid", "--show-switch-events"}).out;
  std::string turns;
  for (const std::string_view word : words(out)) {
    if (word == "OUT" || word == "IN") turns += word.front();
  }
  // It naps five times, and may be preempted.
  expect(contains(turns, "OIOIOIOIOI") && !contains(turns, "OO") && !contains(turns, "II"),
         "five switches or more, out and in by turns", excerpt(turns));
  return {Result::kPass, fmt::format("{} switches", turns.size())};
}

PERF_CHECK(round_trip_checks, "record-source-lines", {kCounting, kSymbols, kAddr2line},
           "`report --sort srcfile` gives each sample's source file") {
  return exactly([&] {
    run_record(lab, kEveryFault, {"burst", "0", "30", "faults", "70"});
    expect_answer({{"* 70 [.] step_faults work.c ...", "* 30 [.] rig_burst_0 bursts.c ..."},
                   {"step_faults", "rig_burst_0"}},
                  run_perf(lab, {"report", "--stdio", "--input=perf.data", "--show-nr-samples",
                                 "--dsos=workload", "--sort=sym,srcfile"})
                      .out);
    return "70 samples in one file and 30 in another";
  });
}

PERF_CHECK(round_trip_checks, "record-delayed-names", {kCounting, kSymbols},
           "Names and mappings from before `enable` are known after it") {
  return exactly([&] {
    run_record(lab, kEveryFault + kControlled + Words{"--delay=-1"},
               {"burst", "0", "30", "name", "renamed", "tell", "enable", "burst", "1", "70"},
               {"fifos"});
    return expect_tally({{"renamed rig_burst_1", 70}}, scripted(lab));
  });
}

// Threads 0 and 1 are one process, 2 and 3 another, and 4 a third. 3 works in a new thread.
Judgement attached(Lab& lab, const Words& options, const Tally& right) {
  return exactly([&] {
    run_record(lab, kEveryFault + options, {"release", "all"}, {"targets", "300+170,90+40t,25"});
    const std::string out =
        run_perf(lab, {"script", "--input=perf.data", "--fields=comm,ip,sym"}).out;
    Tally seen;
    for (const std::string_view line : split(out, '\n')) {
      if (line.ends_with(" step_faults")) ++seen[std::string(words(line).front())];
    }
    return expect_tally(right, seen);
  });
}

PERF_CHECK(round_trip_checks, "record-pid", {kCounting, kSymbols},
           "`--pid` samples every thread of those running processes, old and new, under its name") {
  return attached(lab, {"--pid=@0,@2"},
                  {{"target0", 300}, {"target1", 170}, {"target2", 90}, {"target3", 40}});
}

PERF_CHECK(round_trip_checks, "record-tid", {kCounting, kSymbols},
           "`--tid` samples those threads alone, and none that they start") {
  return attached(lab, {"--tid=@1,@3,@4"}, {{"target1", 170}, {"target4", 25}});
}

PERF_CHECK(round_trip_checks, "record-tid-inherit", {kCounting, kSymbols},
           "With `--inherit`, `--tid` also samples the threads that they start") {
  return attached(lab, {"--tid=@1,@3", "--inherit"}, {{"target1", 170}, {"target3", 40}});
}

PERF_CHECK(round_trip_checks, "record-pid-per-thread", {kCounting, kSymbols},
           "With `--per-thread`, each thread of `--pid` has a buffer that is read") {
  return attached(lab, {"--pid=@0,@2,@4", "--per-thread"},
                  {{"target0", 300}, {"target1", 170}, {"target2", 90}, {"target4", 25}});
}

PERF_CHECK(round_trip_checks, "record-tail-synthesize", {kCounting, kSymbols},
           "Running threads are named if that is done at the end, and by several threads") {
  return attached(lab, {"--num-thread-synthesize=2", "--tail-synthesize", "--pid=@0,@4"},
                  {{"target0", 300}, {"target1", 170}, {"target4", 25}});
}

// rig_burst_N is called by N + 1 nested calls of rig_descend.
Judgement chains_with(Lab& lab, const std::string& option, std::size_t most_frames) {
  return exactly([&] {
    run_record(lab, {"--event=page-faults:u", "--count=1", "--user-callchains", option},
               {"burst", "0", "30", "burst", "4", "12"});
    const std::string out =
        run_perf(lab, {"script", "--input=perf.data", "--fields=ip,sym", "--no-inline"}).out;
    Tally seen;
    Words chain;
    for (const std::string_view line : split(out, '\n')) {
      if (const auto parts = words(line); parts.size() == 2) {
        if (parts[1].starts_with("rig_") || parts[1] == "step_burst") chain.emplace_back(parts[1]);
      } else if (!chain.empty()) {
        if (chain.front().starts_with("rig_burst_")) ++seen[join(chain, ";")];
        chain.clear();
      }
    }
    const auto right = [&](std::size_t number) {
      Words frames = Words{fmt::format("rig_burst_{}", number)} + Words(number + 1, "rig_descend") +
                     Words{"step_burst"};
      frames.resize(std::min(frames.size(), most_frames));
      return join(frames, ";");
    };
    return expect_tally({{right(0), 30}, {right(4), 12}}, seen);
  });
}

PERF_CHECK(round_trip_checks, "record-call-chains", {kCounting, kSymbols},
           "`--call-graph fp` has every level of a recursion") {
  return chains_with(lab, "--call-graph=fp", 100);
}

PERF_CHECK(round_trip_checks, "record-max-stack", {kCounting, kSymbols},
           "`--call-graph fp,4` has the innermost four frames") {
  return chains_with(lab, "--call-graph=fp,4", 4);
}

PERF_CHECK(round_trip_checks, "record-dwarf-chains", {kCounting, kSymbols, kUnwinder},
           "`--call-graph dwarf` unwinds every level of a recursion") {
  return chains_with(lab, "--call-graph=dwarf,512", 100);
}

PERF_CHECK(round_trip_checks, "record-header", {kCounting},
           "The header has this machine's name, kernel and CPUs, and each event's name and group") {
  run_record(lab, {"--event=cs:u,{page-faults/name=mine/,minor-faults}:u", "--count=9"}, {});
  utsname system{};
  ::uname(&system);
  const Answer answer{
      {fmt::format("# hostname : {}", system.nodename),
       fmt::format("# os release : {}", system.release), fmt::format("# arch : {}", system.machine),
       fmt::format("# nrcpus online : {}", real_online_cpus().size()), "# event : name = cs* ...",
       "# event : name = mine, ...", "# event : name = minor-faults* ...",
       "# group: {mine,minor-faults*"},
      {"# hostname", "# os release", "# arch", "# nrcpus online", "name = cs", "name = mi",
       "# group"}};
  expect_answer(answer, run_perf(lab, {"report", "--input=perf.data", "--header-only"}).out);
  return {Result::kPass, "8 lines are right"};
}

PERF_CHECK(round_trip_checks, "record-tracepoint-filter", {kKernel, kTracepoints},
           "`--filter` keeps a tracepoint's matching events, and `script` prints their fields") {
  require_feature(!built_without(lab.subject(), "libtraceevent"), "libtraceevent");
  run_record(lab, {"--event=task:task_rename", R"(--filter=newcomm ~ "kept*")"},
             {"name", "kept1", "name", "other", "name", "kept2"});
  const std::string out = run_perf(lab, {"script", "--input=perf.data", "--fields=trace"}).out;
  Words renames;
  for (const std::string_view word : words(out)) {
    if (contains(word, "comm=")) renames.emplace_back(word);
  }
  expect_answer({{"oldcomm=workload newcomm=kept1 oldcomm=other newcomm=kept2"}},
                join(renames, " "));
  return {"two renames", "the third is left out"};
}

}  // namespace
}  // namespace perfrig::harness::conformance::recordings
