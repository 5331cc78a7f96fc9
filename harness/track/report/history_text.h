// A history's changes and series, in words and as plots.
#pragma once

#include <string>
#include <vector>

#include "harness/report/document.h"
#include "harness/results/change.h"
#include "harness/results/tracked_series.h"

namespace perfrig::harness {

// Without the time of day.
std::string day_of_date(Moment date);

// "3 days old", "5 hours old".
std::string age_text(Moment point, Moment at);
// A full id is cut to 12 digits.
std::string short_commit(const std::string& commit);

// "NAME [MACHINE]", as reports of several machines name a series.
std::string with_machine(const std::string& name, const std::string& machine);
// Whether `text` is a series' name in any way that a report prints it.
bool is_called(const std::string& text, const std::string& name, const std::string& machine);

// "+6.0%", or "+3" for a count that has no ratio or hardly moved it; "noise 6.00×".
std::string size_text(const Change& change);
// "1.20 ms → 1.27 ms".
std::string levels_text(const Change& change);
// As git spells a range; empty if the points name no commit.
std::string commits_text(const Change& change);
std::string evidence_text(const Change& change);
// "regressed, accepted: the new lock".
std::string state_text(const Change& change);
// All of those in one line.
std::string sentence_of(const Change& change);
// Of an open or suspect regression: what changed, by how much, where and when.
std::string headline_of(const Change& change);
Tone tone_of(const Change& change);

// Why the series has no verdict tonight; empty if it has one.
std::string series_state(const TrackedSeries& series);

// One row a change, for CSV.
Table changes_as_data(const std::vector<Change>& changes);

// A Figure's markup. `changes` are the series' own, newest first. A large plot names each point's
// date and commit on hover.
std::string plot_series(const TrackedSeries& series, const std::vector<const Change*>& changes,
                        bool large);

}  // namespace perfrig::harness
