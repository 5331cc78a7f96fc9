#include "harness/check/machine/machine_boxes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <pugixml.hpp>
#include <sstream>
#include <tuple>
#include <vector>

#include "harness/report/text_format.h"
#include "perfrig/cpumap/cpu_map.h"

namespace perfrig::harness {
namespace {

// Of units with the same CPUs, the earlier kind is the outer. Caches come after all of these.
constexpr std::array<std::string_view, 5> kBoxKinds{"package", "die", "node", "cluster", "core"};

// NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it misreads stable_sort's buffer.
struct MachineBox {
  const MachineUnit* unit = nullptr;
  CpuMap cpus;
  std::size_t rank = 0;
  MachineBox* parent = nullptr;
  // Caches that have the same CPUs, and emulated nodes.
  std::vector<const MachineUnit*> bars;
  std::vector<MachineBox*> children;

  bool is_cache() const { return rank == kBoxKinds.size(); }
};

// Dies and clusters that are only another name for packages or cores would add empty frames.
bool adds_nothing(const MachineSummary& machine, const std::string& kind) {
  if (kind == "die") return machine.dies == machine.packages;
  if (kind == "cluster") {
    return machine.clusters == machine.cores || machine.clusters == machine.packages;
  }
  return kind == "core type";
}

// From the outside in.
std::vector<MachineBox> boxes_of(const MachineSummary& machine) {
  constexpr std::size_t kMostDrawnCpus = 100'000;
  std::vector<MachineBox> boxes;
  std::size_t drawn = 0;
  for (const MachineUnit& unit : machine.units) {
    if (adds_nothing(machine, unit.kind)) continue;
    const auto rank = std::ranges::find(kBoxKinds, unit.kind) - kBoxKinds.begin();
    boxes.push_back({&unit, CpuMap::parse(unit.cpus), static_cast<std::size_t>(rank)});
    drawn += boxes.back().cpus.size();
    if (drawn > kMostDrawnCpus) return {};
  }
  std::ranges::stable_sort(boxes, [](const MachineBox& a, const MachineBox& b) {
    const auto level = [](const MachineBox& box) { return box.unit->kind.substr(0, 2); };
    return std::tuple(b.cpus.size(), a.rank, level(b)) <
           std::tuple(a.cpus.size(), b.rank, level(a));
  });
  return boxes;
}

void nest_boxes(std::vector<MachineBox>& boxes, MachineBox& root) {
  std::map<Cpu, MachineBox*> innermost;
  for (MachineBox& box : boxes) {
    const auto found = box.cpus.empty() ? innermost.end() : innermost.find(box.cpus.front());
    box.parent = found == innermost.end() ? &root : found->second;
    while (box.parent != &root && !box.cpus.is_subset_of(box.parent->cpus)) {
      box.parent = box.parent->parent;
    }
    const bool alike = box.parent != &root && box.cpus == box.parent->cpus;
    if (alike && (box.is_cache() || box.rank == box.parent->rank)) {
      box.parent->bars.push_back(box.unit);
      continue;
    }
    box.parent->children.push_back(&box);
    for (const Cpu cpu : box.cpus) innermost[cpu] = &box;
  }
}

pugi::xml_node add_box_part(pugi::xml_node parent, const char* tag, const std::string& css,
                            const std::string& text = "") {
  pugi::xml_node node = parent.append_child(tag);
  if (!css.empty()) node.append_attribute("class") = css.c_str();
  if (!text.empty()) node.text() = printable_line(text).c_str();
  return node;
}

std::string cache_caption(const MachineUnit& cache) {
  if (cache.kind == "node") return "also node " + cache.label;
  return cache.bytes ? cache.kind + " " + format_cache_size(*cache.bytes) : cache.kind;
}

void draw_boxes(pugi::xml_node parent, std::vector<MachineBox*> boxes) {
  std::ranges::stable_sort(boxes, {}, [](const MachineBox* box) {
    return box->cpus.empty() ? CpuMap::kHighestNumber + 1 : number(box->cpus.front());
  });
  const pugi::xml_node row = add_box_part(parent, "div", "boxes");
  for (const MachineBox* box : boxes) {
    const MachineUnit& unit = *box->unit;
    pugi::xml_node node =
        add_box_part(row, "div", "box " + (box->is_cache() ? "cache" : unit.kind));
    node.append_attribute("title") = printable_line(unit.label + ": " + unit.cpus).c_str();
    // A core's package and die are the boxes around it.
    const std::string name = unit.label.substr(unit.label.rfind('-') + 1);
    add_box_part(node, "b", "", box->is_cache() ? cache_caption(unit) : unit.kind + " " + name);
    for (const MachineUnit* cache : box->bars) {
      add_box_part(node, "div", "cache-bar", cache_caption(*cache));
    }
    if (!box->children.empty()) {
      draw_boxes(node, box->children);
    } else {
      const char* noun = box->cpus.empty() ? "no CPUs" : box->cpus.size() == 1 ? "CPU " : "CPUs ";
      add_box_part(node, "span", "", noun + unit.cpus);
    }
  }
}

}  // namespace

std::optional<std::string> draw_machine(const MachineSummary& machine) {
  std::vector<MachineBox> boxes = boxes_of(machine);
  if (boxes.empty()) return std::nullopt;
  MachineBox root;
  nest_boxes(boxes, root);
  pugi::xml_document document;
  draw_boxes(document, root.children);
  std::ostringstream markup;
  document.print(markup, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  return markup.str();
}

std::string format_cache_size(std::uint64_t bytes) {
  const double kibibytes = static_cast<double>(bytes) / 1024;
  return kibibytes < 1024 ? fmt::format("{:g} KiB", kibibytes)
                          : fmt::format("{:g} MiB", kibibytes / 1024);
}

}  // namespace perfrig::harness
