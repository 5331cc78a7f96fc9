// Where a command's reports go, and the writing of them.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/report/formats.h"
#include "harness/results/run.h"

namespace perfrig::harness {

struct Outputs {
  // By format: json, html, markdown, junit, csv. "-" is standard output.
  std::map<std::string, std::string> paths;
  // By option: files that the command writes itself. They are only checked.
  std::map<std::string, std::string> others;
  // A folder that gets every format.
  std::string folder;
  std::string commit;
  Verbosity verbosity = Verbosity::kNormal;
  // False for a command whose standard output is another program's.
  bool terminal = true;
};

struct Destination {
  std::string format;
  std::string path;
  // Null for the run file.
  std::string (*render)(const Document&);
  // The user named it, and it holds figures that may be wanted again.
  bool is_data = false;
};

// The run file comes first, since the others can be redrawn from it.
std::vector<Destination> destinations_of(const Outputs& outputs);

// Refuses outputs that would overwrite one another, or one of the `inputs`. A run file may replace
// an input that is a run.
void refuse_clashes(const Outputs& outputs, const std::vector<std::string>& inputs,
                    bool inputs_are_runs = false);
void require_writable(const Outputs& outputs);

inline void check_outputs(const Outputs& outputs, const std::vector<std::string>& inputs,
                          bool inputs_are_runs = false) {
  refuse_clashes(outputs, inputs, inputs_are_runs);
  require_writable(outputs);
}

// Writes the reports asked for, and the terminal's unless one of them goes to standard output.
// Without a `run`, no run file is written. If one fails, it writes the others before it throws.
void write_reports(const Run* run, const std::function<Document()>& make_document,
                   const Outputs& outputs);

}  // namespace perfrig::harness
