#include "harness/sim/serve/server.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <unordered_map>

#include "harness/sim/serve/call.h"

namespace perfrig::harness {
namespace {

using RoutesByNumber = std::unordered_map<int, std::vector<Route>>;

const RoutesByNumber& all_routes() {
  static const RoutesByNumber routes = [] {
    RoutesByNumber by_number;
    for (const auto& part : {descriptor_calls(), event_calls(), file_calls(), thread_calls()}) {
      for (const Route& route : part) {
        const std::optional<int> number = syscall_number(route.interception.name);
        if (number) by_number[*number].push_back(route);
      }
    }
    return by_number;
  }();
  return routes;
}

// Null for a call of another ABI.
const Route* route_of(const seccomp_data& call) {
  const auto found = all_routes().find(call.nr);
  if (!is_native(call) || found == all_routes().end()) return nullptr;
  for (const Route& route : found->second) {
    const Interception& use = route.interception;
    if ((call.args[use.argument] & use.mask) == use.value) return &route;
  }
  return nullptr;
}

void wait_for_any(std::vector<pollfd>& watched) {
  while (::poll(watched.data(), watched.size(), -1) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for the simulated program");
  }
}

// The model's running totals, of which a call's own are the difference.
struct ModelTotals {
  explicit ModelTotals(const SimulatedKernel& kernel)
      : ipis(kernel.ipis()), moves(kernel.moves()), events(kernel.open_descriptors()) {}
  std::uint64_t ipis;
  std::uint64_t moves;
  std::size_t events;
};

class Server {
 public:
  Server(int socket, const Sysfs& sysfs, SimMachine machine, int real_limit, Tracing tracing)
      : state_(std::move(machine), sysfs, socket, real_limit), log_(tracing == Tracing::kOn) {}

  Served run(int stop) {
    std::vector<pollfd> watched;
    std::vector<pid_t> processes;
    int listener = state_.listener.descriptor();
    for (;;) {
      watched = {{stop, POLLIN}, {listener, POLLIN}};
      processes.clear();
      for (const auto& [id, process] : state_.processes.processes()) {
        watched.push_back({process.handle.get(), POLLIN});
        processes.push_back(id);
      }
      wait_for_any(watched);
      // An end comes before the calls of whoever waited for it.
      for (std::size_t i = 0; i < processes.size(); ++i) {
        if (watched[i + 2].revents != 0) end_process(processes[i]);
      }
      if (watched[0].revents != 0) return finish();
      if ((watched[1].revents & POLLIN) != 0) {
        serve_call();
      } else if ((watched[1].revents & POLLHUP) != 0) {
        listener = -1;
      }
      hang_up_events();
    }
  }

 private:
  void serve_call() {
    const std::optional<seccomp_notif> received = state_.listener.receive();
    if (!received) return;
    const auto id = static_cast<pid_t>(received->pid);
    ServedThread* thread = state_.processes.caller(id);
    if (thread == nullptr) return state_.listener.answer(-ESRCH);
    const Route* route = route_of(received->data);
    if (route == nullptr) {
      say_once(state_.refusals, "32-bit programs are not simulated: their calls got ENOSYS");
      return state_.listener.answer(-ENOSYS);
    }

    state_.kernel.call_from(id);
    Call call{.state = state_,
              .thread = *thread,
              .memory = ProgramMemory(id),
              .record = {.name = route->interception.name,
                         .thread = thread->number,
                         .from = state_.kernel.current_cpu()}};
    std::ranges::copy(received->data.args, call.arguments.begin());
    const ModelTotals before(state_.kernel);
    const Reply reply = route->handler(call);
    if (call.memory.was_forbidden()) note_forbidden_memory();
    is_first_call_ = false;
    if (ServedThread* alive = state_.processes.find(id)) show_cpu(*alive, call.record.from);

    if (reply.kind == Reply::Kind::kAnswer) state_.listener.answer(reply.result);
    if (reply.kind == Reply::Kind::kPassToKernel) state_.listener.pass_to_kernel();
    call.record.error = static_cast<int>(std::max<std::int64_t>(-reply.result, 0));
    record(std::move(call.record), call.role, before);
  }

  void show_cpu(ServedThread& thread, Cpu earlier) {
    publish_cpu(state_, thread);
    if (thread.rseq == 0 && state_.kernel.current_cpu() != earlier) {
      say_once(state_.notes,
               "A thread without rseq moved: its sched_getcpu() asks the vDSO, and gets a CPU of "
               "the host.");
    }
  }

  void note_forbidden_memory() {
    if (is_first_call_) {
      throw Unavailable(
          "cannot simulate: this process may not read its child's memory; a container must allow "
          "process_vm_readv(2), and kernel.yama.ptrace_scope must be 0 or 1");
    }
    say_once(state_.refusals,
             "a process hid its memory, as one that is not dumpable does: it saw the host's "
             "files, and its calls on events got EFAULT");
  }

  void record(ServedCall call, std::optional<CallRole> role, const ModelTotals& before) {
    const ModelTotals after(state_.kernel);
    call.ipis = after.ipis - before.ipis;
    call.moves = after.moves - before.moves;
    if (role.value_or(CallRole::kOther) == CallRole::kOther && after.events < before.events) {
      role = CallRole::kClose;
      call.counted = false;
    }
    if (!role) return;
    call.role = *role;
    log_.add(std::move(call));
  }

  void end_process(pid_t id) {
    ServedCall call{.name = "exit", .thread = state_.processes.processes().at(id).number};
    if (state_.processes.find(id) != nullptr) state_.kernel.call_from(id);
    call.from = state_.kernel.current_cpu();
    const ModelTotals before(state_.kernel);
    state_.processes.end_process(id);
    unclosed_ += before.events - state_.kernel.open_descriptors();
    record(std::move(call), std::nullopt, before);
  }

  void hang_up_events() {
    std::erase_if(state_.polled, [&](const std::weak_ptr<ServedEvent>& polled) {
      const std::shared_ptr<ServedEvent> event = polled.lock();
      if (event && !state_.kernel.has_hung_up(event->handle)) return false;
      if (event) event->hang_up->writer.reset();
      return true;
    });
  }

  Served finish() {
    log_.finish();
    if (state_.has_handler_without_restart && state_.listener.lost_a_call()) {
      state_.notes.emplace_back(
          "A signal came while a call waited for the simulator; if its handler lacks SA_RESTART, "
          "that call failed with EINTR.");
    }
    if (state_.kernel.moves() != 0) {
      state_.notes.emplace_back(
          "Moves between CPUs cost IPIs on a real kernel, and those are not predicted.");
    }
    if (log_.trace_is_cut()) {
      state_.refusals.push_back(fmt::format("the trace ends after {} calls", CallLog::kMostTraced));
    }
    return {.costs = log_.costs(),
            .trace = log_.take_trace(),
            .unclosed_events = unclosed_ + state_.kernel.open_descriptors(),
            .refusals = state_.refusals,
            .missed_faults = missed_faults(state_.kernel.machine()),
            .notes = state_.notes};
  }

  ServingState state_;
  CallLog log_;
  bool is_first_call_ = true;
  std::size_t unclosed_ = 0;
};

}  // namespace

const std::vector<sock_filter>& server_filter() {
  static const std::vector<sock_filter> filter = [] {
    std::vector<Interception> interceptions;
    for (const auto& [number, routes] : all_routes()) {
      for (const Route& route : routes) interceptions.push_back(route.interception);
    }
    return compile_filter(interceptions);
  }();
  return filter;
}

Served run_server(ServerChannels channels, const Sysfs& sysfs, SimMachine machine, int real_limit,
                  Tracing tracing) {
  std::vector<pollfd> watched{{channels.socket, POLLIN}, {channels.stop, POLLIN}};
  wait_for_any(watched);
  return Server(channels.socket, sysfs, std::move(machine), real_limit, tracing).run(channels.stop);
}

}  // namespace perfrig::harness
