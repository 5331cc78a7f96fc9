#include "harness/report/describe.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/report/text_format.h"
#include "harness/results/exit_status.h"
#include "harness/results/names.h"
#include "harness/results/steps.h"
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
  if (verdict.ratio) message += ", " + format_estimate(verdict);
  return verdict.detail.empty() ? message : message + ": " + verdict.detail;
}

void describe_measurements(const Run& run, Document& document) {
  if (run.measurements.empty()) return;
  document.data.columns = {{"subject"},     {"on"},          {"cpus", true},   {"events", true},
                           {"group", true}, {"load"},        {"phase"},        {"metric"},
                           {"variant"},     {"value", true}, {"samples", true}};
  for (const auto& [key, value, samples] : run.measurements) {
    const KeyWords words = words_of(key);
    document.data.rows.push_back({{key.subject},
                                  {name(key.on)},
                                  {std::to_string(key.cpus)},
                                  {std::to_string(key.events)},
                                  {std::to_string(key.group)},
                                  {words.load},
                                  {words.phase},
                                  {words.metric},
                                  {words.variant},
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
        {attachment.title + (attachment.on ? ", " + in_words(*attachment.on) : ""),
         {Preformatted{attachment.text}},
         attachment.folded});
  }
}

// A regression is the headline whatever else happened; without one, what did not finish is.
void describe_unfinished(const Run& run, Document& document) {
  std::vector<Paragraph> said;
  for (const Unfinished& part : run.unfinished) {
    const Check check = as_check(part, run.context.command);
    document.cases.push_back({check.subject, check.name, check.result, check.detail});
    const bool skipped = check.result == Result::kSkip;
    said.push_back(
        {fmt::format("{}{}: {}.", skipped ? "Not measured" : "The run was cut short",
                     part.on ? " " + in_words(*part.on) : "", split(part.detail, '\n').front()),
         skipped ? Tone::kWarning : Tone::kBad});
  }
  // A fleet's section says it of each machine.
  if (run.fleet && !ended_by(run, Unfinished::Cause::kInterrupted)) return;
  auto& findings = document.findings;
  findings.insert(document.status == kExitFailed ? findings.end() : findings.begin(), said.begin(),
                  said.end());
}

// The headline says so if the run failed or is inconclusive. Otherwise it stays what the sections
// put first, so that a warning does not take the answer's place.
void order_findings(int status, std::vector<Paragraph>& findings) {
  if (findings.empty() && status == kExitOk) return;
  const Tone tone = status == kExitSkipped ? Tone::kWarning : Tone::kBad;
  const auto found =
      status == kExitOk ? findings.begin() : std::ranges::find(findings, tone, &Paragraph::tone);
  Paragraph headline{status == kExitSkipped
                         ? "The run is inconclusive: something could not be measured or decided."
                         : "The run failed: it has a regression or a failed check.",
                     tone};
  if (found != findings.end()) {
    headline = *found;
    findings.erase(found);
  }
  sort_by_tone(findings);
  findings.insert(findings.begin(), headline);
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
  for (const auto& [program, version] : run.versions) add_row(program, version);
  for (const Binary& binary : run.binaries) {
    add_row(binary.subject + ", path", binary.path);
    add_row(binary.subject + ", build id", binary.build_id);
  }

  document.subtitle = join(brief, " · ");
  document.sections.push_back({.title = "About this run", .blocks = {table}, .detail = true});
}

void explain_empty_cells(Table& table) {
  for (std::vector<Cell>& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].text.empty()) row[i] = {table.columns.at(i).if_empty, Tone::kMuted};
    }
  }
}

}  // namespace

Document describe(const Run& run, std::span<const DescribeSection> sections) {
  Document document{.status = exit_status(run)};
  describe_measurements(run, document);
  for (const DescribeSection section : sections) section(run, document);
  describe_verdicts(run, document);
  describe_attachments(run, document);
  describe_unfinished(run, document);
  for (const std::string& note : run.notes) document.findings.push_back({note, Tone::kMuted});
  order_findings(document.status, document.findings);
  describe_context(run, document);
  explain_empty_cells(document.summary);
  for (Section& section : document.sections) {
    for (Block& block : section.blocks) {
      if (auto* table = std::get_if<Table>(&block)) explain_empty_cells(*table);
    }
  }
  return document;
}

}  // namespace perfrig::harness
