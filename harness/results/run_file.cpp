#include "harness/results/run_file.h"

#include <fmt/core.h>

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

template <typename Enum>
std::string_view spelling_of(Enum value) {
  return spellings(value).at(static_cast<std::size_t>(value));
}

}  // namespace

std::string to_json(const Run& run) {
  // One list of fields serves reading too, so it takes them by mutable reference.
  Run copy = run;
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
  return run;
}

Run load_run(const std::string& path) {
  const Activity reading("reading the run file " + path);
  return parse_run(read_file(path, kLargestRunFile), path);
}

std::string_view name(Source source) { return spelling_of(source); }
std::string_view name(Outcome outcome) { return spelling_of(outcome); }
std::string_view name(Result result) { return spelling_of(result); }
std::string_view name(ChangeState state) { return spelling_of(state); }
std::string_view name(ChangeKind kind) { return spelling_of(kind); }
std::string_view name(Better better) { return spelling_of(better); }

std::string name(const Key& key) {
  std::string text =
      fmt::format("{} {} {} on {}", key.subject, key.phase, key.metric, name(key.on));
  if (key.cpus > 0) text += fmt::format(", cpus {}", key.cpus);
  if (key.events > 0) text += fmt::format(", events {}, group {}", key.events, key.group);
  text += ", " + key.load;
  return key.variant.empty() ? text : text + ", " + key.variant;
}

}  // namespace perfrig::harness
