#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "harness/stat/formats.h"

namespace perfrig::harness {
namespace {

constexpr int kTimeWidth = 16;
constexpr std::size_t kCountWidth = 18;
constexpr std::size_t kRemarkWidth = 35;
constexpr std::size_t kUsualLineWidth = 80;

// Ends the line that began at `start`. A name must not break it, or speak to the terminal.
void end_text_line(std::string& out, std::size_t start) {
  out.resize(std::max(start, out.find_last_not_of(' ') + 1));
  std::ranges::replace_if(
      std::span(out).subspan(start), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  out.push_back('\n');
}

void add_text_line(std::string& out, std::string_view line) {
  const std::size_t start = out.size();
  end_text_line(out.append(line), start);
}

// An interval may have thousands of rows, so their columns are filled in place.
void add_column(std::string& out, std::string_view text, std::size_t width) {
  out.append(text).append(1 + width - std::min(width, text.size()), ' ');
}

class TextTable {
 public:
  TextTable(const StatPage& page, const StatOptions& options) : page_(page), options_(options) {
    if (page.time) stamp_ = fmt::format("{:>{}} ", stat_time_text(*page.time), kTimeWidth);
    place_width_ = breakdown_noun(options.breakdown).size();
    for (const StatRow& row : page.rows) {
      place_width_ = std::max(place_width_, row.place.size());
      unit_width_ = std::max(unit_width_, row.unit.size());
      event_width_ = std::max(event_width_, row.event.size());
      cgroup_width_ = std::max(cgroup_width_, row.cgroup.size());
    }
  }

  void add_header(std::string& out) const {
    std::string line = page_.time ? fmt::format("#{:>{}} ", "time", kTimeWidth - 1) : "";
    line += place(breakdown_noun(options_.breakdown), "cpus");
    if (options_.metric_only) {
      for (const StatFigure& figure : page_.rows.front().figures) {
        line += metric_column(figure, figure.unit);
      }
    } else {
      line += fmt::format("{:>18} {:<{}} events", "counts", "unit", unit_width_);
    }
    add_text_line(out, line);
  }

  void add_row(std::string& out, const StatRow& row) const {
    std::string lead = place(row.place, std::to_string(row.cpus));
    if (options_.metric_only) {
      for (const StatFigure& figure : row.figures) {
        lead += metric_column(figure, stat_figure_text(figure.value, figure.decimals));
      }
      return add_text_line(out, stamp_ + lead);
    }
    for (std::size_t at = 0; at == 0 || at < row.figures.size(); ++at) {
      const std::size_t start = out.size();
      const bool with_count = at == 0 && !row.event.empty();
      add_count(out.append(stamp_).append(lead), with_count ? row : no_row_);
      const std::string last = with_count ? reliability(row.count) : "";
      add_column(out, at < row.figures.size() ? remark(row.figures[at]) : "",
                 last.empty() ? 0 : kRemarkWidth);
      out += last;
      end_text_line(out, start);
    }
  }

 private:
  std::string place(std::string_view label, std::string_view cpus) const {
    if (options_.breakdown == StatBreakdown::kNone) return "";
    return fmt::format("{:<{}} ", label, place_width_) +
           (breakdown_has_cpus(options_.breakdown) ? fmt::format("{:>4} ", cpus) : "");
  }

  void add_count(std::string& out, const StatRow& row) const {
    const std::string value = row.event.empty() ? "" : stat_count_text(row);
    add_column(out.append(kCountWidth - std::min(kCountWidth, value.size()), ' '), value, 0);
    add_column(out, row.unit, unit_width_);
    add_column(out, row.event, event_width_);
    if (page_.has_cgroups) add_column(out, row.cgroup, cgroup_width_);
  }

  static std::string metric_column(const StatFigure& figure, std::string_view text) {
    return fmt::format("{:>{}}  ", text, std::max<std::size_t>(figure.unit.size(), 12));
  }

  static std::string remark(const StatFigure& figure) {
    return fmt::format("# {:>8}{} {}", stat_figure_text(figure.value, figure.decimals),
                       figure.unit.starts_with("of all") ? "%" : "", figure.unit);
  }

  std::string reliability(const StatCell& cell) const {
    std::string text;
    if (page_.runs > 1 && cell.state == StatCell::State::kCounted) {
      text = fmt::format(" ( +-{:6.2f}% )", 100 * cell.noise);
    }
    if (cell.running < cell.enabled) text += fmt::format(" ({:.2f}%)", percent_running(cell));
    return text;
  }

  const StatPage& page_;
  const StatOptions& options_;
  const StatRow no_row_{};
  // Of an interval.
  std::string stamp_;
  std::size_t place_width_ = 0;
  std::size_t unit_width_ = 4;
  std::size_t event_width_ = 32;
  std::size_t cgroup_width_ = 0;
};

// Each run's time, its distance from the mean, and a bar of one mark for each 5% of that distance.
std::string table_of_runs(const StatPage& page) {
  if (page.each_elapsed.empty()) return "";
  const auto mean = static_cast<double>(page.elapsed.value);
  std::string table = fmt::format("\n{:7}# Table of individual measurements:\n", "");
  for (const double run : page.each_elapsed) {
    const double marks = mean > 0 ? std::min(std::abs(run - mean) / mean * 20, 39.0) : 0;
    table += fmt::format("{:18.9f} ({:+.9f}) {}\n", run / 1e9, (run - mean) / 1e9,
                         std::string(1 + static_cast<std::size_t>(marks), '#'));
  }
  return table + fmt::format("\n{:7}# Final result:", "");
}

std::string text_footer(const StatPage& page) {
  const double seconds = static_cast<double>(page.elapsed.value) / 1e9;
  if (page.runs > 1) {
    return table_of_runs(page) +
           fmt::format("\n{:18.9f} +- {:.9f} seconds time elapsed  ( +-{:6.2f}% )\n\n", seconds,
                       seconds * page.elapsed.noise, 100 * page.elapsed.noise);
  }
  std::string footer = fmt::format("\n{:18.9f} seconds time elapsed\n\n", seconds);
  if (page.workload_times) {
    footer += fmt::format("{:>18} seconds user\n{:>18} seconds sys\n\n",
                          stat_time_text(page.workload_times->user),
                          stat_time_text(page.workload_times->system));
  }
  return footer;
}

}  // namespace

std::string stat_page_as_text(const StatPage& page, const StatOptions& options) {
  const TextTable table(page, options);
  std::string out;
  if (!page.time) {
    out = "\n";
    add_text_line(out, fmt::format(" Performance counter stats for {}{}:", page.subject,
                                   page.runs > 1 ? fmt::format(" ({} runs)", page.runs) : ""));
    out += "\n";
  }
  out.reserve(kUsualLineWidth * page.rows.size());
  if (page.time ? page.first : options.metric_only) table.add_header(out);
  for (const StatRow& row : page.rows) table.add_row(out, row);
  return page.time ? out : out + text_footer(page);
}

}  // namespace perfrig::harness
