// What perf stat and perfrig stat write with -x or -j. A run gives a point of each event and
// metric, for each CPU or other scope that it shows.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <utility>

#include "harness/statistics/robust.h"
#include "harness/system/interrupt.h"
#include "harness/track/cell_formats.h"
#include "harness/track/direction.h"
#include "harness/track/import.h"
#include "harness/track/perf_stat_line.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::string_view kStartedOn = "# started on ";
constexpr std::size_t kLongestStatLine = 64'000;
// In which perf's first row must stand. Each is tried with every separator that it suggests.
constexpr std::size_t kMostBytesBeforeStat = 4 * kMebibyte;
constexpr std::size_t kLongestFirstStatLine = 4096;

std::optional<Moment> start_in(std::string_view line) {
  line.remove_prefix(kStartedOn.size());
  return parse_moment(line.substr(0, line.find_last_of("0123456789") + 1));
}

// Versions of perf differ in these ornaments of one event's name.
std::string plain_event(std::string_view event) {
  for (const std::string_view pmu : {" [software]", " [cpu]", " [tool]", " [tracepoint]"}) {
    if (event.ends_with(pmu)) event.remove_suffix(pmu.size());
  }
  if (event.starts_with("tool/") && event.ends_with('/')) event = event.substr(5, event.size() - 6);
  return std::string(event);
}

struct MetricMeaning {
  std::string name;
  std::string unit;
  double scale = 1;
  std::optional<Better> better;
};

// `event` is that of its line or of the one above, if there is any.
MetricMeaning meaning_of(std::string_view label, const std::string& event) {
  label = trim(label);
  MetricMeaning meaning;
  const std::size_t gap = label.rfind("  ");
  const std::size_t rate = label.find("/sec");
  if (gap != std::string_view::npos || label.find('_') != std::string_view::npos) {
    // It has a name of its own, after its unit. A hybrid machine has it for each kind of core.
    meaning.name = gap == std::string_view::npos ? label : label.substr(gap + 2);
    meaning.unit = trim(label.substr(0, gap == std::string_view::npos ? 0 : gap));
    if (event.starts_with("cpu_") && event.find('/') != std::string::npos)
      meaning.name.insert(0, event.substr(0, event.find('/') + 1));
  } else if (rate <= 1 && !event.empty()) {
    // The prefix changes with the size of the figure.
    meaning = {event + " per second", "/s", unit_factor(label, "/s").value_or(1)};
  } else {
    meaning.name = event.empty() ? std::string(label) : fmt::format("{} ({})", event, label);
  }
  // These move with the run's length and with the machine's mood, and in neither way for the
  // better.
  const bool is_pace = rate != std::string_view::npos || label.starts_with("GHz") ||
                       label.find("utilized") != std::string_view::npos;
  const bool is_share_of_misses = label.find("of all ") != std::string_view::npos ||
                                  label.find("idle") != std::string_view::npos;
  // What stands as the unit of a ratio, as "instructions" does for IPC, is none.
  const bool is_unit = meaning.unit == "%" || meaning.unit.find('/') != std::string::npos ||
                       nanoseconds_in(meaning.unit);
  meaning.better = is_pace && meaning.unit.find("B/s") == std::string::npos ? Better::kNeither
                   : is_share_of_misses                                     ? Better::kLower
                                        : likely_better(label, is_unit ? meaning.unit : "");
  return meaning;
}

// What one run printed of one series.
struct StatFigure {
  SeriesTraits traits;
  std::optional<Better> better;
  bool is_count = false;
  double error = 0;
  // By interval, where -1 is the whole run, and by thread. An event in two groups stands twice.
  std::map<std::pair<double, std::string>, std::vector<double>> values;

  // Counts add up over intervals and threads, unless perf has summed the intervals itself.
  double total() const {
    const bool summed = values.begin()->first.first < 0;
    std::vector<double> parts;
    double sum = 0;
    for (const auto& [place, printed] : values) {
      if (summed == (place.first < 0)) sum += parts.emplace_back(median(printed));
    }
    return is_count ? sum : median(parts);
  }
};

class StatImporter {
 public:
  StatImporter(const std::string& origin, const ImportOptions& options) : options_(options) {
    batch_.origin = origin;
    batch_.has_common_names = true;
  }

  void start_run(std::optional<Moment> when) {
    end_run();
    when_ = when;
  }

  void read(const PerfStatLine& line) {
    if (line.interval && *line.interval < last_interval_) end_run();
    last_interval_ = line.interval.value_or(last_interval_);
    if (!line.event.empty()) {
      event_ = plain_event(line.event);
      cgroup_ = line.cgroup;
    }
    // A thread's id is another in each run.
    std::string where = line.is_thread       ? " of " + line.scope.substr(0, line.scope.rfind('-'))
                        : line.scope.empty() ? ""
                                             : " on " + line.scope;
    if (!cgroup_.empty()) where += " in " + cgroup_;
    const auto add = [&](const std::string& name, double value) -> StatFigure& {
      StatFigure& figure = figures_[name + where];
      limit_series(std::max(figures_.size(), batch_.series.size()), batch_.origin);
      figure.values[{line.interval.value_or(-1), line.scope}].push_back(value);
      return figure;
    };
    if (!line.event.empty() && !line.count) uncounted_.insert(event_ + where);
    if (!line.event.empty() && line.count) {
      StatFigure& figure = add(event_, *line.count);
      const bool is_time =
          event_ == "duration_time" || event_ == "user_time" || event_ == "system_time";
      figure.traits.unit = line.unit.empty() && is_time ? "ns" : line.unit;
      figure.better = Better::kLower;
      figure.is_count = true;
      figure.error = std::abs(line.error);
      if (line.running < 1) estimated_.insert(event_);
    }
    for (const auto& [label, value] : line.metrics) {
      const MetricMeaning meaning = meaning_of(label, event_);
      // perf 6.12 prints 0 for what it cannot work out.
      if (!std::isfinite(value) || (value == 0 && meaning.better == Better::kHigher) ||
          (!line.event.empty() && !line.count && value == 0)) {
        if (line.event.empty() || line.count) unknown_.insert(meaning.name + where);
        continue;
      }
      StatFigure& figure = add(meaning.name, value * meaning.scale);
      figure.traits = {.unit = meaning.unit, .exact = false};
      figure.better = meaning.better;
    }
  }

  Batch finish(std::size_t first_other_line, bool may_be_cut) && {
    end_run();
    const auto without_points = [&](std::set<std::string> names) {
      std::erase_if(names, [&](const std::string& it) {
        return batch_.series.contains({it, options_.machine});
      });
      return std::vector(names.begin(), names.end());
    };
    if (const std::optional<Moment> when = when_ ? when_ : options_.date) {
      for (const std::string& name : without_points(uncounted_))
        batch_.gaps.push_back({{name, options_.machine}, *when});
    }
    note_names(batch_, "not counted or not supported, so no point", without_points(uncounted_));
    note_names(batch_, "metrics without a value, so no point", without_points(unknown_));
    note_names(batch_, "counted for only part of the time, so these are perf's estimates",
               {estimated_.begin(), estimated_.end()});
    if (first_other_line > 0) {
      batch_.notes.push_back(fmt::format(
          "lines that are no rows of perf stat are passed over, first line {}", first_other_line));
    }
    if (may_be_cut)
      batch_.notes.emplace_back(
          "it ends in a metric's label without a line end; was it cut short?");
    return within_limits(std::move(batch_));
  }

 private:
  void end_run() {
    for (const auto& [name, figure] : std::exchange(figures_, {})) {
      HistorySeries& series = batch_.series[{name, options_.machine}];
      if (series.points.empty()) series = {.traits = figure.traits, .likely_better = figure.better};
      const double value =
          figure.total() * unit_factor(figure.traits.unit, series.traits.unit).value_or(1);
      // The file does not say how many runs -r made. Two of this deviation give the same error.
      const Spread spread = figure.error > 0
                                ? Spread{2, std::abs(value) * figure.error * std::numbers::sqrt2}
                                : Spread{};
      series.points.push_back({when_ ? *when_ : date_for_undated(batch_.origin, options_), value,
                               &*batch_.builds.insert({options_.commit, options_.kernel, ""}).first,
                               spread});
    }
    last_interval_ = 0;
    event_.clear();
    cgroup_.clear();
  }

  const ImportOptions& options_;
  Batch batch_;
  std::optional<Moment> when_;
  std::map<std::string, StatFigure> figures_;
  double last_interval_ = 0;
  std::string event_;
  std::string cgroup_;
  std::set<std::string> uncounted_;
  std::set<std::string> unknown_;
  std::set<std::string> estimated_;
};

// Whether a cell in quotes is a number such as 1,234,567.
bool has_quoted_thousands(std::string_view line) {
  const std::vector<std::string_view> parts = split(line, '"');
  for (std::size_t i = 1; i < parts.size(); i += 2) {
    if (parts[i].find(',') != std::string_view::npos && parse_localized_number(parts[i], '.'))
      return true;
  }
  return false;
}

// Tells a row of -x that is cut within its metric, by perf's habits and by the rows before it.
class MetricEndings {
 public:
  // `ended` says that the row has a line end.
  void check(const PerfStatLine& row, bool ended, bool may_be_trimmed) {
    using enum PerfStatLine::Ending;
    const bool lost_cells = row.ending == kBeforeValue && had_metric_cells_ && !may_be_trimmed;
    bool is_cut = row.ending == kInValue || (!ended && (lost_cells || row.ending == kBeforeLabel));
    if (!row.metrics.empty()) {
      const std::string& label = row.metrics.back().label;
      const auto next = labels_.lower_bound(label);
      if (!ended && (next == labels_.end() || *next != label)) {
        may_be_cut_ = true;
        is_cut = is_cut || (next != labels_.end() && next->starts_with(label));
      }
      labels_.insert(next, label);
    }
    if (is_cut) throw InputError("the row is cut short");
    had_metric_cells_ = row.ending != kBeforeValue;
  }

  // The text ends in a label that may have been longer.
  bool may_be_cut() const { return may_be_cut_; }

 private:
  // Those seen, and those that perf gives its default events.
  std::set<std::string> labels_{"/sec",
                                "CPUs utilized",
                                "G/sec",
                                "GHz",
                                "K/sec",
                                "M/sec",
                                "backend cycles idle",
                                "frontend cycles idle",
                                "insn per cycle",
                                "of all branches",
                                "of all cache refs",
                                "stalled cycles per insn",
                                "%  branch_miss_rate",
                                "CPUs  CPUs_utilized",
                                "GHz  cycles_frequency",
                                "M/sec  branch_frequency",
                                "cs/sec  cs_per_second",
                                "faults/sec  page_faults_per_second",
                                "instructions  insn_per_cycle",
                                "migrations/sec  migrations_per_second"};
  bool had_metric_cells_ = false;
  bool may_be_cut_ = false;
};

// Finds out from the lines themselves whether they are of -j or of -x, and with which separator.
class StatLines {
 public:
  std::optional<PerfStatLine> read(std::string_view line, bool may_be_first, bool ended) {
    if (line.size() > kLongestStatLine) return std::nullopt;
    if (std::optional<PerfStatLine> parsed = parse_stat_json(line)) return parsed;
    std::string plain(line);
    std::erase(plain, '"');
    std::optional<PerfStatLine> parsed = read_csv(plain, may_be_first);
    if (!parsed || !spelling_->labels.empty()) return parsed;
    // Without their quotes, they would be several cells.
    if (plain.size() < line.size() && spelling_->decimal_mark == '.' && has_quoted_thousands(line))
      throw InputError("a number has marks between its thousands; add the file as perf wrote it");
    endings_.check(*parsed, ended, trim(spelling_->separator).empty());
    return parsed;
  }

  void start_run() { spelling_.reset(); }
  bool may_be_cut() const { return endings_.may_be_cut(); }

 private:
  std::optional<PerfStatLine> read_csv(std::string_view line, bool may_be_first) {
    std::optional<PerfStatLine> parsed =
        spelling_ ? parse_stat_csv(line, *spelling_) : std::nullopt;
    if (parsed || !may_be_first || line.size() > kLongestFirstStatLine) return parsed;
    const std::optional<PerfStatSpelling> spelling = stat_spelling_of(line);
    if (!spelling) return std::nullopt;
    spelling_ = spelling;
    return spelling->labels.empty() ? parse_stat_csv(line, *spelling) : PerfStatLine();
  }

  std::optional<PerfStatSpelling> spelling_;
  MetricEndings endings_;
};

// Without what an editor or a spreadsheet puts around it.
std::string_view bare_stat_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  // As in files that were joined end to end.
  line = without_byte_order_mark(line);
  // A spreadsheet quotes the first line, and fills it up with separators.
  if (line.starts_with("\"#")) line.remove_prefix(1);
  return line;
}

}  // namespace

std::optional<Batch> import_perf_stat(std::string_view text, const std::string& origin,
                                      const ImportOptions& options) {
  StatImporter importer(origin, options);
  StatLines lines;
  bool any = false;
  bool started = false;
  std::size_t first_other = 0;
  std::size_t number = 0;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    throw_if_interrupted();
    end = std::min(text.find('\n', at), text.size());
    const std::string_view line = bare_stat_line(text.substr(at, end - at));
    ++number;
    if (line.starts_with(kStartedOn)) {
      started = true;
      importer.start_run(start_in(line));
      lines.start_run();
    }
    if (trim(line).empty() || line.starts_with('#') || trim(line) == "{}") continue;
    std::optional<PerfStatLine> parsed;
    try {
      // As --append leaves it after a run that was killed.
      if (started && line.find(kStartedOn) != std::string_view::npos)
        throw InputError("the row is cut short, and the next run starts in it");
      parsed = lines.read(line, any || at < kMostBytesBeforeStat, end < text.size());
      if (any && !parsed && end == text.size() && line.find(' ') == std::string_view::npos)
        throw InputError("the row is cut short");
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}, line {}: {}", origin, number, error.what()));
    }
    if (parsed) importer.read(*parsed);
    any = any || parsed;
    if (!parsed && first_other == 0) first_other = number;
  }
  if (started && !any && text.find("Performance counter stats") == std::string_view::npos) {
    throw InputError(origin +
                     ": has no whole row of perf stat that names its figures; add what -j wrote, "
                     "or -x without --metric-only, and not a spreadsheet's copy");
  }
  if (!any) return std::nullopt;
  return std::move(importer).finish(first_other, lines.may_be_cut());
}

}  // namespace perfrig::harness
