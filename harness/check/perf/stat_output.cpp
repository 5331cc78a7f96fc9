#include "harness/check/perf/stat_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "perfrig/support/text.h"

namespace perfrig::harness::conformance {
namespace {

// Without the right to count the kernel, perf adds the modifier u; some versions add the PMU.
bool names_event(const std::string& field, const std::string& event) {
  const std::string name = to_lower(field.substr(0, field.find(" [")));
  const std::string wanted = to_lower(event);
  return name == wanted || name == wanted + "u" || name == wanted + ":u";
}

// The kernel's clock for perf is not the one that times a sleep.
constexpr double kDrift = 0.03;

std::string expect_faults_within(double faults, double right, double more,
                                 const std::string& where) {
  expect(faults >= right && faults <= right + more,
         fmt::format("{:.0f} to {:.0f} page faults {}", right, right + more, where),
         fmt::format("{:.0f}", faults),
         fmt::format("page faults {}: {}", where, how_wrong(faults, right)));
  return fmt::format("{:.0f} page faults {}", faults, where);
}

}  // namespace

double StatRow::count() const {
  expect(value.has_value(), "a count", excerpt(text));
  return *value;
}

std::vector<Words> StatOutput::lines() const {
  std::vector<Words> all;
  for (const std::string_view line : split(finished.err, '\n')) {
    if (trim(line).empty() || line.starts_with('#')) continue;
    Words& fields = all.emplace_back();
    for (const std::string_view field : split(line, ',')) fields.emplace_back(trim(field));
  }
  return all;
}

std::vector<StatRow> StatOutput::rows(const std::string& event) const {
  std::vector<StatRow> found;
  for (const Words& fields : lines()) {
    const auto name = std::ranges::find_if(
        fields, [&](const std::string& field) { return names_event(field, event); });
    if (name == fields.end() || name - fields.begin() < 2) continue;
    std::optional<double> value = parse_number<double>(name[-2]);
    if (value && !std::isfinite(*value)) value.reset();
    found.push_back({Words(fields.begin(), name - 2), name[-2], value, name[-1],
                     Words(name + 1, fields.end())});
  }
  return found;
}

std::vector<StatRow> StatOutput::rows(const std::string& event, std::size_t count) const {
  std::vector<StatRow> found = rows(event);
  expect(found.size() == count, fmt::format("{} row{} for {}", count, count == 1 ? "" : "s", event),
         fmt::format("{} in {}", found.size(), excerpt(finished.err)));
  return found;
}

double StatOutput::count(const std::string& event) const {
  const StatRow row = rows(event, 1).front();
  expect(row.value.has_value(), "a count of " + event, excerpt(row.text));
  return *row.value;
}

StatOutput run_stat(Lab& lab, const Words& options, const Words& steps, const Launch& launch) {
  return {lab.perf(Words{"stat", "-x,"} + options + Words{"--", kWorkload} + steps, launch)};
}

std::vector<double> StatOutput::stamps(std::size_t count) const {
  std::vector<double> times;
  std::optional<std::int64_t> first;
  for (const std::string_view line : split(finished.out, '\n')) {
    if (!line.starts_with("stamp ")) continue;
    const std::int64_t time = parse_number<std::int64_t>(words(line).back()).value_or(0);
    first = first.value_or(time);
    times.push_back(static_cast<double>(time - *first));
  }
  expect(times.size() == count, "the workload's output", excerpt(finished.out));
  return times;
}

StatOutput run_stat_into_file(Lab& lab, const Words& options, const std::optional<Words>& steps,
                              const Launch& launch) {
  const Words command = steps ? Words{"--", kWorkload} + *steps : Words{};
  Finished finished = lab.perf(Words{"stat", "-x,", "-o", "counts"} + options + command,
                               {Words{"remove", "counts"} + launch.within});
  finished.err = lab.read("counts").value_or("");
  return {finished};
}

std::string_view line_with(std::string_view text, std::string_view part) {
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto found = std::ranges::find_if(lines, [&](std::string_view line) {
    // A heading repeats the command, whatever is in it.
    return contains(line, part) &&
           contains(line, "counter stats") == contains(part, "counter stats");
  });
  expect(found != lines.end(), fmt::format("a line with '{}'", part), excerpt(text));
  return *found;
}

std::vector<double> figures_in(std::string_view line) {
  std::vector<double> figures;
  const char* const end = line.data() + line.size();
  for (const char* next = line.data(); next != end;) {
    double figure = 0;
    const auto [after, error] = std::from_chars(next, end, figure, std::chars_format::fixed);
    const bool found = error == std::errc() && std::isfinite(figure);
    if (found) figures.push_back(figure);
    next = found ? after : next + 1;
  }
  return figures;
}

std::string expect_exactly(double faults, double right, const std::string& where) {
  return expect_faults_within(faults, right, 90, where);
}

std::string expect_with_start(double faults, double right, const std::string& where) {
  return expect_faults_within(faults, right, kMostStartFaults, where);
}

std::string expect_time(double time, double least, double most, const std::string& where) {
  expect(time >= least * (1 - kDrift) && time <= most * (1 + kDrift),
         fmt::format("{:.0f} to {} {}", least / 1e6, in_ms(most), where), in_ms(time),
         fmt::format("the time {}: {}", where, how_wrong(time, least)));
  return in_ms(time) + " " + where;
}

double expect_faults(Lab& lab, const Words& options, const Words& steps, double right) {
  const double seen =
      run_stat(lab, options + Words{"-e", "page-faults"}, steps).count("page-faults");
  expect(seen > 0 && seen >= right && seen <= right + kMostStartFaults,
         fmt::format("{:.0f} to {:.0f} page faults", right, right + kMostStartFaults),
         fmt::format("{:.0f}", seen));
  return seen;
}

std::string expect_on_cpus(const StatOutput& output, const std::string& event, const CpuMap& cpus) {
  Words right;
  for (const Cpu cpu : cpus) right.push_back(fmt::format("CPU{}", number(cpu)));
  Words seen;
  for (const StatRow& row : output.rows(event)) {
    if (row.value.value_or(0) > 0) seen.push_back(join(row.prefix, ","));
  }
  std::string what = event + " on CPUs " + cpus.to_string();
  expect(seen == right, what, excerpt(seen.empty() ? output.finished.err : join(seen, " ")));
  return what;
}

std::string expect_refusal(Lab& lab, const Words& arguments, const std::string& cause) {
  const Finished finished = lab.attempt(Words{"stat", "-x,"} + arguments);
  expect(finished.status != 0 && contains(finished.err, cause),
         "a failure that says '" + cause + "'",
         fmt::format("status {} with {}", finished.status, excerpt(finished.err)));
  return fmt::format("refused with status {}", finished.status);
}

std::string ClockedOutput::expect_clocks(const StatRow& row, std::size_t cpus,
                                         const std::string& what) const {
  const double least = static_cast<double>(cpus) * slept_ns;
  const double most = static_cast<double>(cpus) * wall_ns();
  const double value = row.value.value_or(-1);
  expect(value >= least * (1 - kDrift) && value <= most * (1 + kDrift),
         fmt::format("{:.0f} to {} for {} ({} clock{})", least / 1e6, in_ms(most), what, cpus,
                     cpus == 1 ? "" : "s"),
         row.value ? in_ms(value) : excerpt(row.text));
  return in_ms(value);
}

ClockedOutput run_clocked_stat(Lab& lab, const Words& options) {
  using std::chrono::milliseconds;
  const milliseconds longest = lab.limit() / 2;
  for (milliseconds sleep(70);;) {
    ClockedOutput output{run_stat(lab, options, {"sleep", std::to_string(sleep.count())})};
    output.slept_ns = static_cast<double>(sleep.count()) * 1e6;
    const auto overhead = std::chrono::ceil<milliseconds>(output.finished.wall) - sleep;
    if (overhead * 2 <= sleep) return output;
    skip_unless(sleep < longest,
                fmt::format("starting and ending took {} ms, too long to bound a count; try a "
                            "quieter machine or a longer --timeout",
                            overhead.count()));
    sleep = std::min(longest, overhead * 3);
  }
}

}  // namespace perfrig::harness::conformance
