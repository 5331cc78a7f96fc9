// A metric's formula, parsed: a flat list of terms in which operands come before their operator.
// Being flat, it is folded, evaluated and destroyed without recursion, however long it is.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig {

inline constexpr std::size_t kLongestFormula = 65536;
inline constexpr std::size_t kLongestFormulaName = 512;
// Of parentheses, calls, signs and `else` branches within one another.
inline constexpr std::size_t kDeepestFormula = 256;

enum class Operation : std::uint8_t {
  kNumber,
  // These hold a name.
  kName,
  kLiteral,
  kSourceCount,
  kHasEvent,
  kCpuidMatches,
  kSiteCount,
  // These have operands.
  kNegate,
  kOr,
  kXor,
  kAnd,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kMin,
  kMax,
  kRatio,
  // Its operands are as written: the value if true, the condition, the value if false.
  kConditional,
};

struct FormulaTerm {
  Operation operation = Operation::kNumber;
  // Positions of earlier terms; as many count as operand_count() says.
  std::array<std::uint32_t, 3> operands{};
  // A position in Expression::names.
  std::uint32_t name = 0;
  double number = 0;
};

struct Expression {
  // Never empty. The last is the whole formula.
  std::vector<FormulaTerm> terms;
  // As events are written elsewhere: `cpu@a\,b\=1@` is "cpu/a,b=1/". Literals are in lower case.
  std::vector<std::string> names;
};

// Throws ParseError, whose message opens with `subject`.
Expression parse_expression(std::string_view text, std::string_view subject = "formula");

// Every literal that a formula may use, such as "#smt_on".
const std::vector<std::string>& formula_literals();

std::size_t operand_count(Operation operation);

// The value of an operation that has operands. NaN spreads through every one of them, except from
// the branch that a conditional does not take.
double apply_operation(Operation operation, const std::array<double, 3>& operands);

}  // namespace perfrig
