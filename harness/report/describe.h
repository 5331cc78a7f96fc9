// Turns a run into a document. What is the same for every command is said here; the rest is the
// work of the commands' own sections.
#pragma once

#include <span>

#include "harness/report/document.h"
#include "harness/results/run.h"

namespace perfrig::harness {

// Adds to the document what it finds in the run, and nothing if the run has nothing for it.
using DescribeSection = void (*)(const Run&, Document&);

// The first finding agrees with the run's exit status, and failures come before passes.
Document describe(const Run& run, std::span<const DescribeSection> sections);

// Several runs' documents as one. Each part's subtitle says which run it is.
Document combine(const std::vector<Document>& parts);

}  // namespace perfrig::harness
