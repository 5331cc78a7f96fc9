// The parts of the report on a comparison of strategies and builds.
#pragma once

#include "harness/report/document.h"
#include "harness/results/row_index.h"

namespace perfrig::harness {

inline constexpr std::array kPhasesAndStartUp{Phase::kOpen,    Phase::kEnable, Phase::kRead,
                                              Phase::kDisable, Phase::kClose,  Phase::kTotal,
                                              Phase::kStartUp};

std::string in_words(Phase phase);

std::vector<const Scenario*> sweep_scenarios(const RowIndex& rows);
// The largest of a place's scenarios, by preference a plain one.
const Scenario* largest_scenario(const RowIndex& rows, Place on);
// The same in every chart.
std::size_t colour_of(const RowIndex& rows, const Side& side);
// "host, 2 CPUs, 640 events".
std::string placed_label(const Scenario& scenario);
// Empty if there is no such row.
Cell figure_cell(const RowIndex& rows, const Key& key);

void add_sweep_findings(const RowIndex& rows, Document& document);
// Gives the scenario in which builds differ most; null if none has two.
const Scenario* add_builds_findings(const RowIndex& rows, Document& document);
void add_lone_build_findings(const RowIndex& rows, Document& document);

// Each adds nothing where the run has too little to draw.
// Those of the workload of `first` come first.
void add_count_charts(const RowIndex& rows, const Scenario& first, Section& section);
void add_time_chart(const RowIndex& rows, const Scenario& scenario, Section& section);

// The figures of the upstream changes, beside ours.
void add_published_figures(const RowIndex& rows, Document& document);

}  // namespace perfrig::harness
