#include "harness/cli/figures.h"

#include <algorithm>
#include <map>
#include <memory>

#include "harness/system/unicode.h"
#include "harness/track/units.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// A mistyped pattern would turn a verdict upside down.
void require_a_match(const BetterRule& rule, const std::vector<PrintedFigure>& figures) {
  const auto matches = [&](const PrintedFigure& figure) { return rule.matches(figure.name); };
  if (figures.empty() || std::ranges::any_of(figures, matches)) return;
  throw InputError("--better " + quote_input(rule.pattern) +
                   " matches no figure; a pattern must match a whole name, such as " +
                   quote_input(figures.front().name));
}

}  // namespace

BetterRule parse_better_rule(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const bool all = equals == std::string::npos;
  const std::optional<Better> better = parse_better(all ? text : text.substr(equals + 1));
  if (!better) {
    throw InputError("--better " + quote_input(text) +
                     ": give lower, higher or neither, alone or after PATTERN=");
  }
  return {all ? "*" : text.substr(0, equals), *better};
}

FigureReader figure_reader(const std::vector<std::string>& better) {
  std::vector<BetterRule> rules(better.size());
  std::ranges::transform(better, rules.begin(), parse_better_rule);
  const auto units = std::make_shared<std::map<std::string, std::string>>();
  return [rules, units](std::string_view text, const std::string& origin) {
    PrintedFigures printed = read_printed_figures(text, origin);
    for (const BetterRule& rule : rules) {
      if (units->empty()) require_a_match(rule, printed.figures);
    }
    ReportedFigures figures;
    for (PrintedFigure& figure : printed.figures) {
      for (const BetterRule& rule : rules) {
        // What may not be judged, such as an emulated time, stays so under a wide pattern.
        const bool may = figure.better != Better::kNeither || rule.pattern == figure.name;
        if (may && rule.matches(figure.name)) figure.better = rule.better;
      }
      const std::string& first_unit =
          units->try_emplace(figure.name, nanoseconds_in(figure.unit) ? "ns" : figure.unit)
              .first->second;
      // One that does not convert is another figure, so that the first has no verdict.
      const std::optional<double> factor = unit_factor(figure.unit, first_unit);
      Quantity metric(Quantity::kReported, figure.name);
      metric.unit = factor ? first_unit : figure.unit;
      metric.higher_is_better = figure.better == Better::kHigher;
      figures[metric] = {figure.value * factor.value_or(1), figure.better};
    }
    return ReportedOutput{std::move(figures), std::move(printed.notes)};
  };
}

}  // namespace perfrig::harness
