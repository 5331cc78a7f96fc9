// Ranks that bound a median at every sample size at once, so that a caller may look after each
// pair, stop when it likes, and still be wrong no more often than the error rate.
#pragma once

#include <cstddef>
#include <vector>

namespace perfrig::harness {

// The lower bound at rank r is wrong when fewer than r samples lie below the median, and that
// number is a count of fair coin tosses. This follows its exact distribution over the paths that
// have not yet been wrong, and raises the rank whenever the error spent so far allows.
class SequentialRanks {
 public:
  explicit SequentialRanks(double error_rate);

  // For bounds_at_rank() and ratio_at_rank(); 0 while `count` samples are too few.
  std::size_t rank(std::size_t count);

  // The fewest samples that have a rank.
  std::size_t least_count();

 private:
  void add_toss();

  double side_rate_;
  double spent_ = 0;
  // By the number of samples below the median, the chance of the paths that were never wrong.
  std::vector<double> alive_{1};
  // By the number of samples.
  std::vector<std::size_t> ranks_{0};
};

}  // namespace perfrig::harness
