#include "harness/track/upkeep.h"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "harness/report/text_format.h"
#include "harness/system/csv.h"
#include "harness/system/unicode.h"
#include "harness/track/acceptances.h"
#include "harness/track/store.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string with_machine(const SeriesId& id) {
  return id.machine.empty() ? id.name : fmt::format("{} ({})", id.name, id.machine);
}

std::string points_and_gaps(std::size_t points, std::size_t gaps) {
  if (gaps == 0) return count_of(points, "point");
  return (points == 0 ? "" : count_of(points, "point") + " and ") + count_of(gaps, "gap");
}

std::string selected_text(const SelectedPoints& points) {
  if (points.count == 0) return with_machine(points.id) + ": " + count_of(points.gaps, "gap");
  const std::string dates =
      points.first == points.last
          ? "of " + to_string(points.first)
          : fmt::format("from {} to {}", to_string(points.first), to_string(points.last));
  return fmt::format(
      "{}: {} {}{}; {}", with_machine(points.id), count_of(points.count, "point"), dates,
      points.gaps == 0 ? "" : ", and " + count_of(points.gaps, "gap"),
      points.left == 0 ? "that is the whole series" : fmt::format("{} left", points.left));
}

}  // namespace

Results remove_from_history(const std::string& db, const PointSelection& selection,
                            bool confirmed) {
  HistoryStore store(db, HistoryStore::Mode::kExisting);
  std::vector<SelectedPoints> selected = store.find(selection);
  if (selected.empty()) {
    throw InputError(
        db + " has no such point; `perfrig track export` lists them, with their dates in UTC");
  }
  if (confirmed) selected = store.remove(selection);
  std::size_t count = 0;
  std::size_t gaps = 0;
  for (const SelectedPoints& points : selected) {
    count += points.count;
    gaps += points.gaps;
  }
  const std::string what =
      fmt::format("{} of {} series from {}", points_and_gaps(count, gaps), selected.size(), db);
  Results results{.notes = {confirmed ? "Dropped " + what + "."
                                      : "This would drop " + what +
                                            ". Nothing is dropped until you add --yes."}};
  for (const SelectedPoints& points : selected) results.notes.push_back(selected_text(points));
  return results;
}

Results rename_in_history(const std::string& db, const Renaming& renaming,
                          const std::string& accepted) {
  if (renaming.from == renaming.to) throw InputError("the old name and the new one are the same");
  if (trim(renaming.to).empty() || !is_utf8(renaming.to))
    throw InputError("the new name must be text in UTF-8");
  std::size_t lines = 0;
  // The file goes first: after a kill between the two, the same command finishes the job.
  const auto follow = [&](const std::vector<RenamedSeries>& all) {
    std::map<SeriesId, std::string> names;
    for (const auto& [from, to, joined] : all)
      names[{with_plain_spaces(from.name), with_plain_spaces(from.machine)}] = to;
    lines = rename_in_acceptances(accepted, names);
  };
  const std::vector<RenamedSeries> renamed =
      HistoryStore(db, HistoryStore::Mode::kExisting).rename(renaming, follow);
  std::error_code ignored;
  Results results{.notes = {fmt::format(
                      "Renamed {} series in {}{}.", renamed.size(), db,
                      std::filesystem::exists(accepted, ignored)
                          ? fmt::format(", and {} in {}", count_of(lines, "acceptance"), accepted)
                          : fmt::format(". There is no {}, so no acceptance followed", accepted))}};
  for (const auto& [from, to, joined] : renamed) {
    results.notes.push_back(
        fmt::format("{} is now {}{}", with_machine(from), to,
                    joined ? ", and has taken in the points of that name" : ""));
  }
  return results;
}

}  // namespace perfrig::harness
