// What release 0.1.0 wrote still opens whole, and what it offered is still there. Everything goes
// through the program, so that no change of the harness's types can change these tests.
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "harness/system/files.h"
#include "suites/support/guests.h"
#include "suites/support/skips.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::set<std::string>;

const std::string kRelease = "fixtures/compatibility/0.1.0/";

std::string text_of(const std::string& fixture) {
  const std::ifstream file(source_path(fixture));
  if (!file) throw std::runtime_error("cannot read " + fixture);
  return (std::ostringstream() << file.rdbuf()).str();
}

std::vector<std::string> parts_of(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

Texts missing_from(const Texts& now, Texts then) {
  std::erase_if(then, [&](const std::string& it) { return now.contains(it); });
  return then;
}

// These columns of each row of a CSV file whose cells have no line breaks.
Texts rows_of(const std::string& csv, const Texts& columns) {
  std::vector<std::string> header;
  Texts rows;
  for (const std::string& line : parts_of(csv, '\n')) {
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (const char c : line) {
      if (c == '"') quoted = !quoted;
      if (c == ',' && !quoted) cells.emplace_back();
      if (c != ',' || quoted) cells.back() += c;
    }
    if (header.empty()) {
      header = cells;
      continue;
    }
    std::string row;
    for (std::size_t i = 0; i < header.size(); ++i) {
      if (columns.contains(header[i])) row += cells.at(i) + ";";
    }
    rows.insert(row);
  }
  return rows;
}

// Each value of `then` that is not at the same place in `now`.
Texts lost_values(const json& now, const json& then) {
  Texts lost;
  for (const json& step : json::diff(then, now)) {
    if (step["op"] != "add") lost.insert(step.dump());
  }
  return lost;
}

// Such as "/checks/name", for every field of every row.
Texts fields_of(const json& value, const std::string& path = "") {
  Texts fields{path};
  // The names under `versions` are those of programs.
  if (!value.is_structured() || path == "/context/versions") return fields;
  for (const auto& [name, inner] : value.items()) {
    fields.merge(fields_of(inner, value.is_array() ? path : (path + "/").append(name)));
  }
  return fields;
}

// What identifies each row of a section.
Texts keys_of(const json& run, const char* section, std::initializer_list<const char*> fields) {
  Texts keys;
  for (const json& row : run.value(section, json::array())) {
    std::string key;
    for (const char* field : fields) key += row.value(field, json()).dump() + " ";
    keys.insert(key);
  }
  return keys;
}

// Leaves out what depends on chance or on the machine: calls by name, but for the opens, and
// IPIs where this kernel shows none.
Texts certain(Texts names, const Texts& now) {
  const bool ipis_show = std::ranges::any_of(now, [](auto& it) { return has(it, "ipis"); });
  std::erase_if(names, [&](const std::string& it) {
    return (has(it, "syscalls:") && !has(it, "syscalls:perf_event_open")) ||
           (has(it, "ipis") && !ipis_show);
  });
  return names;
}

// A line of runs.tsv.
struct Recorded {
  std::string name;
  int status = 0;
  std::string csv_header;
  std::string arguments;

  std::string run_file() const { return kRelease + name + ".json"; }
  std::string points_file() const { return kRelease + name + ".points.csv"; }
  bool is_tracked() const { return std::filesystem::exists(source_path(points_file())); }
  // Whether any machine gives the same figures and status.
  bool is_exact() const {
    return !has(name, "host") && !has(name, "guest") && !has(name, "check") && name != "commands";
  }
};

std::vector<Recorded> recorded_runs() {
  std::vector<Recorded> runs;
  for (const std::string& line : parts_of(text_of(kRelease + "runs.tsv"), '\n')) {
    const std::vector<std::string> cells = parts_of(line, '\t');
    runs.push_back({cells.at(0), std::stoi(cells.at(1)), cells.at(2), cells.at(3)});
  }
  return runs;
}

// Works in a folder like the one in which the release was recorded.
class Release : public testing::Test {
 protected:
  Release() {
    std::filesystem::create_directory_symlink(source_path("fixtures"), folder / "fixtures");
    std::filesystem::copy(folder / "fixtures/compatibility/history-v1.db", folder.path());
    std::filesystem::copy(folder / "fixtures/compatibility/history-v2.db", folder.path());
    std::filesystem::copy(folder / (kRelease + "history.db"), folder.path());
  }

  Finished perfrig(const std::string& arguments) const {
    return run_command({.arguments = {"sh", "-c", "exec \"$0\" " + arguments, perfrig_program()},
                        .environment = {{"TMPDIR", folder.path()}},
                        .directory = folder.path(),
                        .limit = std::chrono::seconds(280)});
  }

  // What a new history exports once it has the run.
  std::string points_of(const std::string& run_file) const {
    const Finished added = perfrig("track add --db new.db " + run_file);
    EXPECT_EQ(added.status, 0) << added.err;
    return perfrig("track export --db new.db").out;
  }

  ScratchFolder folder;
};

class ReleasedRun : public Release, public testing::WithParamInterface<Recorded> {
 protected:
  const Recorded& recorded = GetParam();
  const json then = json::parse(text_of(recorded.run_file()));

  void expect_same_rows(const json& now) const {
    const auto key = {"subject", "on",    "cpus",   "events", "group",
                      "load",    "phase", "metric", "variant"};
    Texts keys = keys_of(then, "measurements", key);
    const Texts fresh = keys_of(now, "measurements", key);
    // The break-even stops where it has its answer.
    if (recorded.name == "host_break_even") keys = {*keys.begin()};
    EXPECT_THAT(missing_from(fresh, recorded.is_exact() ? keys : certain(keys, fresh)), IsEmpty());
    for (const auto& [section, field] : {std::pair{"checks", "name"},
                                         {"metrics", "name"},
                                         {"changes", "alert"},
                                         {"series", "name"}}) {
      EXPECT_THAT(missing_from(keys_of(now, section, {field}), keys_of(then, section, {field})),
                  IsEmpty());
    }
  }

  void expect_same_series(const json& now) const {
    Texts names = rows_of(text_of(recorded.points_file()), {"series"});
    // A check that is skipped here has no point.
    for (const json& check : now.value("checks", json::array())) {
      if (check["result"] != "skip" || recorded.is_exact()) continue;
      const std::string series = "check " + check["name"].get<std::string>() + " on";
      std::erase_if(names, [&](auto& it) { return has(it, series.c_str()); });
    }
    const Texts fresh = rows_of(points_of("fresh.json"), {"series"});
    EXPECT_THAT(missing_from(fresh, recorded.is_exact() ? names : certain(names, fresh)),
                IsEmpty());
  }
};

TEST_P(ReleasedRun, OpensWholeWithTheSameStatusColumnsAndPoints) {
  const Finished done = perfrig("report --json - --html page.html " + recorded.run_file());
  EXPECT_EQ(done.status, recorded.status) << done.err;
  EXPECT_THAT(lost_values(json::parse(done.out), then), IsEmpty());
  EXPECT_THAT(perfrig("report --csv - " + recorded.run_file()).out,
              testing::StartsWith(recorded.csv_header));
  if (!recorded.is_tracked()) return;
  // Not the kernel, which the release got wrong for some rows of a second guest.
  const Texts columns{"date", "series", "value", "commit", "machine",
                      "unit", "better", "exact", "perf"};
  EXPECT_THAT(missing_from(rows_of(points_of(recorded.run_file()), columns),
                           rows_of(text_of(recorded.points_file()), columns)),
              IsEmpty());
}

TEST_P(ReleasedRun, ItsCommandStillGivesEveryFieldRowColumnAndSeries) {
  if (recorded.name.starts_with("host")) {
    SKIP_WITHOUT_CPU_WIDE(2);
  }
  if (recorded.name == "host" || recorded.name == "commands") {
    SKIP_WITHOUT_PROGRAM("strace");
  }
  if (recorded.name == "check_perf") {
    SKIP_WITHOUT_PROGRAM("perf");
  }
  if (recorded.name == "guest_kernels") {
    SKIP_WITHOUT_GUEST();
    SKIP_WITHOUT_GUEST({.kernel = "6.1"});
  }
  const Finished done = perfrig(recorded.arguments + " --json fresh.json --csv -");
  if (done.status == 77 && !recorded.is_exact()) return skip_or_fail(done.out + done.err);
  ASSERT_TRUE(recorded.is_exact() ? done.status == recorded.status : done.status <= 1)
      << done.status << ": " << done.err;
  EXPECT_THAT(done.out, testing::StartsWith(recorded.csv_header));

  const json now = json::parse(std::ifstream(folder / "fresh.json"));
  Texts lost = missing_from(fields_of(now), fields_of(then));
  // These are there only when something was noisy, failed or could not run.
  for (const char* field : {"/notes", "/verdicts/detail", "/checks/reproduce"}) {
    if (!recorded.is_exact()) lost.erase(field);
  }
  EXPECT_THAT(lost, IsEmpty());
  expect_same_rows(now);
  if (recorded.is_tracked() && recorded.name != "host_break_even") expect_same_series(now);
}

INSTANTIATE_TEST_SUITE_P(Of, ReleasedRun, testing::ValuesIn(recorded_runs()),
                         [](const auto& info) { return info.param.name; });

TEST_F(Release, ARunFileWithEverySectionOpensWhole) {
  const std::string file = "fixtures/compatibility/run-v1.json";
  EXPECT_THAT(
      lost_values(json::parse(perfrig("report --json - " + file).out), json::parse(text_of(file))),
      IsEmpty());
  EXPECT_EQ(perfrig("track add " + file).status, 0);
}

TEST_F(Release, ABaselineOfCountsStillGates) {
  const std::string compare = "compare --on sim --cpus 3 --events 4 --group 2 --baseline ";
  const Finished same = perfrig(compare + kRelease + "sim.json");
  EXPECT_EQ(same.status, 0) << same.out << same.err;

  json cheaper = json::parse(text_of(kRelease + "sim.json"));
  json& row = cheaper["measurements"][0];
  row["samples"][0] = row["value"] = row["value"].get<int>() - 1;
  std::ofstream(folder / "cheaper.json") << cheaper;
  EXPECT_EQ(perfrig(compare + "cheaper.json").status, 1);
}

TEST_F(Release, ABaselineOfChecksStillGates) {
  // It answers as perf does when asked for its version, and accepts any event.
  std::ofstream(folder / "perf") << "#!/bin/sh\n[ \"$1\" = stat ] || echo perf version 6.1\n";
  std::filesystem::permissions(folder / "perf", std::filesystem::perms::owner_all);
  const auto check_against = [&](const char* result) {
    json baseline = json::parse(text_of(kRelease + "check_perf.json"));
    for (json& check : baseline["checks"]) check["result"] = result;
    std::ofstream(folder / "baseline.json") << baseline;
    const Finished done = perfrig(
        "check --perf ./perf --keep kept --only unknown-event --baseline baseline.json --json -");
    return std::pair(done.status, json::parse(done.out)["checks"][0]);
  };
  const auto [status, newly_failed] = check_against("pass");
  EXPECT_EQ(status, 1);
  EXPECT_EQ(newly_failed["baseline"], "pass");
  const auto [status_if_known, known] = check_against("fail");
  EXPECT_EQ(status_if_known, 77) << "no new failure, and nothing passed";
  EXPECT_EQ(known["known"], true);
}

TEST_F(Release, HistoriesOpenWhole) {
  for (const auto& [history, exported] :
       {std::pair<std::string, std::string>{"history.db", kRelease + "history.csv"},
        {"history-v1.db", "fixtures/compatibility/history-v1.csv"},
        {"history-v2.db", "fixtures/compatibility/history-v2.csv"}}) {
    const std::string then = text_of(exported);
    const std::string header = then.substr(0, then.find('\n'));
    const std::vector<std::string> names = parts_of(header, ',');
    const Texts columns(names.begin(), names.end());
    const std::string now = perfrig("track export --db " + history).out;
    EXPECT_THAT(now, testing::StartsWith(header));
    EXPECT_EQ(rows_of(now, columns), rows_of(then, columns));
    EXPECT_EQ(perfrig(("track add --db " + history).append(" ").append(exported)).status, 0);
    EXPECT_EQ(perfrig("track export --db " + history).out, now) << "its export added points";
  }
}

// Its rate rose, and was stored with no direction: a regression then, which was accepted.
TEST_F(Release, AHistoryOfVersion2KeepsItsOrderDirectionAndAcceptancesThroughTheUpgrade) {
  const std::string check =
      "track check --db history-v2.db --json - --accepted fixtures/compatibility/accepted-v2.csv";
  const json then = json::parse(text_of("fixtures/compatibility/history-v2.changes.json"));
  const auto changes = [&](const json& run) {
    return keys_of(run, "changes", {"series", "date", "commit", "verdict", "state", "alert"});
  };
  ASSERT_EQ(changes(then).size(), 2);
  EXPECT_EQ(changes(json::parse(perfrig(check).out)), changes(then));
  std::ofstream(folder / "more.csv") << "date,series,value,unit\n2026-01-05,send,200,ops/s\n";
  ASSERT_EQ(perfrig("track add --db history-v2.db more.csv").status, 0);
  EXPECT_EQ(changes(json::parse(perfrig(check).out)), changes(then));
}

TEST_F(Release, AFreshRunContinuesTheSeriesOfAHistory) {
  json run = json::parse(perfrig("compare --on sim --cpus 3 --events 4 --group 2 --json -").out);
  run["context"]["machine_key"] =
      json::parse(text_of(kRelease + "sim.json"))["context"]["machine_key"];
  run["context"]["date"] = "2030-01-01T00:00:00Z";
  std::ofstream(folder / "fresh.json") << run;
  ASSERT_EQ(perfrig("track add --db history.db fresh.json").status, 0);

  Texts continued;
  const json review = json::parse(perfrig("track check --db history.db --json -").out);
  for (const json& series : review.at("series")) {
    if (series.at("points") == 2) continued.insert(series.at("name").dump() + ";");
  }
  const Texts names = rows_of(text_of(kRelease + "sim.points.csv"), {"series"});
  ASSERT_GT(names.size(), 100);
  EXPECT_THAT(missing_from(continued, names), IsEmpty());
}

TEST_F(Release, EveryCommandFlagAndChoiceIsStillOffered) {
  const std::string completion = perfrig("--bash-completion").out;
  const std::vector<std::string> lines = parts_of(text_of(kRelease + "flags.txt"), '\n');
  ASSERT_GT(lines.size(), 20);
  for (const std::string& line : lines) {
    const std::string path = line.substr(0, line.find(':'));
    const std::string opening = path.empty() ? "['perfrig']='" : "['perfrig " + path + "']='";
    const std::size_t at = completion.find(opening);
    ASSERT_NE(at, std::string::npos) << path;
    const std::size_t start = at + opening.size();
    EXPECT_THAT(parts_of(completion.substr(start, completion.find('\'', start) - start), ' '),
                testing::IsSupersetOf(parts_of(line.substr(path.size() + 2), ' ')))
        << path;
  }
}

TEST_F(Release, EveryCheckKeepsItsName) {
  const std::string listed = perfrig("check --list --csv -").out;
  const std::vector<std::string> names = parts_of(text_of(kRelease + "checks.txt"), '\n');
  ASSERT_GT(names.size(), 50);
  for (const std::string& name : names) EXPECT_THAT(listed, HasSubstr("\n" + name + ","));
}

}  // namespace
}  // namespace perfrig::harness
