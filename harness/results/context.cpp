#include "harness/results/context.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <ctime>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "harness/system/moment.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

std::string_view cpuinfo_field(std::string_view cpuinfo, std::string_view field) {
  for (const std::string_view line : split(cpuinfo, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)) == field) {
      return trim(line.substr(colon + 1));
    }
  }
  return "";
}

std::string without_clock_speed(std::string_view model) {
  std::vector<std::string> kept;
  for (const std::string_view word : words(model.substr(0, model.find('@')))) {
    if (!word.ends_with("GHz") && !word.ends_with("MHz")) kept.emplace_back(word);
  }
  return join(kept, " ");
}

std::string cpu_model_in(std::string_view cpuinfo) {
  // Arm names a core by two numbers; the others have a name, each under a field of their own.
  const std::string_view part = cpuinfo_field(cpuinfo, "CPU part");
  if (!part.empty()) {
    return fmt::format("Arm {}/{}", cpuinfo_field(cpuinfo, "CPU implementer"), part);
  }
  for (const char* field : {"model name", "cpu", "cpu model", "uarch", "vendor_id"}) {
    const std::string_view model = cpuinfo_field(cpuinfo, field);
    if (!model.empty()) return without_clock_speed(model);
  }
  return "";
}

std::string running_hypervisor() {
#if defined(__x86_64__) || defined(__i386__)
  std::array<unsigned, 4> leaf{};
  __cpuid(1, leaf[0], leaf[1], leaf[2], leaf[3]);
  if ((leaf[2] >> 31) == 0) return "";
  __cpuid(0x40000000, leaf[0], leaf[1], leaf[2], leaf[3]);
  std::string signature(3 * sizeof leaf[1], '\0');
  std::memcpy(signature.data(), &leaf[1], signature.size());
  for (const char* known : {"KVM", "TCG", "Xen", "VMware", "VBox"}) {
    if (signature.starts_with(known)) return known;
  }
  return trim(signature).empty() ? kUnnamedHypervisor : std::string(trim(signature));
#else
  return std::string(trim(try_read_file("/sys/hypervisor/type").value_or("")));
#endif
}

std::string machine_key(const Platform& platform, long cpus) {
  const std::string& model = platform.model.empty() ? platform.cpuid : platform.model;
  const Hypervisor hypervisor = hypervisor_of(platform);
  return fmt::format("{}, {} CPU{}{}", model.empty() ? "unknown CPU" : model, cpus,
                     cpus == 1 ? "" : "s",
                     hypervisor == Hypervisor::kUnknown    ? ""
                     : hypervisor == Hypervisor::kNoneSeen ? ", no hypervisor seen"
                                                           : ", " + platform.hypervisor);
}

std::string machine_key(std::string_view cpuinfo, long cpus, std::string_view hypervisor) {
  return machine_key(
      Platform{.model = cpu_model_in(cpuinfo),
               .hypervisor = std::string(hypervisor.empty() ? kNoHypervisor : hypervisor)},
      cpus);
}

Context context_of(const MachineSummary& machine) {
  return {.kernel = machine.platform.kernel,
          .machine_key = machine_key(machine.platform, machine.cpus)};
}

Context current_context() {
  utsname system{};
  ::uname(&system);
  const std::string cpuinfo = try_read_file("/proc/cpuinfo", 64 * kMebibyte).value_or("");
  return {
      .date = to_string(Moment{std::time(nullptr), true}),
      .kernel = system.release,
      .machine_key = machine_key(cpuinfo, ::sysconf(_SC_NPROCESSORS_ONLN), running_hypervisor())};
}

}  // namespace perfrig::harness
