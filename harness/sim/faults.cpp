#include "harness/sim/faults.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

class FaultParser {
 public:
  FaultParser(std::string_view text, const Sysfs& sysfs) : text_(trim(text)), sysfs_(sysfs) {}

  SimFault parse() {
    const std::size_t colon = std::min(text_.find(':'), text_.size());
    const std::string name = to_lower(trim(text_.substr(0, colon)));
    rest_ = trim(text_.substr(std::min(colon + 1, text_.size())));
    if (name == "needs-exclude-guest" && rest_.empty()) return NeedsExcludeGuest{};
    if (name == "no-extended-types" && rest_.empty()) return NoExtendedTypes{};
    if (name == "watchdog") {
      const std::string state = to_lower(rest_);
      if (state != "on" && state != "off") refuse(rest_, "'on' or 'off'");
      return NmiWatchdog{state == "on"};
    }
    if (name == "paranoid") return Unprivileged{whole<int>(rest_, -1, "a level from -1 up")};
    if (name == "pinned-error") return PinnedInError{events()};
    if (name == "refuse") {
      const std::optional<std::string_view> error = cut('=');
      const int code = error ? errno_named(*error) : ENOENT;
      return RefusedOpen{events(), code};
    }
    if (name == "offline") {
      const auto step = whole<std::uint32_t>(cut('@').value_or("1"), 1, "a step from 1 up");
      return GoesOffline{cpu(rest_), step};
    }
    if (name == "descriptors") {
      const std::optional<std::string_view> hard = cut(':');
      const auto soft = whole<std::uint64_t>(rest_, 0, "a number of descriptors");
      return FewDescriptors{
          {soft, hard ? whole(*hard, soft, "a hard limit from the soft one up") : soft}};
    }
    throw InputError(fmt::format("unknown fault '{}'; a fault is {}", text_, kFaultForms));
  }

 private:
  [[noreturn]] void refuse(std::string_view part, std::string_view expected) const {
    throw InputError(fmt::format("in the fault '{}', '{}' is not {}", text_, part, expected));
  }

  // Takes what follows the last `mark`, unless that is among an event's terms.
  std::optional<std::string_view> cut(char mark) {
    const std::size_t at = rest_.rfind(mark);
    if (at == rest_.npos || rest_.find('/', at) != rest_.npos) return std::nullopt;
    const std::string_view tail = trim(rest_.substr(at + 1));
    rest_ = trim(rest_.substr(0, at));
    return tail;
  }

  template <typename Number>
  Number whole(std::string_view part, Number least, std::string_view expected) const {
    const std::optional<Number> value = parse_number<Number>(part);
    if (!value || *value < least) refuse(part, expected);
    return *value;
  }

  Cpu cpu(std::string_view part) const { return Cpu{whole<int>(part, 0, "a CPU's number")}; }

  int errno_named(std::string_view part) const {
    for (int code = 1; code <= EHWPOISON; ++code) {
      const char* name = strerrorname_np(code);
      if (name != nullptr && to_lower(name) == to_lower(part)) return code;
    }
    refuse(part, "the name of an errno, such as EBUSY");
  }

  FaultyEvents events() {
    FaultyEvents which;
    if (const std::optional<std::string_view> on = cut('@')) which.cpu = cpu(*on);
    if (rest_.empty()) refuse(rest_, "an event or 'all'");
    if (to_lower(rest_) != "all") which.events = event_codes(rest_, sysfs_);
    return which;
  }

  std::string_view text_;
  std::string_view rest_;
  const Sysfs& sysfs_;
};

}  // namespace

bool FaultyEvents::include(const KnownEvent& event, std::optional<Cpu> on,
                           const std::vector<SimPmu>& pmus) const {
  return (!cpu || cpu == on) && (events.empty() || is_among(event, events, pmus));
}

SimFault parse_fault(std::string_view text, const Sysfs& sysfs) {
  return FaultParser(text, sysfs).parse();
}

}  // namespace perfrig::harness
