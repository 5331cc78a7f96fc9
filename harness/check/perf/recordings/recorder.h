// Records the workload, and holds the samples to what the workload says that it did.
#pragma once

#include "harness/check/perf/recordings/perf_data.h"
#include "harness/check/perf/recordings/question.h"
#include "harness/check/perf/workload/bursts.h"

namespace perfrig::harness::conformance::recordings {

// A sample of each page fault, with its address.
inline const Words kEveryFault{"--event=page-faults:u", "--count=1", "--data"};

// For the workload's step `tell`, which needs the step `fifos` in perf's surroundings.
inline const Words kControlled{"--control=fifo:ctl,ack"};
// Steps that wait until perf has emptied its buffers, as it does between two answers.
inline const Words kDrained{"tell", "ping", "tell", "ping"};

// The command that records the workload's `steps` to perf.data, with buffers that hold them all.
Words recording(const Words& options, const Words& steps);

// `within` are steps for perf's surroundings.
Finished run_record(Lab& lab, const Words& options, const Words& steps, const Words& within = {});
PerfData record(Lab& lab, const Words& options, const Words& steps, const Words& within = {});

// Those of the last recording, in their order. Fails the check unless there are `count`.
std::vector<Burst> bursts_of(const Lab& lab, std::size_t count);

// An event's samples of a burst, by time. They must have addresses.
std::vector<RecordedSample> samples_in(const PerfData& data, const Burst& burst,
                                       std::size_t event = 0);

// Fails the check unless every `period`th page of the burst has one sample, and no other has any.
void expect_sampled(const PerfData& data, const Burst& burst, std::uint64_t period = 1,
                    std::size_t event = 0);
void expect_unsampled(const PerfData& data, const Burst& burst, std::size_t event = 0);

// The steps that keep a program on one CPU: the first that perfrig may use, or the last.
Words on_first_cpu();
Words on_last_cpu();

// The workload's steps that send perf a signal.
Words signalling(int signal);

// The workload's steps that make `--switch-output` start a new file; they need kControlled.
Words switching_output();
// The files that it has written, oldest first.
Words switched_files(const Lab& lab);
void remove_switched_files(const Lab& lab);

// For the checks of exact numbers of page faults, to which the kernel may rarely add one.
Judgement exactly(const std::function<std::string()>& attempt);

}  // namespace perfrig::harness::conformance::recordings
