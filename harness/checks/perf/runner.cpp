#include "harness/checks/perf/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "harness/checks/perf/in_guest.h"
#include "harness/system/progress.h"

namespace perfrig::harness::conformance {
namespace {

// The folder of a run's labs. It goes unless the run ends with something in it.
class LabFolder {
 public:
  explicit LabFolder(const std::string& parent) {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::path base = parent.empty() ? fs::temp_directory_path(error) : fs::absolute(parent);
    if (!error) fs::create_directories(base, error);
    path_ = base / "perfrig-check-XXXXXX";
    if (error || ::mkdtemp(path_.data()) == nullptr) {
      throw InputError(with_errno("cannot make a folder in " + (parent.empty() ? "TMPDIR" : parent),
                                  error ? error.value() : errno));
    }
  }
  LabFolder(const LabFolder&) = delete;
  LabFolder& operator=(const LabFolder&) = delete;
  ~LabFolder() {
    if (!kept_) discard(path_);
  }

  const std::string& path() const { return path_; }
  bool keep() { return kept_ = !std::filesystem::is_empty(path_); }

  static void discard(const std::string& folder) {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

 private:
  std::string path_;
  bool kept_ = false;
};

void identify(Subject& subject, const std::string& folder, std::chrono::milliseconds limit) {
  if (subject.self) return;
  Lab lab(subject, folder, limit);
  try {
    read_version(subject, lab.attempt({"version", "--build-options"}).out);
  } catch (const Broke&) {
    // It keeps its file's name, and the checks will say what is wrong with it.
  }
  LabFolder::discard(folder);
}

// Builds of one series are told apart by version, else by path, else by position.
void name_apart(std::vector<Subject>& subjects) {
  const auto rename_twins = [&](const auto& new_name) {
    std::map<std::string, int> uses;
    for (const Subject& subject : subjects) ++uses[subject.name];
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      if (uses[subjects[i].name] > 1) subjects[i].name = new_name(subjects[i], i);
    }
  };
  rename_twins([](const Subject& subject, std::size_t) {
    return subject.version.empty() ? subject.name : "perf " + subject.version;
  });
  rename_twins([](const Subject& subject, std::size_t) {
    return fmt::format("{} ({})", subject.name, subject.program);
  });
  rename_twins([](const Subject& subject, std::size_t place) {
    return fmt::format("{} #{}", subject.name, place + 1);
  });
}

Check judge_in(Lab& lab, const PerfCheck& check) {
  Check row{.name = std::string(check.name), .subject = lab.subject().name};
  try {
    require_workload(lab);
    for (const Need* need : check.needs) need->require(lab);
    const Evidence evidence = check.run(lab);
    row.result = Result::kPass;
    row.detail = evidence.seen + "; control: " + evidence.control;
  } catch (const Lacking& lack) {
    row.detail = lack.what();
  } catch (const Broke& failure) {
    row.result = Result::kFail;
    row.detail = failure.what();
    row.reproduce = lab.reproduction();
    lab.write("commands.log", lab.transcript());
  }
  if (row.result != Result::kFail) LabFolder::discard(lab.folder());
  return row;
}

}  // namespace

void run_perf_checks(CheckRequest request, Run& run) {
  LabFolder labs(request.folder);
  for (Subject& subject : request.subjects) {
    identify(subject, labs.path() + "/version", request.limit);
  }
  name_apart(request.subjects);
  // First, so that a bad kernel or program is refused before the wait.
  const GuestRows from_guests = request.guests ? check_in_guests(request, run) : GuestRows();

  for (std::size_t place = 0; place < request.subjects.size(); ++place) {
    const Subject& subject = request.subjects[place];
    if (!subject.version.empty()) run.context.versions[subject.name] = subject.version;
    int hangs_in_a_row = 0;
    for (const PerfCheck& check : request.checks) {
      if (const auto row = from_guests.find({place, check.name}); row != from_guests.end()) {
        run.checks.push_back(row->second);
        continue;
      }
      show_progress(fmt::format("{}: {}", subject.name, check.name));
      Lab lab(subject, fmt::format("{}/{}-{}", labs.path(), place + 1, check.name), request.limit);
      // A subject that hangs at everything would otherwise take a quarter of an hour.
      if (hangs_in_a_row >= 2) lab.hurry(std::chrono::seconds(3));
      run.checks.push_back(judge_in(lab, check));
      if (!lab.transcript().empty()) hangs_in_a_row = lab.hung() ? hangs_in_a_row + 1 : 0;
    }
  }
  show_progress("");
  if (labs.keep()) {
    run.notes.push_back("The failed checks' files, with a commands.log each, are kept in " +
                        labs.path() + ".");
  }
}

}  // namespace perfrig::harness::conformance
