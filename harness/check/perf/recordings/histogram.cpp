#include "harness/check/perf/recordings/histogram.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "perfrig/support/text.h"

namespace perfrig::harness::conformance::recordings {
namespace {

std::string key_of(const Sample& sample, const Columns& columns) {
  return join(each(columns, [&](Column column) { return column(sample); }), " ");
}

bool reaches(std::uint64_t part, std::uint64_t whole, double percent) {
  return 100 * static_cast<double>(part) >= percent * static_cast<double>(whole);
}

std::string frame_name(const Frame& frame) {
  return frame.name().empty() ? fmt::format("{:#x}", frame.address) : frame.name();
}

std::string by_first_frame(const Sample& sample) { return frame_name(sample.leaf()); }

std::string by_chain(const Sample& sample) { return join(each(sample.frames, frame_name), ";"); }

std::string value_of(const Entry& entry, const GraphStyle& style, std::uint64_t whole) {
  if (style.value == GraphStyle::kPercent) return share(entry.period(), whole);
  return std::to_string(style.value == GraphStyle::kCount ? entry.samples.size() : entry.period());
}

// A frame has a figure unless all the samples above it go on to it.
Lines branches(const Samples& above, const GraphStyle& style, std::uint64_t whole) {
  const Samples going_on = where(above, [](const Sample& it) { return !it.frames.empty(); });
  const std::uint64_t base = style.shape == GraphStyle::kFractal ? total_period(going_on) : whole;
  Lines lines;
  for (const Entry& branch : entries_of(going_on, {by_first_frame})) {
    if (!reaches(branch.period(), base, style.threshold)) break;
    lines.push_back(branch.samples.size() == above.size()
                        ? branch.key
                        : value_of(branch, style, base) + " " + branch.key);
    const Samples below =
        changed(branch.samples, [](Sample& it) { it.frames.erase(it.frames.begin()); });
    lines = lines + branches(below, style, whole);
  }
  return lines;
}

}  // namespace

std::string by_comm(const Sample& sample) { return sample.comm; }

std::string by_dso(const Sample& sample) { return sample.leaf().program().name; }

std::string by_symbol(const Sample& sample) {
  const Frame& leaf = sample.leaf();
  if (!leaf.name().empty()) return (leaf.in_kernel() ? "[k] " : "[.] ") + leaf.name();
  return fmt::format("[.] {:#018x}",
                     leaf.function->program == kUnmapped ? leaf.address : leaf.offset_in_file());
}

std::string by_cpu(const Sample& sample) { return fmt::format("{:03}", sample.cpu); }

std::string by_thread(const Sample& sample) {
  std::string comm;
  for (const Scene& scene : kScenes) {
    if (scene.tid == sample.tid && scene.needs == 0) comm = scene.comm;
  }
  return fmt::format("{}:{}", sample.tid, comm);
}

std::vector<Entry> entries_of(const Samples& samples, const Columns& columns) {
  std::map<std::string, Samples> by_key;
  for (const Sample& sample : samples) by_key[key_of(sample, columns)].push_back(sample);
  std::vector<Entry> entries;
  entries.reserve(by_key.size());
  for (const auto& [key, its] : by_key) entries.push_back({key, its});
  std::ranges::stable_sort(entries, std::greater(), &Entry::period);
  return entries;
}

std::string share(std::uint64_t part, std::uint64_t whole) {
  return fmt::format("{:.2f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

Lines table(const Samples& samples, const Columns& columns) {
  return table(samples, columns, samples);
}

Lines table(const Samples& samples, const Columns& columns, const Samples& whole) {
  return each(entries_of(samples, columns), [&](const Entry& entry) {
    return share(entry.period(), total_period(whole)) + " " + entry.key;
  });
}

Lines hierarchy(const Samples& samples, const Columns& columns, const Samples& whole,
                double least) {
  if (columns.empty()) return {};
  Lines lines;
  for (const Entry& entry : entries_of(samples, {columns.front()})) {
    if (!reaches(entry.period(), total_period(whole), least)) break;
    lines = lines + table(entry.samples, {columns.front()}, whole) +
            hierarchy(entry.samples, {columns.begin() + 1, columns.end()}, whole, least);
  }
  return lines;
}

Samples with_callers(const Samples& samples, const Columns& columns) {
  Samples all;
  for (Sample sample : samples) {
    for (std::set<std::string> met; !sample.frames.empty();
         sample.frames.erase(sample.frames.begin())) {
      if (met.insert(key_of(sample, columns)).second) all.push_back(sample);
    }
  }
  return all;
}

Lines children_table(const Samples& samples, const Columns& columns, const Samples& whole) {
  return each(entries_of(with_callers(samples, columns), columns), [&](const Entry& entry) {
    const Samples own =
        where(samples, [&](const Sample& it) { return key_of(it, columns) == entry.key; });
    return fmt::format("{} {} {}", share(entry.period(), total_period(whole)),
                       share(total_period(own), total_period(whole)), entry.key);
  });
}

Lines call_graph(const Samples& samples, const GraphStyle& style, std::uint64_t whole) {
  const Samples ordered = changed(samples, [&](Sample& it) {
    if (style.caller_first) std::ranges::reverse(it.frames);
  });
  if (style.shape == GraphStyle::kGraph || style.shape == GraphStyle::kFractal) {
    return branches(ordered, style, whole);
  }
  Lines lines;
  std::size_t shown = 0;
  for (const Entry& chain : entries_of(ordered, {by_chain})) {
    if (shown++ == style.most_chains || !reaches(chain.period(), whole, style.threshold)) break;
    const std::string value = value_of(chain, style, whole);
    lines = lines + (style.shape == GraphStyle::kFolded
                         ? Lines{value + " " + chain.key}
                         : Lines{value} + each(chain.samples.front().frames, frame_name));
  }
  return lines;
}

Lines call_graphs(const Samples& samples, const GraphStyle& style) {
  Lines lines;
  for (const Entry& entry : entries_of(samples, {by_comm})) {
    lines = lines + table(entry.samples, {by_comm}, samples) +
            call_graph(entry.samples, style, total_period(samples));
  }
  return lines;
}

}  // namespace perfrig::harness::conformance::recordings
