#include "harness/stat/cgroups.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <mntent.h>
#include <regex.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "perfrig/counting/aggregation.h"
#include "perfrig/events/parser.h"
#include "perfrig/support/error.h"

namespace perfrig::harness {

const std::string& StatCgroups::root() {
  if (root_) return *root_;
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(::setmntent("/proc/self/mounts", "re"),
                                                     ::endmntent);
  mntent mount{};
  std::string line(1 << 14, '\0');
  while (mounts &&
         ::getmntent_r(mounts.get(), &mount, line.data(), static_cast<int>(line.size()))) {
    const std::string_view type = mount.mnt_type;
    // The unified hierarchy has the controller unless one of the old kind has taken it.
    if (type == "cgroup" && ::hasmntopt(&mount, "perf_event") != nullptr) {
      return root_.emplace(mount.mnt_dir);
    }
    if (type == "cgroup2" && !root_) root_ = mount.mnt_dir;
  }
  if (!root_) throw Unavailable("cannot count a cgroup: no cgroup file system for perf is mounted");
  return *root_;
}

Cgroup StatCgroups::open(const std::string& name) {
  Descriptor& folder = folders_[name];
  const std::string path = root() + "/" + name;
  if (!folder) folder.reset(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) {
    throw InputError(
        with_errno(fmt::format("cannot open the cgroup '{}' in {}", name, root()), errno));
  }
  return {name, folder.get()};
}

// As in perf, a pattern is an extended regular expression for the start of a path.
std::vector<std::string> StatCgroups::matching(const std::string& pattern) {
  namespace fs = std::filesystem;
  if (pattern.find_first_of("{}[]()|*+?^$") == std::string::npos) return {pattern};
  regex_t compiled{};
  if (::regcomp(&compiled, ("^(" + pattern + ")").c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw InputError(fmt::format("--for-each-cgroup: '{}' is not a regular expression", pattern));
  }
  const std::unique_ptr<regex_t, void (*)(regex_t*)> owner(&compiled, ::regfree);
  std::vector<std::string> names{"/"};
  for (const auto& entry :
       fs::recursive_directory_iterator(root(), fs::directory_options::skip_permission_denied)) {
    if (entry.is_directory()) names.push_back(entry.path().lexically_relative(root()));
  }
  std::erase_if(names, [&](const std::string& name) {
    return ::regexec(&compiled, name.c_str(), 0, nullptr, 0) != 0;
  });
  if (names.empty()) {
    throw InputError(fmt::format("--for-each-cgroup: none in {} matches '{}'", root(), pattern));
  }
  std::ranges::sort(names);
  return names;
}

void StatCgroups::assign(std::span<const std::string> names, EventList& events, std::size_t first) {
  std::vector<std::vector<std::size_t>> rows = merged_events(events);
  std::erase_if(rows, [&](const std::vector<std::size_t>& row) { return row.front() < first; });
  if (names.size() > rows.size()) {
    throw InputError(
        fmt::format("-G: {} cgroups for the {} events before it", names.size(), rows.size()));
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t at = names.size() == 1 ? 0 : row;
    if (at >= names.size() || names[at].empty()) continue;
    for (const std::size_t event : rows[row]) events[event].cgroup = open(names[at]);
  }
}

void StatCgroups::repeat_for_each(std::span<const std::string> patterns, EventList& events,
                                  std::vector<BoundMetric>& metrics) {
  EventList original = std::exchange(events, {});
  const std::vector<BoundMetric> original_metrics = std::exchange(metrics, {});
  for (const std::string& pattern : patterns) {
    if (pattern.empty()) continue;
    for (const std::string& name : matching(pattern)) {
      if (folders_.contains(name)) continue;
      if (events.size() + original.size() > kMostEvents) {
        throw InputError(
            fmt::format("--for-each-cgroup: more than the limit of {} events", kMostEvents));
      }
      const Cgroup cgroup = open(name);
      for (Event& event : original) event.cgroup = cgroup;
      const std::size_t first = events.append(original);
      for (const BoundMetric& metric : original_metrics) {
        for (BoundEvent& bound : metrics.emplace_back(metric).events) {
          for (std::size_t& position : bound.positions) position += first;
        }
      }
    }
  }
}

}  // namespace perfrig::harness
