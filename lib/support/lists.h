// Joins vectors.
#pragma once

#include <vector>

namespace perfrig {

// `more` is any range other than `items` itself.
template <typename Item, typename Range = std::vector<Item>>
void append(std::vector<Item>& items, const Range& more) {
  items.insert(items.end(), more.begin(), more.end());
}

// The items of each of several lists, in turn.
template <typename Item, typename... More>
std::vector<Item> concatenated(std::vector<Item> items, const More&... more) {
  (append(items, more), ...);
  return items;
}

}  // namespace perfrig
