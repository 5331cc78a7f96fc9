#include "perfrig/metrics/expression.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace perfrig {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

double truth(bool holds) { return holds ? 1 : 0; }

}  // namespace

const std::vector<std::string>& formula_literals() {
  static const std::vector<std::string> names = {
      "#smt_on",    "#core_wide", "#num_cpus",     "#num_cpus_online",
      "#num_cores", "#num_dies",  "#num_packages", "#system_tsc_freq",
      "#slots",     "#has_pmem",  "#target_cpu"};
  return names;
}

std::size_t operand_count(Operation operation) {
  if (operation < Operation::kNegate) return 0;
  if (operation == Operation::kNegate) return 1;
  return operation == Operation::kConditional ? 3 : 2;
}

double apply_operation(Operation operation, const std::array<double, 3>& operands) {
  const auto [a, b, c] = operands;
  if (operation == Operation::kNegate) return 0 - a;
  if (std::isnan(b)) return kUndefined;
  if (operation == Operation::kConditional) return b != 0 ? a : c;
  if (std::isnan(a)) return kUndefined;
  switch (operation) {
    case Operation::kOr:
      return truth(a != 0 || b != 0);
    case Operation::kXor:
      return truth((a != 0) != (b != 0));
    case Operation::kAnd:
      return truth(a != 0 && b != 0);
    case Operation::kLess:
      return truth(a < b);
    case Operation::kLessOrEqual:
      return truth(a <= b);
    case Operation::kGreater:
      return truth(a > b);
    case Operation::kGreaterOrEqual:
      return truth(a >= b);
    case Operation::kAdd:
      return a + b;
    case Operation::kSubtract:
      return a - b;
    case Operation::kMultiply:
      return a * b;
    case Operation::kDivide:
      return b == 0 ? kUndefined : a / b;
    case Operation::kRemainder:
      // Exact at any size, where a cast to an integer would overflow. Adding 0 turns -0 into 0.
      return std::fmod(std::trunc(a), std::trunc(b)) + 0.0;
    case Operation::kMin:
      return std::min(a, b);
    case Operation::kMax:
      return std::max(a, b);
    case Operation::kRatio:
      return b == 0 ? 0 : a / b;
    default:
      return kUndefined;
  }
}

}  // namespace perfrig
