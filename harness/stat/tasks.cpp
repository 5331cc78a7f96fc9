#include "harness/stat/tasks.h"

#include <fmt/format.h>
#include <unistd.h>

#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

// A line of /proc/PID/stat. The name may hold any character, so it ends at the last parenthesis.
struct TaskStatLine {
  std::string name;
  char state = 0;
  CpuTimes own;
  CpuTimes children;
};

std::chrono::nanoseconds duration_of_ticks(std::string_view ticks) {
  static const std::chrono::nanoseconds tick =
      std::chrono::nanoseconds(std::chrono::seconds(1)) / ::sysconf(_SC_CLK_TCK);
  return tick * parse_number<std::int64_t>(ticks).value_or(0);
}

std::optional<TaskStatLine> read_task_stat(const std::string& path) {
  const std::string text = try_read_file(path).value_or("");
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (close == std::string::npos) return std::nullopt;
  const auto fields = words(std::string_view(text).substr(close + 1));
  if (fields.size() < 15) return std::nullopt;
  return TaskStatLine{text.substr(open + 1, close - open - 1),
                      fields[0][0],
                      {duration_of_ticks(fields[11]), duration_of_ticks(fields[12])},
                      {duration_of_ticks(fields[13]), duration_of_ticks(fields[14])}};
}

std::optional<TaskStatLine> read_thread_stat(pid_t thread) {
  return read_task_stat(fmt::format("/proc/{0}/task/{0}/stat", thread));
}

}  // namespace

std::vector<pid_t> threads_of_process(pid_t process) {
  return numbered_entries(FolderSysfs("/proc"), fmt::format("{}/task", process), "");
}

std::vector<pid_t> threads_of_all_processes() {
  std::vector<pid_t> all;
  for (const pid_t process : numbered_entries(FolderSysfs("/proc"), ".", "")) {
    const std::vector<pid_t> threads = threads_of_process(process);
    all.insert(all.end(), threads.begin(), threads.end());
  }
  return all;
}

std::optional<std::string> name_of_thread(pid_t thread) {
  const auto line = read_thread_stat(thread);
  return line ? std::optional(line->name) : std::nullopt;
}

bool thread_is_running(pid_t thread) {
  const auto line = read_thread_stat(thread);
  return line && line->state != 'Z' && line->state != 'X';
}

std::optional<CpuTimes> times_of_process(pid_t process) {
  const auto line = read_task_stat(fmt::format("/proc/{}/stat", process));
  if (!line) return std::nullopt;
  return CpuTimes{line->own.user + line->children.user, line->own.system + line->children.system};
}

std::optional<CpuTimes> times_of_thread(pid_t thread) {
  const auto line = read_thread_stat(thread);
  return line ? std::optional(line->own) : std::nullopt;
}

CpuTimesById times_of_cpus(const CpuMap& cpus) {
  CpuTimesById times;
  const std::string text = read_file("/proc/stat", 16 * kMebibyte);
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("cpu")) break;
    const auto fields = words(line);
    const auto cpu = parse_number<int>(fields[0].substr(3));
    if (!cpu || fields.size() < 4 || !cpus.contains(Cpu{*cpu})) continue;
    // The second is the user time of niced tasks.
    times[*cpu] = {duration_of_ticks(fields[1]) + duration_of_ticks(fields[2]),
                   duration_of_ticks(fields[3])};
  }
  return times;
}

}  // namespace perfrig::harness
