#include "harness/check/machine/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::machine_checks {
namespace {

std::string quote_file(const Witness& witness, const Unit& unit) {
  return short_path(witness.path) + " names " + name_cpus(unit.cpus);
}

}  // namespace

std::string short_path(std::string_view path) {
  for (const std::string* folder : {&kCpuFolder, &kNodeFolder, &kPmuFolder}) {
    if (path.starts_with(*folder)) return std::string(path.substr(folder->size() + 1));
  }
  return std::string(path);
}

std::string beside(const Witness& witness, std::string_view name) {
  return witness.path.substr(0, witness.path.rfind('/') + 1).append(name);
}

std::string name_cpus(const CpuMap& cpus) {
  constexpr std::size_t kLongest = 80;
  if (cpus.empty()) return "no online CPU";
  std::string list = cpus.to_string();
  if (list.size() > kLongest) list.replace(list.rfind(',', kLongest) + 1, list.npos, "...");
  return (cpus.size() == 1 ? "CPU " : "CPUs ") + list;
}

std::string quote_set(const Unit& unit) { return quote_file(unit.witnesses.front(), unit); }

Rules all_rules() { return concatenated(PERFRIG_RULE_TOPICS); }

std::vector<std::string> doubts_about(const Sysfs& sysfs, const Topology& topology) {
  std::map<Result, std::vector<std::string>> names;
  try {
    for (const auto& rule : all_rules()) {
      Faults faults;
      names[rule.judge(sysfs, topology, faults).result].push_back(rule.name);
    }
  } catch (const InputError& error) {
    return {fmt::format("`machine verify` refuses this machine: {}.", error.what())};
  }
  std::vector<std::string> doubts;
  if (!names[Result::kFail].empty()) {
    doubts.push_back("Sysfs contradicts itself, so this may be wrong; `machine verify` fails " +
                     join(names[Result::kFail], ", ") + ".");
  }
  if (!names[Result::kWarn].empty()) {
    doubts.push_back("`machine verify` warns of " + join(names[Result::kWarn], ", ") + ".");
  }
  return doubts;
}

void Faults::add(std::string finding, Quirk quirk) {
  std::vector<std::string>& findings = quirk.empty() ? found_ : noted_[quirk];
  findings.push_back(std::move(finding));
}

void Faults::expect_symmetric(const Units& units) {
  std::unordered_map<Cpu, std::pair<const Unit*, const Witness*>> claims;
  for (const Unit& unit : units) {
    looked = true;
    for (const Witness& witness : unit.witnesses) {
      claims.emplace(witness.cpu, std::pair(&unit, &witness));
      if (unit.cpus.contains(witness.cpu)) continue;
      add(quote_file(witness, unit) + ", and leaves out its own CPU");
    }
  }
  for (const Unit& unit : units) {
    // One line for each set that contradicts this one, however many CPUs name it.
    std::vector<const Unit*> told{&unit};
    for (const Cpu cpu : unit.cpus) {
      const auto claim = claims.find(cpu);
      if (claim == claims.end() ||
          std::ranges::binary_search(unit.witnesses, cpu, {}, &Witness::cpu)) {
        continue;
      }
      const auto [other, witness] = claim->second;
      if (std::ranges::find(told, other) != told.end()) continue;
      told.push_back(other);
      add(quote_set(unit) + ", but " + quote_file(*witness, *other));
    }
  }
}

void Faults::expect_inside(const Units& inner, const Units& outer,
                           const std::function<Quirk(const Unit&)>& quirk) {
  for (const Unit& unit : inner) {
    const Unit* home = nullptr;
    for (const Cpu cpu : unit.cpus) {
      if (home == nullptr) home = outer.find(cpu);
    }
    if (home == nullptr) continue;
    looked = true;
    const auto strays = [&](Cpu cpu) { return !home->cpus.contains(cpu) && outer.find(cpu); };
    if (std::ranges::any_of(unit.cpus, strays)) {
      add(quote_set(unit) + ", but " + quote_set(*home), quirk ? quirk(unit) : "");
    }
  }
}

void Faults::expect_ids_match(const Sysfs& sysfs, const Units& units, std::string_view id_file,
                              const Units* scopes,
                              const std::function<Quirk(const Unit&, const Unit&)>& quirk) {
  // Of an id's owners, each pair is a quirk. Only so many are kept, or the work would be quadratic.
  constexpr std::size_t kMostOwners = 64;
  using Owner = std::pair<std::string, const Unit*>;
  std::map<std::pair<std::optional<std::size_t>, int>, std::vector<Owner>> owners_by_id;
  for (const Unit& unit : units) {
    std::optional<std::pair<int, std::string>> first;
    for (const Witness& witness : unit.witnesses) {
      const std::string path = beside(witness, id_file);
      const std::optional<int> id = read_integer(sysfs, path);
      if (!id || *id < 0 || (first && first->first == *id)) continue;
      looked = true;
      if (first) {
        add(fmt::format("{} is {} and {} is {}, but {}", short_path(first->second), first->first,
                        short_path(path), *id, quote_set(unit)),
            quirk(unit, unit));
        break;
      }
      first = {*id, path};
      const auto scope = scopes != nullptr ? scopes->index_of(witness.cpu) : std::nullopt;
      std::vector<Owner>& owners = owners_by_id[{scope, *id}];
      const auto rival = std::ranges::find_if(
          owners, [&](const Owner& owner) { return quirk(*owner.second, unit).empty(); });
      const bool excused = rival == owners.end();
      if (!owners.empty()) {
        const auto& [owners_path, owners_unit] = excused ? owners.front() : *rival;
        add(fmt::format("{} and {} are both {}, but {} and {}", short_path(owners_path),
                        short_path(path), *id, quote_set(*owners_unit), quote_set(unit)),
            quirk(*owners_unit, unit));
      }
      if (excused && owners.size() < kMostOwners) owners.emplace_back(path, &unit);
    }
  }
}

void for_each_spelling(SetReader& reader, const Units& units, std::span<const SetFile> files,
                       const std::function<void(const std::vector<NamedSet>&)>& visit) {
  for (const Unit& unit : units) {
    for (const Witness& witness : unit.witnesses) {
      const std::string folder = witness.path.substr(0, witness.path.rfind('/'));
      std::vector<NamedSet> sets;
      for (const SetFile& file : files) {
        // Collectors leave a file empty when they cannot read it, and that says nothing.
        std::optional<NamedSet> set = reader.read(folder, file);
        if (set && !set->cpus->empty()) sets.push_back(*std::move(set));
      }
      if (!sets.empty()) visit(sets);
    }
  }
}

void Faults::expect_one_set(SetReader& reader, const Units& units, std::span<const SetFile> files,
                            const std::function<Quirk(const CpuMap&, const CpuMap&)>& quirk) {
  for_each_spelling(reader, units, files, [&](const std::vector<NamedSet>& sets) {
    looked = looked || sets.size() > 1;
    const NamedSet& first = sets.front();
    const auto other =
        std::ranges::find_if(sets, [&](const NamedSet& set) { return set.cpus != first.cpus; });
    if (other == sets.end()) return;
    add(fmt::format("{} names {}, but {} names {}", short_path(first.path), name_cpus(*first.cpus),
                    short_path(other->path), name_cpus(*other->cpus)),
        quirk ? quirk(*first.cpus, *other->cpus) : "");
  });
}

Judgement Faults::judge(Result result, const std::string& files, std::string_view effect) const {
  constexpr std::size_t kMostInDetail = 8;
  if (found_.empty()) {
    if (!looked) return {Result::kSkip, "sysfs has no " + files};
    std::vector<std::string> notes;
    notes.reserve(noted_.size());
    for (const auto& [quirk, findings] : noted_) {
      const std::size_t more = findings.size() - 1;
      notes.push_back(fmt::format("Note: {}{}. That is normal: {}.", findings.front(),
                                  more > 0 ? fmt::format(", and {} more like it", more) : "",
                                  quirk));
    }
    return {Result::kPass, join(notes, "\n")};
  }
  if (found_.size() <= kMostInDetail) return with_effect(result, join(found_, ";\n"), effect);
  std::vector<std::string> first(found_.begin(), found_.begin() + kMostInDetail);
  first.push_back(
      fmt::format("and {} more, which --html and --json list", found_.size() - kMostInDetail));
  Judgement judgement = with_effect(result, join(first, ";\n"), effect);
  judgement.attachment = join(found_, "\n");
  return judgement;
}

}  // namespace perfrig::harness::machine_checks
