#include <cmath>
#include <random>

#include "perfrig/metrics/event_name.h"
#include "perfrig/support/error.h"
#include "suites/support/metric_models.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

double formula_value(const std::string& formula, const std::vector<MetricInput>& inputs = {}) {
  return evaluate_metric(select_metrics(model_of({{"m", formula}}), "m", {})[0], inputs).value;
}

std::string formula_refusal(const std::string& formula) {
  return message_of<ParseError>([&] { parse_expression(formula); });
}

std::string repeated_text(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

void expect_formula_values(const std::vector<std::pair<std::string, double>>& cases) {
  for (const auto& [formula, value] : cases) {
    EXPECT_DOUBLE_EQ(formula_value(formula), value) << formula;
  }
}

TEST(Formula, ReadsEverySpellingOfANumber) {
  expect_formula_values({{"12", 12},
                         {"12.", 12},
                         {".5", 0.5},
                         {"1.1e-2", 0.011},
                         {"100e3", 1e5},
                         {"1E+3", 1000},
                         {"2-1", 1},
                         {"  7 ", 7}});
}

TEST(Formula, WhatGoesOnAfterDigitsOrAKeywordIsAName) {
  EXPECT_THAT(parse_expression("4K_ALIAS + 1e3x + iffy + minor + elsewhere + NaNs + max.a").names,
              ElementsAre("4K_ALIAS", "1e3x", "iffy", "minor", "elsewhere", "NaNs", "max.a"));
}

TEST(Formula, SpellsEventsAsTheCommandLineDoes) {
  EXPECT_THAT(parse_expression(R"(cpu@A.B\,cmask\=1@k / page\-faults:u - x@y\,chip\=?@)").names,
              ElementsAre("cpu/A.B,cmask=1/k", "page-faults:u", "x/y,chip=?/"));
}

TEST(Formula, EachLevelOfPrecedenceBindsTighterThanTheOneBefore) {
  expect_formula_values({{"5 if 0 | 1 else 6", 5},
                         {"0 | 0 if 0 else 6", 6},
                         {"1 | 1 ^ 1", 1},
                         {"1 ^ 1 & 0", 1},
                         {"0 & 0 < 1", 0},
                         {"3 > 1 + 1", 1},
                         {"2 + 3 * 4", 14},
                         {"1 + 7 % 4", 4},
                         {"-2 + 3", 1},
                         {"2 * - - 3", 6},
                         {"(2 + 3) * 4", 20}});
}

TEST(Formula, BinaryOperatorsGroupLeftAndConditionalsRight) {
  expect_formula_values({{"10 - 3 - 2", 5},
                         {"24 / 4 / 2", 3},
                         {"2 * 7 % 4", 2},
                         {"3 > 2 > 1", 0},
                         {"1 if 1 else 2 if 0 else 3", 1},
                         {"1 if 0 else 2 if 0 else 3", 3}});
}

TEST(Formula, OrXorAndAreLogical) {
  expect_formula_values({{"2 | 4", 1}, {"2 & 4", 1}, {"2 ^ 4", 0}, {"0.5 ^ 0", 1}, {"0 | 0", 0}});
}

TEST(Formula, OrEqualComparisonsHoldForEquals) {
  expect_formula_values(
      {{"2 >= 2", 1}, {"2 <= 2", 1}, {"2 > 2", 0}, {"2 < 2", 0}, {"1 >= 2", 0}, {"3 <= 2", 0}});
}

TEST(Formula, CallsTakeWholeFormulas) {
  expect_formula_values({{"min(1 + 1, 3)", 2},
                         {"max (1, 5 if 1 else 0)", 5},
                         {"d_ratio(1, 4)", 0.25},
                         {"d_ratio(1, 0)", 0}});
}

TEST(Formula, RemainderWorksOnIntegersOfAnySize) {
  expect_formula_values({{"7.9 % 2.9", 1}, {"-7 % 4", -3}, {"1e300 % 2", 0}});
}

TEST(Formula, DividingByZeroAndOverflowingAreNaN) {
  for (const char* formula : {"1 / 0", "0 / 0", "5 % 0", "5 % 0.5", "1e300 * 1e300"}) {
    EXPECT_TRUE(std::isnan(formula_value(formula))) << formula;
  }
}

TEST(Formula, NaNSpreadsThroughEveryOperation) {
  for (const std::string infix : {"|", "^", "&", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"}) {
    EXPECT_TRUE(std::isnan(formula_value("NaN " + infix + " 1"))) << infix;
    EXPECT_TRUE(std::isnan(formula_value("0 " + infix + " e", {{NAN}}))) << infix;
  }
  for (const char* formula : {"min(NaN, 1)", "min(1, NaN)", "max(1, NaN)", "d_ratio(NaN, 0)",
                              "d_ratio(1, NaN)", "-NaN", "1 if NaN else 2"}) {
    EXPECT_TRUE(std::isnan(formula_value(formula))) << formula;
  }
}

TEST(Formula, NaNInTheBranchNotTakenStaysThere) {
  EXPECT_EQ(formula_value("a / b if b else 7", {{1}, {0}}), 7);
  EXPECT_EQ(formula_value("7 if a else b", {{1}, {NAN}}), 7);
}

TEST(Formula, MistakesAreNamedByPosition) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "position 1: expected a number, a name or '(', but the formula ends"},
      {"a + * b", "position 5: expected a number"},
      {"a b", "position 3: expected an operator"},
      {"(a + b", "position 7: expected ')'"},
      {"a + b)", "position 6: expected an operator"},
      {"a if b", "position 7: expected 'else'"},
      {"if + 1", "position 1: expected a number"},
      {"min(a)", "position 6: expected ','"},
      {"max + 1", "position 5: expected '('"},
      {"has_event()", "position 11: expected a name"},
      {"a $ b", "position 3: unknown character '$'"},
      {"a == b", "position 3: unknown character '='"},
      {"a \xc3\x97 b", "position 3: unknown character"},
      {std::string("a\0b", 3), "position 2: unknown character"},
      {"a\\b", "position 2: a backslash escapes only"},
      {"1e999", "position 1: this number is out of range"},
      {"1 + #num_core", "position 5: unknown literal; did you mean '#num_cores'?"},
      {"2 * dratio (a, b)", "position 5: unknown function; did you mean 'd_ratio'?"}};
  for (const auto& [formula, message] : cases) {
    EXPECT_THAT(formula_refusal(formula), HasSubstr(message)) << formula;
  }
}

TEST(Formula, EveryKindOfNestingIsTakenUpToTheLimitAndRefusedPastIt) {
  for (const auto& [open, close] :
       {std::pair{"(", ")"}, {"-", ""}, {"min(1,", ")"}, {"0 if 0 else ", ""}}) {
    const auto nested = [open = open, close = close](std::size_t depth) {
      return repeated_text(open, depth) + "1" + repeated_text(close, depth);
    };
    EXPECT_EQ(formula_value(nested(kDeepestFormula)), 1) << open;
    EXPECT_THAT(formula_refusal(nested(kDeepestFormula + 1)), HasSubstr("limit of 256")) << open;
  }
}

TEST(Formula, ALongSumIsNotNesting) {
  EXPECT_EQ(formula_value("e" + repeated_text("+e", 30'000), {{2}}), 60'002);
}

TEST(Formula, RefusesTextsAndNamesPastTheirLimits) {
  EXPECT_THAT(formula_refusal(std::string(kLongestFormula + 1, '(')), HasSubstr("65536 bytes"));
  EXPECT_THAT(formula_refusal(std::string(kLongestFormulaName + 1, 'a')), HasSubstr("512 bytes"));
}

std::string random_formula(std::mt19937& random, int depth) {
  const auto pick = [&](const std::vector<std::string>& from) {
    return from[random() % from.size()];
  };
  if (depth == 0) return pick({"0", "1", "2.5", "a", "b", "#slots", "#smt_on"});
  const std::string left = random_formula(random, depth - 1);
  const std::string right = random_formula(random, depth - 1);
  if (random() % 3 != 0) {
    return join({"(", left, pick({"+", "-", "*", "/", "%", "<", "&", "|"}), right, ")"}, " ");
  }
  return join({"(", left, "if", random_formula(random, depth / 2), "else", right, ")"}, " ");
}

TEST(Formula, FoldingALiteralGivesWhatEvaluatingItWould) {
  std::mt19937 random(1);
  const std::map<std::string, double> values = {{"a", 3},       {"b", 0},      {"#slots", 4},
                                                {"#smt_on", 0}, {"_slots", 4}, {"_smt_on", 0}};
  const auto value_of = [&](const std::string& formula) {
    const auto metric = select_metrics(model_of({{"m", formula}}), "m", {.literals = values})[0];
    std::vector<MetricInput> inputs;
    inputs.reserve(metric.events.size());
    for (const std::string& event : metric.events) inputs.push_back({values.at(event)});
    return evaluate_metric(metric, inputs).value;
  };
  for (int i = 0; i < 300; ++i) {
    const std::string folded = random_formula(random, 3);
    std::string unfolded = folded;
    std::replace(unfolded.begin(), unfolded.end(), '#', '_');
    EXPECT_THAT(value_of(folded), testing::NanSensitiveDoubleEq(value_of(unfolded))) << folded;
  }
}

TEST(EventName, ModifiersJoinThoseThatAreThere) {
  EXPECT_EQ(with_event_modifiers("cycles", "k"), "cycles:k");
  EXPECT_EQ(with_event_modifiers("cycles:u", "k"), "cycles:uk");
  EXPECT_EQ(with_event_modifiers("cycles:k", "k"), "cycles:k");
  EXPECT_EQ(with_event_modifiers("ticks", "k"), "ticks:k");
  EXPECT_EQ(with_event_modifiers("cpu/event=1/", "u"), "cpu/event=1/u");
  EXPECT_EQ(with_event_modifiers("cpu/event=1/k", "u"), "cpu/event=1/ku");
  EXPECT_EQ(with_event_modifiers("sched:sched_switch", "k"), "sched:sched_switch:k");
  EXPECT_EQ(with_event_modifiers("duration_time", "k"), "duration_time");
}

TEST(EventName, LetterCaseMattersOnlyInModifiers) {
  EXPECT_EQ(event_name_key("INST.Any:k"), event_name_key("inst.any:k"));
  EXPECT_NE(event_name_key("cycles:h"), event_name_key("cycles:H"));
}

}  // namespace
}  // namespace perfrig::harness
