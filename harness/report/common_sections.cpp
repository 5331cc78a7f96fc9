// The sections that are the same whichever command made the run.
#include <fmt/core.h>

#include "harness/report/sections.h"
#include "harness/report/text_format.h"
#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

Result junit_result_of(const Verdict& verdict) {
  if (verdict.outcome == Outcome::kInconclusive) return Result::kSkip;
  if (verdict.outcome != Outcome::kRegressed) return Result::kPass;
  return verdict.gate ? Result::kFail : Result::kWarn;
}

std::string junit_message_of(const Verdict& verdict) {
  std::string message(name(verdict.outcome));
  if (verdict.ratio) message += ", " + format_ratio(*verdict.ratio);
  if (verdict.interval) message += " (" + format_interval(*verdict.interval) + ")";
  return verdict.detail.empty() ? message : message + ": " + verdict.detail;
}

}  // namespace

void describe_measurements(const Run& run, Document& document) {
  if (run.measurements.empty()) return;
  document.data.columns = {{"subject"},     {"on"},          {"cpus", true},   {"events", true},
                           {"group", true}, {"load"},        {"phase"},        {"metric"},
                           {"variant"},     {"value", true}, {"samples", true}};
  for (const auto& [key, value, samples] : run.measurements) {
    document.data.rows.push_back({{key.subject},
                                  {std::string(name(key.on))},
                                  {std::to_string(key.cpus)},
                                  {std::to_string(key.events)},
                                  {std::to_string(key.group)},
                                  {key.load},
                                  {key.phase},
                                  {key.metric},
                                  {key.variant},
                                  {format_exact(value)},
                                  {std::to_string(samples.size())}});
  }
}

void describe_verdicts(const Run& run, Document& document) {
  for (const Verdict& verdict : run.verdicts) {
    document.cases.push_back({.suite = verdict.key.subject + " against " + verdict.against,
                              .name = name(verdict.key),
                              .result = junit_result_of(verdict),
                              .message = junit_message_of(verdict)});
  }
}

void describe_attachments(const Run& run, Document& document) {
  for (const Attachment& attachment : run.attachments) {
    document.sections.push_back(
        {attachment.title, {Preformatted{attachment.text}}, attachment.folded});
  }
}

void describe_status(const Run& run, Document& document) {
  const int status = exit_status(run);
  if (status == kExitOk) return;
  const bool failed = status == kExitFailed;
  const Tone tone = failed ? Tone::kBad : Tone::kWarning;
  if (lead_with(tone, document.findings)) return;
  const char* text = failed
                         ? "The run failed: it has a regression or a failed check."
                         : "The run is inconclusive: something could not be measured or decided.";
  document.findings.insert(document.findings.begin(), {text, tone});
}

void describe_notes(const Run& run, Document& document) {
  for (const std::string& note : run.notes) document.findings.push_back({note, Tone::kMuted});
}

void describe_context(const Run& run, Document& document) {
  const Context& context = run.context;
  document.title = context.command.empty() ? "perfrig" : "perfrig " + context.command;

  std::vector<std::string> brief;
  Table table{.columns = {{"Field"}, {"Value"}}};
  const auto add_row = [&](const std::string& field, const std::string& value) {
    if (!value.empty()) table.rows.push_back({{field}, {value}});
  };
  const auto add_briefly = [&](const char* field, const char* lead, const std::string& value) {
    add_row(field, value);
    if (!value.empty()) brief.push_back(lead + value);
  };
  add_briefly("Date", "", context.date);
  add_briefly("Commit", "commit ", context.commit);
  add_briefly("Kernel", "Linux ", context.kernel);
  add_briefly("Machine", "", context.machine_key);
  if (context.seed != 0) add_row("Seed", std::to_string(context.seed));
  for (const auto& [program, version] : context.versions) add_row(program, version);

  document.subtitle = join(brief, " · ");
  document.sections.push_back({.title = "About this run", .blocks = {table}, .detail = true});
}

}  // namespace perfrig::harness
