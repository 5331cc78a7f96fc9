// hyperfine's JSON and CSV. A command gives its median time and its mean CPU time.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "harness/statistics/robust.h"
#include "harness/system/csv.h"
#include "harness/system/unicode.h"
#include "harness/track/cell_formats.h"
#include "harness/track/import.h"
#include "perfrig/support/error.h"
#include "perfrig/support/json.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::optional<double> number_field(const nlohmann::json& result, const char* field) {
  if (!result.contains(field) || !result[field].is_number()) return std::nullopt;
  return result[field].get<double>();
}

std::vector<double> numbers_field(const nlohmann::json& result, const char* field) {
  std::vector<double> numbers;
  for (const nlohmann::json& item : result.value(field, nlohmann::json::array())) {
    if (item.is_number()) numbers.push_back(item.get<double>());
  }
  return numbers;
}

// The CSV does not say how many runs there were, and with a deviation they were two at least.
Spread time_spread(const nlohmann::json& result) {
  if (result.contains("times")) return spread_of(numbers_field(result, "times"));
  const double deviation = number_field(result, "stddev").value_or(0);
  return deviation > 0 ? Spread{2, deviation} : Spread{};
}

// One command may run for each value of a parameter that only its preparation uses.
std::vector<std::string> command_names(const nlohmann::json& results, const std::string& origin) {
  std::vector<std::string> names;
  std::map<std::string, int> uses;
  for (const nlohmann::json& result : results) {
    if (!result.contains("command") || !result["command"].is_string() ||
        trim(result["command"].get_ref<const std::string&>()).empty() ||
        !(number_field(result, "median") || number_field(result, "mean"))) {
      throw InputError(fmt::format("{}: results[{}] lacks a command, or a mean that is a number",
                                   origin, names.size()));
    }
    ++uses[names.emplace_back(with_plain_spaces(result["command"].get<std::string>()))];
  }
  std::map<std::string, int> seen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (uses[names[i]] > 1 && results[i].contains("parameters")) {
      for (const auto& [name, value] : results[i]["parameters"].items()) {
        names[i] += fmt::format(" ({}={})", name,
                                value.is_string() ? value.get<std::string>() : value.dump());
      }
    }
    if (const int number = ++seen[names[i]]; number > 1) names[i] += fmt::format(" #{}", number);
  }
  return names;
}

// On standard output, its report for people stands around its CSV. Those lines become empty, which
// keeps the place of a mistake true.
std::string without_hyperfines_report(std::string_view text) {
  if (text.find("Benchmark 1: ") == std::string_view::npos) return std::string(text);
  std::string rest;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find('\n', at), text.size());
    const std::string_view line = text.substr(at, end - at);
    constexpr std::string_view kLead = "Benchmark ";
    const bool is_title =
        line.starts_with(kLead) &&
        parse_number<int>(line.substr(kLead.size(), line.find(": ") - kLead.size()));
    if (!is_title && !line.starts_with("  ") && trim(line) != "Summary") rest += line;
    rest += '\n';
  }
  return rest;
}

}  // namespace

bool are_hyperfines_drafts(const std::vector<std::string_view>& documents,
                           const std::string& origin) {
  nlohmann::json earlier = nlohmann::json::array();
  for (const std::string_view text : documents) {
    nlohmann::json results = parse_json(text, origin).value("results", nlohmann::json());
    if (!results.is_array() || results.size() < earlier.size() ||
        !std::equal(earlier.begin(), earlier.end(), results.begin()))
      return false;
    earlier = std::move(results);
  }
  return true;
}

Batch import_hyperfine(const nlohmann::json& document, const std::string& origin,
                       const ImportOptions& options) {
  const nlohmann::json& results = document["results"];
  limit_series(results.size(), origin);
  std::vector<std::string> names = command_names(results, origin);
  if (options.lone_command_unnamed && names.size() == 1) names[0] = "command";
  const Moment when = date_for_undated(origin, options);
  Batch batch;
  batch.origin = origin;
  const Build* build = &*batch.builds.insert({options.commit, options.kernel, ""}).first;
  std::vector<std::string> failed;
  std::vector<std::string> killed;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const nlohmann::json& result = results[i];
    const auto add = [&](const char* figure, const char* unit, double value, Spread spread) {
      batch.series[{names[i] + " " + figure, options.machine}] = {
          .traits = {.unit = unit, .exact = false},
          .points = {{when, value, build, spread}},
          .likely_better = Better::kLower};
    };
    const nlohmann::json statuses = result.value("exit_codes", nlohmann::json::array());
    // hyperfine writes 128 and the signal's number, as a shell does, or else null.
    const auto is_signal = [](const nlohmann::json& it) {
      return !it.is_number() || it.get<double>() > 128;
    };
    if (std::ranges::any_of(statuses, is_signal)) {
      killed.push_back(names[i]);
      batch.gaps.push_back({{names[i] + " ", options.machine}, when, Gap::Of::kBenchmark});
      continue;
    }
    if (std::ranges::any_of(statuses, [](const nlohmann::json& it) { return it != 0; }))
      failed.push_back(names[i]);
    const std::optional<double> middle = number_field(result, "median");
    add("real_time", "s", middle ? *middle : *number_field(result, "mean"), time_spread(result));
    if (const std::optional<double> user = number_field(result, "user")) {
      add("cpu_time", "s", *user + number_field(result, "system").value_or(0), {});
    }
    if (const std::vector<double> bytes = numbers_field(result, "memory_usage_byte");
        !bytes.empty()) {
      add("memory", "B", median(bytes), spread_of(bytes));
    }
  }
  note_names(batch, "killed by a signal, so no point", killed);
  note_names(batch, "exited with another status than 0, so the time may be that of a failure",
             failed);
  return within_limits(std::move(batch));
}

std::optional<Batch> import_hyperfine_csv(std::string_view text, const std::string& origin,
                                          const ImportOptions& options) {
  const std::vector<std::string> columns = {"command", "mean", "stddev",
                                            "median",  "user", "system"};
  if (!has_csv_header(text, {"command", "mean", "stddev"})) return std::nullopt;
  const std::string table = without_hyperfines_report(text);
  CsvReader rows(table, origin, columns, 3);
  const std::vector<std::string> titles = rows.titles();
  nlohmann::json results = nlohmann::json::array();
  std::set<std::string_view> seen;
  while (rows.next()) {
    // A pipe gets all rows so far after each command.
    if (!seen.insert(rows.row_text()).second) continue;
    limit_series(seen.size(), origin);
    if (rows.width() < titles.size())
      rows.refuse("the row is cut short; remove it, or run hyperfine again");
    if (rows[0].empty()) rows.refuse("the command is missing");
    nlohmann::json& result = results.emplace_back(nlohmann::json{{"command", rows[0]}});
    for (std::size_t column = 1; column < columns.size(); ++column) {
      if (rows[column].empty()) continue;
      std::optional<double> value = parse_number<double>(rows[column]);
      if (!value) value = parse_localized_number(rows[column], ',');
      if (!value || !std::isfinite(*value))
        rows.refuse(
            fmt::format("{} is {}, not a number", columns[column], quote_input(rows[column])));
      result[columns[column]] = *value;
    }
    for (std::size_t i = 0; i < std::min(titles.size(), rows.cells().size()); ++i) {
      constexpr std::string_view kParameter = "parameter_";
      if (to_lower(titles[i]).starts_with(kParameter))
        result["parameters"][titles[i].substr(kParameter.size())] = rows.cells()[i];
    }
  }
  return import_hyperfine({{"results", results}}, origin, options);
}

}  // namespace perfrig::harness
