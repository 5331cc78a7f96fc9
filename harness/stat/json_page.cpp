#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/stat/formats.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Written member by member, since scripts match perf's spacing and decimals as text.
class JsonLine {
 public:
  void add_number(std::string_view key, std::string_view digits) {
    members_.push_back(fmt::format("{} : {}", quoted(key), digits));
  }
  void add_text(std::string_view key, std::string_view text) { add_number(key, quoted(text)); }
  std::string finish() const { return "{" + join(members_, ", ") + "}\n"; }

 private:
  static std::string quoted(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  std::vector<std::string> members_;
};

JsonLine json_place(const StatRow& row, const StatPage& page, const StatOptions& options) {
  JsonLine line;
  if (page.time) line.add_number("interval", stat_time_text(*page.time));
  if (row.of_core) {
    line.add_text("core", row.place);
  } else if (options.breakdown == StatBreakdown::kCpu) {
    line.add_text("cpu", row.place.substr(std::string_view("CPU").size()));
  } else if (options.breakdown != StatBreakdown::kNone) {
    line.add_text(breakdown_noun(options.breakdown), row.place);
  }
  if (breakdown_has_cpus(options.breakdown)) {
    line.add_number("aggregate-number", std::to_string(row.cpus));
  }
  return line;
}

void add_json_count(JsonLine& line, const StatRow& row, const StatOptions& options) {
  line.add_text("counter-value", stat_count_text(row, 6));
  line.add_text("unit", row.unit);
  line.add_text("event", row.event);
  if (!row.cgroup.empty()) line.add_text("cgroup", row.cgroup);
  if (options.runs > 1) line.add_number("variance", fmt::format("{:.2f}", 100 * row.count.noise));
  line.add_number("event-runtime", fmt::format("{:.0f}", row.count.running));
  line.add_number("pcnt-running", fmt::format("{:.2f}", percent_running(row.count)));
}

std::string json_count_lines(const StatRow& row, const JsonLine& place,
                             const StatOptions& options) {
  std::string out;
  for (std::size_t at = 0; at == 0 || at < row.figures.size(); ++at) {
    JsonLine line = place;
    if (at == 0 && !row.event.empty()) add_json_count(line, row, options);
    const StatFigure figure = at < row.figures.size() ? row.figures[at] : StatFigure{};
    line.add_text("metric-value", stat_figure_text(figure.value, 6));
    line.add_text("metric-unit", figure.unit);
    out += line.finish();
  }
  return out;
}

}  // namespace

std::string stat_page_as_json(const StatPage& page, const StatOptions& options) {
  std::string out;
  for (const StatRow& row : page.rows) {
    JsonLine line = json_place(row, page, options);
    if (options.metric_only) {
      for (const StatFigure& figure : row.figures) {
        line.add_text(figure.unit, stat_figure_text(figure.value, figure.decimals));
      }
      out += line.finish();
    } else {
      out += json_count_lines(row, line, options);
    }
  }
  return out;
}

std::string stat_note_as_json(std::string_view note) {
  JsonLine line;
  line.add_text("note", note);
  return line.finish();
}

}  // namespace perfrig::harness
