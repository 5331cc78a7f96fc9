// A line of -x is: [interval] [scope [CPUs]] count unit event [cgroup] [error%] run-time running%
// metric label. It is read from its ends and from the pair of run time and share, which leaves the
// event, whatever that holds.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "harness/track/perf_stat_line.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr std::string_view kFigures = "0123456789";

std::size_t digits_leading(std::string_view text) {
  return std::min(text.find_first_not_of(kFigures), text.size());
}
std::size_t digits_trailing(std::string_view text) {
  return text.size() - (text.find_last_not_of(kFigures) + 1);
}

double decimal_value(std::string_view text) {
  std::string plain(text);
  std::ranges::replace(plain, ',', '.');
  return parse_number<double>(plain).value_or(NAN);
}

bool has_cells(std::string_view text, const std::string& separator, int count) {
  for (std::size_t at = 0; --count > 0; at += separator.size()) {
    at = text.find(separator, at);
    if (at == std::string_view::npos) return false;
  }
  return true;
}

// Takes cells, each with the separator after it, off the front of a line.
struct StatCells {
  std::string_view rest;
  const PerfStatSpelling& spelling;

  bool is_cell(std::size_t length) const {
    return length <= rest.size() && rest.substr(length).starts_with(spelling.separator);
  }

  std::string_view take(std::size_t length) {
    const std::string_view cell = rest.substr(0, length);
    rest.remove_prefix(std::min(cell.size() + spelling.separator.size(), rest.size()));
    return cell;
  }

  std::string_view take_text() { return take(rest.find(spelling.separator)); }

  // Of the number, or the words for none, that the next cell holds; else 0.
  std::size_t number_length() const {
    for (const std::string_view word : {"<not counted>", "<not supported>", "nan", "-nan", "inf"}) {
      if (rest.starts_with(word) && is_cell(word.size())) return word.size();
    }
    const std::size_t sign = rest.starts_with('-') && spelling.separator != "-" ? 1 : 0;
    const std::size_t whole = sign + digits_leading(rest.substr(sign));
    if (whole == sign) return 0;
    const std::size_t fraction = whole < rest.size() && rest[whole] == spelling.decimal_mark
                                     ? digits_leading(rest.substr(whole + 1))
                                     : 0;
    if (fraction > 0 && is_cell(whole + 1 + fraction)) return whole + 1 + fraction;
    return is_cell(whole) ? whole : 0;
  }

  void take_interval(PerfStatLine& line) {
    const std::size_t indent = std::min(rest.find_first_not_of(' '), rest.size());
    const std::string_view text = rest.substr(indent);
    const std::size_t whole = digits_leading(text);
    constexpr std::string_view kSummary = "summary";
    if (text.starts_with(kSummary) && is_cell(indent + kSummary.size())) {
      take(indent + kSummary.size());
    } else if (whole > 0 && text.substr(whole).starts_with('.') &&
               digits_leading(text.substr(whole + 1)) == 9 && is_cell(indent + whole + 10)) {
      line.interval = decimal_value(trim(take(indent + whole + 10)));
    }
  }

  // Of such as "CPU3", "N0" or "S0-D0-L3-ID0"; else 0.
  std::size_t place_length() const {
    std::size_t length = 0;
    for (std::size_t at = 0; at < rest.size(); at = length + 1) {
      const std::size_t letters =
          std::min(rest.find_first_not_of("CDILNPSU", at), rest.size()) - at;
      const std::size_t sign = rest.substr(at + letters).starts_with("-1") ? 1 : 0;
      const std::size_t digits = digits_leading(rest.substr(at + letters + sign));
      if (letters == 0 || digits == 0) break;
      length = at + letters + sign + digits;
      if (!rest.substr(length).starts_with('-')) break;
    }
    return is_cell(length) ? length : 0;
  }

  void take_scope(PerfStatLine& line) {
    if (const std::size_t length = place_length()) {
      line.scope = take(length);
      if (!line.scope.starts_with("CPU") && digits_leading(rest) > 0) take(digits_leading(rest));
      return;
    }
    if (number_length() > 0 || is_cell(0)) return;
    // A thread's name has at most 15 characters, and then comes its id.
    for (std::size_t dash = rest.find('-'); dash <= 17; dash = rest.find('-', dash + 1)) {
      const std::size_t digits = digits_leading(rest.substr(dash + 1));
      const std::size_t length = dash + 1 + digits;
      if (digits == 0 || !is_cell(length)) continue;
      line.scope = take(length);
      line.is_thread = true;
      return;
    }
  }

  void take_metric(PerfStatLine& line) {
    using enum PerfStatLine::Ending;
    const auto is_numeric = [&] {
      return !rest.empty() && rest.find_first_not_of("0123456789.,-") == std::string_view::npos;
    };
    if (!has_cells(rest, spelling.separator, 3)) line.ending = kBeforeValue;
    while (is_cell(0)) take(0);
    const std::size_t length = number_length();
    if (length == 0) {
      if (is_numeric()) line.ending = kInValue;
      return;
    }
    const double value = decimal_value(take(length));
    while (rest.ends_with(spelling.separator)) rest.remove_suffix(spelling.separator.size());
    // With a decimal mark that is also the separator, a value's end may look like a label.
    line.ending = rest.empty() ? kBeforeLabel : is_numeric() ? kInValue : kWhole;
    if (line.ending == kWhole) line.metrics.push_back({std::string(rest), value});
  }
};

// Where the share of time, such as 100.00, starts and ends, if its decimal mark is at `mark`.
std::optional<std::pair<std::size_t, std::size_t>> share_around(std::string_view line,
                                                                std::size_t mark) {
  const std::size_t whole = digits_trailing(line.substr(0, mark));
  if (whole == 0 || whole > 3 || digits_leading(line.substr(mark + 1)) != 2) return std::nullopt;
  return std::pair(mark - whole, mark + 3);
}

struct AroundTimes {
  std::string_view head;
  double running = 1;
  std::string_view tail;
};

// The line around its run time and share, if the share's decimal mark is at `mark`.
std::optional<AroundTimes> split_at_times(std::string_view line, std::size_t mark,
                                          const std::string& gap) {
  const auto share = share_around(line, mark);
  if (!share) return std::nullopt;
  std::string_view head = line.substr(0, share->first);
  const std::string_view tail = line.substr(share->second);
  if (!head.ends_with(gap) || !(tail.empty() || tail.starts_with(gap))) return std::nullopt;
  head.remove_suffix(gap.size());
  const std::size_t time = digits_trailing(head);
  head.remove_suffix(time);
  if (time == 0 || !head.ends_with(gap)) return std::nullopt;
  head.remove_suffix(gap.size());
  return AroundTimes{
      head, decimal_value(line.substr(share->first, share->second - share->first)) / 100, tail};
}

// Takes the error of -r off the end.
double take_error(std::string_view& head, const PerfStatSpelling& spelling) {
  if (head.size() < 5 || !head.ends_with('%') ||
      head.find_first_of(".,", head.size() - 4) != head.size() - 4)
    return 0;
  const std::size_t start = head.size() - 4 - digits_trailing(head.substr(0, head.size() - 4));
  const double error = decimal_value(head.substr(start, head.size() - 1 - start)) / 100;
  head = head.substr(0, start - std::min(start, spelling.separator.size()));
  return std::isfinite(error) ? error : 0;
}

// A separator between an event's slashes is its own, and so is one that names often hold.
void read_event(std::string_view text, const std::string& gap, PerfStatLine& line) {
  while (text.ends_with(gap) && gap != "/") text.remove_suffix(gap.size());
  const bool is_rare = gap.size() > 1 || gap.find_first_of(" -.:/_=") == std::string::npos;
  std::size_t end = is_rare ? text.find(gap) : std::string_view::npos;
  const std::size_t slash = text.find('/');
  if (slash < end && end != std::string_view::npos) end = text.find(gap, text.find('/', slash + 1));
  line.event = trim(text.substr(0, end));
  if (end != std::string_view::npos) line.cgroup = text.substr(end + gap.size());
}

std::optional<PerfStatLine> parse_metrics_row(StatCells cells) {
  PerfStatLine line;
  cells.take_interval(line);
  cells.take_scope(line);
  std::vector<double> values;
  while (!cells.rest.empty()) {
    const std::size_t length = cells.number_length();
    if (!cells.is_cell(length)) {
      if (values.empty() && line.scope.empty() && !line.interval) return std::nullopt;
      throw InputError("the row is cut short");
    }
    values.push_back(decimal_value(cells.take(length)));
  }
  const std::vector<std::string>& labels = cells.spelling.labels;
  // perf 7.3 adds an empty cell to the rows of a CPU.
  while (values.size() > labels.size() && std::isnan(values.back())) values.pop_back();
  if (values.size() != labels.size()) {
    throw InputError(
        fmt::format("the row has {} cells under {} labels, so no figure can be named; run perf "
                    "stat with -j, or without --metric-only",
                    values.size(), labels.size()));
  }
  for (std::size_t i = 0; i < values.size(); ++i) line.metrics.push_back({labels[i], values[i]});
  return line;
}

// Each label ends with the separator.
std::optional<PerfStatSpelling> metrics_header_spelling(std::string_view line) {
  const auto has = [&](const char* words) { return line.find(words) != std::string_view::npos; };
  if (!has("%  ") && !has("tma_") && !has("insn per cycle") && !has("insn_per_cycle") &&
      !has(" of all ") && !has("CPUs utilized") && !has("CPUs_utilized")) {
    return std::nullopt;
  }
  const std::size_t gap = line.find_last_not_of(",;:|\t @!#") + 1;
  PerfStatSpelling spelling{std::string(line.substr(gap))};
  if (trim(spelling.separator).empty() && spelling.separator != "\t") return std::nullopt;
  if (digits_leading(trim(line)) > 0 ||
      line.find(spelling.separator + spelling.separator) != std::string_view::npos)
    return std::nullopt;
  for (StatCells cells{line, spelling}; !cells.rest.empty();) {
    const std::string label(trim(cells.take_text()));
    constexpr std::array kPlaces{"time",    "cpu",   "cpus", "ctrs", "counters", "socket", "die",
                                 "cluster", "cache", "core", "node", "comm-pid", ""};
    if (std::ranges::count(kPlaces, label) == 0) spelling.labels.push_back(label);
  }
  return spelling;
}

std::optional<PerfStatLine> parse_around(std::string_view text, const AroundTimes& parts,
                                         const PerfStatSpelling& spelling) {
  PerfStatLine line{.running = parts.running};
  std::string_view head = parts.head;
  line.error = take_error(head, spelling);
  // With the separator after it.
  StatCells cells{text.substr(0, head.size() + spelling.separator.size()), spelling};
  cells.take_interval(line);
  cells.take_scope(line);
  if (const std::size_t length = cells.number_length()) {
    if (const double count = decimal_value(cells.take(length)); std::isfinite(count))
      line.count = count;
    line.unit = trim(cells.take_text());
    if (cells.rest.size() <= spelling.separator.size() || parse_number<double>(line.unit))
      return std::nullopt;
    read_event(cells.rest.substr(0, cells.rest.size() - spelling.separator.size()),
               spelling.separator, line);
  } else if (!cells.is_cell(0)) {
    return std::nullopt;
  }
  StatCells{parts.tail, spelling}.take_metric(line);
  return line;
}

// A count of CPUs and a time can look like the pair too, but have no event before them.
std::optional<PerfStatLine> parse_counter(std::string_view text, const PerfStatSpelling& spelling) {
  int tries = 4;
  for (std::size_t mark = 0; mark < text.size() && tries > 0; ++mark) {
    const auto parts = text[mark] == spelling.decimal_mark
                           ? split_at_times(text, mark, spelling.separator)
                           : std::nullopt;
    if (!parts) continue;
    if (std::optional<PerfStatLine> line = parse_around(text, *parts, spelling)) return line;
    --tries;
  }
  return std::nullopt;
}

}  // namespace

std::optional<PerfStatSpelling> stat_spelling_of(std::string_view line) {
  constexpr std::size_t kLongestSeparator = 16;
  int tries = 16;
  for (std::size_t mark = 0; mark < line.size() && tries > 0; ++mark) {
    const auto share =
        line[mark] == '.' || line[mark] == ',' ? share_around(line, mark) : std::nullopt;
    if (!share) continue;
    // What stands between the run time and the share.
    const std::size_t start = line.substr(0, share->first).find_last_of(kFigures) + 1;
    if (start == 0 || share->first - start > kLongestSeparator) continue;
    --tries;
    PerfStatSpelling spelling{std::string(line.substr(start, share->first - start)), line[mark]};
    const std::optional<PerfStatLine> counter = parse_counter(line, spelling);
    if (counter && counter->running <= 1 &&
        std::ranges::any_of(counter->event, [](char c) { return c >= 'A'; }))
      return spelling;
  }
  return metrics_header_spelling(line);
}

std::optional<PerfStatLine> parse_stat_csv(std::string_view text,
                                           const PerfStatSpelling& spelling) {
  StatCells cells{text, spelling};
  if (!spelling.labels.empty()) return parse_metrics_row(cells);
  if (std::optional<PerfStatLine> counter = parse_counter(text, spelling)) return counter;
  PerfStatLine line;
  cells.take_interval(line);
  cells.take_scope(line);
  if (cells.rest.starts_with(spelling.separator + spelling.separator)) {
    cells.take_metric(line);
    return line;
  }
  const bool starts_as_a_row = line.interval || (!line.scope.empty() && !line.is_thread) ||
                               cells.rest.starts_with("<not ") ||
                               (cells.number_length() > 0 && spelling.separator != " " &&
                                (cells.rest.find(' ') == std::string_view::npos ||
                                 has_cells(cells.rest, spelling.separator, 6)));
  if (starts_as_a_row) throw InputError("the row is cut short, or not as perf wrote it");
  return std::nullopt;
}

}  // namespace perfrig::harness
