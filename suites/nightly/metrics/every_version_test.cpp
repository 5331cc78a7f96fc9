// The files of each version of Linux that scripts/fetch-metrics has fetched.
#include "perfrig/events/syntax.h"
#include "perfrig/metrics/event_name.h"
#include "perfrig/metrics/resolve.h"
#include "suites/support/figures.h"
#include "suites/support/perf_metrics.h"

namespace perfrig::harness {
namespace {

class FilesOfLinux : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_METRICS(GetParam());
    arch_ = fetched_metrics(GetParam());
  }

  std::string arch_;
};

TEST_P(FilesOfLinux, EveryEntryIsUnderstoodButPerfsTestOfCycles) {
  double models = 0;
  double metrics = 0;
  for (const std::string& path : find_metric_models(arch_)) {
    const MetricModel model = load_metrics(path);
    for (const EventDefinition& event : model.events) EXPECT_EQ(event.fault, "");
    for (const auto& metric : resolve_each_metric(model, MetricMatcher("all").match(model), {})) {
      if (!path.ends_with("test/test_soc/cpu")) {
        EXPECT_EQ(metric.fault, "");
      }
      ++metrics;
    }
    ++models;
  }
  EXPECT_GT(metrics, 6000);
  publish_figure("folders", models);
  publish_figure("metrics", metrics);
}

// A selection's metrics and events, and the definitions that those may mean.
std::vector<std::string> all_that_is_reached(const MetricModel& model, const std::string& item) {
  std::vector<std::string> reached;
  const MemorySysfs none;
  EventCatalogue catalogue(none);
  define_events(model, catalogue);
  for (const auto& metric : resolve_each_metric(model, MetricMatcher(item).match(model), {})) {
    reached.insert(reached.end(), {metric.name, join(metric.threshold_events, " ")});
    for (const std::string& name : metric.events) {
      reached.push_back(name);
      for (const std::string_view word : event_name_words(name)) {
        for (const auto& event : catalogue.definitions(word)) reached.push_back(event.terms);
      }
    }
  }
  return reached;
}

TEST_P(FilesOfLinux, ReadingOnlyWhatIsNeededChangesNothing) {
  for (const std::string& path : find_metric_models(arch_)) {
    const MetricModel whole = load_metrics(path);
    if (whole.metrics.empty()) continue;
    for (const std::string& item : {std::string("TopdownL3,Summary"), whole.metrics.back().name}) {
      EXPECT_EQ(all_that_is_reached(load_metrics(path, MetricNeeds{.selection = item}), item),
                all_that_is_reached(whole, item))
          << path << ": " << item;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Versions, FilesOfLinux, testing::Values("6.12", "7.2", "7.3"));

// The terms that set bits, by name.
std::map<std::string, std::uint64_t> bits_of_terms(std::string_view terms) {
  std::map<std::string, std::uint64_t> bits;
  for (const TermSyntax& term : parse_term_syntax(terms)) {
    // perf writes this where a file leaves out an MSRValue of 0.
    if (term.value == "None") continue;
    const std::uint64_t value = parse_decimal_or_hex(term.value.value_or("1")).value();
    const bool says_something = value != 0 || term.name.starts_with("legacy");
    if (says_something && term.name != "period") bits[std::string(term.name)] |= value;
  }
  return bits;
}

bool is_perfs_pmu(const EventDefinition& event, std::string pmu) {
  if (event.pmu.empty()) return pmu == "default_core" || pmu == "uncore_cpu";
  if (const std::size_t comma = pmu.find(','); comma != std::string::npos)
    pmu.replace(comma, 1, "1_");
  return pmu_matches(event.pmu, pmu);
}

TEST(EventsOfLinux, EachHasTheTermsAndPmuThatPerfsOwnBuildGivesIt) {
  SKIP_WITHOUT_METRICS("7.3");
  SKIP_WITHOUT_PROGRAM("python3");
  const Finished perfs = run_command(
      {.arguments = {"python3", "-B", source_path("suites/nightly/metrics/perfs_events.py"),
                     fetched_metrics("7.3")},
       .limit = std::chrono::minutes(20)});
  ASSERT_EQ(perfs.status, 0) << perfs.err;
  std::map<std::string_view, std::vector<std::vector<std::string_view>>> by_folder;
  for (const std::string_view line : split(trim(perfs.out), '\n')) {
    const std::vector<std::string_view> fields = split(line, '\t');
    by_folder[fields.at(0)].push_back(fields);
  }
  double compared = 0;
  for (const auto& [folder, rows] : by_folder) {
    const std::vector<EventDefinition> events = load_metrics(std::string(folder)).events;
    ASSERT_EQ(events.size(), rows.size()) << folder;
    for (std::size_t at = 0; at < rows.size(); ++at, ++compared) {
      const EventDefinition& event = events[at];
      ASSERT_EQ(to_lower(event.name), rows[at].at(1)) << folder;
      EXPECT_TRUE(is_perfs_pmu(event, std::string(rows[at].at(2)))) << folder << " " << event.name;
      EXPECT_EQ(bits_of_terms(event.terms), bits_of_terms(rows[at].at(3)))
          << folder << " " << event.name;
    }
  }
  EXPECT_GT(compared, 50'000);
  publish_figure("events", compared);
}

}  // namespace
}  // namespace perfrig::harness
