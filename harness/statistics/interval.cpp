#include "harness/statistics/interval.h"

#include <algorithm>
#include <bit>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <cstdint>
#include <limits>

#include "harness/statistics/robust.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// Past this many quotients the Mann-Whitney distribution is taken as normal, which has the
// heavier tails of the two.
constexpr std::size_t kMostExactQuotients = 2500;

void require_error_rate(double error_rate) {
  if (error_rate > 0 && error_rate < 1) return;
  throw Error("an error rate must lie between 0 and 1");
}

double quotient_of(double dividend, double divisor) {
  return dividend == divisor ? 1 : dividend / divisor;
}

RatioEstimate finite_estimate(double ratio, const std::optional<Bounds>& interval) {
  RatioEstimate estimate;
  if (std::isfinite(ratio)) estimate.ratio = ratio;
  if (interval && std::isfinite((*interval)[1])) estimate.interval = interval;
  return estimate;
}

// The chance of each value of the Mann-Whitney statistic. Its generating function is the product
// of (1 - q^(m+i)) / (1 - q^i) for i from 1 to n.
std::vector<double> mann_whitney_distribution(std::size_t n, std::size_t m) {
  std::vector<double> chances(n * m / 2 + 1);
  chances[0] = 1;
  for (std::size_t i = 1; i <= n; ++i) {
    for (std::size_t u = chances.size(); u-- > m + i;) chances[u] -= chances[u - m - i];
    for (std::size_t u = i; u < chances.size(); ++u) chances[u] += chances[u - i];
    for (double& chance : chances) chance *= static_cast<double>(i) / static_cast<double>(m + i);
  }
  return chances;
}

std::size_t mann_whitney_rank(std::size_t n, std::size_t m, double error_rate) {
  const double quotients = static_cast<double>(n * m);
  if (n * m > kMostExactQuotients) {
    const double deviation = std::sqrt(quotients * static_cast<double>(n + m + 1) / 12);
    const double z = quantile(complement(boost::math::normal(), error_rate / 2));
    return static_cast<std::size_t>(std::max(0.0, quotients / 2 - z * deviation));
  }
  std::size_t rank = 0;
  double tail = 0;
  for (const double chance : mann_whitney_distribution(std::min(n, m), std::max(n, m))) {
    tail += chance;
    if (tail > error_rate / 2) break;
    ++rank;
  }
  return rank;
}

// The `rank`th lowest quotient of two sorted sets, without listing the quotients. Doubles that are
// not negative sort as their bits do, so bisecting the bits ends on a quotient exactly.
double ranked_quotient(const std::vector<double>& dividends, const std::vector<double>& divisors,
                       std::size_t rank) {
  std::uint64_t low = 0;
  auto high = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
  while (low < high) {
    const std::uint64_t middle = low + (high - low) / 2;
    const auto limit = std::bit_cast<double>(middle);
    std::size_t within = 0;
    std::size_t taken = 0;
    for (const double divisor : divisors) {
      while (taken < dividends.size() && quotient_of(dividends[taken], divisor) <= limit) ++taken;
      within += taken;
    }
    if (within >= rank) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return std::bit_cast<double>(low);
}

std::vector<double> sorted_copy_of(std::span<const double> values) {
  std::vector<double> copy(values.begin(), values.end());
  std::sort(copy.begin(), copy.end());
  return copy;
}

}  // namespace

std::vector<double> pair_ratios(std::span<const double> subject, std::span<const double> against) {
  if (subject.size() != against.size()) throw Error("paired samples differ in number");
  std::vector<double> ratios;
  ratios.reserve(subject.size());
  for (std::size_t i = 0; i < subject.size(); ++i) {
    ratios.push_back(quotient_of(subject[i], against[i]));
  }
  return ratios;
}

std::size_t median_rank(std::size_t count, double error_rate) {
  require_error_rate(error_rate);
  // The binomial terms go by their logarithms, because 2^-count underflows.
  double log_chance = -static_cast<double>(count);
  double tail = 0;
  for (std::size_t rank = 0;; ++rank) {
    tail += std::exp2(log_chance);
    if (tail > error_rate / 2) return rank;
    log_chance += std::log2(static_cast<double>(count - rank) / static_cast<double>(rank + 1));
  }
}

std::size_t least_pairs(double error_rate, std::size_t outliers) {
  std::size_t pairs = 1;
  while (median_rank(pairs, error_rate) <= outliers) ++pairs;
  return pairs;
}

std::optional<Bounds> bounds_at_rank(std::span<const double> values, std::size_t rank) {
  if (rank == 0 || rank > values.size()) return std::nullopt;
  const std::vector<double> sorted = sorted_copy_of(values);
  return Bounds{sorted[rank - 1], sorted[sorted.size() - rank]};
}

RatioEstimate ratio_at_rank(std::span<const double> ratios, std::size_t rank) {
  if (ratios.empty()) return {};
  return finite_estimate(median(ratios), bounds_at_rank(ratios, rank));
}

RatioEstimate paired_ratio(std::span<const double> subject, std::span<const double> against,
                           double error_rate) {
  return ratio_at_rank(pair_ratios(subject, against), median_rank(subject.size(), error_rate));
}

RatioEstimate ratio_of_ratios(std::span<const double> ratios, std::span<const double> reference,
                              double error_rate) {
  require_error_rate(error_rate);
  if (ratios.empty() || reference.empty()) return {};
  const std::vector<double> dividends = sorted_copy_of(ratios);
  const std::vector<double> divisors = sorted_copy_of(reference);
  const auto at = [&](std::size_t rank) { return ranked_quotient(dividends, divisors, rank); };
  const std::size_t count = ratios.size() * reference.size();
  const std::size_t rank = mann_whitney_rank(ratios.size(), reference.size(), error_rate);
  std::optional<Bounds> interval;
  if (rank > 0) interval = Bounds{at(rank), at(count + 1 - rank)};
  return finite_estimate(at((count + 1) / 2) / 2 + at(count / 2 + 1) / 2, interval);
}

}  // namespace perfrig::harness
