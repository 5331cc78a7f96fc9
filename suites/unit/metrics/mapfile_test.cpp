#include "perfrig/metrics/mapfile.h"

#include "harness/system/files.h"
#include "perfrig/events/parser.h"
#include "perfrig/support/error.h"
#include "suites/support/metric_models.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <typename Entries>
std::vector<std::string> entry_names(const Entries& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) names.push_back(entry.name);
  return names;
}

class Mapfile : public testing::Test {
 protected:
  std::string pick(const std::string& rows, const std::string& cpuid) const {
    write_file(root_ / "arch/x/mapfile.csv", rows);
    const std::string model =
        find_model_of(find_architectures(root_.path()), cpuid).value_or("/none");
    return model.substr(model.rfind('/') + 1);
  }

  ScratchFolder root_;
};

TEST_F(Mapfile, TheFirstRowThatMatchesTheWholeIdWins) {
  const std::string rows =
      "\xef\xbb\xbfGenuineIntel-6-55-[5-9],v1,later,core\r\n\r\n# words\r\n"
      "\"GenuineIntel-6-(55|5)\",v1, earlier ,core\r\n0x00000000410fd490,v1,arm,core\r\n"
      "0x004[bcd][[:xdigit:]]{4},1,power,core\r\n^IBM.393[12].*$,3,z,core";
  for (const auto& [id, model] : {std::pair{"GenuineIntel-6-55-7", "later"},
                                  {"GenuineIntel-6-55-4", "earlier"},
                                  {"GenuineIntel-6-5E-3", "none"},
                                  {"0x00000000411fd493", "arm"},
                                  {"0x004d0200", "power"},
                                  {"IBM,3931,704,A01,3.7,002f", "z"},
                                  {"", "none"}}) {
    EXPECT_EQ(pick(rows, id), model) << id;
  }
}

TEST_F(Mapfile, AnotherLineEndOrEncodingHidesNoRow) {
  EXPECT_EQ(pick("a,v1,first,core\rb,v1,second,core\r", "b"), "second");
  EXPECT_THAT(message_of<InputError>([&] {
                pick({"b\0,\0v\0,\0x\0", 10}, "b");
              }),
              HasSubstr("UTF-16"));
}

TEST_F(Mapfile, ABadRowIsNamedByItsLine) {
  for (const auto& [row, cause] : {std::pair{"a;v1;b;core", "separated by commas"},
                                   {"a,v1,,core", "and a folder"},
                                   {"Type,Family-model,Version,Filename", "first column"},
                                   {"(a,v1,b,core", "is malformed"},
                                   {"((a{99}){99}){99},v1,b,core", "repeats too much"}}) {
    EXPECT_THAT(message_of<InputError>([&, &row = row] { pick(std::string("#\n") + row, "x"); }),
                testing::AllOf(HasSubstr("mapfile.csv: line 2: "), HasSubstr(cause)));
  }
}

TEST_F(Mapfile, AMachineGetsEachKindOfCoresModelItsOwnSystemFilesAndTheCommonOnes) {
  write_file(root_ / "arm64/mapfile.csv", "0x410fd050,v1,small,core\n0x410fd0b0,v1,big,core\n");
  write_file(root_ / "arm64/small/e.json", R"([{"EventName": "e", "EventCode": "1"}])");
  write_file(root_ / "arm64/big/e.json", R"([{"EventName": "e", "EventCode": "2"}])");
  write_file(root_ / "arm64/soc/sys/m.json", metrics_json({{"ours", "1", R"("Compat": "43.*")"},
                                                           {"theirs", "1", R"("Compat": "5")"}}));
  write_file(root_ / "common/common/m.json", metrics_json({{"common", "1"}}));
  MemorySysfs sysfs;
  add_pmu_text(sysfs, {"a55", {{"cpus", "0"}}});
  add_pmu_text(sysfs, {"a76", {{"cpus", "1"}}});
  add_pmu_text(sysfs, {"mesh", {{"identifier", "43c01"}}});
  sysfs.set(kCpuFolder + "/cpu0/regs/identification/midr_el1", "0x410fd050");
  sysfs.set(kCpuFolder + "/cpu1/regs/identification/midr_el1", "0x410fd0b0");
  const MetricModel model =
      load_machine_metrics(find_architectures(root_.path()), "0x410fd050", sysfs);
  EXPECT_THAT(entry_names(model.metrics), ElementsAre("common", "ours"));
  EventCatalogue catalogue(sysfs);
  define_events(model, catalogue);
  EXPECT_EQ(parse_events("a55/e/", catalogue)[0].config, 1);
  EXPECT_EQ(parse_events("a76/e/", catalogue)[0].config, 2);
}

class NeededPart : public testing::Test {
 protected:
  MetricModel load(const std::string& events, const MetricNeeds& needs) const {
    write_file(root_ / "events.json", events);
    write_file(root_ / "metrics.json",
               metrics_json({{"top", R"(Inner + cpu@A\,cmask\=1@)", R"("MetricGroup": "X; G")"},
                             {"inner", "b:k", R"("MetricThreshold": "c > 1")"},
                             {"other", "d"}}));
    return load_metrics(root_.path(), needs);
  }

  ScratchFolder root_;
  std::string events_ = R"([{"EventName": "a", "Text": "\"}, \\"}, {"eventname": "B"},
                            {"EventName": "c"}, {"EventName": "d"}, {"EventName": "e", "N": 1}])";
};

TEST_F(NeededPart, IsWhatTheSelectionAndTheEventsReach) {
  const MetricModel model = load(events_, {.selection = " g:u ", .events = "{cpu/E/,cs}"});
  EXPECT_THAT(entry_names(model.metrics), ElementsAre("top", "inner"));
  EXPECT_THAT(entry_names(model.events), ElementsAre("a", "B", "c", "e"));
}

TEST_F(NeededPart, KnowsAHybridModelByEntriesThatItPassesOver) {
  EXPECT_TRUE(load(R"([{"EventName": "z", "Unit": "cpu_atom"}])", {.selection = "top"}).hybrid);
  EXPECT_FALSE(load(events_, {.selection = "top"}).hybrid);
}

TEST_F(NeededPart, StillOffersTheRestInPlaceOfAMisspeltName) {
  const MetricModel model = load(events_, {.selection = "othr"});
  EXPECT_THAT(message_of<InputError>([&] { select_metrics(model, "othr", {}); }),
              HasSubstr("did you mean 'other'"));
}

TEST_F(NeededPart, IsEverythingWhereAFileIsNotPlain) {
  for (const char* events : {R"([{"EventName": "\u0061"}])", R"([{"EventName": "a", "N": [1]}])",
                             "\xef\xbb\xbf[{\"EventName\": \"a\"}]"}) {
    EXPECT_EQ(load(events, {.selection = "top"}).events.at(0).name, "a") << events;
  }
  for (const char* events : {"[\n{\"EventName\": \"a\", \"N\": x}]", "[\n{\"EventName\": \"z"}) {
    EXPECT_THAT(message_of<InputError>([&] { load(events, {.selection = "top"}); }),
                HasSubstr("at line 2"));
  }
}

}  // namespace
}  // namespace perfrig::harness
