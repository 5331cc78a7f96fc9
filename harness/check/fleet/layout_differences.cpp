// How the CPUs of two machines, and what they share, differ.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/check/fleet/layout.h"
#include "harness/check/machine/machine_boxes.h"
#include "harness/report/text_format.h"

namespace perfrig::harness {
namespace {

using LayoutParts = std::vector<Layout::Part>;

// A list that is too long to read ends with its length.
std::string brief_list(const CpuMap& cpus) {
  constexpr std::size_t kLongest = 60;
  const std::string list = cpus.to_string();
  if (list.size() <= kLongest) return list.empty() ? "none" : list;
  return fmt::format("{},… ({} in all)", list.substr(0, list.rfind(',', kLongest)), cpus.size());
}

std::string these_cpus(const CpuMap& cpus) {
  if (cpus.empty()) return "no other CPU";
  return (cpus.size() == 1 ? "CPU " : "CPUs ") + brief_list(cpus);
}

std::string size_in_words(std::optional<std::uint64_t> bytes) {
  return bytes ? format_cache_size(*bytes) : "of unknown size";
}

// The parts that each CPU is in: one, unless the machine contradicts itself.
std::map<Cpu, std::vector<const Layout::Part*>> parts_by_cpu(const LayoutParts& parts) {
  std::map<Cpu, std::vector<const Layout::Part*>> by_cpu;
  for (const Layout::Part& part : parts) {
    for (const Cpu cpu : part.cpus) by_cpu[cpu].push_back(&part);
  }
  return by_cpu;
}

class LayoutComparer {
 public:
  LayoutComparer(const Layout& reference, const Layout& other)
      : theirs_(reference), ours_(other), common_(intersect(reference.online, other.online)) {}

  std::vector<std::string> compare() && {
    compare_cpus();
    compare_cores();
    for (std::size_t i = 0; i < ours_.others.size(); ++i) {
      compare_level(theirs_.others[i], ours_.others[i]);
    }
    // Nodes of memory alone have no CPU by which to tell.
    compare_level(theirs_.nodes, ours_.nodes, /*count_matters=*/true);
    compare_caches();
    if (said_.empty() && theirs_.fingerprint() != ours_.fingerprint()) {
      said_.emplace_back("other sets of siblings");
    }
    return std::move(said_);
  }

 private:
  template <typename... Values>
  void say(fmt::format_string<Values...> clause, Values&&... values) {
    said_.push_back(fmt::format(clause, std::forward<Values>(values)...));
  }

  static bool has(const Layout& layout, const CpuMap& cpus) {
    if (layout.present) return cpus.is_subset_of(*layout.present);
    return cpus.empty() || (!layout.online.empty() && cpus.back() < layout.online.back());
  }

  bool smt_differs() const { return theirs_.smt && ours_.smt && theirs_.smt != ours_.smt; }

  void compare_cpus() {
    const CpuMap lost = subtract(theirs_.online, ours_.online);
    const CpuMap added = subtract(ours_.online, theirs_.online);
    same_numbers_ = has(ours_, lost) && has(theirs_, added);
    const std::string counts = fmt::format(
        "{}, not {}", count_of(ours_.online.size(), "online CPU"), theirs_.online.size());
    const bool as_many = ours_.online.size() == theirs_.online.size();
    if (smt_differs()) say("SMT is {}{}", *ours_.smt ? "on" : "off", as_many ? "" : ": " + counts);
    if (smt_differs() && theirs_.cores.count == ours_.cores.count) return;
    if (same_numbers_) {
      if (!lost.empty()) say("{} {} offline", these_cpus(lost), lost.size() == 1 ? "is" : "are");
      if (!added.empty()) say("{} {} online", these_cpus(added), added.size() == 1 ? "is" : "are");
    } else if (as_many) {
      say("its CPUs are numbered {}, not {}", brief_list(ours_.online), brief_list(theirs_.online));
    } else if (!smt_differs()) {
      said_.push_back(counts);
    }
    if (!same_numbers_) return;
    for (const auto& [word, list] :
         {std::pair{"present", &Layout::present}, {"possible", &Layout::possible}}) {
      const auto spelt = [](const std::optional<CpuMap>& cpus) {
        return cpus ? brief_list(*cpus) : "unlisted";
      };
      if (ours_.*list == theirs_.*list) continue;
      say("{} CPUs are {}, not {}", word, spelt(ours_.*list), spelt(theirs_.*list));
    }
  }

  // Without the CPUs that only one machine has online, and without sizes.
  LayoutParts in_common(const Layout::Level& level) const {
    LayoutParts parts;
    for (const Layout::Part& part : level.parts) {
      std::vector<Cpu> cpus;
      for (const Cpu cpu : part.cpus) {
        if (common_.contains(cpu)) cpus.push_back(cpu);
      }
      if (!cpus.empty()) parts.push_back({CpuMap(std::move(cpus)), part.label});
    }
    std::ranges::sort(parts);
    return parts;
  }

  // What the first CPU that is placed otherwise shows.
  std::string example(const LayoutParts& theirs, const LayoutParts& ours) const {
    auto were = parts_by_cpu(theirs);
    auto are = parts_by_cpu(ours);
    const auto value = [](const Layout::Part* part) -> const Layout::Part& { return *part; };
    for (const Cpu cpu : common_) {
      if (std::ranges::equal(were[cpu], are[cpu], {}, value, value)) continue;
      if (were[cpu].size() != 1 || are[cpu].size() != 1) {
        return fmt::format("CPU {} is in {} of them, not {}", number(cpu), are[cpu].size(),
                           were[cpu].size());
      }
      const Layout::Part& was = *were[cpu].front();
      const Layout::Part& is = *are[cpu].front();
      if (was.cpus == is.cpus) {
        return fmt::format("CPU {} is in {}, not {}", number(cpu), is.label, was.label);
      }
      const CpuMap itself({cpu});
      return fmt::format("CPU {} is with {}, not with {}", number(cpu),
                         these_cpus(subtract(is.cpus, itself)),
                         these_cpus(subtract(was.cpus, itself)));
    }
    return "its sets overlap otherwise";
  }

  void compare_cores() {
    const Layout::Level& theirs = theirs_.cores;
    const Layout::Level& ours = ours_.cores;
    if (theirs.count != ours.count || !ours.count) return compare_level(theirs, ours);
    const LayoutParts were = in_common(theirs);
    const LayoutParts are = in_common(ours);
    if (!same_numbers_ || were == are) return;
    if (!smt_differs()) say("another thread numbering: {}", example(were, are));
    same_numbers_ = false;
  }

  // Whether, on both machines, a level that was told of has the same sets.
  bool follows_from_told(const Layout::Level& theirs, const Layout::Level& ours) const {
    const auto alike = [](const Layout::Level& a, const Layout::Level& b) {
      return std::ranges::equal(a.parts, b.parts, {}, &Layout::Part::cpus, &Layout::Part::cpus);
    };
    return std::ranges::any_of(told_, [&](const auto& pair) {
      return alike(*pair.first, theirs) && alike(*pair.second, ours);
    });
  }

  void compare_level(const Layout::Level& theirs, const Layout::Level& ours,
                     bool count_matters = false) {
    if (theirs.count.has_value() != ours.count.has_value()) {
      if (ours.count) return say("it lists {}s, and the reference does not", ours.noun);
      return say("it does not list its {}s", ours.noun);
    }
    const LayoutParts were = in_common(theirs);
    const LayoutParts are = in_common(ours);
    const bool placed_otherwise = same_numbers_ && were != are;
    const bool recounted =
        theirs.count != ours.count && (placed_otherwise || !same_numbers_ || count_matters);
    if (!recounted && !placed_otherwise) return;
    if (!count_matters && follows_from_told(theirs, ours)) return;
    told_.emplace_back(&theirs, &ours);
    if (recounted) return say("{}, not {}", count_of(*ours.count, ours.noun), *theirs.count);
    say("other {}s: {}", ours.noun, example(were, are));
  }

  void compare_sizes(const std::string& name, const Layout::Level& theirs,
                     const Layout::Level& ours) {
    using Size = std::optional<std::uint64_t>;
    if (!same_numbers_) {
      const auto sizes = [](const Layout::Level& level) {
        std::set<Size> distinct;
        for (const Layout::Part& part : level.parts) distinct.insert(part.bytes);
        std::vector<std::string> texts(distinct.size());
        std::ranges::transform(distinct, texts.begin(), size_in_words);
        return listed(texts);
      };
      if (sizes(ours) != sizes(theirs)) say("{} is {}, not {}", name, sizes(ours), sizes(theirs));
      return;
    }
    auto were = parts_by_cpu(theirs.parts);
    auto are = parts_by_cpu(ours.parts);
    std::map<std::pair<Size, Size>, std::vector<Cpu>> changes;
    for (const Cpu cpu : common_) {
      if (were[cpu].empty() || are[cpu].empty()) continue;
      const std::pair sizes(were[cpu].front()->bytes, are[cpu].front()->bytes);
      if (sizes.first != sizes.second) changes[sizes].push_back(cpu);
    }
    for (const auto& [sizes, cpus] : changes) {
      say("{} is {}{}, not {}", name, size_in_words(sizes.second),
          cpus.size() == common_.size() ? "" : " on " + these_cpus(CpuMap(cpus)),
          size_in_words(sizes.first));
    }
  }

  void compare_caches() {
    std::vector<std::string> lost;
    std::vector<std::string> added;
    for (const auto& [name, theirs] : theirs_.caches) {
      const auto ours = ours_.caches.find(name);
      if (ours == ours_.caches.end()) {
        lost.push_back(name);
        continue;
      }
      compare_level(theirs, ours->second);
      compare_sizes(name, theirs, ours->second);
    }
    for (const auto& [name, ours] : ours_.caches) {
      if (!theirs_.caches.contains(name)) added.push_back(name);
    }
    if (!lost.empty()) say("missing cache{} {}", lost.size() == 1 ? "" : "s", listed(lost));
    if (!added.empty()) say("extra cache{} {}", added.size() == 1 ? "" : "s", listed(added));
  }

  const Layout& theirs_;
  const Layout& ours_;
  const CpuMap common_;
  // Whether a CPU's number means the same CPU on both. If not, only counts and sizes compare.
  bool same_numbers_ = true;
  std::vector<std::pair<const Layout::Level*, const Layout::Level*>> told_;
  std::vector<std::string> said_;
};

}  // namespace

std::vector<std::string> layout_differences(const Layout& reference, const Layout& other) {
  return LayoutComparer(reference, other).compare();
}

}  // namespace perfrig::harness
