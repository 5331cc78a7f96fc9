#include "harness/guest/initramfs.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>

#include "embedded/guest_init.h"
#include "harness/system/interrupt.h"
#include "harness/system/process.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

namespace fs = std::filesystem;

// The guest's files by absolute path. The map's order puts a folder before what is in it.
class GuestTree {
 public:
  void add_folder(const fs::path& path, unsigned mode = 0755) { add(path, {AE_IFDIR | mode}); }
  void add_link(const fs::path& path, const fs::path& target) {
    add(path, {AE_IFLNK | 0777, target});
  }
  void add_script(const fs::path& path, std::string_view text) {
    add(path, {AE_IFREG | 0755, std::string(text)});
  }

  // Under its real path, by which a program finds its libraries, and under the one given.
  void add_host_file(const fs::path& path) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    if (error || !fs::is_regular_file(real)) {
      throw InputError(fmt::format("cannot take {} into the guest: {}", path.string(),
                                   error ? error.message() : "it is not a regular file"));
    }
    if (!nodes_.contains(real)) bytes_ += fs::file_size(real);
    add(real, {AE_IFREG | 0755, {}, true});
    add_link(fs::absolute(path).lexically_normal(), real);
  }

  void write(int fd) const {
    const std::unique_ptr<archive, decltype(&archive_write_free)> out(archive_write_new(),
                                                                      archive_write_free);
    const auto require = [&](la_ssize_t result) {
      if (result >= ARCHIVE_WARN && result != ARCHIVE_RETRY) return;
      throw Error(fmt::format("cannot build the initramfs: {}", archive_error_string(out.get())));
    };
    require(archive_write_set_format_cpio_newc(out.get()));
    require(archive_write_open_fd(out.get(), fd));
    for (const auto& [path, node] : nodes_) {
      throw_if_interrupted();
      const std::string content =
          node.on_host ? read_file(path, kLargestInitramfsMib * kMebibyte) : node.text;
      const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                                archive_entry_free);
      const bool link = (node.mode & AE_IFMT) == AE_IFLNK;
      archive_entry_set_pathname(entry.get(), path.relative_path().c_str());
      archive_entry_set_mode(entry.get(), node.mode);
      archive_entry_set_nlink(entry.get(), 1);
      archive_entry_set_size(entry.get(), link ? 0 : static_cast<la_int64_t>(content.size()));
      if (link) archive_entry_set_symlink(entry.get(), content.c_str());
      require(archive_write_header(out.get(), entry.get()));
      if (!link) require(archive_write_data(out.get(), content.data(), content.size()));
    }
    require(archive_write_close(out.get()));
  }

 private:
  struct Node {
    mode_t mode = 0;
    // A script, or a link's target.
    std::string text;
    bool on_host = false;
  };

  // The first to claim a path keeps it.
  void add(const fs::path& path, Node node) {
    if (!path.has_relative_path()) return;
    if (bytes_ > kLargestInitramfsMib * kMebibyte || nodes_.size() > kMostInitramfsFiles) {
      throw InputError(
          fmt::format("cannot take {} into the guest: it holds at most {} MiB and {} files",
                      path.string(), kLargestInitramfsMib, kMostInitramfsFiles));
    }
    if (nodes_.emplace(path, std::move(node)).second) add_folder(path.parent_path());
  }

  std::map<fs::path, Node> nodes_;
  std::uintmax_t bytes_ = 0;
};

// The word after a script's "#!", and the next if the first is env. None for other files.
std::vector<std::string> interpreters_of(const std::string& program) {
  std::string line(256, '\0');
  std::ifstream(program).getline(line.data(), static_cast<std::streamsize>(line.size()));
  if (!line.starts_with("#!")) return {};
  std::vector<std::string> programs;
  for (const std::string_view word : words(trim(std::string_view(line).substr(2)))) {
    programs.emplace_back(word);
    if (!word.ends_with("/env")) break;
  }
  return programs;
}

// Lines are "NAME => PATH (ADDRESS)", "NAME => not found", or "PATH (ADDRESS)" for the loader. A
// static program has none. The loader looks in `folders` first.
std::string library_lines(const fs::path& program, std::vector<std::string> folders) {
  Command ldd{.arguments = {"ldd", program}, .environment = {{"LC_ALL", "C"}}};
  if (!folders.empty()) {
    if (const char* own = std::getenv("LD_LIBRARY_PATH")) folders.emplace_back(own);
    ldd.environment["LD_LIBRARY_PATH"] = join(folders, ":");
  }
  return run_command(ldd).out;
}

// Gives the program's path. Its command may point the loader to one of the job's folders.
std::string add_with_libraries(GuestTree& tree, const std::string& name, const GuestJob& job) {
  const std::optional<std::string> found = find_program(name);
  if (!found) throw InputError("cannot take " + name + " into the guest: there is no such program");
  tree.add_host_file(*found);
  const fs::path real = fs::canonical(*found);
  // Only if PATH leads to it: "perf" must not come to mean another program that is called so.
  const std::string bare = fs::path(name).filename();
  if (const auto in_path = find_program(bare); in_path && fs::canonical(*in_path) == real) {
    tree.add_link("/perfrig/bin/" + bare, real);
  }
  const std::string usual = library_lines(real, {});
  std::vector<std::string> folders;
  if (usual.find("=> not found") != std::string::npos) {
    std::ranges::copy_if(job.files, std::back_inserter(folders),
                         [](const std::string& path) { return fs::is_directory(path); });
  }
  const std::string listed = folders.empty() ? usual : library_lines(real, folders);
  for (const std::string_view line : split(listed, '\n')) {
    if (line.ends_with("=> not found")) {
      throw InputError(fmt::format("cannot take {} into the guest: its library {} is missing", name,
                                   words(line).front()));
    }
    const std::size_t arrow = line.find(" => ");
    // ldd puts the system's loader in place of one that the program names.
    if (arrow != std::string_view::npos && trim(line).starts_with('/')) {
      tree.add_host_file(trim(line.substr(0, arrow)));
    }
    const std::size_t start = arrow == std::string_view::npos ? line.find('/') : arrow + 4;
    const std::size_t end = line.rfind(" (0x");
    if (start >= end || end == std::string_view::npos) continue;
    const fs::path library = line.substr(start, end - start);
    tree.add_host_file(library);
    // The guest has no LD_LIBRARY_PATH of the caller's, and the loader looks here last. What only
    // a command's own variable finds must stay out of the other command's reach.
    if (usual.find(library.filename().string() + " => not found") == std::string::npos) {
      tree.add_link("/usr/lib" / library.filename(), fs::canonical(library));
    }
  }
  return real;
}

// Follows links to folders. `above` has the real paths of the folders that led here.
void add_host_folder(GuestTree& tree, const fs::path& path, std::vector<fs::path> above) {
  const fs::path real = fs::canonical(path);
  tree.add_folder(fs::absolute(path / "").lexically_normal().parent_path());
  if (std::ranges::find(above, real) != above.end()) return;
  above.push_back(real);
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    // A link may lead nowhere.
    std::error_code ignored;
    if (entry.is_directory(ignored)) add_host_folder(tree, entry.path(), above);
    if (entry.is_regular_file(ignored)) tree.add_host_file(entry.path());
  }
}

void add_file_or_folder(GuestTree& tree, const fs::path& path) {
  try {
    fs::is_directory(path) ? add_host_folder(tree, path, {}) : tree.add_host_file(path);
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot take {} into the guest: {}", error.path1().string(),
                                 error.code().message()));
  }
}

std::string steps_script(const GuestJob& job) {
  std::string script = shell_words({"cd", fs::current_path()}) + "\n";
  for (const GuestStep& step : job.steps) {
    std::vector<std::string> arguments = step.arguments;
    // BusyBox's shell would run its own applet of the same name.
    for (const std::string& program : job.programs) {
      if (program == arguments.at(0)) arguments[0] = *find_program(program);
    }
    script += "run " + shell_words(arguments) + "\n";
    for (const std::string& path : step.fetch) script += shell_words({"send", "file", path}) + "\n";
    script += "finish\n";
  }
  return script;
}

std::string busybox_for(const GuestJob& job) {
  for (const std::string& program : job.programs) {
    if (fs::path(program).filename() == "busybox") return program;
  }
  if (find_program("busybox")) return "busybox";
  throw Unavailable(
      "cannot start a guest: busybox is not in PATH; install Debian's busybox-static");
}

}  // namespace

Initramfs build_initramfs(const GuestJob& job) {
  GuestTree tree;
  for (const char* folder : {"/tmp", "/var/tmp"}) tree.add_folder(folder, 01777);
  for (const char* folder : {"/bin", "/dev", "/proc", "/root", "/sys"}) tree.add_folder(folder);
  tree.add_folder(fs::current_path());
  tree.add_script("/init", embedded::guest_init());
  // Without it, a program could be given another's library of the same name.
  if (fs::exists("/etc/ld.so.cache")) tree.add_host_file("/etc/ld.so.cache");
  tree.add_link("/perfrig/busybox", add_with_libraries(tree, busybox_for(job), job));
  for (const std::string& program : job.programs) {
    for (const std::string& interpreter : interpreters_of(add_with_libraries(tree, program, job))) {
      if (find_program(interpreter)) add_with_libraries(tree, interpreter, job);
    }
  }
  for (const std::string& path : job.files) add_file_or_folder(tree, path);
  tree.add_script("/perfrig/steps", steps_script(job));

  Descriptor file(::memfd_create("initramfs", MFD_CLOEXEC));
  if (!file) throw_errno("cannot build the initramfs");
  tree.write(file.get());
  const auto size = static_cast<std::size_t>(::lseek(file.get(), 0, SEEK_CUR));
  return {std::move(file), size};
}

}  // namespace perfrig::harness
