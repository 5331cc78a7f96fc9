#include "perfrig/topology/units.h"

#include <utility>

namespace perfrig {

Units::Units(std::vector<Unit> units, bool known) : units_(std::move(units)), known_(known) {
  const auto claim = [&](Cpu cpu, std::size_t unit) {
    const auto slot = static_cast<std::size_t>(number(cpu));
    if (slot >= by_cpu_.size()) by_cpu_.resize(slot + 1);
    if (by_cpu_[slot] == 0) by_cpu_[slot] = static_cast<std::uint32_t>(unit + 1);
  };
  for (std::size_t unit = 0; unit < size(); ++unit) {
    for (const Witness& witness : units_[unit].witnesses) {
      if (units_[unit].cpus.contains(witness.cpu)) claim(witness.cpu, unit);
    }
  }
  for (std::size_t unit = 0; unit < size(); ++unit) {
    for (const Cpu cpu : units_[unit].cpus) claim(cpu, unit);
  }
}

std::optional<std::size_t> Units::index_of(Cpu cpu) const {
  const auto slot = static_cast<std::size_t>(number(cpu));
  if (slot >= by_cpu_.size() || by_cpu_[slot] == 0) return std::nullopt;
  return by_cpu_[slot] - 1;
}

const Unit* Units::find(Cpu cpu) const {
  const std::optional<std::size_t> index = index_of(cpu);
  return index ? &units_[*index] : nullptr;
}

}  // namespace perfrig
