#include "harness/track/acceptances.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "harness/system/csv.h"
#include "harness/system/files.h"
#include "harness/system/unicode.h"
#include "harness/track/cell_formats.h"
#include "perfrig/support/descriptor.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

constexpr int kAcceptancesVersion = 1;
constexpr std::string_view kAcceptancesTitle = "# perfrig acceptances version ";
constexpr std::size_t kLargestAcceptances = 16 * kMebibyte;

enum AcceptanceColumn : std::size_t {
  kAcceptedDate,
  kAcceptedSeries,
  kAcceptedSize,
  kAcceptedReason,
  kAcceptedMachine
};

std::vector<std::string> acceptance_columns() {
  return {"date", "series", "size", "reason", "machine"};
}

// That of a new file, if there is none or it is empty.
std::string acceptances_text(const std::string& path) {
  std::error_code error;
  const bool absent = !std::filesystem::exists(path, error) && !error;
  std::string text = absent ? "" : read_file(path, kLargestAcceptances);
  if (trim(text).empty()) {
    return fmt::format("{}{}\n{}\n", kAcceptancesTitle, kAcceptancesVersion,
                       join(acceptance_columns(), ","));
  }
  const std::size_t title = text.find(kAcceptancesTitle);
  if (title < text.find('\n')) {
    const std::string_view rest = std::string_view(text).substr(title + kAcceptancesTitle.size());
    const std::string_view version = rest.substr(0, rest.find_first_not_of("0123456789"));
    if (parse_number<int>(version) > kAcceptancesVersion) {
      throw InputError(
          fmt::format("{}: acceptances version {} is newer than this perfrig, which reads "
                      "version {}; upgrade perfrig",
                      path, version, kAcceptancesVersion));
    }
  }
  return text;
}

Acceptance read_acceptance(const CsvReader& row, DateOrder order) {
  const std::optional<Moment> date = parse_moment(row[kAcceptedDate], order);
  if (!date)
    row.refuse(quote_input(row[kAcceptedDate]) +
               " is not an unambiguous date; write it as 2026-03-04");
  if (row[kAcceptedSeries].empty()) row.refuse("the series has no name");
  if (row[kAcceptedReason].empty()) row.refuse("the reason is missing");

  std::string_view number = row[kAcceptedSize];
  const bool relative = number.ends_with('%');
  const bool absolute = number.starts_with("by ");
  number = trim(relative   ? number.substr(0, number.size() - 1)
                : absolute ? number.substr(3)
                           : number);
  // This program sets off no thousands, so a comma is a spreadsheet's decimal mark.
  const std::optional<double> size =
      parse_localized_number(number, number.find('.') == std::string_view::npos ? ',' : '.');
  if (!size || relative == absolute) {
    row.refuse("the size " + quote_input(row[kAcceptedSize]) +
               " is neither like '6.5%' nor like 'by 3'");
  }
  return {.series = {std::string(row[kAcceptedSeries]), std::string(row[kAcceptedMachine])},
          .date = *date,
          .size = std::abs(*size) / (relative ? 100 : 1),
          .relative = relative,
          .size_text = std::string(row[kAcceptedSize]),
          .reason = std::string(row[kAcceptedReason])};
}

// A count's size is spelt as a difference, which no rounding can spoil.
std::string accepted_size_text(const Change& change) {
  if (change.kind == ChangeKind::kExact || !change.ratio) {
    return fmt::format("by {}", std::abs(change.after - change.before));
  }
  return fmt::format("{:.1f}%", 100 * std::abs(*change.ratio - 1));
}

// Held while the file is read and replaced, so that two at once both leave their lines.
Descriptor lock_folder_of(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  Descriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Where a file system has no locks, the file is still replaced whole.
  if (lock) ::flock(lock.get(), LOCK_EX);
  return lock;
}

}  // namespace

std::vector<Acceptance> load_acceptances(const std::string& path) {
  const std::string text = acceptances_text(path);
  std::vector<Acceptance> acceptances;
  CsvReader row(text, path, acceptance_columns(), kAcceptedMachine);
  const DateOrder order = date_order_shown(row, kAcceptedDate);
  while (row.next()) acceptances.push_back(read_acceptance(row, order));
  return acceptances;
}

void append_acceptances(const std::string& path, std::span<const Change> changes,
                        const std::string& reason) {
  const Descriptor lock = lock_folder_of(path);
  const std::string old = acceptances_text(path);
  const CsvReader layout(old, path, acceptance_columns(), kAcceptedMachine);
  const char* line_end = old.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  std::string text = old.ends_with('\n') ? old : old + line_end;
  for (const Change& change : changes) {
    text += layout.line_of({to_string(change.date), change.series, accepted_size_text(change),
                            reason, change.machine});
    text += line_end;
  }
  write_file(path, text);
}

std::size_t rename_in_acceptances(const std::string& path,
                                  const std::map<SeriesId, std::string>& names) {
  if (load_acceptances(path).empty()) return 0;
  const Descriptor lock = lock_folder_of(path);
  const std::string old = acceptances_text(path);
  std::string text;
  const char* copied = old.data();
  std::size_t lines = 0;
  for (CsvReader row(old, path, acceptance_columns(), kAcceptedMachine); row.next();) {
    const auto found =
        names.find({std::string(row[kAcceptedSeries]), std::string(row[kAcceptedMachine])});
    if (found == names.end()) continue;
    text.append(copied, row.row_text().data()).append(row.row_with(kAcceptedSeries, found->second));
    copied = row.row_text().data() + row.row_text().size();
    ++lines;
  }
  if (lines > 0) write_file(path, text.append(copied, old.data() + old.size()));
  return lines;
}

bool within_accepted_size(const Change& change, const Acceptance& acceptance) {
  const double level = std::abs(change.before);
  const double accepted = acceptance.size * (acceptance.relative ? level : 1);
  // A size accepted after a few nights is known to about half a night's noise.
  const double margin =
      change.kind == ChangeKind::kExact
          ? accepted * 1e-9
          : std::max(1.5 * change.noise, 0.01 * level) * std::max(change.ratio.value_or(1), 1.0);
  return std::abs(change.after - change.before) <= accepted + margin;
}

}  // namespace perfrig::harness
