// The fields of the run file, listed once for writing and reading. A new field is one line here
// and one in reports/run.schema.json. It is never `required`, since older files lack it.
#pragma once

#include "harness/results/names.h"
#include "harness/results/run.h"

namespace perfrig::harness {

// The file keeps the versions in its context.
struct StoredContext {
  Context& context;
  std::map<std::string, std::string>& versions;
};

void list_fields(auto& io, StoredContext& stored) {
  Context& context = stored.context;
  io.required("date", context.date);
  io.defaulted("commit", context.commit);
  io.defaulted("kernel", context.kernel);
  io.defaulted("machine_key", context.machine_key);
  io.defaulted("seed", context.seed);
  io.optional("command", context.command);
  io.optional("versions", stored.versions);
}

void list_fields(auto& io, Measurement& measurement) {
  Key& key = measurement.key;
  KeyWords words = words_of(key);
  io.required("subject", key.subject);
  io.required("on", key.on);
  io.required("cpus", key.cpus);
  io.required("events", key.events);
  io.required("group", key.group);
  io.required("load", words.load);
  io.required("phase", words.phase);
  io.required("metric", words.metric);
  io.optional("variant", words.variant);
  key = with_words(std::move(key), words);
  io.optional("unit", key.metric.unit);
  io.optional("higher_is_better", key.metric.higher_is_better);
  io.required("value", measurement.value);
  io.defaulted("samples", measurement.samples);
}

void list_fields(auto& io, Verdict& verdict) {
  Key& key = verdict.key;
  KeyWords words = words_of(key);
  io.required("subject", key.subject);
  io.required("against", verdict.against);
  io.defaulted("on", key.on);
  io.defaulted("cpus", key.cpus);
  io.defaulted("events", key.events);
  io.defaulted("group", key.group);
  io.defaulted("load", words.load);
  io.required("phase", words.phase);
  io.required("metric", words.metric);
  io.optional("variant", words.variant);
  key = with_words(std::move(key), words);
  io.optional("unit", key.metric.unit);
  io.optional("higher_is_better", key.metric.higher_is_better);
  io.required("verdict", verdict.outcome);
  io.defaulted("ratio", verdict.ratio);
  io.defaulted("interval", verdict.interval);
  if (!io.has("gate")) verdict.gate = verdict.against == kBefore || verdict.against == kBaseline;
  io.defaulted("gate", verdict.gate);
  io.optional("detail", verdict.detail);
}

void list_fields(auto& io, Binary& binary) {
  io.required("subject", binary.subject);
  io.required("path", binary.path);
  io.optional("build_id", binary.build_id);
}

void list_fields(auto& io, Symptom& symptom) {
  io.required("name", symptom.name);
  io.optional("cases", symptom.cases);
  io.optional("detail", symptom.detail);
  io.optional("reproduce", symptom.reproduce);
  io.optional("known", symptom.known);
  io.optional("listed", symptom.listed);
  io.optional("reason", symptom.reason);
  io.optional("link", symptom.link);
}

void list_fields(auto& io, Check& check) {
  io.required("name", check.name);
  io.required("subject", check.subject);
  io.required("result", check.result);
  io.defaulted("detail", check.detail);
  io.defaulted("on", check.on);
  io.optional("reproduce", check.reproduce);
  io.optional("known", check.known);
  io.optional("baseline", check.baseline);
  io.optional("cause", check.cause);
  io.optional("symptoms", check.symptoms);
  io.optional("case_set", check.case_set);
  io.optional("reference", check.reference);
}

void list_fields(auto& io, MachineUnit& unit) {
  io.required("kind", unit.kind);
  io.required("label", unit.label);
  io.required("cpus", unit.cpus);
  io.optional("bytes", unit.bytes);
}

void list_fields(auto& io, PmuSummary& pmu) {
  io.required("name", pmu.name);
  io.optional("cpus", pmu.cpus);
  io.optional("events", pmu.events);
  io.optional("encodings", pmu.encodings);
  io.optional("settings", pmu.settings);
}

void list_fields(auto& io, Platform& platform) {
  io.optional("model", platform.model);
  io.optional("cpuid", platform.cpuid);
  io.optional("microcode", platform.microcode);
  io.optional("kernel", platform.kernel);
  io.optional("hypervisor", platform.hypervisor);
  io.optional("settings", platform.settings);
}

void list_fields(auto& io, PmuCounters& pmu) {
  io.required("pmu", pmu.pmu);
  io.required("cpus", pmu.cpus);
  io.required("counters", pmu.counters);
}

void list_fields(auto& io, Capability& capability) {
  io.required("name", capability.kind);
  io.required("state", capability.state);
  io.defaulted("detail", capability.detail);
  io.optional("remedy", capability.remedy);
  io.optional("pmus", capability.pmus);
}

void list_fields(auto& io, MachineSummary& machine) {
  io.required("cpus", machine.cpus);
  io.defaulted("cores", machine.cores);
  io.defaulted("dies", machine.dies);
  io.defaulted("packages", machine.packages);
  io.defaulted("nodes", machine.nodes);
  io.defaulted("caches", machine.caches);
  io.defaulted("smt", machine.smt);
  io.defaulted("core_wide", machine.core_wide);
  io.optional("core_wide_for", machine.core_wide_for);
  io.defaulted("clusters", machine.clusters);
  io.defaulted("core_types", machine.core_types);
  io.defaulted("online", machine.online);
  io.defaulted("present", machine.present);
  io.defaulted("possible", machine.possible);
  io.optional("capabilities", machine.capabilities);
  io.optional("units", machine.units);
  io.optional("pmus", machine.pmus);
  io.optional("pmu_details", machine.pmu_details);
  io.optional("platform", machine.platform);
}

void list_fields(auto& io, FleetMember& member) {
  io.required("name", member.name);
  io.optional("file", member.file);
  io.optional("problem", member.problem);
}

void list_fields(auto& io, FleetGroup& group) {
  io.required("state", group.state);
  io.required("machines", group.machines);
  io.optional("description", group.description);
  io.defaulted("differences", group.differences);
  io.optional("not_compared", group.not_compared);
  io.optional("capabilities", group.capabilities);
}

void list_fields(auto& io, Fleet& fleet) {
  io.optional("reference", fleet.reference);
  io.optional("reference_given", fleet.reference_given);
  io.required("groups", fleet.groups);
}

void list_fields(auto& io, MetricResult& metric) {
  io.required("name", metric.name);
  io.required("events", metric.events);
  io.defaulted("value", metric.value);
  io.optional("unit", metric.unit);
  io.optional("past_threshold", metric.past_threshold);
  io.optional("missing", metric.missing);
  io.optional("evaluated", metric.evaluated);
  io.optional("modifiers", metric.modifiers);
  io.optional("pmu", metric.pmu);
  io.optional("ungrouped", metric.ungrouped);
  io.optional("groups", metric.groups);
  io.optional("description", metric.description);
  io.optional("file", metric.file);
}

void list_fields(auto& io, Change& change) {
  io.required("series", change.series);
  io.required("date", change.date);
  io.defaulted("ratio", change.ratio);
  io.required("verdict", change.outcome);
  io.required("state", change.state);
  io.optional("machine", change.machine);
  io.optional("alert", change.alert);
  io.defaulted("kind", change.kind);
  io.defaulted("before", change.before);
  io.defaulted("after", change.after);
  io.optional("unit", change.unit);
  io.optional("commit_before", change.commit_before);
  io.optional("commit", change.commit);
  io.optional("widest_before", change.widest_before);
  io.optional("widest_commit", change.widest_commit);
  io.optional("versions", change.versions);
  io.optional("raised", change.raised);
  io.optional("score", change.score);
  io.optional("new", change.is_new);
  io.optional("noise", change.noise);
  io.optional("noise_after", change.noise_after);
  io.optional("points", change.points);
  io.optional("cause", change.cause);
  io.optional("reason", change.reason);
  io.optional("accepted_size", change.accepted_size);
}

void list_fields(auto& io, VersionChange& version) {
  io.required("date", version.date);
  io.required("text", version.text);
}

void list_fields(auto& io, TrackedSeries& series) {
  io.required("name", series.name);
  io.optional("machine", series.machine);
  io.optional("unit", series.unit);
  io.defaulted("better", series.better);
  io.defaulted("exact", series.exact);
  io.defaulted("status", series.status);
  io.defaulted("stopped", series.stopped);
  io.defaulted("points", series.points);
  io.optional("last_date", series.last_date);
  io.optional("last_gap", series.last_gap);
  io.optional("ahead", series.ahead);
  io.defaulted("times", series.times);
  io.defaulted("values", series.values);
  io.optional("commits", series.commits);
  io.optional("versions", series.versions);
}

void list_fields(auto& io, HistoryCheck& check) {
  io.required("at", check.at);
  io.optional("db", check.db);
  io.optional("options", check.options);
  io.optional("repo_url", check.repo_url);
}

void list_fields(auto& io, BreakEven& point) {
  io.required("on", point.on);
  io.required("cpus", point.cpus);
  io.required("load", point.load);
  io.defaulted("operations", point.operations);
  io.defaulted("low", point.low);
  io.defaulted("high", point.high);
}

void list_fields(auto& io, BisectStep& step) {
  io.required("commit", step.commit);
  io.optional("subject", step.subject);
  io.optional("against", step.against);
  io.required("purpose", step.purpose);
  io.required("finding", step.finding);
  io.optional("detail", step.detail);
}

void list_fields(auto& io, Bisection& bisection) {
  io.required("commits", bisection.commits);
  io.required("ending", bisection.ending);
  io.defaulted("good", bisection.good);
  io.defaulted("bad", bisection.bad);
  io.optional("build", bisection.build);
  io.defaulted("gate", bisection.gate);
  io.defaulted("steps", bisection.steps);
}

void list_fields(auto& io, Attachment& attachment) {
  io.required("title", attachment.title);
  io.required("text", attachment.text);
  io.optional("folded", attachment.folded);
  io.optional("on", attachment.on);
}

void list_fields(auto& io, Unfinished& part) {
  io.required("cause", part.cause);
  io.required("detail", part.detail);
  io.optional("on", part.on);
  io.optional("signal", part.signal);
}

void list_fields(auto& io, Run& run) {
  StoredContext context{run.context, run.versions};
  io.required("context", context);
  io.optional("binaries", run.binaries);
  io.defaulted("measurements", run.measurements);
  io.defaulted("verdicts", run.verdicts);
  io.defaulted("checks", run.checks);
  io.optional("machine", run.machine);
  io.optional("fleet", run.fleet);
  io.defaulted("metrics", run.metrics);
  io.defaulted("changes", run.changes);
  io.optional("break_even", run.break_even);
  io.optional("series", run.series);
  io.optional("history", run.history);
  io.optional("bisect", run.bisect);
  io.optional("attachments", run.attachments);
  io.optional("unfinished", run.unfinished);
  io.optional("notes", run.notes);
}

}  // namespace perfrig::harness
