// The lines of `script`, for the made-up profile.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/check/perf/recordings/question.h"

namespace perfrig::harness::conformance::recordings {
namespace {

std::string stamp(const Sample& it) { return in_seconds(it.record.time) + ":"; }

std::string event_of(const Sample& it) { return kProfileEvents[it.event].name + std::string(":"); }

std::string symbol_at(const Frame& frame) {
  return frame.name().empty() ? "[unknown]" : frame.name();
}

std::string symbol_and_offset(const Frame& frame) {
  return frame.name().empty() ? "[unknown]" : fmt::format("{}+{:#x}", frame.name(), frame.offset);
}

std::string usual_line(const Sample& it) {
  return fmt::format("{} {} [{:03}] {} {} {} {:x} {} ...", it.comm, it.tid, it.cpu, stamp(it),
                     it.period, event_of(it), it.leaf().address, symbol_and_offset(it.leaf()));
}

std::string period_line(const Sample& it) {
  return fmt::format("{} {} {}", stamp(it), it.period, event_of(it));
}

// A filter's answer is the times of the samples that it keeps.
Words filtering(const Words& options) { return Words{"--fields=time"} + options; }

Answer times_where(const Samples& all, const std::function<bool(const Sample&)>& kept) {
  return {each(where(all, kept), stamp)};
}

// Some versions give a frame's address in its file, and others in memory.
Answer chains(const Samples& all, std::string (*frame_text)(const Frame&) = symbol_at) {
  Answer answer;
  for (const Sample& sample : all) {
    answer.lines.push_back(stamp(sample));
    for (const Frame& frame : sample.frames) answer.lines.push_back("* " + frame_text(frame));
  }
  return answer;
}

// The samples' times, and among them the lines of other records; those without one are left out.
Answer with_records(unsigned traits, std::string (*text)(const Sample&)) {
  Answer answer;
  for (const Sample& it : records_of(traits)) {
    if (it.kind == kSamples || !text(it).empty())
      answer.lines.push_back(stamp(it) + " " + text(it));
  }
  return answer;
}

std::string task_record(const Sample& it) {
  const std::string pair =
      fmt::format("({}:{}):({}:{})", it.pid, it.tid, it.number / 100 * 100, it.number);
  const std::string name = fmt::format("{}:{}/{}", it.comm, it.pid, it.tid);
  switch (it.kind) {
    case kForks:
      return "PERF_RECORD_FORK" + pair;
    case kExits:
      return "PERF_RECORD_EXIT" + pair;
    case kExecs:
      return "PERF_RECORD_COMM exec: " + name;
    case kRenames:
      return "PERF_RECORD_COMM: " + name;
    default:
      return "";
  }
}

std::string mapping_record(const Sample& it) {
  if (it.kind != kMaps) return "";
  const ProfileProgram& program = kProfilePrograms[it.number];
  return fmt::format("PERF_RECORD_MMAP2 {}/{}: [{:#x}({:#x}) @ {:#x} * * * r-xp /made-up/{}",
                     it.pid, it.tid, program.mapped_at, program.size, +kTextOffset, program.name);
}

std::vector<Question> field_questions() {
  return {
      {"script-samples",
       "Each sample is printed in the order of time, with its own command, thread, "
       "CPU, period, event, address and symbol",
       kTwoEvents | kReusedId,
       {"--hide-call-graph"},
       [](const Samples& all) { return Answer{each(all, usual_line)}; }},
      {"script-pid-tid",
       "`-F pid,tid` gives the process and the thread",
       0,
       {"--fields=pid,tid"},
       [](const Samples& all) {
         return Answer{each(all, [](auto& it) { return fmt::format("{}/{}", it.pid, it.tid); })};
       }},
      {"script-pid-field",
       "`-F pid` gives the process alone",
       0,
       {"--fields=pid"},
       [](const Samples& all) {
         return Answer{each(all, [](auto& it) { return std::to_string(it.pid); })};
       }},
      {"script-dso",
       "`-F dso` gives the file that was mapped there at that time",
       kForeignRoot,
       {"--fields=ip,dso"},
       [](const Samples& all) {
         return Answer{each(all, [](const Sample& it) {
           return fmt::format("{:x} ({}{})", it.leaf().address,
                              it.leaf().function->program == kUnmapped ? "" : "/made-up/",
                              it.leaf().program().name);
         })};
       }},
      {"script-changed-fields",
       "`-F -FIELD,+FIELD` changes the usual fields",
       0,
       {"--fields=-comm,-period,-ip,-sym,-dso,-symoff,+pid"},
       [](const Samples& all) {
         return Answer{each(all, [](const Sample& it) {
           return fmt::format("{}/{} [{:03}] {} {}", it.pid, it.tid, it.cpu, stamp(it),
                              event_of(it));
         })};
       }},
      {"script-typed-fields",
       "`-F sw:` chooses the fields of software events, and `-F hw:` does not",
       0,
       {"--fields=hw:tid", "--fields=sw:cpu,period"},
       [](const Samples& all) {
         return Answer{
             each(all, [](auto& it) { return fmt::format("[{:03}] {}", it.cpu, it.period); })};
       }},
      {"script-fixed-period",
       "A sample without a period has its own event's",
       kTwoEvents | kFixedPeriod,
       {"--fields=time,period,event"},
       [](const Samples& all) { return Answer{each(all, period_line)}; }},
      {"script-mixed-events",
       "Events whose samples have different fields are each read by their own",
       kTwoEvents | kMixed | kChains,
       {"--hide-call-graph"},
       [](const Samples& all) { return Answer{each(all, usual_line)}; }},
      {"script-ties",
       "Samples of one CPU that have the same time keep their order",
       kTies,
       {"--fields=time,period,event"},
       [](const Samples& all) { return Answer{each(all, period_line)}; }},
      {"script-cgroup",
       "`-F cgroup` gives each sample's cgroup by its path",
       kCgroupIds,
       {"--fields=time,cgroup"},
       [](const Samples& all) {
         return Answer{
             each(all, [](auto& it) { return fmt::format("{} /jobs/{}", stamp(it), it.pid); })};
       }},
      {"script-dso-offset",
       "`-F dsoff` gives each address's offset in its file",
       kForeignRoot,
       {"--tid=100,200", "--fields=ip,dsoff"},
       [](const Samples& all) {
         return Answer{each(where(all, [](auto& it) { return it.tid == 100 || it.tid == 200; }),
                            [](const Sample& it) {
                              return fmt::format("* (/made-up/{}+{:#x})", it.leaf().program().name,
                                                 it.leaf().offset_in_file());
                            })};
       }},
      {"script-wide-periods",
       "A period of more than 32 bits is printed whole",
       kMemory,
       {"--fields=time,period,event"},
       [](const Samples& all) { return Answer{each(all, period_line)}; }},
      {"script-leader-sampling",
       "With `:S`, each member has a line with its count's growth",
       kTwoEvents | kGrouped | kLeaderSampled,
       {"--fields=time,period,event"},
       [](const Samples& all) { return Answer{each(all, period_line)}; }},
      {"script-ns",
       "`--ns` gives times to the nanosecond",
       0,
       {"--fields=time", "--ns"},
       [](const Samples& all) {
         return Answer{each(all, [](auto& it) { return in_seconds(it.record.time, 9) + ":"; })};
       }},
      {"script-reltime",
       "`--reltime` gives the time since the first sample",
       0,
       {"--fields=time", "--ns", "--reltime"},
       [](const Samples& all) {
         return Answer{each(all, [&](const Sample& it) {
           return in_seconds(it.record.time - all.front().record.time, 9) + ":";
         })};
       }},
      {"script-deltatime",
       "`--deltatime` gives the time since the sample before, of any event",
       kTwoEvents,
       {"--fields=time", "--ns", "--deltatime"},
       [](const Samples& all) {
         std::uint64_t before = all.front().record.time;
         return Answer{each(all, [&](const Sample& it) {
           return in_seconds(it.record.time - std::exchange(before, it.record.time), 9) + ":";
         })};
       }},
      {"script-time-of-day",
       "`-F tod` gives the time of day by the recorded clocks",
       0,
       {"--fields=tod"},
       [](const Samples& all) {
         return Answer{each(all, [](const Sample& it) {
           // At 4,000 s it was noon, and the samples are 16 minutes later.
           return "1970-01-02 12:16:" + in_seconds(it.record.time - 4'960'000'000'000);
         })};
       }},
      {"script-misc",
       "`-F misc` tells kernel from user, and both have their symbols",
       kKernelFrames,
       {"--fields=misc,ip,sym"},
       [](const Samples& all) {
         return Answer{each(all, [](const Sample& it) {
           return fmt::format("{} {:x} {}", it.leaf().in_kernel() ? "K" : "U", it.leaf().address,
                              symbol_at(it.leaf()));
         })};
       }},
      {"script-memory",
       "Data addresses, weights and page sizes are each sample's own",
       kMemory | kChains | kRegisters | kCgroupIds,
       {"--fields=addr,weight,phys_addr,data_page_size,code_page_size"},
       [](const Samples& all) {
         return Answer{each(all, [](const Sample& it) {
           return fmt::format("{:x} {} {:x} {} {}", it.record.address, it.record.weight,
                              it.record.address >> 12, it.record.nth % 2 == 0 ? "4K" : "2M",
                              it.pid == 100 ? "4K" : "64K");
         })};
       }},
      {"script-data-source",
       "`-F data_src` gives each access's kind and level",
       kMemory,
       {"--fields=data_src"},
       [](const Samples& all) {
         return Answer{each(all, [](const Sample& it) {
           return fmt::format("* OP LOAD LVL L{} ...", it.record.nth % 2 + 1);
         })};
       }},
      {"script-registers",
       "`-F iregs,uregs` gives each register under its own name",
       kRegisters | kMemory,
       {"--fields=iregs,uregs"},
       [](const Samples& all) {
         return Answer{each(all, [](const Sample& it) {
           const std::uint64_t base = it.record.weight << 32;
           return fmt::format("ABI:2 BX:{:#x} DX:{:#x} SI:{:#x} ABI:2 AX:{:#x} CX:{:#x}", base + 1,
                              base + 3, base + 4, base, base + 2);
         })};
       }},
      {"script-branches",
       "`-F brstack` gives each branch's ends, prediction and cycles",
       kBranches,
       {"--fields=time,brstack"},
       [](const Samples& all) {
         return Answer{each(all, [](const Sample& it) {
           std::string line = stamp(it);
           for (std::size_t i = 1; i < it.frames.size(); ++i) {
             line += fmt::format(" {:#x}/{:#x}/{}/-/-/{}/*", it.frames[i].address,
                                 it.frames[i - 1].address, i == 1 ? "M" : "P", 3 * i);
           }
           return line;
         })};
       }},
      {"script-branch-symbols",
       "`-F brstacksym` gives each branch's ends by symbol",
       kBranches,
       {"--fields=time,brstacksym"},
       [](const Samples& all) {
         return Answer{each(all, [](const Sample& it) {
           std::string line = stamp(it);
           for (std::size_t i = 1; i < it.frames.size(); ++i) {
             line += fmt::format(" {}/{}/*", symbol_and_offset(it.frames[i]),
                                 symbol_and_offset(it.frames[i - 1]));
           }
           return line;
         })};
       }},
      {"script-pipe",
       "A stream on standard input gives the same lines as a file",
       kPiped | kTwoEvents,
       {"--fields=comm,tid,cpu,time,period,event,ip,sym,symoff,dso"},
       [](const Samples& all) { return Answer{each(all, usual_line)}; }},
      {"script-byte-order",
       "A file of the other byte order gives the same lines",
       kSwapped | kTwoEvents,
       {"--hide-call-graph"},
       [](const Samples& all) { return Answer{each(all, usual_line)}; }},
      {"script-per-event-dump",
       "`--per-event-dump` writes each event's lines to its own file",
       kTwoEvents,
       {"--per-event-dump"},
       [](const Samples& all) {
         return Answer{each(of_event(all, 1), usual_line), {}, false, "perf.data.page-faults.dump"};
       }},
  };
}

std::vector<Question> selection_questions() {
  return {
      {"script-comms", "`--comms` keeps the samples that had those names at their time", 0,
       filtering({"--comms=worker1,tool"}),
       [](const Samples& all) {
         return times_where(all,
                            [](auto& it) { return it.is_named("worker1") || it.is_named("tool"); });
       }},
      {"script-pid", "`--pid` keeps every thread of those processes", 0,
       filtering({"--pid=100,300"}),
       [](const Samples& all) { return times_where(all, [](auto& it) { return it.pid != 200; }); }},
      {"script-tid", "`--tid` keeps those threads alone", 0, filtering({"--tid=100,1010"}),
       [](const Samples& all) {
         return times_where(all, [](auto& it) { return it.tid == 100 || it.tid == 1010; });
       }},
      {"script-cpu", "`--cpu` keeps the samples of a list of CPUs", 0, filtering({"--cpu=0,3-5"}),
       [](const Samples& all) {
         return times_where(all, [](auto& it) { return it.cpu == 0 || it.cpu == 5; });
       }},
      {"script-dsos", "`--dsos` keeps the samples in those files", 0,
       filtering({"--dsos=libnew.so,tool"}),
       [](const Samples& all) {
         return times_where(all, [](const Sample& it) {
           return it.leaf().function->program == kLibNew || it.leaf().function->program == kTool;
         });
       }},
      {"script-symbols", "`--symbols` keeps the functions of just those names", 0,
       filtering({"--symbols=parse,hash"}),
       [](const Samples& all) {
         return times_where(all, [](auto& it) {
           return it.leaf().name() == "parse" || it.leaf().name() == "hash";
         });
       }},
      {"script-address-range", "`--addr-range` keeps that many bytes from an address", 0,
       filtering({"--symbols=0x555500001057", "--addr-range=25"}),
       [](const Samples& all) {
         return times_where(all, [](auto& it) { return it.leaf().address - 0x555500001057 < 25; });
       }},
      {"script-time", "`--time` keeps the samples from its start to its stop, both included", 0,
       filtering({"--time=" + time_of_sample(9) + "," + time_of_sample(50)}),
       [](const Samples& all) {
         return Answer{each(Samples(all.begin() + 9, all.begin() + 51), stamp)};
       }},
      {"script-time-ranges", "Each of several ranges is exact to the nanosecond", 0,
       filtering({fmt::format("--time={},{} {},{} {},", time_of_sample(2, 1), time_of_sample(6, -1),
                              time_of_sample(20), time_of_sample(22), time_of_sample(70))}),
       [](const Samples& all) {
         return Answer{each(std::vector<std::size_t>{3, 4, 5, 20, 21, 22, 70, 71, 72, 73},
                            [&](std::size_t nth) { return stamp(all.at(nth)); })};
       }},
      {"script-time-decimals", "A time may have fewer than nine decimals", 0,
       filtering({"--time=4999.99,5000.0125"}),
       [](const Samples& all) {
         return Answer{each(between(all, 4'999'990'000'000, 5'000'012'500'000), stamp)};
       }},
      {"script-time-slice", "`--time 25%/3` keeps the third quarter", 0,
       filtering({"--time=25%/3"}),
       [](const Samples& all) {
         const std::uint64_t first = all.front().record.time;
         const std::uint64_t quarter = (all.back().record.time - first) / 4;
         return Answer{each(between(all, first + 2 * quarter, first + 3 * quarter), stamp)};
       }},
      {"script-address", "`--symbols` with an address keeps the samples at that address", 0,
       filtering({"--symbols=0x555500001057"}),
       [](const Samples& all) {
         return times_where(all, [](auto& it) { return it.leaf().address == 0x555500001057; });
       }},
      {"script-two-filters", "A sample must pass every filter", 0,
       filtering({"--pid=100", "--cpu=0,5", "--symbols=hash,evaluate"}),
       [](const Samples& all) {
         return times_where(all, [](auto& it) {
           return it.pid == 100 && (it.cpu == 0 || it.cpu == 5) &&
                  (it.leaf().name() == "hash" || it.leaf().name() == "evaluate");
         });
       }},
      {"script-filtered-leader",
       "With `:S`, what a filter drops is not added to the next sample's period",
       kTwoEvents | kGrouped | kLeaderSampled,
       {"--fields=time,period,event", "--tid=100,300"},
       [](const Samples& all) {
         return Answer{each(where(all, [](auto& it) { return it.tid == 100 || it.tid == 300; }),
                            period_line)};
       }},
      {"script-filtered-deltatime", "`--deltatime` counts from the last sample that was printed", 0,
       filtering({"--tid=100", "--deltatime"}),
       [](const Samples& all) {
         std::uint64_t before = all.front().record.time;
         return Answer{each(where(all, [](auto& it) { return it.tid == 100; }), [&](auto& it) {
           return in_seconds(it.record.time - std::exchange(before, it.record.time)) + ":";
         })};
       }},
      {"script-switch-on", "`--switch-on` starts after that event's first sample", kTwoEvents,
       filtering({"--switch-on=page-faults"}),
       [](const Samples& all) {
         return Answer{
             each(between(all, of_event(all, 1).front().record.time + 1, UINT64_MAX), stamp)};
       }},
      {"script-switch-on-and-off",
       "`--switch-on` and `--switch-off` keep what lies between the two events", kTwoEvents,
       filtering({"--switch-on=page-faults", "--switch-off=cpu-clock"}),
       [](const Samples& all) {
         int before = 0;
         Answer answer;
         for (const Sample& it : all) {
           if (std::exchange(before, it.event) == 1 && it.event == 1)
             answer.lines.push_back(stamp(it));
         }
         return answer;
       }},
      {"script-switch-off", "`--switch-off` stops at that event's first sample", kTwoEvents,
       filtering({"--switch-off=page-faults"}),
       [](const Samples& all) {
         return Answer{each(between(all, 0, of_event(all, 1).front().record.time - 1), stamp)};
       }},
  };
}

std::vector<Question> chain_and_record_questions() {
  const Words frames{"--fields=time,ip,sym"};
  return {
      {"script-call-chains",
       "Each sample has its whole chain, callee first, through the kernel too",
       kChains | kKernelFrames,
       {"--fields=time,ip,sym,symoff"},
       [](const Samples& all) { return chains(all, symbol_and_offset); }},
      {"script-deferred-chains", "A chain's deferred frames are joined to their sample",
       kChains | kKernelFrames | kDeferred, frames + Words{"--merge-callchains"},
       [](const Samples& all) { return chains(all); }},
      {"script-chain-files",
       "Each frame has the file that was mapped there at that time",
       kChains | kForeignRoot,
       {"--fields=time,ip,dso"},
       [](const Samples& all) {
         return chains(all, [](const Frame& it) {
           return fmt::format("({}{})", it.function->program == kUnmapped ? "" : "/made-up/",
                              it.program().name);
         });
       }},
      {"script-chains-byte-order", "Chains in a file of the other byte order are the same",
       kChains | kSwapped, frames, [](const Samples& all) { return chains(all); }},
      {"script-max-stack", "`--max-stack` keeps that many frames", kChains | kKernelFrames,
       frames + Words{"--max-stack=3"}, [](const Samples& all) { return chains(cut_to(all, 3)); }},
      {"script-stop-bt", "`--stop-bt` ends a chain with that function", kChains,
       frames + Words{"--stop-bt=walk,parse"},
       [](const Samples& all) {
         return chains(changed(all, [](Sample& it) {
           const auto last = std::ranges::find_if(it.frames, [](auto& frame) {
             return frame.name() == "walk" || frame.name() == "parse";
           });
           if (last != it.frames.end()) it.frames.erase(last + 1, it.frames.end());
         }));
       }},
      {"script-hide-call-graph",
       "`--hide-call-graph` gives the sampled address alone",
       kChains,
       {"--hide-call-graph"},
       [](const Samples& all) { return Answer{each(all, usual_line)}; }},
      {"script-task-events", "`--show-task-events` puts forks, names and exits in their places", 0,
       filtering({"--show-task-events"}),
       [](const Samples&) { return with_records(0, task_record); }},
      {"script-mmap-events", "`--show-mmap-events` puts mappings in their places", kForeignRoot,
       filtering({"--show-mmap-events"}),
       [](const Samples&) { return with_records(0, mapping_record); }},
      {"script-lost-events", "`--show-lost-events` puts losses in their places, with their sizes",
       kLosses, filtering({"--show-lost-events"}),
       [](const Samples&) {
         return with_records(kLosses, [](const Sample& it) {
           return it.kind == kLoses ? fmt::format("PERF_RECORD_LOST lost {}", it.number) : "";
         });
       }},
      {"script-switch-events", "`--show-switch-events` puts switches in their places, in and out",
       kSwitches, filtering({"--show-switch-events"}),
       [](const Samples&) {
         return with_records(kSwitches, [](const Sample& it) -> std::string {
           if (it.kind == kLeaves) return "PERF_RECORD_SWITCH OUT";
           return it.kind == kReturns ? "PERF_RECORD_SWITCH IN" : "";
         });
       }},
      {"script-cpu-of-records", "`--cpu` applies to the other records too", 0,
       filtering({"--show-task-events", "--cpu=11"}),
       [](const Samples&) {
         const Samples kept =
             where(records_of(0), [](auto& it) { return it.cpu == 11 && it.kind != kMaps; });
         return Answer{each(kept, [](auto& it) { return stamp(it) + " " + task_record(it); })};
       }},
  };
}

}  // namespace

PerfChecks script_checks =
    checks_of({"script"}, {field_questions(), selection_questions(), chain_and_record_questions()});

}  // namespace perfrig::harness::conformance::recordings
