#include "harness/guest/shape.h"

#include "harness/guest/choice.h"
#include "harness/guest/qemu.h"
#include "harness/results/names.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string shape_refusal(const std::string& text) {
  return message_of<InputError>([&] { parse_shape(text); });
}

std::vector<std::string> shapes_and_variants(const std::vector<TaggedGuest>& guests) {
  std::vector<std::string> described;
  described.reserve(guests.size());
  for (const auto& [guest, variant] : guests)
    described.push_back(guest.shape.name + ":" + name(variant));
  return described;
}

std::string qemu_line(const Guest& guest) { return join(qemu_arguments(guest, "K", "I", 0), " "); }

TEST(GuestShape, SpellingsOfOneMachineGiveOneName) {
  for (const char* text : {"sockets=2,dies=1,cores=3,threads=2", " Threads = 2, CORES=3,sockets=2 ",
                           "2x1x3x2", "2X1X3X2"}) {
    EXPECT_EQ(parse_shape(text).name, "2x1x3x2") << text;
    EXPECT_EQ(parse_shape(text).online_cpus(), 12) << text;
  }
  EXPECT_EQ(parse_shape("cores=94").name, parse_shape("94").name);
}

TEST(GuestShape, EveryNameReadsBack) {
  EXPECT_THAT(shape_names(), testing::Contains("two-dies"));
  for (const std::string& name : shape_names()) EXPECT_EQ(parse_shape(name).name, name);
  EXPECT_EQ(parse_shape("offline-cpus").online_cpus(), 4);
  EXPECT_EQ(parse_shape("offline-cpus").present_cpus(), 16);
}

TEST(GuestShape, MistakesAreNamed) {
  EXPECT_THAT(shape_refusal("two-dice"), HasSubstr("did you mean 'two-dies'"));
  EXPECT_THAT(shape_refusal(""), HasSubstr("unknown guest shape"));
  EXPECT_THAT(shape_refusal("socket=2"), HasSubstr("did you mean 'sockets'"));
  EXPECT_THAT(shape_refusal("cores=2,"), HasSubstr("'' is not sockets=N"));
  EXPECT_THAT(shape_refusal("cores=2,cores=4"), HasSubstr("cores twice"));
  EXPECT_THAT(shape_refusal("cores=many"), HasSubstr("'many' is not a count"));
  EXPECT_THAT(shape_refusal("2x0x1x1"), HasSubstr("at least 1"));
}

TEST(GuestShape, MachinesPastQemusIdsAreRefused) {
  EXPECT_EQ(plain_shape(255).present_cpus(), 255);
  for (const char* text :
       {"256", "sockets=5,cores=33", "2147483647x2147483647x2147483647x2", "2x2147483647x1x1"}) {
    EXPECT_THAT(shape_refusal(text), HasSubstr("use --on sim")) << text;
  }
}

TEST(GuestChoice, EachCpuCountIsAPlainGuest) {
  EXPECT_THAT(shapes_and_variants(chosen_guests({}, {2, 94})), ElementsAre("2:", "94:"));
  EXPECT_THAT(shapes_and_variants(chosen_guests({})), ElementsAre("2:"));
}

TEST(GuestChoice, OnlyLaterKernelsAndShapesAreVariants) {
  EXPECT_THAT(
      shapes_and_variants(chosen_guests({{"two-dies", "sockets=2,cores=2"}, {"6.12", "6.1"}}, {2})),
      ElementsAre("two-dies:", "2x1x2x1:shape=2x1x2x1", "two-dies:kernel=6.1",
                  "2x1x2x1:kernel=6.1,shape=2x1x2x1"));
}

TEST(GuestChoice, AShapeThatIsTooSmallIsLeftOutAndSaidToBe) {
  const GuestChoice choice{{"offline-cpus", "two-dies"}};
  EXPECT_THAT(shapes_and_variants(chosen_guests(choice, {8})),
              ElementsAre("two-dies:shape=two-dies"));
  const Results beyond = counts_beyond_guests(choice, {2, 8});
  ASSERT_EQ(beyond.unfinished.size(), 1);
  EXPECT_THAT(beyond.unfinished[0].detail, HasSubstr("offline-cpus has 4 online"));
  EXPECT_THAT(shapes_and_variants(chosen_guests({}, {2, 256})), ElementsAre("2:"));
}

TEST(GuestChoice, WhatCannotWorkIsRefusedBeforeAnyBoot) {
  const auto refusal = [](const GuestChoice& choice, const std::vector<int>& cpus = {}) {
    return message_of<InputError>([&] { chosen_guests(choice, cpus); });
  };
  EXPECT_THAT(refusal({{"4", "cores=4"}}), HasSubstr("twice"));
  EXPECT_THAT(refusal({{}, {"6.1", "/no/bzImage"}}), HasSubstr("/no/bzImage: No such file"));
  EXPECT_THAT(refusal({{}, {"/"}}), HasSubstr("not a file"));
  EXPECT_THAT(message_of<InputError>([] { chosen_guest({{"2", "4"}}); }), HasSubstr("one --shape"));
}

TEST(QemuArguments, EmulationIsTheDefaultAndHasOneThread) {
  EXPECT_THAT(qemu_line({}),
              AllOf(HasSubstr("-accel tcg,thread=single"), HasSubstr("-nodefaults")));
}

TEST(QemuArguments, KvmKeepsTheHostsCpuAndTheKernelsMitigations) {
  EXPECT_THAT(qemu_line({.accelerator = Accelerator::kKvm}),
              AllOf(HasSubstr("-accel kvm -cpu host"), Not(HasSubstr("mitigations"))));
  EXPECT_THAT(qemu_line({.shape = parse_shape("odd-caches"), .accelerator = Accelerator::kKvm}),
              HasSubstr("-cpu EPYC"));
}

}  // namespace
}  // namespace perfrig::harness
