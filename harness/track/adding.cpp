#include "harness/track/adding.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/report/text_format.h"
#include "harness/system/interrupt.h"
#include "harness/system/progress.h"
#include "harness/system/unicode.h"
#include "harness/track/store.h"

namespace perfrig::harness {

Results add_files(const std::string& db, const std::vector<std::string>& files,
                  const ImportOptions& options) {
  std::vector<std::string> notes;
  std::vector<Batch> batches;
  for (const std::string& file : files) {
    const EndAtInterrupt reading;
    show_progress("Reading " + file);
    batches.push_back(import_file(file, options));
    for (const std::string& note : batches.back().notes)
      notes.push_back(fmt::format("{}: {}", file, note));
  }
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
  notes.insert(notes.end(), added.notes.begin(), added.notes.end());
  notes.insert(notes.begin(), fmt::format("Added {} and {} new series to {}; {} already there.",
                                          count_of(added.fresh, "point"), added.new_series, db,
                                          count_of(added.already_there, "point")));
  return {.notes = notes};
}

}  // namespace perfrig::harness
