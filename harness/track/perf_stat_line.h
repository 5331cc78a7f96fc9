// One line of what `perf stat` or `perfrig stat` writes with -x or -j.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig::harness {

struct PerfStatMetric {
  // As perf labels it: "insn per cycle", "K/sec" or "%  tma_retiring".
  std::string label;
  // NaN where perf could not work it out.
  double value = 0;
};

struct PerfStatLine {
  // Seconds into the run, with -I. A summary has none.
  std::optional<double> interval;
  // Such as "CPU0", "S0-D0-C1" or a thread's "make-4242"; empty for all together.
  std::string scope;
  bool is_thread = false;
  // Empty on a line of metrics alone.
  std::string event;
  std::string cgroup;
  std::string unit;
  // Nothing for <not counted> and <not supported>.
  std::optional<double> count;
  // With -r: the mean's standard error, as a share of it.
  double error = 0;
  // The share of the time in which it was counting.
  double running = 1;
  std::vector<PerfStatMetric> metrics;

  // How a counter's row of -x, or that of a further metric, ends. perf always writes a cell for the
  // metric's value and one for its label.
  enum class Ending { kWhole, kBeforeValue, kInValue, kBeforeLabel };
  Ending ending = Ending::kWhole;
};

// How a file of -x is spelt. perf quotes nothing, so a separator may stand within a cell; the
// quotes of perfrig stat and of spreadsheets must be taken out of a line first.
struct PerfStatSpelling {
  std::string separator;
  char decimal_mark = '.';
  // With --metric-only, the header's labels.
  std::vector<std::string> labels{};
};

// The spelling, if `line` is a whole line of a counter, or the header of --metric-only.
std::optional<PerfStatSpelling> stat_spelling_of(std::string_view line);

// These give nothing for a line that is not perf's, and throw InputError, without the place, for
// one of perf's that cannot be read.
std::optional<PerfStatLine> parse_stat_csv(std::string_view text, const PerfStatSpelling& spelling);
std::optional<PerfStatLine> parse_stat_json(std::string_view text);

}  // namespace perfrig::harness
