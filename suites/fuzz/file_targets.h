// The fuzz targets of the files that the program reads.
#pragma once

#include <cmath>
#include <string>

#include "harness/check/framework/judgement.h"
#include "harness/check/perf/generated/printed.h"
#include "harness/check/perf/known_list.h"
#include "harness/check/perf/recordings/perf_data.h"
#include "harness/check/perf/script_header.h"
#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "harness/sim/machine_files.h"
#include "harness/snapshots/platform_facts.h"
#include "harness/snapshots/text_snapshot.h"
#include "harness/track/import.h"
#include "suites/fuzz/rules.h"

namespace perfrig::harness::fuzz {

inline bool known_list(std::string_view text) {
  using conformance::parse_known_list;
  std::string written;
  if (!is_taken(text, [&] { written = to_csv(parse_known_list(text, "input")); })) return false;
  require(to_csv(parse_known_list(written, "written")) == written, "a list reads back");
  return true;
}

inline bool check_script(std::string_view text) {
  return is_taken(text, [&] {
    const conformance::ScriptHeader header = conformance::parse_script_header(text, "input");
    require(!header.answer.empty() && header.machine != "", "an answer and a machine have text");
    require(std::ranges::count(header.needs, "") == 0, "a need has a name");
  });
}

// What `track add` and `compare --reported` read. They tell its form by its content, so the seeds
// decide which importer is explored.
inline bool figures(std::string_view text) {
  std::vector<PrintedFigure> read;
  if (!is_taken(text, [&] { read = read_printed_figures(text, "input").figures; })) return false;
  for (const PrintedFigure& figure : read) {
    require(!figure.name.empty(), "a figure has a name");
    require(std::isfinite(figure.value), "a figure is finite");
    require(figure.spread.count != 1 && figure.spread.count >= 0 && figure.spread.deviation >= 0,
            "a spread is of several repetitions");
  }
  return true;
}

// A bisection's journal consists of these.
inline bool run_file(std::string_view text) {
  Run run;
  if (!is_taken(text, [&] { run = parse_run(text, "input"); })) return false;
  const std::string written = to_json(run);
  const Run again = parse_run(written, "written");
  require(to_json(again) == written, "a run reads back");
  require(exit_status(again) == exit_status(run), "a run keeps its status");
  return true;
}

// The lines of a text snapshot's [perfrig], and the same text as a dump's /proc/cpuinfo.
inline bool snapshot_facts(std::string_view text) {
  // A list of numbers may stand for a million files, which takes seconds.
  if (text.find('{') != std::string_view::npos) return false;
  std::unique_ptr<Sysfs> tree;
  Platform platform;
  const bool taken = is_taken(text, [&] {
    const auto proc = [&](const std::string& path) {
      return path == "cpuinfo" ? std::optional(std::string(text)) : std::nullopt;
    };
    MemorySysfs own{{"devices/system/cpu/online", "0"}};
    if (text.find('=') != std::string_view::npos) {
      own =
          parse_text_snapshot("perfrig-snapshot 1\n[devices/system/cpu]\nonline = 0\n[perfrig]\n" +
                              std::string(text) + "\nend\n");
    }
    tree = with_facts(std::make_unique<MemorySysfs>(std::move(own)), facts_from_proc(proc));
    platform = read_platform(*tree);
    machine_files(*tree, simulated_machine(*tree));
  });
  if (!taken) return false;
  MemorySysfs captured{{"devices/system/cpu/online", "0"}};
  copy_facts(*tree, captured);
  const MemorySysfs again = parse_text_snapshot(snapshot_text(captured));
  Platform kept = read_platform(again);
  // A capture takes this from the CPUs' own files too.
  if (kept.cpuid.empty()) kept.cpuid = platform.cpuid;
  require(kept == platform, "a capture keeps the facts");
  return true;
}

inline bool perf_data(std::string_view text) {
  const std::vector<std::uint64_t> numbers = numbers_in(text);
  try {
    const auto data = conformance::recordings::read_perf_data(
        {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof numbers[0]});
    for (const auto& sample : data.samples) {
      require(sample.event < data.events.size(), "a sample has an event");
    }
    return true;
  } catch (const CheckEnded& ended) {
    require(ended.judgement.result == Result::kFail, "a damaged recording fails its check");
    return false;
  }
}

// What a perf under test prints in a generated case. The first line names the case's features, with
// commas between. Taken if it is well formed and has a row or a figure.
inline bool stat_output(std::string_view text) {
  using namespace generated;
  const std::size_t first_end = std::min(text.find('\n'), text.size());
  const std::vector<std::string_view> names = split(text.substr(0, first_end), ',');
  Case made;
  for (const Feature feature : all_features()) {
    if (std::ranges::count(names, name_of(feature), trim) != 0) {
      made.features = made.features.with(feature);
    }
  }
  made.separator = made.has(Feature::kOtherSeparator) ? "::" : ",";
  Findings findings;
  const Printed printed =
      read_printed(made, {.out = std::string(text.substr(first_end)), .err = "41 42\n"}, findings);
  for (const PrintedRow& row : printed.rows) {
    require(std::isfinite(row.count.value), "a count is finite");
    require(row.page <= kLastPage || !findings.all().empty(), "a page too many is a finding");
  }
  for (const generated::PrintedFigure& figure : printed.figures) {
    require(!figure.title.empty(), "a figure has a title");
  }
  return findings.all().empty() && !(printed.rows.empty() && printed.figures.empty());
}

}  // namespace perfrig::harness::fuzz
