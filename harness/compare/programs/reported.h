// The figures that a command prints. A later layer knows their formats, and passes in the reader.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/results/key.h"
#include "harness/results/tracked_series.h"

namespace perfrig::harness {

struct ReportedValue {
  double value = 0;
  // Nothing where it is not known.
  std::optional<Better> better;
};

using ReportedFigures = std::map<Quantity, ReportedValue>;

struct ReportedOutput {
  ReportedFigures figures;
  // What the reader left out or assumed.
  std::vector<std::string> notes;
};

// Throws InputError, naming `origin`, for text in no form that it knows.
using FigureReader =
    std::function<ReportedOutput(std::string_view text, const std::string& origin)>;

}  // namespace perfrig::harness
