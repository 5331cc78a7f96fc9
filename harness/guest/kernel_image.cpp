#include "harness/guest/kernel_image.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "embedded/debian_suites.h"
#include "embedded/fetch_kernel.h"
#include "harness/system/files.h"
#include "harness/system/process.h"
#include "harness/system/progress.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

bool is_kernel_series(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '.');
  return parts.size() == 2 && parse_number<unsigned>(parts[0]) && parse_number<unsigned>(parts[1]);
}

std::string fetch_debian_kernel(const std::string& series, GuestArchitecture architecture) {
  show_progress("guest: fetching Linux " + series);
  const std::string script =
      fmt::format("{}{}", embedded::debian_suites(), embedded::fetch_kernel());
  // The script cannot clean up after itself if it is killed.
  const ScratchFolder scratch;
  const Finished fetched = run_command(
      {.arguments = {"bash", "-c", script, "fetch-kernel", "--arch",
                     architecture == GuestArchitecture::kArm64 ? "arm64" : "amd64", series},
       .environment = {{"TMPDIR", scratch.path()}},
       .limit = std::chrono::minutes(15)});
  show_progress("");
  if (fetched.ok()) return std::string(trim(fetched.out));
  throw Unavailable(
      fmt::format("cannot fetch Linux {} for the guest; give an image with --kernel PATH\n{}",
                  series, fetched.timed_out ? "apt did not finish" : trim(fetched.err)));
}

}  // namespace

void require_usable_kernel(const std::string& kernel) {
  if (kernel.empty() || is_kernel_series(kernel)) return;
  const std::string action = "cannot read the kernel image " + kernel;
  if (::access(kernel.c_str(), R_OK) != 0) throw InputError(with_errno(action, errno));
  if (!std::filesystem::is_regular_file(kernel)) {
    throw InputError(action + ": it is not a file; give a bzImage or vmlinuz");
  }
}

std::string kernel_image(const Guest& guest) {
  require_usable_kernel(guest.kernel);
  // 6.12 makes no room for CPUs that the firmware does not list.
  const char* default_series = guest.shape.possible > 0 ? "6.1" : "6.12";
  const std::string kernel = guest.kernel.empty() ? default_series : guest.kernel;
  return is_kernel_series(kernel) ? fetch_debian_kernel(kernel, guest.architecture) : kernel;
}

}  // namespace perfrig::harness
