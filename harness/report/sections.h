// What a report says about a run. A section is a function that adds to the document what it finds
// in the run, and nothing if the run has nothing for it. To add one, declare it here and list it in
// sections.cpp.
#pragma once

#include <string>
#include <vector>

#include "harness/report/document.h"
#include "harness/results/run.h"

namespace perfrig::harness {

// Every section, in order.
Document describe(const Run& run);

// Several runs' documents as one. Each part's subtitle says which run it is.
Document combine(const std::vector<Document>& parts);

// The CSV's rows, if the run has measurements.
void describe_measurements(const Run& run, Document& document);

// The topology, as a table and as nested boxes.
void describe_machine(const Run& run, Document& document);

// The comparison of two commands.
void describe_commands(const Run& run, Document& document);

// Alerts, changes and plots of tracked series.
void describe_history(const Run& run, Document& document);

// What changed against a stored comparison of strategies.
void describe_sweep_baseline(const Run& run, Document& document);

// Strategies side by side, from every source.
void describe_sweep(const Run& run, Document& document);

void describe_break_even(const Run& run, Document& document);

// A JUnit case for each verdict.
void describe_verdicts(const Run& run, Document& document);

// The events and values of perf's metrics, and their CSV rows.
void describe_metrics(const Run& run, Document& document);

// The results of checks, side by side for several builds of perf; their JUnit cases and CSV rows.
void describe_checks(const Run& run, Document& document);

void describe_attachments(const Run& run, Document& document);

// Makes sure that the first finding says so if the run failed or was inconclusive.
void describe_status(const Run& run, Document& document);

void describe_notes(const Run& run, Document& document);

void describe_context(const Run& run, Document& document);

}  // namespace perfrig::harness
