// perf's other commands. Each samples the workload alone, never the whole machine.
#include <fmt/format.h>

#include <algorithm>

#include "embedded/check_workload_source.h"
#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::conformance {

PerfChecks recording_checks;

namespace {

// No build-id cache, a small buffer, and no thread that waits a second for BPF programs.
const Words kRecord{"record", "-N", "-m", "64", "--no-bpf-event"};
const Words kUserClock{"-e", "cpu-clock:u", "-c", "1000000"};
const Words kSpin{"spin", "40"};

void record_to(Lab& lab, const std::string& file, const Words& options, const Words& steps) {
  lab.perf(kRecord + options + Words{"-o", file, "--", kWorkload} + steps);
}

std::string report_of(Lab& lab, const std::string& file, const Words& options = {}) {
  return lab.perf(Words{"report", "--stdio", "-i", file} + options).out;
}

// The lines of a report that are not its header's.
std::string without_comments(std::string_view text) {
  std::string kept;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with('#')) kept.append(line).append("\n");
  }
  return kept;
}

void expect_shown(const std::string& text, const std::string& part, const std::string& where) {
  expect(contains(text, part), part + " in " + where, excerpt(without_comments(text)));
}

void expect_hidden(const std::string& text, const std::string& part, const std::string& where) {
  expect(!contains(text, part), "no " + part + " in " + where,
         excerpt(text.substr(std::min(text.find(part), text.size()))));
}

std::size_t lines_with(std::string_view text, std::string_view part) {
  return static_cast<std::size_t>(std::ranges::count_if(
      split(text, '\n'), [&](std::string_view line) { return contains(line, part); }));
}

PERF_CHECK(recording_checks, "odd-caches", {kCounting, kTwoCpus},
           "Four private caches for each CPU, as KVM shows, are all in `report --header-only -I`") {
  const CpuMap online = real_online_cpus();
  const auto expect_caches = [&](bool shared, std::size_t right) {
    const MadeUpSysfs sysfs(lab, Layout::kTwoPackages);
    const std::vector<Words> caches{{"1", "Data", "32K"},
                                    {"1", "Instruction", "64K"},
                                    {"2", "Unified", "512K"},
                                    {"3", "Unified", "8192K"}};
    for (const Cpu cpu : online) {
      for (std::size_t i = 0; i < caches.size(); ++i) {
        const CpuMap sharing = shared && caches[i][0] == "3" ? online : CpuMap({cpu});
        for (const auto& [file, text] :
             std::map<std::string, std::string>{{"level", caches[i][0]},
                                                {"type", caches[i][1]},
                                                {"size", caches[i][2]},
                                                {"shared_cpu_list", sharing.to_string()},
                                                {"coherency_line_size", "64"},
                                                {"number_of_sets", "64"},
                                                {"ways_of_associativity", "8"}}) {
          sysfs.set(fmt::format("{}/cache/index{}/{}", cpu_folder(cpu), i, file), text);
        }
      }
    }
    const Finished recorded =
        lab.perf(kRecord + kUserClock + Words{"-o", "caches.data", kWorkload});
    expect_hidden(to_lower(recorded.err), "too many", "the messages of record");
    const std::string header = report_of(lab, "caches.data", {"--header-only", "-I"});
    const std::size_t seen = lines_with(header, "K [");
    expect(seen == right, fmt::format("{} caches in the header", right), std::to_string(seen));
    return fmt::format("{} caches", seen);
  };
  return {expect_caches(false, 4 * online.size()),
          expect_caches(true, 3 * online.size() + 1) + " when the L3 is shared"};
}

PERF_CHECK(recording_checks, "record-affinity", {kCounting, kSymbols},
           "`record --affinity=cpu` exits 0 with 8,192 possible CPUs") {
  MadeUpSysfs(lab, Layout::kOnePackage).set(kCpuFolder + "/possible", "0-8191");
  // Makes a write past a mask's end, or a use after its release, likely to show.
  lab.set_variable("MALLOC_PERTURB_", "165");
  record_to(lab, "plain.data", kUserClock, {"spin-elsewhere", "20"});
  expect_hidden(report_of(lab, "plain.data"), "rig_spin", "another workload's report");
  // A build with the defect still exits with 0 now and then.
  constexpr int kTries = 10;
  for (int run = 0; run < kTries; ++run) {
    lab.perf(kRecord + kUserClock + Words{"--affinity=cpu", "-o", "moved.data", kWorkload} + kSpin,
             {.tries = kTries});
  }
  expect_shown(report_of(lab, "moved.data"), "rig_spin", "the report");
  return {"exits 0 ten times and records rig_spin", "another workload's data has none"};
}

PERF_CHECK(
    recording_checks, "annotate-prefix", {kCounting, kSymbols, kObjdump},
    "`annotate --prefix` finds sources that moved; `report` and `top` take the options too") {
  // The workload's DWARF says that its sources are in /perfrig/moved/away. The prefix is relative
  // because perf hands it to a shell.
  const Words prefix{"--prefix=sources", "--prefix-strip=3"};
  const std::string source_line = "turn * turn";
  lab.write("sources/work.c", embedded::check_workload_source());
  record_to(lab, "spin.data", kUserClock, kSpin);
  // A build with a disassembler of its own shows no source at all unless objdump is named.
  const Words annotate{"annotate",          "--stdio", "-i",      "spin.data",
                       "--objdump=objdump", "-s",      "rig_spin"};
  const std::string lost = lab.perf(annotate).out;
  expect_shown(lost, "rig_sink", "the disassembly");
  expect_hidden(lost, source_line, "the disassembly without --prefix");
  expect_shown(lab.perf(annotate + prefix).out, source_line, "the disassembly with --prefix");
  expect_shown(report_of(lab, "spin.data", prefix), "rig_spin", "the report with --prefix");
  // Options are read in order, so the first unknown one is named.
  expect_shown(lab.attempt(Words{"top"} + prefix + Words{"--no-such-option"}).err, "such-option'",
               "top's complaint, as its only unknown option");
  return {"the source is shown with --prefix", "it is not without"};
}

PERF_CHECK(recording_checks, "timehist-cpu", {kSched, kKernel, kTwoCpus, kTracepoints},
           "`sched timehist --cpu N` shows that CPU only, and the parts sum to the whole") {
  const CpuMap two = allowed_cpus().lowest(2);
  const std::string first = std::to_string(number(two.front()));
  const std::string second = std::to_string(number(two.back()));
  lab.perf(kRecord + Words{"-e", "sched:sched_switch", "-o", "sched.data", "--", kWorkload, "hop",
                           first, "hop", second},
           {{"cpus", first}});
  const Words timehist{"sched", "-i", "sched.data", "timehist"};
  const std::size_t whole = lines_with(lab.perf(timehist).out, "workload[");
  std::size_t parts = 0;
  for (const Cpu cpu : two) {
    const std::string out = lab.perf(timehist + Words{"--cpu", std::to_string(number(cpu))}).out;
    const std::size_t rows = lines_with(out, "workload[");
    const std::size_t own = lines_with(out, fmt::format("[{:04}]  workload[", number(cpu)));
    expect(rows > 0 && own == rows, fmt::format("rows of CPU {} alone", number(cpu)),
           fmt::format("{} of its rows among {}", own, rows));
    parts += rows;
  }
  expect(parts == whole, fmt::format("the CPUs' rows to add up to {}", whole),
         std::to_string(parts));
  return {"each --cpu shows its own rows", fmt::format("all {} without it", whole)};
}

PERF_CHECK(
    recording_checks, "mem-mode-refused", {kCounting, kSymbols},
    "`report --mem-mode` refuses data recorded without `-d`, and takes data recorded with it") {
  const Words faults{"-e", "page-faults:u", "-c", "1"};
  record_to(lab, "with.data", faults + Words{"-d"}, {"faults", "200"});
  expect_shown(report_of(lab, "with.data", {"--mem-mode"}), "step_faults", "the report of -d");
  record_to(lab, "without.data", faults, {"faults", "200"});
  // The status is no guide: perf says why it refuses, and exits with 0.
  const Finished refused = lab.attempt({"report", "--stdio", "-i", "without.data", "--mem-mode"});
  expect_hidden(refused.out, "step_faults", "the report of data without addresses");
  expect_shown(refused.err, "mem", "the reason for refusing");
  return {"data without -d is refused", "data with -d is reported"};
}

PERF_CHECK(recording_checks, "dwarf-inlines", {kCounting, kSymbols, kUnwinder, kAddr2line},
           "`report` shows the inlined functions of DWARF call graphs") {
  // A kernel may refuse an ordinary user its own part of a call chain.
  record_to(lab, "dwarf.data",
            kUserClock + Words{"--call-graph", "dwarf,1024", "--user-callchains"}, {"spin", "20"});
  const std::string flat = report_of(lab, "dwarf.data", {"--no-inline"});
  expect_shown(flat, "step_spin", "the call graph");
  expect_hidden(flat, "rig_inlined", "the call graph with --no-inline");
  expect_shown(report_of(lab, "dwarf.data", {"--inline"}), "rig_inlined", "the call graph");
  return {"the call graph has rig_inlined", "not with --no-inline"};
}

PERF_CHECK(recording_checks, "top-starts", {kCounting, kSymbols, kTerminal},
           "`top --stdio` starts and shows samples") {
  lab.set_variable("TERM", "xterm");
  const std::string screen =
      lab.perf({"top", "--stdio", "-d", "1", "-m", "64", "-e", "cpu-clock:u", "-p", "PID"},
               {{"beside", "spinner", "terminal", "rig_spin|q"}})
          .out;
  expect_shown(screen, "rig_spin", "top's screen");
  expect_hidden(screen, "rig_elsewhere", "top's screen");
  return {"shows the function that runs", "not the one that never does"};
}

PERF_CHECK(recording_checks, "inject-id-index", {kCounting, kSymbols},
           "`inject --itrace` drops the ID index, and `script` reads the result") {
  const auto stats_of = [&](const std::string& file) { return report_of(lab, file, {"--stats"}); };
  const auto samples_of = [&](const std::string& file) {
    return lines_with(lab.perf({"script", "-i", file, "-F", "ip,sym"}).out, "rig_spin");
  };
  record_to(lab, "before.data", kUserClock + Words{"-e", "task-clock:u"}, {"spin", "20"});
  const std::string before = stats_of("before.data");
  expect_shown(before, "SAMPLE", "the statistics");
  require_feature(contains(before, "ID_INDEX"), "ID index in data without a hardware trace");
  const std::size_t samples = samples_of("before.data");
  lab.perf({"inject", "--itrace", "-i", "before.data", "-o", "after.data"});
  expect_hidden(stats_of("after.data"), "ID_INDEX", "the injected data");
  const std::size_t kept = samples_of("after.data");
  expect(kept > 0 && kept == samples, fmt::format("script to read all {} samples", samples),
         std::to_string(kept));
  return {fmt::format("no ID index, and script reads {} samples", kept), "the input has one"};
}

PERF_CHECK(recording_checks, "report-switch-data", {kTui, kCounting, kSymbols, kTerminal},
           "In the TUI, `s` opens the other file and adds no Self or Children column") {
  // The menu lists the current folder's data files, so only the other one is there.
  lab.write("first/.keep", "");
  record_to(lab, "first/spin.data", kUserClock, kSpin);
  record_to(lab, "other.data", kUserClock, {"spin-elsewhere", "40"});
  lab.set_variable("TERM", "xterm");
  // P writes the browser's rows to the next perf.hist.N.
  const std::string screen = lab.perf({"report", "--tui", "-i", "first/spin.data"},
                                      {{"terminal", "rig_spin|Ps|other.data|$|rig_|Pq"}})
                                 .out;
  expect_shown(lab.read("perf.hist.0").value_or(""), "rig_spin", "the first file's rows");
  expect_shown(lab.read("perf.hist.1").value_or(""), "rig_elsewhere", "the rows after the switch");
  for (const char* column : {"Children", "Self"}) expect_hidden(screen, column, "the columns");
  return {"rig_elsewhere after the switch, in the same columns", "rig_spin before it"};
}

PERF_CHECK(recording_checks, "report-kernel-children", {kKernel, kKernelSymbols},
           "`report --children` resolves kernel symbols") {
  const auto named_kernel_symbols = [&](const std::string& event) {
    record_to(lab, "calls.data", {"-e", event, "-c", "500000", "-g"}, {"syscalls", "40"});
    const std::string out = report_of(lab, "calls.data", {"--children", "-g", "none", "-s", "sym"});
    expect_shown(out, "Children", "the report");
    return lines_with(out, "[k] ") - lines_with(out, "[k] 0");
  };
  const std::size_t user = named_kernel_symbols("cpu-clock:u");
  expect(user == 0, "no kernel symbol in samples of user space", std::to_string(user));
  const std::size_t kernel = named_kernel_symbols("cpu-clock");
  expect(kernel > 0, "kernel symbols by name", "none");
  return {fmt::format("{} kernel symbols by name", kernel), "none in samples of user space"};
}

PERF_CHECK(recording_checks, "kvm-input-output", {kKvm, kCounting, kSymbols},
           "`kvm -o` serves `record`, and `kvm -i` serves `report`") {
  const auto record = [&](const std::string& file, const Words& steps) {
    lab.perf(Words{"kvm", "--host", "-o", file} + kRecord + kUserClock + Words{kWorkload} + steps);
    expect(lab.read(file).has_value(), "kvm -o to write " + file, "no such file");
  };
  const auto expect_reported = [&](const std::string& file, const std::string& symbol) {
    expect_shown(lab.perf({"kvm", "--host", "-i", file, "report", "--stdio"}).out, symbol,
                 "the report of " + file);
    return symbol + " in " + file;
  };
  record("one.data", kSpin);
  record("two.data", {"spin-elsewhere", "40"});
  return {expect_reported("one.data", "rig_spin"), expect_reported("two.data", "rig_elsewhere")};
}

PERF_CHECK(recording_checks, "bench-memory", {kBench, kX86},
           "`bench mem memcpy` and `memset` run their assembly variants") {
  std::size_t variants = 0;
  for (const char* routine : {"memcpy", "memset"}) {
    const Words bench{"bench", "mem", routine, "-s", "1MB", "-l", "20", "-f"};
    const std::string refused = lab.attempt(bench + Words{"nosuch"}).out;
    expect_hidden(refused, "/sec", "the run of an unknown variant");
    const std::string out = lab.perf(bench + Words{"all"}).out;
    const std::size_t assembly = lines_with(out, "function 'x86-64-");
    expect(assembly >= 2 && lines_with(out, "B/sec") == lines_with(out, "function '"),
           fmt::format("a speed for each of {}'s assembly variants", routine), excerpt(out));
    variants += assembly;
  }
  return {fmt::format("{} assembly variants give a speed", variants), "an unknown one gives none"};
}

}  // namespace

}  // namespace perfrig::harness::conformance
