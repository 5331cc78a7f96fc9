// The caller never moves. It does its own CPU's work, and small amounts of other CPUs' from afar.
// Larger amounts are offered to a worker on that CPU, and the caller works through them from afar,
// a step at a time, until the worker turns up.
#include <atomic>
#include <new>
#include <span>
#include <utility>
#include <vector>

#include "perfrig/counting/schedule.h"
#include "perfrig/counting/strategy_list.h"
#include "perfrig/kernel/spin.h"

namespace perfrig {
namespace {

// Costs, in cross-CPU calls: of waking a worker, and of starting and ending one.
constexpr std::size_t kWakeCost = 4;
constexpr std::size_t kThreadCost = 24;
// This many operations that interrupt nobody take about as long as one cross-CPU call.
constexpr std::size_t kLocalOperationsPerCall = 4;
// A worker that finishes no step in this time has lost its CPU.
constexpr std::chrono::microseconds kPatience(700);
constexpr int kWaitsBeforeRecallingAll = 150;

// One site's steps, shared by the caller and the site's worker. Only one of them is ever in a step,
// so that the caller cannot block on a kernel lock that a preempted worker holds for that CPU.
class alignas(64) Lane {
 public:
  // Whether to offer work of this cost. Small amounts that keep coming add up to a thread.
  bool wants_worker(std::size_t cost) {
    if (cost < kWakeCost || refused_) return false;
    forgone_ += cost;
    return forgone_ >= kThreadCost;
  }

  // False if there can be no worker on the site's CPU.
  bool offer(const Pass& pass, std::size_t site, Executor& executor) {
    try {
      if (!worker_) worker_ = executor.start(*pass.sites[site].cpu, [this] { work(); });
    } catch (const std::bad_alloc&) {
      // Other workers are already in this pass, so it must go on.
    }
    refused_ = !worker_;
    if (refused_) return false;
    pass_ = &pass;
    site_ = site;
    next_ = 0;
    holder_ = Holder::kNobody;
    worker_->wake();
    return true;
  }

  bool finished() const { return holder_ == Holder::kFinished; }

  void finish(std::span<Lane> all) {
    worker_->wait({});
    while (!finished()) {
      if (!arrived_ && take()) {
        step();
        release();
        continue;
      }
      const std::size_t before = next_;
      if (!worker_->wait(kPatience) && next_ == before && !finished()) rescue(all);
    }
  }

 private:
  enum class Holder { kNobody, kSomebody, kFinished };

  bool take() {
    Holder expected = Holder::kNobody;
    return holder_.compare_exchange_strong(expected, Holder::kSomebody);
  }
  void release() { holder_ = next_ == pass_->steps ? Holder::kFinished : Holder::kNobody; }
  void step() {
    const std::size_t next = next_.load(std::memory_order_relaxed);
    pass_->run(site_, next);
    next_.store(next + 1, std::memory_order_relaxed);
  }

  // The worker's job. It may start long after its pass has ended, and then finds nothing to take.
  void work() {
    arrived_ = true;
    while (!finished() && !recalled_) {
      if (take()) {
        while (next_ < pass_->steps && !recalled_) step();
        release();
      } else {
        spin_once();
      }
    }
    arrived_ = false;
  }

  // Lends the caller's CPU to the worker for the rest of its step, then offers it the others again.
  void rescue(std::span<Lane> all) {
    recalled_ = true;
    worker_->recall();
    for (int waits = 1; !worker_->wait(kPatience); ++waits) {
      worker_->recall();
      // It may be waiting for a kernel lock that another stalled worker holds.
      if (waits % kWaitsBeforeRecallingAll != 0) continue;
      for (Lane& lane : all) {
        if (lane.arrived_) lane.worker_->recall();
      }
    }
    recalled_ = false;
    if (!finished()) worker_->wake();
  }

  const Pass* pass_ = nullptr;
  std::size_t site_ = 0;
  std::atomic<Holder> holder_ = Holder::kFinished;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> arrived_ = false;
  std::atomic<bool> recalled_ = false;
  // The cost of all the work that a worker could have taken.
  std::size_t forgone_ = 0;
  bool refused_ = false;
  // Last, so that it ends before what its job uses.
  std::unique_ptr<Worker> worker_;
};

class AdaptiveSchedule final : public Schedule {
 public:
  AdaptiveSchedule(Kernel& kernel, Executor& executor) : kernel_(kernel), executor_(executor) {}

  void run(const Pass& pass) override {
    if (lanes_.empty()) {
      lanes_ = std::vector<Lane>(pass.sites.size());
      offered_.resize(pass.sites.size());
    }
    const Cpu here = kernel_.current_cpu();
    for (std::size_t site = 0; site < lanes_.size(); ++site) {
      offered_[site] =
          pass.has_work_on_cpu(site) && pass.sites[site].cpu != here && offer(pass, site);
    }
    for (std::size_t site = 0; site < lanes_.size(); ++site) {
      if (!offered_[site]) pass.run_site(site);
    }
    for (std::size_t site = 0; site < lanes_.size(); ++site) {
      if (offered_[site]) lanes_[site].finish(lanes_);
    }
  }

 private:
  bool offer(const Pass& pass, std::size_t site) {
    const std::size_t cost =
        pass.operations[site] / (pass.interrupts ? 1 : kLocalOperationsPerCall);
    if (!lanes_[site].wants_worker(cost)) return false;
    if (pass.descriptors > 0 && !std::exchange(reserved_, true)) {
      executor_.reserve_descriptors(pass.descriptors);
    }
    return lanes_[site].offer(pass, site, executor_);
  }

  Kernel& kernel_;
  Executor& executor_;
  // Both by site.
  std::vector<Lane> lanes_;
  std::vector<bool> offered_;
  bool reserved_ = false;
};

}  // namespace

std::unique_ptr<Schedule> make_adaptive_schedule(Kernel& kernel, Executor& executor) {
  return std::make_unique<AdaptiveSchedule>(kernel, executor);
}

const Strategy kAdaptiveStrategy{.name = "adaptive",
                                 .group_read = true,
                                 .merges = true,
                                 .threaded = true,
                                 .make_schedule = make_adaptive_schedule,
                                 .asks_ids = false};

}  // namespace perfrig
