#include "harness/cli/outputs.h"

#include <cstdio>
#include <filesystem>

#include "harness/cli/sections.h"
#include "harness/results/context.h"
#include "harness/results/exit_status.h"
#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "harness/system/interrupt.h"
#include "harness/system/progress.h"
#include "perfrig/support/file.h"

namespace perfrig::harness {
namespace {

// The files that an earlier run left at this one's outputs.
class EarlierReports {
 public:
  explicit EarlierReports(const Outputs& outputs) {
    for (const Destination& destination : destinations_of(outputs)) {
      std::error_code absent;
      const std::string& path = destination.path;
      if (descriptor_named(path) || !std::filesystem::is_regular_file(path, absent)) continue;
      files_.emplace_back(
          destination, destination.is_data ? try_read_file(path, 1024 * kMebibyte) : std::nullopt);
    }
  }

  // One that cannot be replaced, as on a full disk, is removed.
  void replace_with(const Run& run, bool restore_data) const {
    for (const auto& [file, data] : files_) {
      try {
        write_file(file.path, restore_data && data     ? *data
                              : file.render != nullptr ? file.render(describe(run))
                                                       : to_json(run));
      } catch (const Error&) {
        std::error_code ignored;
        std::filesystem::remove(file.path, ignored);
      }
    }
  }

 private:
  std::vector<std::pair<Destination, std::optional<std::string>>> files_;
};

}  // namespace

void add_output_options(CLI::App& command, Outputs& outputs) {
  static constexpr const char* kGroup = "Reports (a PATH of - is standard output)";
  const auto add = [&](const std::string& name, std::string& value, const char* help) {
    return command.add_option("--" + name, value, help)->group(kGroup);
  };
  add("json", outputs.paths["json"], "Write the run file")->type_name("PATH");
  for (const ReportFormat& format : report_formats()) {
    add(format.name, outputs.paths[format.name], format.help)->type_name("PATH");
  }
  add("out", outputs.folder, "Write all of these into a folder")->type_name("FOLDER")->take_last();
  const auto add_level = [&](const char* name, Verbosity level, const char* help) {
    return command
        .add_flag_callback(
            name, [&outputs, level] { outputs.verbosity = level; }, help)
        ->group(kGroup);
  };
  add_level("--verbose", Verbosity::kVerbose, "Print everything, not only one screen")
      ->excludes(add_level("--quiet", Verbosity::kQuiet, "Print the verdict alone"));
  command.add_option("--commit", outputs.commit, "Record the commit of what is under test")
      ->type_name("ID");
}

int report_with_status(int earned, const Run* run, const std::function<Document()>& make_document,
                       const Outputs& outputs) {
  try {
    write_reports(run, make_document, outputs);
  } catch (const Error& error) {
    if (earned != kExitFailed) throw;
    if (error.code() != EPIPE) std::fprintf(stderr, "perfrig: %s\n", error.what());
  }
  return earned;
}

int run_and_report(const Job& job, const Outputs& outputs) {
  refuse_clashes(outputs, job.inputs);
  Context context = current_context();
  context.command = job.command;
  context.commit = outputs.commit;
  context.seed = job.seed;
  const auto run_of = [&](Results results) {
    results.versions["perfrig"] = PERFRIG_VERSION;
    return Run{std::move(results), context};
  };

  // Nothing can be written after SIGKILL, so this is written first.
  const EarlierReports earlier(outputs);
  Results results = attempt([&] {
    earlier.replace_with(run_of({.unfinished = {{.detail = "it was killed, or is still running"}}}),
                         false);
    require_writable(outputs);
    return job.work();
  });
  results += attempt([&] {
    if (!ended_by(results, Unfinished::Cause::kInterrupted)) throw_if_interrupted();
    return Results();
  });
  forget_interrupt();
  show_progress("");
  for (const Unfinished& part : results.unfinished) {
    std::fprintf(stderr, "perfrig: %s\n", part.detail.c_str());
  }

  if (job.elsewhere != nullptr) {
    context.kernel = job.elsewhere->kernel;
    context.machine_key = job.elsewhere->machine_key;
  }
  const Run run = run_of(std::move(results));
  const int status = exit_status(run);
  Outputs wanted = outputs;
  if (!run.unfinished.empty() && !has_findings(run)) {
    // A slip on the command line makes no new file, and costs no stored figures.
    if (status == kExitBadInput) {
      earlier.replace_with(run, true);
      return status;
    }
    wanted.terminal = false;
  }
  return report_with_status(
      status, &run, [&] { return describe(run); }, wanted);
}

}  // namespace perfrig::harness
