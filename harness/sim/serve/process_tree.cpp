#include "harness/sim/serve/process_tree.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "perfrig/kernel/folder_sysfs.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

struct Kin {
  pid_t process;
  pid_t parent;
};

std::string status_text(pid_t thread) {
  return try_read_file(fmt::format("/proc/{}/status", thread)).value_or("");
}

// The last id on the line of that name.
std::optional<pid_t> id_in(std::string_view status, std::string_view name) {
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with(name)) return parse_number<pid_t>(words(line).back());
  }
  return std::nullopt;
}

std::optional<Kin> kin_of(pid_t thread) {
  const std::string status = status_text(thread);
  const std::optional<pid_t> process = id_in(status, "Tgid:");
  if (!process) return std::nullopt;
  return Kin{*process, id_in(status, "PPid:").value_or(0)};
}

// Empty if it cannot be told.
std::filesystem::path pid_namespace_of(pid_t thread) {
  std::error_code error;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/ns/pid", thread), error);
}

std::vector<pid_t> children_of(pid_t thread) {
  const std::string text =
      try_read_file(fmt::format("/proc/{0}/task/{0}/children", thread)).value_or("");
  std::vector<pid_t> children;
  for (const std::string_view word : words(text)) {
    children.push_back(parse_number<pid_t>(word).value_or(0));
  }
  return children;
}

Inheritance inheritance_from(const ServedThread& thread, std::uint64_t flags) {
  const ServedProcess& process = *thread.process;
  return {.parent = thread.id,
          .is_thread = (flags & CLONE_THREAD) != 0,
          .descriptors = (flags & CLONE_FILES) != 0
                             ? process.descriptors
                             : std::make_shared<DescriptorTable>(*process.descriptors),
          .folder = process.folder,
          .rseq = (flags & CLONE_VM) != 0 ? 0 : thread.rseq};
}

}  // namespace

ProcessTree::~ProcessTree() {
  for (const auto& [id, process] : processes_) {
    ::syscall(SYS_pidfd_send_signal, process.handle.get(), SIGKILL, nullptr, 0);
  }
}

ServedThread* ProcessTree::find(pid_t id) {
  const auto found = threads_.find(id);
  return found == threads_.end() ? nullptr : &found->second;
}

ServedThread* ProcessTree::caller(pid_t id) {
  ServedThread* thread = find(id);
  if (thread == nullptr) return adopt_unknown_thread(id);
  if (thread->forking) find_child(*thread);
  return thread;
}

pid_t ProcessTree::named_by(const ServedThread& caller, pid_t id) const {
  if (id <= 0) return id;
  const std::filesystem::path theirs = pid_namespace_of(caller.id);
  if (theirs.empty() || theirs == pid_namespace_of(::getpid())) return id;
  for (const auto& [ours, thread] : threads_) {
    if (pid_namespace_of(ours) == theirs && id_in(status_text(ours), "NSpid:") == id) return ours;
  }
  return kNoThread;
}

int ProcessTree::introduce(pid_t id) {
  if (const ServedThread* thread = find(id)) return thread->number;
  const std::optional<Kin> kin = id > 0 ? kin_of(id) : std::nullopt;
  if (!kin) return 0;
  if (const auto known = numbers_.find(id); known != numbers_.end()) return known->second;
  if (processes_.contains(kin->process) || processes_.contains(kin->parent)) {
    const ServedThread* thread = adopt_unknown_thread(id);
    return thread != nullptr ? thread->number : 0;
  }
  kernel_.add_thread(id);
  return numbers_[id] = ++last_number_;
}

ServedThread* ProcessTree::adopt_unknown_thread(pid_t id) {
  const std::optional<Kin> kin = kin_of(id);
  if (!kin) return nullptr;
  const bool is_thread = processes_.contains(kin->process);
  const auto home = processes_.find(is_thread ? kin->process : kin->parent);
  if (home == processes_.end()) {
    Inheritance inheritance{.descriptors = std::make_shared<DescriptorTable>()};
    if (!orphans_.empty()) {
      inheritance = std::move(orphans_.front());
      orphans_.pop_front();
    }
    const pid_t parent = inheritance.parent;
    ServedThread* thread = adopt(id, kin->process, std::move(inheritance));
    if (parent != 0) kernel_.exit(parent);
    return thread;
  }
  const std::vector<ServedThread*> parents = threads_of(home->second);
  for (ServedThread* parent : parents) {
    if (!parent->forking || parent->forking->is_thread != is_thread) continue;
    if (!is_thread && parents.size() > 1 && std::ranges::count(children_of(parent->id), id) == 0) {
      continue;
    }
    return adopt(id, kin->process, *std::exchange(parent->forking, std::nullopt));
  }
  // /proc may miss a child while others come and go. It gets what its parent has now.
  return adopt(id, kin->process,
               parents.empty() ? Inheritance{.descriptors = home->second.descriptors}
                               : inheritance_from(*parents.front(), is_thread ? CLONE_VM : 0));
}

// If there is none, the fork failed.
void ProcessTree::find_child(ServedThread& parent) {
  Inheritance inheritance = *std::exchange(parent.forking, std::nullopt);
  const ServedProcess& process = *parent.process;
  const bool is_thread = inheritance.is_thread;
  const std::set<pid_t>& ended = is_thread ? process.ended : ended_;
  const std::vector<pid_t> ids =
      is_thread ? numbered_entries(FolderSysfs(fmt::format("/proc/{}", process.id)), "task", "")
                : children_of(parent.id);
  const auto child = std::ranges::find_if(ids, [&](pid_t id) {
    return !threads_.contains(id) && !processes_.contains(id) && !ended.contains(id);
  });
  if (child != ids.end()) adopt(*child, is_thread ? process.id : *child, std::move(inheritance));
}

ServedThread* ProcessTree::adopt(pid_t id, pid_t process_id, Inheritance inheritance) {
  if (!processes_.contains(process_id)) {
    Descriptor handle(static_cast<int>(::syscall(SYS_pidfd_open, process_id, 0)));
    if (!handle && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
      throw_errno(fmt::format("cannot serve {} processes at once", processes_.size() + 1));
    }
    if (!handle) return nullptr;
    processes_[process_id] = {process_id, std::move(handle), std::move(inheritance.descriptors),
                              std::move(inheritance.folder), last_number_ + 1};
    ended_.erase(process_id);
  }
  ServedProcess& process = processes_[process_id];
  process.ended.erase(id);
  kernel_.add_thread(id, inheritance.parent != 0 ? std::optional(inheritance.parent) : std::nullopt,
                     id != process_id);
  numbers_[id] = ++last_number_;
  return &(threads_[id] = {id, last_number_, &process, inheritance.rseq});
}

void ProcessTree::fork(ServedThread& thread, std::uint64_t flags) {
  thread.forking = inheritance_from(thread, flags);
}

void ProcessTree::exec(ServedThread& thread) {
  ServedProcess& process = *thread.process;
  // The thread that calls exec takes the place of the first, and the others end.
  ServedThread* first = find(process.id);
  if (first == nullptr) first = adopt(process.id, process.id, {.parent = thread.id});
  kernel_.exec(first->id);
  for (ServedThread* other : threads_of(process)) {
    if (other != first) end_thread(*other);
  }
  first->rseq = 0;
  process.descriptors = std::make_shared<DescriptorTable>(*process.descriptors);
  std::erase_if(*process.descriptors, [](const auto& entry) { return entry.second.close_on_exec; });
}

void ProcessTree::end_thread(ServedThread& thread) {
  const pid_t id = thread.id;
  thread.process->ended.insert(id);
  // The model must know the parent until it has met the child.
  if (thread.forking && !thread.forking->is_thread) {
    orphans_.push_back(std::move(*thread.forking));
  } else {
    kernel_.exit(id);
  }
  threads_.erase(id);
}

void ProcessTree::end_process(pid_t id) {
  ServedProcess& process = processes_.at(id);
  // An orphan, if this process is a subreaper. The first is its starter's to reap.
  if (siginfo_t ignored{}; process.number != 1) {
    ::waitid(P_PIDFD, static_cast<id_t>(process.handle.get()), &ignored, WEXITED | WNOHANG);
  }
  process.descriptors.reset();
  for (ServedThread* thread : threads_of(process)) end_thread(*thread);
  processes_.erase(id);
  ended_.insert(id);
}

std::vector<ServedThread*> ProcessTree::threads_of(const ServedProcess& process) {
  std::vector<ServedThread*> threads;
  for (auto& [id, thread] : threads_) {
    if (thread.process == &process) threads.push_back(&thread);
  }
  return threads;
}

}  // namespace perfrig::harness
