#include "harness/report/outputs.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <exception>
#include <filesystem>

#include "harness/results/run_file.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/lists.h"

namespace perfrig::harness {
namespace {

std::filesystem::path resolved_output(const std::string& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(whole, error);
  return error ? whole : resolved;
}

void require_writable_output(const Destination& destination) {
  namespace fs = std::filesystem;
  const auto refuse = [&](int code) {
    throw InputError(with_errno(
        fmt::format("--{}: cannot write {}", destination.format, destination.path), code));
  };
  std::error_code ignored;
  const fs::path path = resolved_output(destination.path);
  if (fs::is_directory(path, ignored) || !path.has_filename()) refuse(EISDIR);
  // A device or a pipe is written in place.
  if (fs::is_other(destination.path, ignored)) return;
  fs::path folder = path.parent_path();
  while (folder.has_relative_path() && !fs::exists(folder, ignored)) folder = folder.parent_path();
  if (!fs::is_directory(folder, ignored)) refuse(ENOTDIR);
  if (::access(folder.c_str(), W_OK | X_OK) != 0) refuse(errno);
}

std::vector<Destination> everything_written(const Outputs& outputs) {
  std::vector<Destination> destinations = destinations_of(outputs);
  for (const auto& [option, path] : outputs.others) {
    if (!path.empty()) destinations.push_back({option, path});
  }
  return destinations;
}

}  // namespace

std::vector<Destination> destinations_of(const Outputs& outputs) {
  std::vector<ReportFormat> formats = {{"json", "", "run.json", nullptr, true}};
  append(formats, report_formats());
  std::vector<Destination> destinations;
  for (const ReportFormat& format : formats) {
    const std::string in_folder = (std::filesystem::path(outputs.folder) / format.file).string();
    const auto named = outputs.paths.find(format.name);
    const std::string path = named == outputs.paths.end() ? "" : named->second;
    if (!path.empty()) destinations.push_back({format.name, path, format.render, format.is_data});
    if (!outputs.folder.empty() && path != in_folder) {
      destinations.push_back({format.name, in_folder, format.render});
    }
  }
  return destinations;
}

void require_writable(const Outputs& outputs) {
  for (const Destination& destination : everything_written(outputs)) {
    if (!descriptor_named(destination.path)) require_writable_output(destination);
  }
}

void refuse_clashes(const Outputs& outputs, const std::vector<std::string>& inputs,
                    bool inputs_are_runs) {
  std::map<std::filesystem::path, std::string> taken;
  for (const Destination& destination : everything_written(outputs)) {
    const bool piped = descriptor_named(destination.path) == STDOUT_FILENO;
    const std::filesystem::path place = piped ? "-" : resolved_output(destination.path);
    const auto [other, fresh] = taken.emplace(place, destination.format);
    if (!fresh && place != "/dev/null") {
      throw InputError(fmt::format("--{} and --{} would both write to {}; give each its own path",
                                   other->second, destination.format,
                                   piped ? "standard output" : destination.path));
    }
    for (const std::string& input : inputs) {
      const bool replaces_run = inputs_are_runs && destination.render == nullptr;
      if (input.empty() || replaces_run || place != resolved_output(input)) continue;
      throw InputError(fmt::format("--{} would overwrite {}, which is an input; give another path",
                                   destination.format, input));
    }
  }
}

void write_reports(const Run* run, const std::function<Document()>& make_document,
                   const Outputs& outputs) {
  std::optional<Document> made;
  const auto document = [&]() -> const Document& {
    if (!made) made = make_document();
    return *made;
  };
  // A measurement may have taken hours, so one failed output does not cost the others.
  std::exception_ptr failure;
  const auto attempt = [&](const std::string& path, const std::string& content) {
    try {
      write_file(path, content);
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  };
  bool piped = false;
  TerminalStyle style = terminal_style(STDOUT_FILENO);
  style.verbosity = outputs.verbosity;
  for (const Destination& destination : destinations_of(outputs)) {
    piped = piped || descriptor_named(destination.path) == STDOUT_FILENO;
    if (destination.render == kHtmlFormat.render) style.page = destination.path;
    if (destination.render != nullptr) {
      attempt(destination.path, destination.render(document()));
    } else if (run != nullptr) {
      attempt(destination.path, to_json(*run));
    }
  }
  if (!piped && outputs.terminal) attempt("-", render_terminal(document(), style));
  if (failure) std::rethrow_exception(failure);
  if (!outputs.folder.empty() && outputs.verbosity != Verbosity::kQuiet) {
    std::fprintf(stderr, "Reports are in %s\n", outputs.folder.c_str());
  }
}

}  // namespace perfrig::harness
