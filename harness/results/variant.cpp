#include "harness/results/variant.h"

#include <algorithm>

#include "perfrig/support/text.h"

namespace perfrig::harness {

bool has_tag(std::string_view variant, std::string_view tag) {
  return std::ranges::count(split(variant, ','), tag) > 0;
}

std::string with_tag(std::string_view variant, std::string_view tags) {
  return std::string(variant) + (variant.empty() || tags.empty() ? "" : ",") + std::string(tags);
}

std::string without_tag(std::string_view variant, std::string_view tag) {
  std::string rest;
  for (const std::string_view other : split(variant, ',')) {
    if (other != tag) rest = with_tag(rest, other);
  }
  return rest;
}

}  // namespace perfrig::harness
