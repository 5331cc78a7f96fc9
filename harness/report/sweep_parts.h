// The parts of the report on a comparison of strategies.
#pragma once

#include "harness/report/document.h"
#include "harness/report/sweep_view.h"

namespace perfrig::harness {

void add_sweep_findings(const SweepView& view, Document& document);

// Each adds nothing where the run has too little to draw.
void add_ipi_charts(const SweepView& view, Section& section);
void add_time_chart(const SweepView& view, const SweepPlace& place, Section& section);

// The figures of the upstream changes, beside ours.
void add_published_figures(const SweepView& view, Document& document);

}  // namespace perfrig::harness
