#include "harness/stat/options.h"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "harness/system/process.h"
#include "perfrig/counting/strategy.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using Text = const std::string&;

int whole_number(std::string_view text, int least) {
  const auto number = parse_number<int>(trim(text));
  if (number && *number >= least) return *number;
  throw InputError(fmt::format("expected a whole number from {} to {}, not '{}'", least,
                               std::numeric_limits<int>::max(), text));
}

std::size_t how_many(Text text) { return static_cast<std::size_t>(whole_number(text, 0)); }

std::chrono::milliseconds millisecond_count(Text text) {
  return std::chrono::milliseconds(whole_number(text, 0));
}

void add_task_ids(std::vector<pid_t>& ids, Text list) {
  for (const std::string_view id : split(list, ',')) ids.push_back(whole_number(id, 1));
}

void set_cpu_list(StatOptions& options, Text list) {
  options.cpus = CpuMap::parse(list);
  if (options.cpus->empty()) throw InputError("the list is empty; give one such as 0-3,8");
}

void add_event_filter(StatOptions& options, Text filter) {
  if (options.events.empty()) throw InputError("it must follow the -e that it applies to");
  std::string& all = options.events.back().filter;
  all = all.empty() ? filter : fmt::format("({}) && ({})", all, filter);
}

void set_field_separator(StatOptions& options, Text separator) {
  if (separator.empty() || separator.find_first_of("\"\n\r") != std::string::npos) {
    throw InputError("the separator may not be empty, or hold a quote or a line break");
  }
  options.separator = separator == "\\t" ? "\t" : separator;
}

std::vector<std::string> cgroup_names(Text list) {
  const std::vector<std::string_view> names = split(list, ',');
  if (std::ranges::all_of(names, &std::string_view::empty)) throw InputError("name a cgroup");
  return {names.begin(), names.end()};
}

void set_cgroups(StatOptions& options, Text list) {
  if (options.events.empty() || !options.events.back().cgroups.empty()) {
    throw InputError("it must follow the -e that it applies to");
  }
  options.events.back().cgroups = cgroup_names(list);
}

void set_delay(StatOptions& options, Text text) {
  const int delay = whole_number(text, -1);
  options.delay = delay < 0 ? std::nullopt : std::optional(std::chrono::milliseconds(delay));
}

void set_cache_level(StatOptions& options, Text level) {
  options.breakdown = StatBreakdown::kCache;
  options.cache_level.reset();
  if (level.empty()) return;
  if (level.size() != 2 || to_lower(level)[0] != 'l' || level[1] < '1' || level[1] > '4') {
    throw InputError(fmt::format("expected a level from L1 to L4, not '{}'", level));
  }
  options.cache_level = level[1] - '0';
}

template <StatLevels Levels>
void set_levels(StatOptions& options, Text) {
  if (options.levels != StatLevels::kAll && options.levels != Levels) {
    throw InputError("--all-user and --all-kernel exclude each other");
  }
  options.levels = Levels;
}

void refuse_bpf(StatOptions&, Text) {
  throw InputError("perfrig stat has no BPF counters; use perf stat for them");
}

void set_topdown_level(StatOptions& options, std::size_t level) {
  options.topdown_level = std::max<std::size_t>(level, 1);
  options.metric_only = true;
}

template <auto Field, auto Value = true>
void set_flag(StatOptions& options, Text) {
  options.*Field = Value;
}

template <auto Field, auto Convert>
void set_converted(StatOptions& options, Text text) {
  options.*Field = Convert(text);
}

template <StatBreakdown Breakdown>
constexpr auto kSetBreakdown = set_flag<&StatOptions::breakdown, Breakdown>;

struct OptionRule {
  // 0 if it has no short form.
  char letter;
  const char* name;
  // Empty for a flag, and in brackets if it may be left out.
  std::string_view value;
  // Empty for an option of perf's that is known only to be refused.
  std::string_view help;
  void (*apply)(StatOptions&, Text);
  // An abbreviation that named just one of the first options goes on naming it.
  bool came_later = false;
  // The values that it takes, for the help to list.
  std::vector<std::string> (*choices)() = nullptr;
};

constexpr bool kLater = true;

constexpr auto kOptionRules = std::to_array<OptionRule>({
    {'e', "event", "EVENTS", "Events to count; may be repeated",
     [](StatOptions& o, Text text) { o.events.push_back({.text = text}); }},
    {0, "filter", "FILTER", "A filter for the tracepoints of the -e before it", add_event_filter},
    {'G', "cgroup", "NAMES", "Count the events before it in these cgroups; needs -a or -C",
     set_cgroups, kLater},
    {0, "for-each-cgroup", "NAMES", "Count every event in each of these cgroups, or patterns",
     set_converted<&StatOptions::each_cgroup, cgroup_names>, kLater},
    {0, "cputype", "TYPE", "On a hybrid machine, count on this kind of core alone",
     [](StatOptions& o, Text text) { o.core_type = text; }, kLater},
    {0, "all-user", "", "Count user space alone", set_levels<StatLevels::kUser>, kLater},
    {0, "all-kernel", "", "Count the kernel alone", set_levels<StatLevels::kKernel>, kLater},
    {'M', "metrics", "NAMES", "Metrics or groups of them; may be repeated",
     [](StatOptions& o, Text text) { o.metrics.push_back(text); }},
    {0, "metrics-file", "PATH",
     "perf's JSON metrics and events: a file, a model's folder or pmu-events",
     [](StatOptions& o, Text text) { o.metrics_file = text; }},
    {0, "topdown", "", "Print the top-down metrics of level 1, as by --metric-only",
     [](StatOptions& o, Text) { set_topdown_level(o, o.topdown_level); }, kLater},
    {0, "td-level", "N", "The same for level N",
     [](StatOptions& o, Text text) { set_topdown_level(o, how_many(text)); }, kLater},
    {'d', "detailed", "", "Add cache events; up to three times",
     [](StatOptions& o, Text) { ++o.detail; }},
    {'n', "null", "", "Count no default events", set_flag<&StatOptions::no_events>},
    {'a', "all-cpus", "", "Count everything on all CPUs", set_flag<&StatOptions::all_cpus>},
    {'C', "cpu", "LIST", "Count everything on these CPUs", set_cpu_list},
    {'p', "pid", "IDS", "Count these processes",
     [](StatOptions& o, Text text) { add_task_ids(o.processes, text); }},
    {'t', "tid", "IDS", "Count these threads",
     [](StatOptions& o, Text text) { add_task_ids(o.threads, text); }},
    {'i', "no-inherit", "", "Leave out the tasks' children",
     set_flag<&StatOptions::inherit, false>},
    {'D', "delay", "MS", "Start counting this long after the start; -1 waits for --control",
     set_delay},
    {0, "control", "CHANNEL", "Take enable and disable from fifo:CTL[,ACK] or fd:CTL[,ACK]",
     [](StatOptions& o, Text text) { o.control = text; }, kLater},
    {0, "pre", "COMMAND", "Run this shell command before each run",
     [](StatOptions& o, Text text) { o.before_run = text; }, kLater},
    {0, "post", "COMMAND", "Run this one after each run",
     [](StatOptions& o, Text text) { o.after_run = text; }, kLater},
    {0, "timeout", "MS", "Stop after this long, and end the command",
     set_converted<&StatOptions::timeout, millisecond_count>},
    {'r', "repeat", "N", "Run N times and print the mean; 0 prints runs until interrupted",
     set_converted<&StatOptions::runs, how_many>},
    {0, "table", "", "With -r, print each run's time too", set_flag<&StatOptions::table>, kLater},
    {'I', "interval-print", "MS", "Print the counts of each interval",
     set_converted<&StatOptions::interval, millisecond_count>},
    {0, "interval-count", "N", "Stop after N intervals",
     set_converted<&StatOptions::interval_count, how_many>},
    {0, "summary", "", "Print the total after the intervals", set_flag<&StatOptions::summary>},
    {0, "no-csv-summary", "", "Leave 'summary' out of the total's CSV rows",
     set_flag<&StatOptions::summary_column, false>},
    {'A', "no-aggr", "", "A row for each CPU", kSetBreakdown<StatBreakdown::kCpu>},
    {0, "per-thread", "", "A row for each thread", kSetBreakdown<StatBreakdown::kThread>},
    {0, "per-core", "", "A row for each core", kSetBreakdown<StatBreakdown::kCore>},
    {0, "per-cluster", "", "A row for each cluster", kSetBreakdown<StatBreakdown::kCluster>,
     kLater},
    {0, "per-cache", "[LEVEL]", "A row for each last-level cache, or with =L2 for that level's",
     set_cache_level, kLater},
    {0, "per-die", "", "A row for each die", kSetBreakdown<StatBreakdown::kDie>},
    {0, "per-socket", "", "A row for each socket", kSetBreakdown<StatBreakdown::kSocket>},
    {0, "per-node", "", "A row for each NUMA node", kSetBreakdown<StatBreakdown::kNode>},
    {0, "no-merge", "", "A row for each numbered PMU", set_flag<&StatOptions::merge_pmus, false>},
    {0, "metric-only", "", "Print only metrics, one column each",
     set_flag<&StatOptions::metric_only>},
    {0, "hide-zero-events", "", "Leave out the rows of 0", set_flag<&StatOptions::hide_zeros>,
     kLater},
    {0, "no-scale", "", "Do not correct counts for multiplexing",
     set_flag<&StatOptions::scaling, Scaling::kNone>},
    {0, "scale", "", "Correct them, as by default",
     set_flag<&StatOptions::scaling, Scaling::kForMultiplexing>},
    {'x', "field-separator", "SEP", "Print CSV", set_field_separator},
    {'j', "json-output", "", "Print a JSON object a line", set_flag<&StatOptions::json>},
    {'B', "big-num", "", "No effect: digits are never grouped", [](StatOptions&, Text) {}},
    {0, "no-big-num", "", "No effect", [](StatOptions&, Text) {}},
    {'o', "output", "PATH", "Print to this file, not to standard error",
     [](StatOptions& o, Text text) { o.output = text == "-" ? "" : text; }},
    {0, "append", "", "Keep what the file holds", set_flag<&StatOptions::append>},
    {0, "log-fd", "N", "Print to this descriptor",
     [](StatOptions& o, Text text) { o.output_descriptor = whole_number(text, 0); }},
    {'q', "quiet", "", "Print no counts", set_flag<&StatOptions::quiet>, kLater},
    {'v', "verbose", "", "Say why each event without a count has none",
     set_flag<&StatOptions::verbose>},
    {0, "strategy", "NAME", "How to count",
     [](StatOptions& o, Text text) { o.counting.strategy = find_strategy(text).name; }, !kLater,
     strategy_names},
    {0, "no-merge-groups", "", "Put no events into hidden groups",
     [](StatOptions& o, Text) { o.counting.merge_groups = false; }},
    {'h', "help", "", "Print this help", set_flag<&StatOptions::help>},
    {0, "bpf-counters", "", "", refuse_bpf, kLater},
    {'b', "bpf-prog", "ID", "", refuse_bpf, kLater},
    {0, "bpf-attr-map", "PATH", "", refuse_bpf, kLater},
});

// What getopt_long() returns for a rule.
int option_code(const OptionRule& rule) {
  constexpr int kPastLetters = 256;
  return rule.letter != 0 ? rule.letter : kPastLetters + static_cast<int>(&rule - &kOptionRules[0]);
}

const OptionRule* rule_of_code(int code) {
  const auto* rule = std::find_if(kOptionRules.begin(), kOptionRules.end(),
                                  [&](const OptionRule& r) { return option_code(r) == code; });
  return rule == kOptionRules.end() ? nullptr : rule;
}

std::string option_spelling(const OptionRule& rule) {
  return rule.letter != 0 ? fmt::format("-{}, --{}", rule.letter, rule.name)
                          : fmt::format("--{}", rule.name);
}

option long_option(const char* name, const OptionRule& rule) {
  const int value = rule.value.empty()            ? no_argument
                    : rule.value.starts_with('[') ? optional_argument
                                                  : required_argument;
  return {name, value, nullptr, option_code(rule)};
}

// Each abbreviation among the arguments that fits just one of the first options, with that option.
std::vector<std::pair<std::string, const OptionRule*>> old_abbreviations(
    const std::vector<std::string>& arguments) {
  std::vector<std::pair<std::string, const OptionRule*>> found;
  for (const std::string& word : arguments) {
    if (!word.starts_with("--")) continue;
    const std::string start = word.substr(0, word.find('=')).substr(2);
    const auto fits = [&](const OptionRule& rule) {
      return !rule.came_later && std::string_view(rule.name).starts_with(start);
    };
    if (std::ranges::count_if(kOptionRules, fits) == 1) {
      found.emplace_back(start, std::ranges::find_if(kOptionRules, fits));
    }
  }
  return found;
}

// A program of such a name is still counted if it follows "--".
void refuse_subcommand(std::string_view word) {
  if (word != "record" && word != "report") return;
  throw InputError(
      fmt::format("perfrig stat has no '{0}', and keeps no recordings; use -x or -j with -o. To "
                  "count a program "
                  "named {0}, put -- before it",
                  word));
}

[[noreturn]] void refuse_option(int code, std::string_view word) {
  if (const OptionRule* rule = rule_of_code(code)) {
    throw InputError(option_spelling(*rule) +
                     (rule->value.empty() ? ": takes no value" : ": needs a value"));
  }
  std::vector<std::string> known;
  known.reserve(kOptionRules.size());
  for (const OptionRule& rule : kOptionRules) known.push_back(fmt::format("--{}", rule.name));
  const std::string name = code != 0 ? fmt::format("-{}", static_cast<char>(code))
                                     : std::string(word.substr(0, word.find('=')));
  const std::string advice = suggest(name, known);
  throw InputError(fmt::format("unknown or ambiguous option '{}'{}", name,
                               advice.empty() ? "; see 'perfrig stat --help'" : advice));
}

void refuse_contradictions(const StatOptions& options) {
  const auto refuse_if = [](bool wrong, const char* message) {
    if (wrong) throw InputError(message);
  };
  const bool intervals = options.interval.count() > 0;
  const bool timed = options.timeout.count() > 0;
  refuse_if(options.json && !options.separator.empty(), "-x and -j are two formats; choose one");
  refuse_if(options.output_descriptor && !options.output.empty(),
            "-o and --log-fd are two destinations; choose one");
  refuse_if(options.interval_count > 0 && !intervals, "--interval-count needs -I");
  refuse_if(timed && intervals, "--timeout does not go with -I; use --interval-count");
  refuse_if(options.table && options.runs < 2, "--table needs -r with two runs or more");
  refuse_if(!options.each_cgroup.empty() && std::ranges::any_of(options.events,
                                                                [](const StatEventOption& option) {
                                                                  return !option.cgroups.empty();
                                                                }),
            "-G does not go with --for-each-cgroup");
  refuse_if(options.runs != 1 && options.workload.empty() && !timed && options.interval_count == 0,
            "-r needs a command, --timeout or --interval-count, to end each run");
}

}  // namespace

// perf's options follow getopt's rules, which differ from CLI11's in what a value may look like and
// where the command starts.
StatOptions parse_stat_options(std::vector<std::string> arguments) {
  std::string letters = "+";
  std::vector<option> names;
  for (const OptionRule& rule : kOptionRules) {
    if (rule.letter != 0) letters.append(1, rule.letter).append(rule.value.empty() ? "" : ":");
    names.push_back(long_option(rule.name, rule));
  }
  const auto abbreviations = old_abbreviations(arguments);
  for (const auto& [start, rule] : abbreviations)
    names.push_back(long_option(start.c_str(), *rule));
  names.emplace_back();
  arguments.insert(arguments.begin(), "stat");
  const std::vector<char*> argv = null_terminated(arguments);

  StatOptions options;
  optind = 0;
  opterr = 0;
  const int count = static_cast<int>(arguments.size());
  for (int code = 0;
       (code = ::getopt_long(count, argv.data(), letters.c_str(), names.data(), nullptr)) != -1;) {
    const OptionRule* rule = rule_of_code(code);
    if (rule == nullptr) refuse_option(optopt, arguments[static_cast<std::size_t>(optind - 1)]);
    try {
      rule->apply(options, optarg == nullptr ? "" : optarg);
    } catch (const InputError& error) {
      throw InputError(option_spelling(*rule) + ": " + error.what());
    }
  }
  options.workload.assign(arguments.begin() + optind, arguments.end());
  if (!options.workload.empty() && arguments[static_cast<std::size_t>(optind - 1)] != "--") {
    refuse_subcommand(options.workload.front());
  }
  // A command of --control may name one event, which a hidden group would not let go.
  if (!options.control.empty()) options.counting.merge_groups = false;
  refuse_contradictions(options);
  return options;
}

std::vector<StatOptionHelp> stat_option_help() {
  std::vector<StatOptionHelp> options;
  options.reserve(kOptionRules.size());
  for (const OptionRule& rule : kOptionRules) {
    if (rule.help.empty()) continue;
    std::string help(rule.help);
    if (rule.choices != nullptr) help += ": " + join(rule.choices(), ", ");
    options.push_back({option_spelling(rule), std::string(rule.value), std::move(help)});
  }
  return options;
}

}  // namespace perfrig::harness
