#include "harness/check/machine/requirements.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/check/machine/rules.h"
#include "harness/check/machine/verify.h"
#include "harness/results/names.h"
#include "harness/results/steps.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::machine_checks {
namespace {

constexpr const char* kRequiredButSkipped = "required, and could not be checked: ";

Check required_capability(Capability::Kind kind, const Results& results) {
  using enum Capability::State;
  Check check{.name = name(kind), .result = Result::kFail};
  const std::vector<Capability>& all = results.machine.value().capabilities;
  const auto found = std::ranges::find(all, kind, &Capability::kind);
  if (found == all.end()) {
    check.detail =
        kRequiredButSkipped +
        std::string(results.unfinished.empty() ? "needs the live machine" : "the run broke");
    return check;
  }
  if (found->state == kWorks) check.result = Result::kPass;
  const char* lead = found->state == kWorks     ? ""
                     : found->state == kUnknown ? kRequiredButSkipped
                     : found->state == kAbsent  ? "required, and absent: "
                                                : "required, and ";
  check.detail = lead + found->detail + (found->remedy.empty() ? "" : ".\n" + found->remedy);
  return check;
}

}  // namespace

std::vector<std::string> Requirements::arguments() const {
  std::vector<std::string> names = checks;
  names.reserve(checks.size() + capabilities.size());
  for (const Capability::Kind kind : capabilities) names.push_back(name(kind));
  if (names.empty()) return {};
  return {"--require", join(names, ",")};
}

Requirements parse_requirements(const std::vector<std::string>& names) {
  using enum Capability::Kind;
  // A fault of the topology fails anyway.
  constexpr std::array kRequirable{kSoftware, kPmu, kUncore, kSampling, kRdpmc};
  std::vector<std::string> known;
  known.reserve(kRequirable.size());
  for (const Capability::Kind kind : kRequirable) known.push_back(name(kind));
  const std::string kinds = join(known, ", ");
  std::ranges::transform(all_rules(), std::back_inserter(known), &Rules::value_type::name);
  std::ranges::transform(all_workloads(), std::back_inserter(known), &Workload::name);

  Requirements required;
  std::vector<std::string> seen;
  for (const std::string& given : names) {
    const std::string word = to_lower(trim(given));
    if (std::ranges::count(seen, word) != 0) continue;
    seen.push_back(word);
    const auto position = static_cast<std::size_t>(std::ranges::find(known, word) - known.begin());
    if (position == known.size()) {
      throw InputError(fmt::format("--require takes {} and names of checks, not '{}'{}", kinds,
                                   given, suggest(word, known)));
    }
    if (position < kRequirable.size()) {
      required.capabilities.push_back(kRequirable[position]);
    } else {
      required.checks.push_back(word);
    }
  }
  return required;
}

void enforce(const Requirements& required, const std::string& subject, Results& results) {
  // What an interrupt left out has not failed.
  if (must_stop(results)) return;
  for (Check& check : results.checks) {
    if (check.result != Result::kSkip || std::ranges::count(required.checks, check.name) == 0) {
      continue;
    }
    check.result = Result::kFail;
    check.detail.insert(0, kRequiredButSkipped);
  }
  for (const Capability::Kind kind : required.capabilities) {
    results.checks.push_back(required_capability(kind, results));
    results.checks.back().subject = subject;
  }
}

}  // namespace perfrig::harness::machine_checks
