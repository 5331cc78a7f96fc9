#include "harness/snapshots/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <map>
#include <memory>

#include "harness/snapshots/limits.h"
#include "harness/snapshots/platform_facts.h"
#include "harness/snapshots/snapshot.h"
#include "harness/snapshots/text_snapshot.h"
#include "harness/snapshots/walk.h"
#include "harness/system/interrupt.h"
#include "harness/system/memory.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "perfrig/topology/cpu_files.h"

namespace perfrig::harness {
namespace {

using ArchiveHandle = std::unique_ptr<archive, decltype(&archive_free)>;

// libarchive drops a zip entry's name unless the thread's locale can spell it.
class Utf8Names {
 public:
  Utf8Names() = default;
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;
  ~Utf8Names() { ::uselocale(before_); }

 private:
  // One for all threads, and never freed.
  static locale_t utf8() {
    static locale_t made = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return made;
  }

  locale_t before_ = ::uselocale(utf8());
};

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

[[noreturn]] void refuse_damaged(archive* reader) {
  throw_if_interrupted();
  if (archive_errno(reader) == ENOMEM) Activity::throw_out_of_memory();
  const std::string_view cause = or_empty(archive_error_string(reader));
  throw InputError(fmt::format("the archive is truncated or damaged ({}); copy it again",
                               cause.empty() ? "its data ends early" : cause));
}

// Appends to `bytes` until the entry ends or they are more than `limit`.
void read_entry(archive* reader, std::string& bytes, std::size_t limit) {
  std::array<char, 16384> block;
  while (bytes.size() <= limit) {
    const la_ssize_t got = archive_read_data(reader, block.data(), block.size());
    if (got < 0) refuse_damaged(reader);
    if (got == 0) return;
    bytes.append(block.data(), static_cast<std::size_t>(got));
  }
}

MemorySysfs read_text_stream(archive* reader) {
  std::string text;
  // An unrelated file is refused by its start, however long it is.
  read_entry(reader, text, 65536);
  expect_text_snapshot(text);
  read_entry(reader, text, SnapshotBudget::kMostTextBytes);
  if (text.size() > SnapshotBudget::kMostTextBytes) {
    throw InputError(fmt::format("larger than a text snapshot's limit of {} MiB",
                                 SnapshotBudget::kMostTextBytes / kMebibyte));
  }
  return parse_text_snapshot(text);
}

// An entry's name, cut after its sys/.
struct SysfsName {
  std::string_view root;
  std::string_view path;
};

std::string_view without_leading_dots(std::string_view name) {
  while (name.starts_with("./") || name.starts_with('/')) name.remove_prefix(name.find('/') + 1);
  return name;
}

std::optional<SysfsName> place_in_sysfs(std::string_view name) {
  name = without_leading_dots(name);
  if (name.starts_with("../") || name.ends_with("/..") || name.find("/../") != name.npos) return {};
  const auto starts_tree = [](std::string_view rest) {
    return rest.starts_with("devices/") || rest.starts_with("bus/") ||
           rest.starts_with("firmware/");
  };
  const auto is_fact = [](std::string_view rest) { return rest.starts_with(kFactsFolder + "/"); };
  if (starts_tree(name)) return SysfsName{"", name};
  for (std::size_t at = name.find("sys/"); at != name.npos; at = name.find("sys/", at + 1)) {
    const std::string_view rest = name.substr(at + 4);
    if ((at == 0 || name[at - 1] == '/') && (starts_tree(rest) || is_fact(rest))) {
      return SysfsName{name.substr(0, at + 3), rest};
    }
  }
  // Last, because a top folder may have the same name.
  if (is_fact(name)) return SysfsName{"", name};
  return {};
}

// Whether a file of a proc/ has facts for the sys/ beside it.
bool has_proc_facts(std::string_view name) {
  const std::size_t at = name.rfind("proc/");
  return at != name.npos && (at == 0 || name[at - 1] == '/') && is_proc_fact(name.substr(at + 5));
}

// The sysfs trees of an archive, by the path of their roots.
class ArchiveTrees {
 public:
  void add(archive* reader, archive_entry* entry) {
    const std::string_view whole = or_empty(archive_entry_pathname(entry));
    const std::string_view target = or_empty(archive_entry_symlink(entry));
    const auto size = static_cast<std::size_t>(archive_entry_size(entry));
    budget_.spend(1, std::min(size, SnapshotBudget::kMostBytes) + whole.size() + target.size());
    if (archive_entry_filetype(entry) == AE_IFREG && has_proc_facts(whole)) {
      text_.clear();
      read_entry(reader, text_, kLargestProcFile);
      if (text_.size() > size) budget_.spend(1, text_.size() - size);
      if (text_.size() <= kLargestProcFile) proc_[std::string(without_leading_dots(whole))] = text_;
      return;
    }
    const std::optional<SysfsName> name = place_in_sysfs(whole);
    if (!name) return;
    auto found = trees_.find(name->root);
    if (found == trees_.end()) found = trees_.emplace(name->root, MemorySysfs()).first;
    MemorySysfs& tree = found->second;
    const std::size_t before = tree.size();
    if (const char* first = archive_entry_hardlink(entry)) {
      const std::optional<SysfsName> same = place_in_sysfs(first);
      if (same && same->root == name->root && same->path != name->path) {
        tree.link(name->path, "/sys/" + std::string(same->path));
      }
    } else if (archive_entry_filetype(entry) == AE_IFLNK) {
      tree.link(name->path, target);
    } else if (archive_entry_filetype(entry) == AE_IFDIR) {
      tree.add_folder(name->path);
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      add_file(reader, tree, name->path, size);
    }
    // Folders that only a path implies take memory too.
    if (tree.size() > before + 1) budget_.spend(tree.size() - before - 1, 0);
  }

  // The outermost that describes a machine: a report may also hold the trees of its containers.
  MemorySysfs take() {
    std::map<std::ptrdiff_t, std::vector<std::string>> by_depth;
    for (const auto& [root, tree] : trees_) {
      if (describes_a_machine(tree)) by_depth[std::ranges::count(root, '/')].push_back(root);
    }
    const std::vector<std::string> roots =
        by_depth.empty() ? std::vector<std::string>() : by_depth.begin()->second;
    const std::string& root = the_only_root(roots);
    MemorySysfs tree = std::move(trees_.at(root));
    const std::string folder = root.substr(0, root.rfind("sys")) + "proc/";
    const MemorySysfs facts = facts_from_proc([&](const std::string& path) {
      const auto found = proc_.find(folder + path);
      return found == proc_.end() ? std::nullopt : std::optional(found->second);
    });
    walk_tree(facts, [&](const std::string& path, const std::optional<std::string>& text) {
      if (text && !tree.read(path)) tree.set(path, *text);
    });
    return tree;
  }

 private:
  static constexpr std::size_t kLargestProcFile = 32 * kMebibyte;

  void add_file(archive* reader, MemorySysfs& tree, std::string_view path, std::size_t size) {
    text_.clear();
    if (size <= kMebibyte) read_entry(reader, text_, kMebibyte);
    if (text_.size() > size) budget_.spend(1, text_.size() - size);
    if (std::max(size, text_.size()) <= kMebibyte) {
      tree.set(path, text_);
    } else if (path.starts_with(kCpuFolder) || path.starts_with(kNodeFolder)) {
      throw InputError(fmt::format("sys/{} is larger than the limit of 1 MiB", path));
    }
  }

  std::map<std::string, MemorySysfs, std::less<>> trees_;
  // By the entry's name.
  std::map<std::string, std::string> proc_;
  SnapshotBudget budget_;
  std::string text_;
};

struct Compression {
  std::string_view suffix;
  int filter;
};

constexpr std::array<Compression, 6> kCompressions{{{".tar", ARCHIVE_FILTER_NONE},
                                                    {".tar.gz", ARCHIVE_FILTER_GZIP},
                                                    {".tgz", ARCHIVE_FILTER_GZIP},
                                                    {".tar.bz2", ARCHIVE_FILTER_BZIP2},
                                                    {".tar.xz", ARCHIVE_FILTER_XZ},
                                                    {".tar.zst", ARCHIVE_FILTER_ZSTD}}};

std::optional<int> filter_for(const std::string& name) {
  for (const auto& [suffix, filter] : kCompressions) {
    if (to_lower(name).ends_with(suffix)) return filter;
  }
  return std::nullopt;
}

la_ssize_t append_archive_bytes(archive* /*writer*/, void* bytes, const void* block,
                                std::size_t size) {
  static_cast<std::string*>(bytes)->append(static_cast<const char*>(block), size);
  return static_cast<la_ssize_t>(size);
}

}  // namespace

MemorySysfs read_snapshot_file(int fd) {
  const Utf8Names names;
  const ArchiveHandle handle(archive_read_new(), archive_free);
  archive* reader = handle.get();
  // Not "all", some of which start other programs.
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_lzma,
                             archive_read_support_filter_lzip, archive_read_support_filter_zstd,
                             archive_read_support_filter_lz4, archive_read_support_filter_compress,
                             archive_read_support_format_tar, archive_read_support_format_zip,
                             archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(reader);
  }
  if (archive_read_open_fd(reader, fd, 65536) < ARCHIVE_WARN) refuse_damaged(reader);
  ArchiveTrees trees;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) refuse_damaged(reader);
    if (archive_format(reader) == ARCHIVE_FORMAT_RAW) return read_text_stream(reader);
    throw_if_interrupted();
    trees.add(reader, entry);
  }
  if (archive_format(reader) == ARCHIVE_FORMAT_EMPTY) throw InputError("the file is empty");
  // libarchive takes a tar that stops between two entries for whole; a whole one has an end mark.
  if ((archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
      archive_filter_bytes(reader, 0) == archive_read_header_position(reader)) {
    refuse_damaged(reader);
  }
  return trees.take();
}

const std::string& the_only_root(const std::vector<std::string>& roots) {
  if (roots.empty()) {
    throw InputError("not a machine snapshot: it holds no sys/" + kCpuFolder);
  }
  if (roots.size() > 1) {
    throw InputError(fmt::format("holds {} machines, such as {} and {}; give one of them",
                                 roots.size(), roots[0], roots[1]));
  }
  return roots.front();
}

bool is_archive_name(const std::string& name) { return filter_for(name).has_value(); }

std::string snapshot_archive(const Sysfs& tree, const std::string& name) {
  std::string bytes;
  const ArchiveHandle handle(archive_write_new(), archive_free);
  archive* writer = handle.get();
  const auto expect = [&](la_ssize_t status) {
    if (status >= ARCHIVE_OK) return;
    throw Error(fmt::format("cannot pack {}: {}", name, or_empty(archive_error_string(writer))));
  };
  expect(archive_write_set_format_gnutar(writer));
  expect(archive_write_add_filter(writer, filter_for(name).value_or(ARCHIVE_FILTER_NONE)));
  expect(archive_write_set_bytes_in_last_block(writer, 1));
  expect(archive_write_open(writer, &bytes, nullptr, append_archive_bytes, nullptr));
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  walk_tree(tree, [&](const std::string& path, const std::optional<std::string>& text) {
    throw_if_interrupted();
    const std::string content = text ? *text + "\n" : "";
    archive_entry_clear(entry.get());
    archive_entry_set_pathname(entry.get(), ("sys/" + path).c_str());
    archive_entry_set_mode(entry.get(), text ? AE_IFREG | 0644 : AE_IFDIR | 0755);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
    expect(archive_write_header(writer, entry.get()));
    expect(archive_write_data(writer, content.data(), content.size()));
  });
  expect(archive_write_close(writer));
  return bytes;
}

}  // namespace perfrig::harness
