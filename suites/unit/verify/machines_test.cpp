// Whole machines against what is expected of them: the fixtures, and the public dumps.
#include <filesystem>
#include <map>

#include "harness/check/machine/verify.h"
#include "harness/results/run.h"
#include "harness/results/run_file.h"
#include "harness/snapshots/capture.h"
#include "harness/snapshots/machine.h"
#include "harness/snapshots/text_snapshot.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using Facts = std::map<std::string, std::string>;

Run inspected(const Machine& machine) {
  Run run{machine_summary(machine)};
  run += machine_checks::check_consistency(*machine.sysfs, machine.topology, "");
  run.notes.clear();
  run.versions.erase("snapshot");
  return run;
}

Facts facts_of(const Run& run) {
  const MachineSummary& machine = *run.machine;
  const auto count = [](std::optional<int> n) { return n ? std::to_string(*n) : "unknown"; };
  Facts facts{{"cpus", count(machine.cpus)},
              {"online", *machine.online},
              {"cores", count(machine.cores)},
              {"clusters", count(machine.clusters)},
              {"dies", count(machine.dies)},
              {"packages", count(machine.packages)},
              {"nodes", count(machine.nodes)},
              {"caches", count(machine.caches)},
              {"core_types", count(machine.core_types)},
              {"smt", !machine.smt   ? "unknown"
                      : *machine.smt ? "true"
                                     : "false"}};
  for (const Check& check : run.checks) {
    std::string& names = facts[std::string(name(check.result))];
    names += (names.empty() ? "" : " ") + check.name;
  }
  return facts;
}

// Lines of "fact = value". A machine warns and fails only where its file says so.
Facts expected_facts(const std::string& path) {
  Facts facts{{"warn", ""}, {"fail", ""}};
  const std::string text = read_file(path, kMebibyte);
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).empty() || line.starts_with('#')) continue;
    const std::vector<std::string_view> sides = split(line, '=');
    facts[std::string(trim(sides.front()))] = trim(sides.back());
  }
  return facts;
}

// Every file or folder in fixtures/machines is a snapshot, and has a NAME.expected beside it.
TEST(FixtureMachines, EachIsWhatItsExpectedFileSays) {
  namespace fs = std::filesystem;
  int machines = 0;
  for (const fs::path& path : fs::directory_iterator(source_path("fixtures/machines"))) {
    if (path.extension() == ".expected") continue;
    SCOPED_TRACE(path);
    const std::string file = path.filename();
    const fs::path expected = path.parent_path() / (file.substr(0, file.find('.')) + ".expected");
    Facts facts = facts_of(inspected(open_machine(path)));
    for (const auto& [fact, value] : expected_facts(expected))
      EXPECT_EQ(facts[fact], value) << fact;
    ++machines;
  }
  EXPECT_GE(machines, 7);
}

TEST(PublicMachines, EachMatchesTheTableAndItsCapture) {
  SKIP_WITHOUT_TEST_DATA("machines/expected.tsv");
  const Facts contradictions{{"8em64t-2s2ca2c-buggynuma.tar.bz2", "node-overlap"},
                             {"fakeheterocpunuma.tar.bz2", "node-overlap"},
                             {"40intel64-4n10c+pci-conflicts.tar.bz2", "lists-and-masks"},
                             {"64fake-4n2s2ca2c2t.tar.bz2", "cache-symmetry"}};
  const Facts oddities{{"16ia64-8n2s.tar.bz2", "sibling-ids"},
                       {"40intel64-4n10c+pci-conflicts.tar.bz2", "cache-lists-and-masks"},
                       {"64fake-4n2s2ca2c2t.tar.bz2", "cache-lists-and-masks"},
                       {"fakecpuid1f-64intel64-2p4d2n2c2t.tar.bz2", "smt-private-l1"},
                       {"fakeheterocpunuma.tar.bz2", "node-coverage"},
                       {"fakememinitiators-1np2c+1npp+gi.tar.bz2", "sibling-ids smt-flag"},
                       {"offline-cpu0-node0.tar.bz2", "node-coverage"}};
  const std::string table = read_file(*test_data("machines/expected.tsv"), kMebibyte);
  int machines = 0;
  for (const std::string_view row : split(trim(table), '\n')) {
    std::vector<std::string_view> cells = split(row, '\t');
    const std::string archive(cells.at(0));
    if (archive == "archive") continue;
    SCOPED_TRACE(archive);
    const std::string path = test_data("machines/" + archive).value();
    const Machine machine = open_machine(path);
    const harness::Run run = inspected(machine);
    Facts facts = facts_of(run);
    // The table counts sets. This POWER7's are its 64 cores, since firmware hides its packages.
    if (archive == "256ppc-8n8s4t.tar.bz2") cells.at(3) = "-";
    std::size_t column = 1;
    for (const char* fact : {"cpus", "cores", "packages"}) {
      EXPECT_EQ(facts[fact] == "unknown" ? "-" : facts[fact], cells.at(column++)) << fact;
    }
    EXPECT_EQ(facts["fail"], contradictions.contains(archive) ? contradictions.at(archive) : "");
    EXPECT_EQ(facts["warn"], oddities.contains(archive) ? oddities.at(archive) : "");

    Machine copy{.sysfs = std::make_unique<MemorySysfs>(
                     parse_text_snapshot(snapshot_text(capture_machine(*machine.sysfs))))};
    copy.topology = load_topology(*copy.sysfs);
    EXPECT_EQ(to_json(inspected(copy)), to_json(run));
    ++machines;
  }
  EXPECT_GE(machines, 42);
}

}  // namespace
}  // namespace perfrig::harness
