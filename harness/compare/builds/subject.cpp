#include "harness/compare/builds/subject.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

#include "harness/system/process.h"
#include "perfrig/support/descriptor.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string build_id_of(const std::string& path) {
  ::elf_version(EV_CURRENT);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(::elf_begin(file.get(), ELF_C_READ, nullptr),
                                                     ::elf_end);
  const void* id = nullptr;
  const ssize_t size = elf ? ::dwelf_elf_gnu_build_id(elf.get(), &id) : 0;
  const auto* bytes = static_cast<const unsigned char*>(id);
  return size > 0 ? fmt::format("{:02x}", fmt::join(bytes, bytes + size, "")) : "";
}

}  // namespace

Subject perf_subject(const std::string& path, const std::string& option) {
  const std::optional<std::string> program = find_program(path);
  if (!program) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    throw InputError(option + " " + path + ": " +
                     (is_directory(status) ? "is a folder"
                      : exists(status)     ? "is not executable"
                                           : "no such program") +
                     "; give the path of a perf binary, or of a script that runs one");
  }
  return {.program = *program, .name = std::filesystem::path(*program).filename()};
}

Subject self_subject() { return {.program = own_program(), .self = true, .name = "perfrig stat"}; }

void read_version(Subject& subject, const std::string& output) {
  constexpr std::size_t kLongestVersion = 64;
  const auto printable = [](char letter) { return letter > ' ' && letter <= '~'; };
  for (const std::string_view line : split(output, '\n')) {
    const std::vector<std::string_view> parts = words(line);
    if (parts.size() < 3 || parts[0] != "perf" || parts[1] != "version") continue;
    if (parts[2].size() > kLongestVersion || !std::ranges::all_of(parts[2], printable)) continue;
    subject.version = parts[2];
    const std::size_t minor = subject.version.find('.') + 1;
    subject.name =
        "perf " + subject.version.substr(0, subject.version.find_first_not_of("0123456789", minor));
    subject.build_options = output;
    return;
  }
}

void name_apart(std::vector<Subject>& subjects) {
  const auto with_options = [](const std::string& name, const Subject& subject) {
    return subject.options.empty() ? name : name + " " + shell_words(subject.options);
  };
  for (Subject& subject : subjects) subject.name = with_options(subject.name, subject);
  const auto rename_twins = [&](const auto& new_name) {
    std::map<std::string, int> uses;
    for (const Subject& subject : subjects) ++uses[subject.name];
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      if (uses[subjects[i].name] > 1) subjects[i].name = new_name(subjects[i], i);
    }
  };
  rename_twins([&](const Subject& subject, std::size_t) {
    return subject.version.empty() ? subject.name
                                   : with_options("perf " + subject.version, subject);
  });
  rename_twins([](const Subject& subject, std::size_t) {
    return fmt::format("{} ({})", subject.name, subject.program);
  });
  rename_twins([](const Subject& subject, std::size_t place) {
    return fmt::format("{} #{}", subject.name, place + 1);
  });
}

std::vector<std::string> names_of(const std::vector<Subject>& subjects) {
  std::vector<std::string> names(subjects.size());
  std::ranges::transform(subjects, names.begin(), &Subject::name);
  return names;
}

Results identities_of(const std::vector<Subject>& subjects) {
  Results results;
  for (const Subject& subject : subjects) {
    if (!subject.version.empty()) results.versions[subject.name] = subject.version;
    results.binaries.push_back({subject.name, subject.program, build_id_of(subject.program)});
  }
  return results;
}

bool built_without(const Subject& subject, const std::string& option) {
  return std::ranges::any_of(split(subject.build_options, '\n'), [&](std::string_view line) {
    return trim(line).starts_with(option + ": [ OFF");
  });
}

}  // namespace perfrig::harness
