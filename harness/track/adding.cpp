#include "harness/track/adding.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "harness/report/text_format.h"
#include "harness/system/interrupt.h"
#include "harness/system/progress.h"
#include "harness/system/unicode.h"
#include "harness/track/store.h"

namespace perfrig::harness {

namespace {

// A note that holds for several files stands once.
std::vector<std::string> notes_of(const std::vector<Batch>& batches) {
  std::map<std::string, std::size_t> files;
  for (const Batch& batch : batches) {
    for (const std::string& note : batch.notes) ++files[note];
  }
  std::vector<std::string> notes;
  for (const Batch& batch : batches) {
    for (const std::string& note : batch.notes) {
      const std::size_t count = std::exchange(files[note], 0);
      if (count == 0) continue;
      notes.push_back(fmt::format("{}{}: {}", batch.origin,
                                  count > 1 ? " and " + count_of(count - 1, "other file") : "",
                                  note));
    }
  }
  return notes;
}

}  // namespace

Results add_files(const std::string& db, const std::vector<std::string>& files,
                  const ImportOptions& options) {
  std::vector<Batch> batches;
  batches.reserve(files.size());
  for (const std::string& file : files) {
    const EndAtInterrupt reading;
    show_progress("Reading " + file);
    batches.push_back(import_file(file, options));
  }
  std::vector<std::string> notes = notes_of(batches);
  // A mistyped pattern would turn every verdict on its series upside down.
  for (const BetterRule& rule : options.better) {
    const auto used = [&](const Batch& batch) {
      return std::ranges::any_of(batch.series,
                                 [&](const auto& it) { return rule.matches(it.first.name); });
    };
    if (std::ranges::any_of(batches, used)) continue;
    notes.insert(notes.begin(),
                 "--better " + quote_input(rule.pattern) +
                     " matches no series of these files; a pattern must match the whole name.");
  }
  show_progress("Writing " + db);
  const AddedPoints added = HistoryStore(db, HistoryStore::Mode::kCreate).add(batches);
  notes.insert(notes.begin(), added.notes.begin(), added.notes.end());
  notes.insert(notes.begin(), fmt::format("Added {} and {} new series to {}; {} already there.",
                                          count_of(added.fresh, "point"), added.new_series, db,
                                          count_of(added.already_there, "point")));
  return {.notes = notes};
}

}  // namespace perfrig::harness
