#include "harness/track/benchmark_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <vector>

#include "harness/system/csv.h"
#include "harness/system/moment.h"
#include "harness/system/unicode.h"
#include "harness/track/cell_formats.h"
#include "harness/track/units.h"
#include "perfrig/support/error.h"
#include "perfrig/support/json.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

using Words = std::span<const std::string_view>;

constexpr std::size_t kLongestTableLine = 64'000;
constexpr std::size_t kLongestPreamble = 100'000;
constexpr std::string_view kRunOn = "Run on (";
constexpr const char* kAnotherRun =
    "the output of another run starts here; give each a file of its own";

// The document, held to the limit of the JSON that it stands for.
class BenchmarkRows {
 public:
  explicit BenchmarkRows(const std::string& origin) : origin_(origin) {}

  void add(nlohmann::json row) {
    values_ += row.size() + 1;
    if (values_ > kMostJsonValues) {
      throw InputError(fmt::format("{}: holds more than the limit of {} values; split it", origin_,
                                   kMostJsonValues));
    }
    document["benchmarks"].push_back(std::move(row));
  }

  nlohmann::json document{{"benchmarks", nlohmann::json::array()}};

 private:
  const std::string& origin_;
  std::size_t values_ = 0;
};

bool ends_in_a_digit(std::string_view text) {
  return !text.empty() && text.back() >= '0' && text.back() <= '9';
}

std::string without_colours(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find("\x1b[")) != std::string_view::npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;", at + 2), text.size() - 1) +
                       1);
  }
  return plain += text;
}

bool is_table_header(Words line) {
  return line.size() >= 4 && line[0] == "Benchmark" && line[1].starts_with("Time") &&
         line[2].starts_with("CPU") && line[3] == "Iterations";
}

// A spreadsheet fills a line up with separators, and may put it in quotes.
std::string as_first_printed(std::string_view line) {
  std::string text = with_plain_spaces(line.substr(0, line.find_last_not_of(",;|\t\r\" ") + 1));
  std::erase(text, '"');
  return text;
}

// The lines above the table, which go to standard error unless all goes to a file.
nlohmann::json context_in(std::string_view preamble) {
  nlohmann::json context = nlohmann::json::object();
  std::string previous;
  // A program may have printed much before them.
  preamble.remove_prefix(preamble.size() - std::min(preamble.size(), kLongestPreamble));
  for (const std::string_view saved : split(preamble, '\n')) {
    const std::string plain = as_first_printed(saved);
    const std::string_view line = plain;
    if (line.empty()) continue;
    const std::vector<std::string_view> word = words(line);
    const auto read_date = [&] {
      if (parse_moment(previous)) context["date"] = trim(previous);
    };
    if (line.starts_with("Running ") && parse_moment(previous)) {
      read_date();
      context["executable"] = trim(line.substr(line.find(' ')));
    } else if (line.starts_with(kRunOn) && word.size() > 3) {
      read_date();
      context["num_cpus"] = word[2].substr(1);
    } else if (word.size() >= 4 && word[0].size() == 2 && word[0][0] == 'L' && word[3] == "KiB") {
      context["caches"].push_back({{"level", word[0].substr(1)},
                                   {"type", word[1]},
                                   {"size", parse_number<double>(word[2]).value_or(0) * 1024}});
    } else if (!word.empty() && (word[0] == "commit:" || word[0] == "kernel:" ||
                                 word[0] == "perf:" || word[0] == "machine_key:")) {
      context[std::string(word[0].substr(0, word[0].size() - 1))] =
          trim(line.substr(line.find(':') + 1));
    }
    previous = line;
  }
  return context;
}

// A counter of the console, such as 1.5k, 15.6Gi/s or 28.2us.
bool read_counter(nlohmann::json& row, const std::string& name, std::string_view text) {
  const bool rate = text.ends_with("/s");
  text.remove_suffix(rate ? 2 : text.ends_with('s') || text.ends_with('%') ? 1 : 0);
  // Before 1.8, the library's kilobyte is 1024 bytes without saying so.
  const bool binary = text.ends_with('i') || name == "bytes_per_second";
  if (text.ends_with('i')) text.remove_suffix(1);
  std::optional<double> value = parse_number<double>(text);
  if (!value && !text.empty()) {
    constexpr std::string_view kPrefixes = "yzafpnum kMGTPEZY";
    const std::size_t place = kPrefixes.find(text.back() == 'K' ? 'k' : text.back());
    value = place == std::string_view::npos ? std::nullopt
                                            : parse_number<double>(text.substr(0, text.size() - 1));
    if (value) *value *= std::pow(binary ? 1024 : 1000, static_cast<int>(place) - 8);
  }
  if (!value || row.contains(name)) return false;
  row[name] = *value;
  if (rate) row[kRateFields][name] = true;
  return true;
}

class ConsoleTable {
 public:
  explicit ConsoleTable(const std::string& origin) : origin_(origin) {}

  // Nothing for a line that is no row, such as the benchmark's own output.
  std::optional<nlohmann::json> read(std::string_view line, std::size_t number, bool ended) {
    if (line.size() > kLongestTableLine) return std::nullopt;
    const std::vector<std::string_view> word = words(line);
    if (is_table_header(word)) {
      columns_.assign(word.begin() + 4, word.end());
      std::erase(columns_, "UserCounters...");
      return std::nullopt;
    }
    if (std::optional<nlohmann::json> row = failure_in(line)) return row;
    for (std::size_t i = 1; i + 1 < word.size(); ++i) {
      const std::string_view name =
          trim(line.substr(0, static_cast<std::size_t>(word[i].data() - line.data())));
      if (!parse_number<double>(word[i])) continue;
      if (name.ends_with("_BigO") || name.ends_with("_RMS") || word[i + 1] == "%")
        return aggregate_named(name);
      if (!nanoseconds_in(word[i + 1])) continue;
      const Words cells = Words(word).subspan(i);
      const bool timed = cells.size() >= 5 && parse_number<double>(cells[2]) &&
                         cells[3] == cells[1] && parse_number<std::uint64_t>(cells[4]);
      if (!timed && !ended) refuse(number);
      if (!timed) continue;
      nlohmann::json row = row_of(name, cells, number, ended);
      if (!ended && is_cut(row, cells.subspan(5))) refuse(number);
      above_ = row;
      return row;
    }
    return std::nullopt;
  }

 private:
  // Of a last row without a line end, as far as the row above can tell. One benchmark has the same
  // counters for each of its arguments.
  bool is_cut(const nlohmann::json& row, Words counters) const {
    const std::string_view last = counters.empty() ? "" : counters.back();
    const bool is_counter = !columns_.empty() || last.find('=') != std::string_view::npos;
    if (is_counter && (last.ends_with('=') || last.ends_with('/') || last.ends_with('.')))
      return true;
    const auto family = [](const nlohmann::json& of) {
      const std::string name = of.value("name", "");
      return name.substr(0, name.find('/'));
    };
    const auto is_rate = [](const nlohmann::json& of, const std::string& counter) {
      return of.contains(kRateFields) && of[kRateFields].contains(counter);
    };
    for (const auto& [field, value] : above_.items()) {
      if (!row.contains(field)) {
        if (family(row) == family(above_) || (!last.empty() && field.starts_with(last)))
          return true;
      } else if (is_rate(above_, field) && !is_rate(row, field)) {
        return true;
      } else if (value.is_number() && row[field].is_number() && ends_in_a_digit(last) &&
                 last.starts_with(field + "=") && family(row) == family(above_)) {
        // It has lost its k, or two digits.
        if (row[field].get<double>() * 100 <= value.get<double>() && value != 0) return true;
      }
    }
    return false;
  }

  [[noreturn]] void refuse(std::size_t number) const {
    throw InputError(
        fmt::format("{}, line {}: the row is cut short; remove it, or run the benchmark again",
                    origin_, number));
  }

  static std::optional<nlohmann::json> aggregate_named(std::string_view name) {
    const std::size_t mark = name.rfind('_');
    if (mark == std::string_view::npos) return std::nullopt;
    return nlohmann::json{
        {"name", name}, {"aggregate_name", "statistic"}, {"run_name", name.substr(0, mark)}};
  }

  static std::optional<nlohmann::json> failure_in(std::string_view line) {
    for (const auto& [mark, flag, field] :
         {std::array{" ERROR OCCURRED: ", "error_occurred", "error_message"},
          std::array{" SKIPPED: ", "skipped", "skip_message"}}) {
      const std::size_t at = line.find(mark);
      if (at == std::string_view::npos || trim(line.substr(0, at)).empty()) continue;
      return nlohmann::json{{"name", trim(line.substr(0, at))},
                            {flag, true},
                            {field, trim(line.substr(line.find(": ", at) + 1))}};
    }
    return std::nullopt;
  }

  nlohmann::json row_of(std::string_view name, Words cells, std::size_t number, bool ended) const {
    const auto time = [](std::string_view cell) {
      const double value = *parse_number<double>(cell);
      return value == 0 ? nlohmann::json() : nlohmann::json(value);
    };
    nlohmann::json row{{"name", name},
                       {"real_time", time(cells[0])},
                       {"cpu_time", time(cells[2])},
                       {"time_unit", cells[1]},
                       {"iterations", cells[4]}};
    const Words rest = cells.subspan(5);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (i < rest.size() && read_counter(row, columns_[i], rest[i])) continue;
      if (!ended) refuse(number);
      throw InputError(
          fmt::format("{}, line {}: the row has no figure under {}; use --benchmark_format=json",
                      origin_, number, quote_input(columns_[i])));
    }
    // A counter's name may have spaces. What follows the last counter is the label.
    const char* start = nullptr;
    for (const std::string_view cell : columns_.empty() ? rest : Words()) {
      if (start == nullptr) start = cell.data();
      const std::size_t equals = cell.rfind('=');
      if (equals == std::string_view::npos) continue;
      const std::string counter(start, cell.data() + equals);
      if (counter.find_first_of("\",;") != std::string::npos ||
          !read_counter(row, counter, cell.substr(equals + 1)))
        break;
      start = nullptr;
    }
    for (const char* rate : {"bytes_per_second", "items_per_second"}) {
      if (row.contains(rate) && !ended && !row[kRateFields].contains(rate)) refuse(number);
    }
    return row;
  }

  const std::string& origin_;
  // The counters' titles, if the table has a column for each.
  std::vector<std::string> columns_;
  nlohmann::json above_ = nlohmann::json::object();
};

std::optional<nlohmann::json> console_document(std::string_view text, const std::string& origin) {
  if (text.find("Iterations") == std::string_view::npos) return std::nullopt;
  const std::string plain = without_colours(text);
  ConsoleTable table(origin);
  std::optional<BenchmarkRows> rows;
  std::size_t number = 0;
  for (std::size_t at = 0, end = 0; at < plain.size(); at = end + 1) {
    end = std::min(plain.find('\n', at), plain.size());
    const std::string_view line = std::string_view(plain).substr(at, end - at);
    const auto is_header = [&] {
      return is_table_header(words(line.substr(0, kLongestTableLine)));
    };
    ++number;
    if (!rows && is_header()) {
      rows.emplace(origin).document["context"] = context_in(std::string_view(plain).substr(0, at));
    }
    if (!rows) continue;
    if (line.starts_with(kRunOn)) {
      throw InputError(fmt::format("{}, line {}: {}", origin, number, kAnotherRun));
    }
    const bool ended = end < plain.size();
    if (auto row = table.read(line, number, ended)) {
      constexpr std::size_t kFieldsWithoutCounters = 5;
      if (!ended && ends_in_a_digit(line) && row->size() > kFieldsWithoutCounters)
        rows->document[kEndsInAFigure] = true;
      rows->add(std::move(*row));
    } else if (line.find_first_not_of("- \r") != std::string_view::npos && !is_header()) {
      rows->document[kOtherLines] = true;
    }
  }
  return rows ? std::optional(std::move(rows->document)) : std::nullopt;
}

nlohmann::json csv_row(const CsvReader& rows, const std::vector<std::string>& titles,
                       const std::vector<std::string>& required, std::set<std::string>& remarks) {
  static const std::set<std::string> kTextFields = {"name", "time_unit", "label", "error_occurred",
                                                    "error_message"};
  nlohmann::json row = nlohmann::json::object();
  for (std::size_t i = 0; i < std::min(titles.size(), rows.cells().size()); ++i) {
    const std::string& cell = rows.cells()[i];
    const std::string lower = to_lower(titles[i]);
    const bool is_text = kTextFields.contains(lower);
    if (cell.empty()) continue;
    std::optional<double> value = parse_number<double>(cell);
    if (!value && rows.separator() != ',') value = parse_localized_number(cell, ',');
    const bool is_own = std::ranges::count(required, lower) > 0 || lower == "bytes_per_second" ||
                        lower == "items_per_second";
    // A column of somebody's remarks.
    if (!is_text && !is_own && !value) {
      remarks.insert(titles[i]);
      continue;
    }
    if (!is_text && !value)
      rows.refuse(fmt::format("{} is {}, not a number", titles[i], quote_input(cell)));
    row[is_text || is_own ? lower : titles[i]] =
        is_text ? nlohmann::json(cell) : nlohmann::json(*value);
  }
  return row;
}

nlohmann::json csv_document(std::string_view text, const std::string& origin,
                            const std::vector<std::string>& required) {
  CsvReader rows(text, origin, required, required.size());
  const std::vector<std::string> titles = rows.titles();
  BenchmarkRows read(origin);
  nlohmann::json& document = read.document;
  std::set<std::string> remarks;
  while (rows.next()) {
    if (!document.contains("context")) {
      document["context"] = context_in(
          text.substr(0, static_cast<std::size_t>(rows.row_text().data() - text.data())));
    }
    if (rows.cells()[0].starts_with(kRunOn)) rows.refuse(kAnotherRun);
    // The benchmark's own output, which a spreadsheet fills up. A row's name is in quotes.
    const bool is_short = rows.width() < titles.size();
    if (is_short ? !rows.row_text().starts_with('"') && !parse_number<double>(rows[1])
                 : rows.cells().size() == 1) {
      document[kOtherLines] = true;
      continue;
    }
    nlohmann::json row = csv_row(rows, titles, required, remarks);
    // A spreadsheet writes TRUE.
    const bool failed = to_lower(row.value("error_occurred", "")) == "true";
    if (is_short && !failed) {
      rows.refuse("the row is cut short; remove it, or run the benchmark again");
    }
    if (failed) row["error_occurred"] = true;
    // A skipped benchmark has a message, and no error.
    if (row.contains("error_message") && !failed)
      row.update({{"skipped", true}, {"skip_message", row["error_message"]}});
    if (!rows.ends_line() && ends_in_a_digit(rows.row_text())) document[kEndsInAFigure] = true;
    read.add(std::move(row));
  }
  if (!document.contains("context")) document["context"] = context_in(text);
  document[kOtherCells] = remarks;
  return std::move(read.document);
}

// Only its name marks a row as an aggregate here, and a benchmark's own may end in "_mean".
void mark_iterations(nlohmann::json& rows) {
  std::set<std::string> names;
  for (const nlohmann::json& row : rows) names.insert(row.value("name", ""));
  for (nlohmann::json& row : rows) {
    const std::string name = row.value("name", "");
    const std::string stem = name.substr(0, name.rfind('_'));
    if ((name.ends_with("_mean") || name.ends_with("_median")) && !names.contains(stem + "_stddev"))
      row["run_type"] = "iteration";
  }
}

}  // namespace

std::optional<nlohmann::json> benchmark_document(std::string_view text, const std::string& origin) {
  const std::vector<std::string> required = {"name", "iterations", "real_time", "cpu_time"};
  std::optional<nlohmann::json> document = has_csv_header(text, required)
                                               ? std::optional(csv_document(text, origin, required))
                                               : console_document(text, origin);
  if (document) mark_iterations((*document)["benchmarks"]);
  return document;
}

}  // namespace perfrig::harness
