// What `record` asks of the kernel. Each event is described whole, so that an option which also
// changes something else, or another event, fails its check.
#include <fmt/format.h>

#include <algorithm>

#include "harness/check/perf/made_up.h"
#include "harness/check/perf/recordings/recorder.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::conformance::recordings {
namespace {

bool is_dummy(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY;
}

// Its rate, and how it differs from an inherited event of user space whose samples have an
// address, a task and a time. Versions differ in the fields that are left out here.
std::string described(const perf_event_attr& attr) {
  const auto has = [&](std::uint64_t field) { return (attr.sample_type & field) != 0; };
  const std::vector<std::pair<bool, std::string>> parts{
      {true, fmt::format("{}={}", attr.freq != 0 ? "freq" : "period", attr.sample_period)},
      {!has(PERF_SAMPLE_IP), "no-ip"},
      {!has(PERF_SAMPLE_TID), "no-tid"},
      {!has(PERF_SAMPLE_TIME), "no-time"},
      {has(PERF_SAMPLE_PERIOD), "periods"},
      {has(PERF_SAMPLE_ADDR), "addresses"},
      {has(PERF_SAMPLE_CPU), "cpus"},
      {has(PERF_SAMPLE_READ),
       (attr.read_format & PERF_FORMAT_GROUP) != 0 ? "reads-group" : "reads"},
      {has(PERF_SAMPLE_CALLCHAIN), "chains"},
      {has(PERF_SAMPLE_CALLCHAIN) && attr.sample_max_stack != 0,
       fmt::format("depth={}", attr.sample_max_stack)},
      {has(PERF_SAMPLE_CALLCHAIN) && attr.exclude_callchain_user != 0, "no-user-frames"},
      {has(PERF_SAMPLE_CALLCHAIN) && attr.exclude_callchain_kernel != 0, "no-kernel-frames"},
      {has(PERF_SAMPLE_STACK_USER), fmt::format("stack={}", attr.sample_stack_user)},
      {has(PERF_SAMPLE_REGS_USER), has(PERF_SAMPLE_STACK_USER)
                                       ? "user-regs"
                                       : fmt::format("user-regs={:#x}", attr.sample_regs_user)},
      {has(PERF_SAMPLE_REGS_INTR), fmt::format("intr-regs={:#x}", attr.sample_regs_intr)},
      {has(PERF_SAMPLE_RAW), "raw"},
      {has(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT), "weights"},
      {has(PERF_SAMPLE_TRANSACTION), "transactions"},
      {has(PERF_SAMPLE_PHYS_ADDR), "physical"},
      {has(PERF_SAMPLE_DATA_PAGE_SIZE), "data-pages"},
      {has(PERF_SAMPLE_CODE_PAGE_SIZE), "code-pages"},
      {has(PERF_SAMPLE_CGROUP), "cgroups"},
      {(attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED) != 0, "enabled-time"},
      {(attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING) != 0, "running-time"},
      {attr.inherit == 0 && !has(PERF_SAMPLE_READ), "no-inherit"},
      {attr.inherit_stat != 0, "thread-counts"},
      {attr.exclude_user != 0, "no-user"},
      {attr.exclude_kernel == 0, "kernel"},
      {attr.write_backward != 0, "overwrite"},
      {attr.use_clockid != 0, fmt::format("clock={}", attr.clockid)},
      {attr.watermark == 0 && attr.wakeup_events != 0,
       fmt::format("wakeup={}", attr.wakeup_events)},
  };
  Words present;
  for (const auto& [applies, word] : parts) {
    if (applies) present.push_back(word);
  }
  return join(present, " ");
}

// The other records that are asked for. One that two events ask for is named twice.
std::string side_band(const std::vector<perf_event_attr>& events) {
  Words kinds;
  for (const perf_event_attr& attr : events) {
    const std::initializer_list<std::pair<bool, const char*>> asked{
        {attr.comm != 0, "names"},
        {attr.task != 0, "tasks"},
        {attr.mmap != 0, "mappings"},
        {attr.mmap_data != 0, "data-mappings"},
        {attr.context_switch != 0, "switches"},
        {attr.namespaces != 0, "namespaces"},
        {attr.cgroup != 0, "cgroups"}};
    for (const auto& [applies, word] : asked) {
      if (applies) kinds.emplace_back(word);
    }
  }
  return join(kinds, " ");
}

Lines descriptions(const PerfData& data) {
  Lines lines;
  for (const perf_event_attr& attr : data.events) {
    if (!is_dummy(attr)) lines.push_back(described(attr));
  }
  return lines;
}

struct Opening {
  std::string name;
  std::string right_answer;
  // The option in question comes last.
  Words options;
  Lines events;
  std::vector<Need> needs;
  std::string side_band = "names tasks mappings";
};

Judgement expect_opened(Lab& lab, const Opening& opening) {
  const PerfData data = record(lab, opening.options, {});
  const Lines right = opening.events + Lines{opening.side_band};
  expect_answer({right}, join(descriptions(data) + Lines{side_band(data.events)}, "\n"));
  return {Result::kPass, join(opening.events, "; ")};
}

std::vector<Opening> openings() {
  const std::string two = "--event=page-faults:u,minor-faults:u";
  const auto twice = [](const std::string& event) { return Lines{event, event}; };
  return {
      {"record-frequency",
       "`--freq` is each event's rate, and samples then have periods",
       {two, "--freq=97"},
       twice("freq=97 periods")},
      {"record-wide-count",
       "`--count` is each event's period, also beyond 32 bits",
       {two, "--count=5000000001"},
       twice("period=5000000001")},
      {"record-rate-terms",
       "`period=` and `freq=` override `--count` for their own event alone",
       {"--count=9", "--event=page-faults/period=3/u,minor-faults:u,major-faults/freq=70/u,cs:u"},
       {"period=3", "period=9", "freq=70 periods", "period=9"}},
      {"record-terms-over-frequency",
       "`period=` and `freq=` override `--freq` for their own event alone",
       {"--freq=90",
        "--event=page-faults/freq=50/u,minor-faults/period=5000000001/u,major-faults:u"},
       {"freq=50 periods", "period=5000000001", "freq=90 periods"}},
      {"record-usual-rate",
       "An event without a term samples by frequency beside one that has a period",
       {"--event=page-faults/period=3/u,minor-faults:u"},
       {"period=3", "freq=* periods"}},
      {"record-no-period",
       "`--no-period` leaves the period out, even at a frequency",
       {two, "--freq=97", "--no-period"},
       twice("freq=97")},
      {"record-overwrite-terms",
       "`no-overwrite` takes `--overwrite` from its own event alone",
       {"--count=9", "--overwrite",
        "--event=page-faults:u,minor-faults/no-overwrite/u,major-faults:u"},
       {"period=9 overwrite", "period=9", "period=9 overwrite"}},
      {"record-period-option",
       "`--period` puts a fixed period in the samples too",
       {two, "--count=9", "--period"},
       twice("period=9 periods")},
      {"record-no-samples",
       "`--no-samples` opens events that never sample",
       {two, "--count=9", "--no-samples"},
       twice("period=0")},
      {"record-other-terms",
       "`time=`, `no-inherit` and `max-stack=` concern their own event alone",
       {"--count=9", "--user-callchains",
        "--event=page-faults:u,minor-faults/time=0/u,major-faults/no-inherit/u,cs/max-stack=5/u,"
        "migrations:u"},
       {"period=9", "period=9 no-time", "period=9 no-inherit",
        "period=9 chains depth=5 no-kernel-frames", "period=9"}},
      {"record-call-graph-terms",
       "`call-graph=no` takes `-g` from its own event alone",
       {"--count=9", "-g", "--user-callchains",
        "--event=page-faults:u,minor-faults/call-graph=no/u,major-faults:u"},
       {"period=9 chains no-kernel-frames", "period=9", "period=9 chains no-kernel-frames"}},
      {"record-chain-depth",
       "`--call-graph fp,N` limits each event's chains",
       {two, "--count=9", "--user-callchains", "--call-graph=fp,11"},
       twice("period=9 chains depth=11 no-kernel-frames")},
      {"record-kernel-chains",
       "`--kernel-callchains` leaves out the user's frames",
       {two, "--count=9", "-g", "--kernel-callchains"},
       twice("period=9 chains no-user-frames"),
       {kKernel}},
      {"record-stack-size",
       "`--call-graph dwarf,N` and `stack-size=` copy that much, in whole words",
       {"--count=900", "--data", "--user-callchains",
        "--event=page-faults:u,minor-faults/stack-size=2001,call-graph=dwarf/u",
        "--call-graph=dwarf,1001"},
       {"period=900 addresses chains no-user-frames no-kernel-frames stack=1008 user-regs",
        "period=900 addresses chains no-user-frames no-kernel-frames stack=2008 user-regs"},
       {kUnwinder},
       "names tasks mappings data-mappings"},
      {"record-sample-fields",
       "`--data`, `--sample-cpu` and `--weight` add just their own fields",
       {two, "--count=9", "--data", "--sample-cpu", "--weight"},
       twice("period=9 addresses cpus weights"),
       {},
       "names tasks mappings data-mappings"},
      {"record-data-page-size",
       "`--data-page-size` and `--transaction` add just their own fields",
       {two, "--count=9", "--transaction", "--data-page-size"},
       twice("period=9 transactions data-pages")},
      {"record-code-page-size",
       "`--code-page-size` and `--phys-data` add just their own fields",
       {two, "--count=9", "--phys-data", "--code-page-size"},
       twice("period=9 physical code-pages"),
       {kKernel}},
      {"record-raw-samples",
       "`--raw-samples` adds the raw record and the CPU",
       {two, "--count=9", "--raw-samples"},
       twice("period=9 cpus raw")},
      {"record-registers",
       "`--user-regs` and `--intr-regs` each ask for their own registers",
       {two, "--count=9", "--user-regs=ax,cx,r8", "--intr-regs=bx,ip"},
       twice("period=9 user-regs=0x10005 intr-regs=0x102"),
       {kX86}},
      {"record-no-timestamp",
       "`--no-timestamp` leaves the time out",
       {two, "--count=9", "--no-timestamp"},
       twice("period=9 no-time")},
      {"record-clock",
       "`--clockid` sets each event's clock",
       {two, "--count=9", "--clockid=CLOCK_MONOTONIC_RAW"},
       twice("period=9 clock=4")},
      {"record-all-user",
       "`--all-user` keeps every event out of the kernel",
       {"--event=page-faults,minor-faults:k", "--count=9", "--all-user"},
       twice("period=9")},
      {"record-all-kernel",
       "`--all-kernel` keeps every event in the kernel",
       {"--event=major-faults,alignment-faults:u", "--count=9", "--all-kernel"},
       twice("period=9 no-user kernel"),
       {kKernel}},
      {"record-thread-counts",
       "`--stat` asks for each thread's counts and times",
       {two, "--count=9", "--stat"},
       twice("period=9 enabled-time running-time thread-counts")},
      {"record-no-buffering",
       "`--no-buffering` wakes perf for each sample",
       {two, "--count=9", "--no-buffering"},
       twice("period=9 wakeup=1")},
      {"record-leader-reads",
       "With `:S` only the leader samples, and `--running-time` adds times",
       {"--event={page-faults,minor-faults,major-faults}:Su", "--count=9", "--running-time"},
       {"period=9 reads-group enabled-time running-time",
        "period=0 reads-group enabled-time running-time",
        "period=0 reads-group enabled-time running-time"}},
      {"record-group-members",
       "Without `:S` each member samples, at its own rate",
       {"--count=9", "--event={page-faults,minor-faults/period=4/}:u,major-faults:Su"},
       {"period=9", "period=4", "period=9 reads"}},
      {"record-switch-events",
       "`--switch-events` asks for the switches once, not for each event",
       {two, "--count=9", "--switch-events"},
       twice("period=9"),
       {},
       "names tasks mappings switches"},
      {"record-namespaces",
       "`--namespaces` and `--all-cgroups` ask for their records once",
       {two, "--count=9", "--namespaces", "--all-cgroups", "--synth=no"},
       twice("period=9 cgroups"),
       {kCpuWide},
       "names tasks mappings namespaces cgroups"},
  };
}

PerfChecks opening_checks() {
  PerfChecks checks;
  for (Opening& opening : openings()) {
    opening.needs.push_back(kCounting);
    checks.push_back({[=](Lab& lab) { return expect_opened(lab, opening); }, opening.name,
                      opening.needs, opening.right_answer});
  }
  return checks;
}

}  // namespace

PerfChecks attribute_checks = opening_checks();

namespace {

// The kernel lowers it when interrupts take long.
std::string highest_rate() {
  return std::string(
      trim(try_read_file("/proc/sys/kernel/perf_event_max_sample_rate").value_or("")));
}

PERF_CHECK(attribute_checks, "record-highest-frequency", {kCounting},
           "`--freq max` is the kernel's limit; a higher one is lowered to it, or refused under "
           "`--strict-freq`") {
  return exactly([&] {
    const std::string right = "freq=" + highest_rate() + " periods";
    const Words event{"--event=major-faults:u"};
    for (const char* rate : {"--freq=max", "--freq=2000000000"}) {
      expect_answer({{right}}, join(descriptions(record(lab, event + Words{rate}, {})), "\n"));
    }
    const Finished strict =
        lab.attempt(recording(event + Words{"--freq=2000000000", "--strict-freq"}, {}));
    expect(strict.status != 0, "--strict-freq to refuse", "status 0");
    return right;
  });
}

// The event never occurs, so no other program is sampled.
PERF_CHECK(attribute_checks, "record-cpus", {kCpuWide, kTwoCpus},
           "`--cpu` opens an event on the listed CPUs by their numbers, and `--all-cpus` on each") {
  const auto expect_on = [&](const std::string& option, const CpuMap& cpus) {
    const PerfData data =
        record(lab, {"--event=emulation-faults:u", "--count=9", "--synth=no", option}, {});
    expect_answer({{"period=9 cpus ..."}}, join(descriptions(data), "\n"));
    const auto event = std::ranges::find_if_not(data.events, is_dummy) - data.events.begin();
    const auto found = data.cpus.find(static_cast<std::size_t>(event));
    require_feature(!data.cpus.empty(), "ID index in data without a hardware trace");
    const std::string seen = found == data.cpus.end() ? "none" : join(found->second, ",");
    expect(seen == comma_list(cpus), "the event on CPUs " + comma_list(cpus), seen);
    return option + " opens on " + seen;
  };
  const CpuMap last({real_online_cpus().back()});
  return {expect_on("--cpu=" + comma_list(last), last),
          expect_on("--all-cpus", real_online_cpus())};
}

}  // namespace
}  // namespace perfrig::harness::conformance::recordings
