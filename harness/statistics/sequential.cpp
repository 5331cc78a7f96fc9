#include "harness/statistics/sequential.h"

#include <cmath>

#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

// The share of the error rate that may be spent by `count` samples: a third by 12, half by 30 and
// nine tenths by 1,000. Quiet machines decide early, and noisy ones still have some left.
double alpha_spending(std::size_t count) {
  return 1 - 1 / std::sqrt(1 + static_cast<double>(count) / 10);
}

}  // namespace

SequentialRanks::SequentialRanks(double error_rate) : side_rate_(error_rate / 2) {
  if (error_rate > 0 && error_rate < 1) return;
  throw Error("a sequential error rate must lie between 0 and 1");
}

std::size_t SequentialRanks::rank(std::size_t count) {
  while (ranks_.size() <= count) add_toss();
  return ranks_[count];
}

std::size_t SequentialRanks::least_count() {
  std::size_t count = 1;
  while (rank(count) == 0) ++count;
  return count;
}

void SequentialRanks::add_toss() {
  std::size_t rank = ranks_.back();
  alive_.push_back(0);
  for (std::size_t below = alive_.size() - 1; below > rank; --below) {
    alive_[below] = (alive_[below] + alive_[below - 1]) / 2;
  }
  alive_[rank] /= 2;
  const double allowed = side_rate_ * alpha_spending(ranks_.size());
  while (spent_ + alive_[rank] <= allowed) spent_ += alive_[rank++];
  ranks_.push_back(rank);
}

}  // namespace perfrig::harness
