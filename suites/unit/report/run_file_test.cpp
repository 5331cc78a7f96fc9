#include "harness/results/run_file.h"

#include <filesystem>

#include "harness/results/context.h"
#include "harness/system/files.h"
#include "perfrig/support/error.h"
#include "perfrig/support/file.h"
#include "perfrig/support/json.h"
#include "suites/support/runs.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string version_one_text() {
  return read_file(source_path("fixtures/compatibility/run-v1.json"), kMebibyte);
}

std::string version_one_with(const std::string& old_text, const std::string& new_text) {
  std::string text = version_one_text();
  return text.replace(text.find(old_text), old_text.size(), new_text);
}

std::string run_refusal(const std::string& text) {
  return message_of<InputError>([&] { parse_run(text, "run.json"); });
}

TEST(RunFile, VersionOneStillOpens) {
  const auto run = load_run(source_path("fixtures/compatibility/run-v1.json"));
  EXPECT_EQ(run.context.seed, UINT64_MAX);
  EXPECT_EQ(run.context.commit, "4f2a9c1");
  EXPECT_EQ(run.versions.at("perfrig"), "0.1.0");
  EXPECT_EQ(run.measurements.at(2).key, (Key{"naive",
                                             Place::kSim,
                                             94,
                                             640,
                                             8,
                                             Load::kBusy,
                                             Phase::kOpen,
                                             Quantity::kSyscalls,
                                             {.other = "enabled"}}));
  EXPECT_EQ(run.measurements.at(3).value, 1000.5);
  EXPECT_THAT(run.measurements.at(1).samples, testing::ElementsAre(2, 3, 2));
  EXPECT_EQ(run.verdicts.at(0).outcome, Outcome::kRegressed);
  EXPECT_EQ(run.verdicts.at(0).interval, (std::array{1.08, 1.14}));
  EXPECT_FALSE(run.verdicts.at(1).ratio);
  EXPECT_TRUE(run.checks.at(0).known);
  EXPECT_EQ(run.checks.at(0).baseline, Result::kFail);
  EXPECT_EQ(run.machine.value().dies, std::nullopt);
  EXPECT_EQ(run.machine.value().core_wide, false);
  EXPECT_EQ(run.metrics.at(0).value, 1.5);
  EXPECT_EQ(run.changes.at(0).state, ChangeState::kAccepted);
  EXPECT_EQ(run.attachments.at(0).text, "calls syscall\n  640 read\n");
}

TEST(RunFile, WritesEveryRowAsVersionOneDid) {
  const std::string written = to_json(parse_run(version_one_text(), "run.json"));
  EXPECT_THAT(written, HasSubstr(R"("metric":"ipis","value":641,"samples":[640,641,643]})"));
  EXPECT_THAT(written, HasSubstr(R"("seed":18446744073709551615)"));
  EXPECT_THAT(written, HasSubstr(R"("ratio":null,"interval":null,"gate":false)"));
  EXPECT_THAT(written, Not(HasSubstr(R"("variant":"")")));
  EXPECT_EQ(to_json(parse_run(written, "run.json")), written);
  EXPECT_EQ(schema_errors(written), "");
}

TEST(RunFile, SchemaRefusesWhatIsWrong) {
  std::string bad = version_one_with(R"("on":"sim","cpus":94)", R"("on":"moon","new":1)");
  const std::string errors = schema_errors(bad);
  EXPECT_THAT(errors, HasSubstr("$.measurements[2].on: 'moon' is not one of"));
  EXPECT_THAT(errors, HasSubstr("'cpus' is a required property"));
  EXPECT_THAT(errors, HasSubstr("'new' was unexpected"));
}

TEST(RunFile, TakesTheLeastThatAScriptWouldWrite) {
  const auto run = parse_run(
      "\xef\xbb\xbf"
      R"({"version": 1.0, "format": "perfrig-run", "later": [{}], "context": {"date": "x"},)"
      "\r\n"
      R"("machine": null, "verdicts": [
         {"subject": "after", "against": "before", "phase": "total", "metric": "time_ns",
          "verdict": "Regressed"},
         {"subject": "workers", "against": "naive", "phase": "read", "metric": "time_ns",
          "verdict": "regressed", "cpus": 2.0}]})",
      "run.json");
  EXPECT_FALSE(run.machine);
  EXPECT_TRUE(run.verdicts.at(0).gate);
  EXPECT_EQ(run.verdicts.at(0).outcome, Outcome::kRegressed);
  EXPECT_FALSE(run.verdicts.at(1).gate);
  EXPECT_EQ(run.verdicts.at(1).key.cpus, 2);
}

TEST(RunFile, ARefusalNamesTheFileThePlaceAndTheCause) {
  const std::vector<std::array<std::string, 3>> damages = {
      {R"("version": 1)", R"("version": 2)", "version 2 is newer than this perfrig"},
      {R"("version": 1)", R"("version": 0)", "there is no version 0"},
      {R"("version": 1,)", "", "the file lacks the field 'version'"},
      {"perfrig-run", "other", "not a run file"},
      {R"("cpus":94)", R"("cpus":"94")", "measurements[2].cpus must be a whole number"},
      {R"("cpus":94)", R"("cpus":9.4)", "measurements[2].cpus must be a whole number"},
      {R"("cpus":94)", R"("cpus":4294967390)", "up to 2147483647, not 4294967390"},
      {"18446744073709551615", "-1", "context.seed must be a whole number"},
      {R"("on":"sim",)", "", "measurements[2] lacks the field 'on'"},
      {R"("on":"sim")", R"("on":3)", "measurements[2].on must be one of host, guest, sim, not 3"},
      {"[2,3,2]", "[2,null]", "measurements[1].samples[1] must be a number, not null"},
      {"[2,3,2]", "{}", "measurements[1].samples must be a list, not an object"},
      {"[1.08,1.14]", "[1]", "verdicts[0].interval must have 2 items"},
      {R"("gate":true)", R"("gate":"no")", "verdicts[0].gate must be true or false"},
      {R"("0.1.0")", "[]", "versions.perfrig must be text, not a list"},
      {R"("affinity","on")", R"("naive","on")", "[1] has the same key as measurements[0]"},
      {"1110.5", "1e999", "number overflow"},
      {"1110.5", "NaN", "line 10"},
      {"4f2a9c1", "\xe9", "not JSON in UTF-8"},
  };
  for (const auto& [from, to, expected] : damages) {
    EXPECT_THAT(run_refusal(version_one_with(from, to)),
                testing::AllOf(testing::StartsWith("run.json: "), HasSubstr(expected)));
  }
  EXPECT_THAT(run_refusal(" \n"), HasSubstr("the file is empty"));
  EXPECT_THAT(run_refusal("[]"), HasSubstr("not a run file"));
  EXPECT_THAT(run_refusal(version_one_text().substr(0, 700)), HasSubstr("not JSON"));
}

TEST(RunFile, RefusesWhatIsPastALimit) {
  EXPECT_THAT(run_refusal(std::string(100000, '[')), HasSubstr("limit of 32 levels"));
  EXPECT_THAT(run_refusal("[" + std::string(kMostJsonValues, ',')), HasSubstr("3000000 values"));
  const ScratchFolder scratch;
  write_file(scratch / "huge.json", "");
  std::filesystem::resize_file(scratch / "huge.json", 64 * kMebibyte + 1);
  EXPECT_THAT(message_of<InputError>([&] { load_run(scratch / "huge.json"); }),
              HasSubstr("huge.json: larger than the limit of 64 MiB"));
}

TEST(RunFile, BracketsInTextAreNotNesting) {
  const harness::Run run{{.notes = {"\"" + std::string(100, '[') + "\\"}}};
  EXPECT_EQ(parse_run(to_json(run), "run.json").notes, run.notes);
}

TEST(RunFile, BytesThatAreNotUtf8AreReplaced) {
  EXPECT_EQ(parse_run(to_json({{.notes = {"caf\xe9!"}}}), "run.json").notes.at(0), "caf\uFFFD!");
}

TEST(MachineKey, HasNoClockSpeed) {
  EXPECT_EQ(machine_key("cpu MHz\t: 2399.9\nmodel\t: 79\n"
                        "model name\t: Intel(R) Xeon(R) CPU   E5-2680 v4 @ 2.40GHz\n",
                        56, ""),
            "Intel(R) Xeon(R) CPU E5-2680 v4, 56 CPUs, no hypervisor seen");
  EXPECT_EQ(machine_key("model name: Pentium(R) 4 CPU 3.00GHz", 1, "Xen"),
            "Pentium(R) 4 CPU, 1 CPU, Xen");
}

TEST(MachineKey, NamesOtherArchitectures) {
  EXPECT_EQ(machine_key("CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n", 64, "KVM"),
            "Arm 0x41/0xd0c, 64 CPUs, KVM");
  EXPECT_EQ(machine_key("cpu\t\t: POWER9\nclock\t: 2166MHz\n", 8, "KVM"), "POWER9, 8 CPUs, KVM");
  EXPECT_EQ(machine_key("", 2, "KVM"), "unknown CPU, 2 CPUs, KVM");
}

TEST(Context, DescribesThisMachineNow) {
  const Context context = current_context();
  EXPECT_THAT(context.date, testing::MatchesRegex("2...-..-..T..:..:..Z"));
  EXPECT_EQ(context.kernel + "\n", read_file("/proc/sys/kernel/osrelease", kMebibyte));
  EXPECT_THAT(context.machine_key, Not(HasSubstr("Hz")));
}

TEST(RunFile, AChangeFromNothingStillHasNoRatioWhenReadBack) {
  const std::string written = to_json({{.changes = {{.ratio = std::nullopt, .after = 3}}}});
  EXPECT_EQ(parse_run(written, "run.json").changes.at(0).ratio, std::nullopt);
}

}  // namespace
}  // namespace perfrig::harness
