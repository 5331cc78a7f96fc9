// The checks of generated cases, which docs/generated-cases.md describes.
#pragma once

#include "harness/check/perf/generated/case_options.h"
#include "harness/check/perf/generated/survey.h"
#include "harness/check/perf/needs.h"

namespace perfrig::harness::generated {

// One for each question, and one that names the features that a build lacks. They share one survey
// of each subject, which the first of them to run makes.
std::vector<conformance::PerfCheck> generated_checks(const CaseOptions& case_options = {});

Judgement judgement_on(Question question, const Survey& survey, const Build& build);
Judgement judgement_on_features(const Survey& survey, const Build& build);

}  // namespace perfrig::harness::generated
