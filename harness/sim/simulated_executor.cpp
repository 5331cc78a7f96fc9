#include "harness/sim/simulated_executor.h"

#include <algorithm>
#include <utility>

namespace perfrig::harness {

class SimulatedExecutor::SimulatedWorker final : public Worker {
 public:
  SimulatedWorker(SimulatedExecutor& executor, Cpu cpu, std::function<void()> job)
      : executor_(executor), home_(cpu), pinned_to_(cpu), job_(std::move(job)) {}

  ~SimulatedWorker() override {
    if (due_) std::erase(executor_.awake_, this);
    recall();
    for (const Syscall call : {Syscall::kFutex, Syscall::kExit, Syscall::kFutex}) tally(call);
  }

  void wake() override {
    pin(home_);
    if (std::exchange(due_, true)) return;
    executor_.awake_.push_back(this);
    tally(Syscall::kFutex);
  }

  bool wait(std::chrono::nanoseconds limit) override {
    if (due_) executor_.run_awake_workers();
    if (due_ && limit == std::chrono::nanoseconds::max()) {
      std::erase(executor_.awake_, this);
      run();
    }
    return !due_;
  }

  void recall() override { pin(executor_.kernel_.current_cpu()); }

  bool can_run() const { return !executor_.kernel_.is_held(pinned_to_); }

  void run() {
    executor_.kernel_.run_on(pinned_to_, job_);
    due_ = false;
    tally(Syscall::kFutex);
  }

 private:
  void tally(Syscall call) { executor_.tally_.add(call); }
  void pin(Cpu cpu) {
    if (std::exchange(pinned_to_, cpu) != cpu) tally(Syscall::kSetAffinity);
  }

  SimulatedExecutor& executor_;
  const Cpu home_;
  Cpu pinned_to_;
  const std::function<void()> job_;
  bool due_ = false;
};

std::unique_ptr<Worker> SimulatedExecutor::start(Cpu cpu, std::function<void()> job) {
  tally_.add(Syscall::kClone);
  tally_.add(Syscall::kSetAffinity);
  if (!kernel_.may_run_on(cpu)) return nullptr;
  tally_.add(Syscall::kFutex);
  return std::make_unique<SimulatedWorker>(*this, cpu, std::move(job));
}

void SimulatedExecutor::reserve_descriptors(std::size_t /*count*/) {
  for (const Syscall call :
       {Syscall::kEventfd, Syscall::kLimit, Syscall::kFcntl, Syscall::kClose, Syscall::kClose}) {
    tally_.add(call);
  }
}

void SimulatedExecutor::run_awake_workers() {
  std::shuffle(awake_.begin(), awake_.end(), random_);
  for (SimulatedWorker* worker : std::exchange(awake_, {})) {
    if (worker->can_run()) {
      worker->run();
    } else {
      awake_.push_back(worker);
    }
  }
}

}  // namespace perfrig::harness
