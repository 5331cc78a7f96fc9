#include "harness/results/run_file.h"

#include <fmt/format.h>

#include "harness/results/json_fields.h"
#include "harness/results/run_fields.h"
#include "harness/system/memory.h"
#include "perfrig/support/file.h"
#include "perfrig/support/json.h"

namespace perfrig::harness {
namespace {

constexpr std::string_view kRunFormat = "perfrig-run";
constexpr int kRunVersion = 1;
constexpr std::size_t kLargestRunFile = 64 * kMebibyte;

std::string on_one_line(const FieldWriter::Json& json) {
  return json.dump(-1, ' ', false, FieldWriter::Json::error_handler_t::replace);
}

// A row a line: a committed baseline then has a diff that a person can review.
std::string row_by_row(const FieldWriter::Json& section) {
  if (!section.is_array() || section.empty()) return on_one_line(section);
  std::vector<std::string> rows;
  for (const FieldWriter::Json& row : section) rows.push_back(on_one_line(row));
  return "[\n    " + join(rows, ",\n    ") + "\n  ]";
}

void require_known_version(const nlohmann::json& json, const std::string& origin) {
  if (!json.contains("format") || json["format"] != std::string(kRunFormat)) {
    throw InputError(fmt::format(
        R"({}: not a run file: it lacks "format": "{}"; --json writes one)", origin, kRunFormat));
  }
  int version = 0;
  FieldReader(json, origin).required("version", version);
  if (version > kRunVersion) {
    throw InputError(
        fmt::format("{}: run file version {} is newer than this perfrig, which reads version {}; "
                    "upgrade perfrig",
                    origin, version, kRunVersion));
  }
  if (version < 1) throw InputError(fmt::format("{}: there is no version {}", origin, version));
}

void require_unique_keys(const Run& run, const std::string& origin) {
  std::map<Key, std::size_t> seen;
  for (const Measurement& measurement : run.measurements) {
    const std::size_t index = seen.size();
    const auto [first, fresh] = seen.emplace(measurement.key, index);
    if (fresh) continue;
    throw InputError(fmt::format(
        "{}: measurements[{}] has the same key as measurements[{}] ({}); give one a variant",
        origin, index, first->second, name(measurement.key)));
  }
}

// Version 0.1 had no `unfinished`, and said the same with checks.
Run with_unfinished_parts(Run run) {
  const auto find_check = [&](const char* name, Result result) {
    return std::ranges::find_if(run.checks, [&](const Check& check) {
      return check.name == name && check.result == result;
    });
  };
  const auto none = run.checks.end();
  const auto cut = find_check(kRunCompleteCheck, Result::kFail);
  if (run.unfinished.empty() && cut != none) {
    run.unfinished = {
        {.detail = cut->detail.substr(cut->detail.starts_with(kCutShort) ? kCutShort.size() : 0)}};
  } else if (run.unfinished.empty() && find_check("perf-event-paranoid", Result::kWarn) != none &&
             find_check("page-faults", Result::kSkip) != none) {
    run.unfinished = {{Unfinished::Cause::kUnavailable, "no counter could be opened"}};
  }
  std::erase_if(run.checks, [](const Check& check) {
    return check.name == kRunCompleteCheck && check.result == Result::kFail;
  });
  return run;
}

// Version 0.1 had no `cause`, and told a removed check by these words.
Run with_causes(Run run) {
  for (Check& check : run.checks) {
    if (check.detail == "the baseline has this check, but it no longer runs") {
      check.cause = Check::Cause::kRemoved;
    }
  }
  return run;
}

}  // namespace

std::string to_json(const Run& run) {
  // One list of fields serves reading too, so it takes them by mutable reference.
  Run copy = run;
  for (const Unfinished& part : run.unfinished) {
    const Check check = as_check(part, run.context.command);
    if (check.result == Result::kFail) copy.checks.push_back(check);
  }
  const FieldWriter::Json sections = FieldWriter::write(copy);
  std::string text =
      fmt::format("{{\n  \"format\": \"{}\",\n  \"version\": {}", kRunFormat, kRunVersion);
  for (const auto& section : sections.items()) {
    text += fmt::format(",\n  \"{}\": {}", section.key(), row_by_row(section.value()));
  }
  return text + "\n}\n";
}

Run parse_run(std::string_view json, const std::string& origin) {
  const nlohmann::json document = parse_json(json, origin);
  require_known_version(document, origin);
  Run run;
  FieldReader(document, origin).read(run);
  require_unique_keys(run, origin);
  return with_causes(with_unfinished_parts(std::move(run)));
}

Run load_run(const std::string& path) {
  const Activity reading("reading the run file " + path);
  return parse_run(read_file(path, kLargestRunFile), path);
}

Run load_baseline(const std::string& path) {
  Run run = load_run(path);
  if (run.unfinished.empty()) return run;
  throw InputError(
      fmt::format("{}: this run was cut short ({}), so it cannot be a baseline; record "
                  "one that finishes",
                  path, split(run.unfinished.front().detail, '\n').front()));
}

}  // namespace perfrig::harness
