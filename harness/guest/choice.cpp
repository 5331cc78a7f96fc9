#include "harness/guest/choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/guest/kernel_image.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {
namespace {

std::vector<GuestShape> chosen_shapes(const GuestChoice& choice, const std::vector<int>& cpus) {
  std::vector<GuestShape> shapes(choice.shapes.size());
  std::ranges::transform(choice.shapes, shapes.begin(), parse_shape);
  if (shapes.empty() && cpus.empty()) return {Guest{}.shape};
  for (const int count : std::set(cpus.begin(), cpus.end())) {
    if (choice.shapes.empty() && count <= GuestShape::kMostCpus)
      shapes.push_back(plain_shape(count));
  }
  return shapes;
}

}  // namespace

std::vector<TaggedGuest> chosen_guests(const GuestChoice& choice, const std::vector<int>& cpus) {
  const std::vector<GuestShape> shapes = chosen_shapes(choice, cpus);
  std::vector<std::string> kernels = choice.kernels;
  if (kernels.empty()) kernels.emplace_back();
  std::vector<TaggedGuest> guests;
  std::set<std::pair<std::string, std::string>> seen;
  for (const std::string& kernel : kernels) {
    require_usable_kernel(kernel);
    for (const GuestShape& shape : shapes) {
      if (!seen.emplace(kernel, shape.name).second) {
        throw InputError(fmt::format("the guest of shape {}{} is asked for twice", shape.name,
                                     kernel.empty() ? "" : " and kernel " + kernel));
      }
      if (!cpus.empty() && std::ranges::min(cpus) > shape.online_cpus()) continue;
      Variant variant;
      if (kernel != kernels.front()) variant.kernel = kernel;
      if (!choice.shapes.empty() && shape.name != shapes.front().name) variant.shape = shape.name;
      // In a run file, commas part a variant's tags.
      for (std::string* tag : {&variant.kernel, &variant.shape})
        std::ranges::replace(*tag, ',', ';');
      guests.push_back({{.shape = shape,
                         .kernel = kernel,
                         .accelerator = choice.accelerator,
                         .limit = std::chrono::seconds(choice.limit_seconds)},
                        variant});
    }
  }
  return guests;
}

Results counts_beyond_guests(const GuestChoice& choice, const std::vector<int>& cpus) {
  Results results;
  const int most = cpus.empty() ? 0 : std::ranges::max(cpus);
  const auto add = [&](const std::string& guest, int limit) {
    if (most <= limit) return;
    results.unfinished.push_back(
        {Unfinished::Cause::kUnavailable,
         fmt::format("cannot count on {} CPUs: {} has {} online; --on sim has more", most, guest,
                     limit),
         Place::kGuest});
  };
  if (choice.shapes.empty()) add("the largest guest", GuestShape::kMostCpus);
  for (const std::string& text : choice.shapes)
    add("the guest shape " + text, parse_shape(text).online_cpus());
  return results;
}

Guest chosen_guest(const GuestChoice& choice) {
  const std::vector<TaggedGuest> guests = chosen_guests(choice);
  if (guests.size() > 1) throw InputError("this command takes one --shape and one --kernel");
  return guests.front().guest;
}

}  // namespace perfrig::harness
