// Where the counts go. A page is one write, so a workload's own output never lands inside it.
#pragma once

#include <set>
#include <string>

#include "harness/stat/page.h"
#include "perfrig/support/descriptor.h"

namespace perfrig::harness {

class StatOutput {
 public:
  // Throws InputError if the destination cannot be written. A file keeps its old content until the
  // first page. `options` must outlive it.
  explicit StatOutput(const StatOptions& options);

  void print(StatPage page);
  // On standard error, once. Among CSV rows it is a comment, and among JSON lines an object.
  void note(const std::string& text);

 private:
  void begin_file(std::string text);

  const StatOptions& options_;
  std::string action_;
  Descriptor file_;
  int descriptor_;
  bool printed_ = false;
  std::set<std::string> noted_;
};

}  // namespace perfrig::harness
