#include "harness/track/bisect/journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>
#include <functional>

#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"

namespace perfrig::harness {

BisectJournal::BisectJournal(const Repository& repository, const Bisection& asked, bool restart) {
  namespace fs = std::filesystem;
  const std::string identity = shell_words({PERFRIG_VERSION, fs::current_path(), asked.good,
                                            asked.bad, asked.build, shell_words(asked.gate)});
  folder_ = fmt::format("{}/perfrig-bisect-{:016x}", repository.git_folder(),
                        std::hash<std::string>()(identity));
  std::error_code error;
  fs::create_directory(folder_, error);
  if (error) {
    throw InputError(with_errno("cannot write in " + repository.git_folder(), error.value()) +
                     "; bisect in a clone of your own");
  }
  lock_.reset(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) throw_errno("cannot open " + folder_);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError("the same bisection is running already in " + repository.git_folder());
  }
  if (restart) discard_folder(folder_ + "/trials");
  resumes_ = fs::exists(folder_ + "/trials");
}

BisectJournal::~BisectJournal() {
  if (discarded_) discard_folder(folder_);
}

std::optional<GateTrial> BisectJournal::replay(const CommitId& commit, const CommitId& against) {
  entry_ = fmt::format("{}/trials/{}-{}-{}", folder_, ++trials_, commit, against);
  // An empty one would stand for a run of the gate in which nothing failed.
  const std::string why = try_read_file(entry_ + ".txt").value_or("");
  if (!why.empty()) return GateTrial{.no_build = why};
  try {
    return GateTrial{load_run(entry_ + ".json")};
  } catch (const InputError&) {
    // One that is missing or damaged is made again.
    return std::nullopt;
  }
}

void BisectJournal::record(const GateTrial& trial) const {
  if (trial.no_build.empty()) {
    write_file(entry_ + ".json", to_json(trial.run));
  } else {
    write_file(entry_ + ".txt", trial.no_build);
  }
}

std::optional<std::string> BisectJournal::exchange_work_folder(const std::string& folder) const {
  std::optional<std::string> last = try_read_file(folder_ + "/workplace");
  write_file(folder_ + "/workplace", folder);
  return last;
}

}  // namespace perfrig::harness
