#include "harness/track/plot_points.h"

#include <algorithm>
#include <vector>

namespace perfrig::harness {

void thin_plot(TrackedSeries& series, std::size_t most) {
  const std::size_t count = series.values.size();
  if (count <= most) return;
  const std::size_t stretches = (most - 2) / 2;
  std::vector<std::size_t> kept = {0};
  const double* values = series.values.data();
  for (std::size_t i = 0; i < stretches; ++i) {
    const auto [low, high] = std::minmax_element(values + 1 + i * (count - 2) / stretches,
                                                 values + 1 + (i + 1) * (count - 2) / stretches);
    kept.push_back(static_cast<std::size_t>(std::min(low, high) - values));
    if (low != high) kept.push_back(static_cast<std::size_t>(std::max(low, high) - values));
  }
  kept.push_back(count - 1);

  const auto thin = [&]<typename Item>(std::vector<Item>& items) {
    if (items.empty()) return;
    std::vector<Item> fewer;
    fewer.reserve(kept.size());
    for (const std::size_t at : kept) fewer.push_back(std::move(items[at]));
    items = std::move(fewer);
  };
  thin(series.times);
  thin(series.values);
  thin(series.commits);
}

}  // namespace perfrig::harness
