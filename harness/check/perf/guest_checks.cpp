// What a small machine cannot show, or what must not be done to the user's: these run inside
// perfrig's own guests, on their real topology.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "harness/check/perf/catalogue.h"
#include "harness/check/perf/made_up.h"
#include "harness/check/perf/stat_output.h"
#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness::conformance {

PerfChecks guest_checks;

namespace {

// Brings a CPU in the middle back online, however the check ends.
class Unplugging {
 public:
  static constexpr Cpu kCpu{2};

  explicit Unplugging(Lab& lab) : lab_(lab) { kTwoDiesGuest.require(lab); }
  Unplugging(const Unplugging&) = delete;
  Unplugging& operator=(const Unplugging&) = delete;
  ~Unplugging() { std::ofstream(file_) << "1"; }

  // The workload's steps that take it offline.
  Words steps() const { return {"write", file_, "0"}; }

  void now() const { lab_.workload(steps(), "take a CPU offline"); }

  // Counts with the CPU going offline half way.
  StatOutput during(const Words& options) const {
    StatOutput output{lab_.attempt(Words{"stat", "-x,"} + options +
                                   Words{"--", kWorkload, "sleep", "200"} + steps() +
                                   Words{"sleep", "200"})};
    expect(!real_online_cpus().contains(kCpu), "the workload to run and take CPU 2 offline",
           excerpt(output.finished.err));
    return output;
  }

 private:
  Lab& lab_;
  std::string file_ = "/sys/" + cpu_folder(kCpu) + "/online";
};

PERF_CHECK(guest_checks, "offline-cpu-hole", {kTwoDiesGuest},
           "With a CPU in the middle offline, `-a` counts on exactly the others") {
  const auto count_on_online = [&] {
    return expect_on_cpus(run_stat(lab, {"-a", "-A", "-e", "cpu-clock"}, {"sleep", "20"}),
                          "cpu-clock", real_online_cpus());
  };
  const std::string control = count_on_online();
  const Unplugging unplugging(lab);
  unplugging.now();
  return {count_on_online(), control};
}

// How the output tells that a part of the count is missing; empty if it does not.
std::string sign_of_loss(const StatOutput& output) {
  const std::vector<StatRow> rows = output.rows("cpu-clock");
  for (const std::string_view line : split(output.finished.err, '\n')) {
    const std::string text = to_lower(line);
    if (contains(text, "offline") || contains(text, "hotplug"))
      return "the warning " + excerpt(line);
  }
  expect(rows.size() == 1 && rows[0].rest.size() >= 2, "a row for cpu-clock",
         excerpt(output.finished.err));
  const std::string& running = rows[0].rest[1];
  return parse_number<double>(running).value_or(100) < 100 ? running + "% running" : "";
}

PERF_CHECK(guest_checks, "hotplug-noticed", {kTwoDiesGuest},
           "A CPU that goes offline mid-run gives a warning, or less than 100% running") {
  const Words options{"-a", "-e", "cpu-clock"};
  const std::string undisturbed = sign_of_loss(run_stat(lab, options, {"sleep", "100"}));
  expect(undisturbed.empty(), "no sign of a loss while all CPUs stay", undisturbed);
  const StatOutput output = Unplugging(lab).during(options);
  const std::string sign = sign_of_loss(output);
  expect(!sign.empty(), "a warning, or less than 100% running, after CPU 2 went offline",
         excerpt(output.finished.err));
  return {sign, "no such sign while all CPUs stay"};
}

PERF_CHECK(guest_checks, "hotplug-group", {kTwoDiesGuest},
           "A group then still counts on the CPUs that stayed") {
  const Words options{"-a", "-A", "-e", "{cpu-clock,cs}"};
  const CpuMap online = real_online_cpus();
  const std::string control =
      expect_on_cpus(run_stat(lab, options, {"sleep", "20"}), "cpu-clock", online);
  const StatOutput output = Unplugging(lab).during(options);
  const CpuMap stayed = subtract(online, CpuMap({Unplugging::kCpu}));
  for (const char* event : {"cpu-clock", "cs"}) {
    const std::vector<StatRow> rows = output.rows(event);
    for (const Cpu cpu : stayed) {
      const Words label{fmt::format("CPU{}", number(cpu))};
      const auto row = std::ranges::find(rows, label, &StatRow::prefix);
      expect(row != rows.end() && row->value,
             fmt::format("a count of {} on CPU {}, which stayed", event, number(cpu)),
             excerpt(row == rows.end() ? output.finished.err : row->text));
    }
  }
  return {"the group counts on CPUs " + stayed.to_string(), control + " while all stay"};
}

PERF_CHECK(
    guest_checks, "wide-masks-kernel", {kWideMasksGuest},
    "On a kernel with more than 1,024 possible CPUs, tool and workload keep the caller's mask") {
  const std::size_t possible =
      read_cpu_file(FolderSysfs("/sys"), kCpuFolder + "/possible").value_or(CpuMap()).size();
  skip_unless(possible > 1024,
              fmt::format("the guest's kernel has room for only {} CPUs", possible));
  const auto expect_kept = [&](const CpuMap& mask) {
    const std::string list = comma_list(mask);
    // The workload's parent is the tool, which by then has enabled its events and waits.
    const StatOutput output = run_stat(lab, {"-a", "-A", "-e", "cpu-clock"},
                                       {"sleep", "500", "show-masks"}, {{"cpus", list}});
    expect_on_cpus(output, "cpu-clock", real_online_cpus());
    expect(output.finished.out == fmt::format("own-mask {0}\nparent-mask {0}\n", list),
           "tool and workload on CPUs " + mask.to_string(), excerpt(output.finished.out));
    return "tool and workload keep CPUs " + mask.to_string();
  };
  return {fmt::format("with {} possible CPUs, {}", possible, expect_kept(real_online_cpus())),
          expect_kept(real_online_cpus().lowest(1))};
}

}  // namespace

}  // namespace perfrig::harness::conformance
