#include "harness/compare/probes/ipi_probe.h"

#include <fstream>

#include "harness/system/files.h"
#include "suites/support/support.h"

namespace perfrig::harness {
namespace {

class IpiTable : public testing::Test {
 protected:
  // In place, since the probe keeps the file open.
  void show(const std::string& header, const std::string& row) const {
    std::ofstream(path_) << "      " << header << "\n RES:  70  80  Rescheduling interrupts\n"
                         << std::string(70'000, ' ') << "\n"
                         << row << "   Function call interrupts\n TLB: 9 9 TLB shootdowns\n";
  }

  ScratchFolder folder_;
  std::string path_ = folder_ / "interrupts";
};

TEST_F(IpiTable, SumsAllCpusOnX86AndArm64) {
  for (const std::string label : {" CAL:", "IPI1:"}) {
    show("CPU0 CPU1", label + " 10 20");
    IpiProbe probe(path_);
    EXPECT_EQ(probe.count(), 0);
    show("CPU0 CPU1", label + " 11 25");
    EXPECT_EQ(probe.count(), 6);
  }
}

TEST_F(IpiTable, ACounterMayWrap) {
  show("CPU0", "CAL:4294967290");
  IpiProbe probe(path_);
  show("CPU0", "CAL: 4");
  EXPECT_EQ(probe.count(), 10);
}

TEST_F(IpiTable, CpusMayLeaveReturnAndAppear) {
  show("CPU0 CPU1 CPU2", "CAL: 10 5000 300");
  IpiProbe probe(path_);
  show("CPU0 CPU2", "CAL: 11 302");
  EXPECT_EQ(probe.count(), 3);
  show("CPU0 CPU1 CPU2 CPU9", "CAL: 11 5004 302 777");
  EXPECT_EQ(probe.count(), 7);
}

TEST_F(IpiTable, IsUnavailableRatherThanWrong) {
  EXPECT_EQ(IpiProbe(path_).count(), std::nullopt);
  std::ofstream(path_) << "CPU0\nRES: 1 Rescheduling interrupts\n";
  IpiProbe probe(path_);
  EXPECT_EQ(probe.count(), std::nullopt);
  for (const char* row : {"CAL: 1", "CAL: 1 2 3", "CAL: x 2"}) {
    show("CPU0 CPU1", row);
    EXPECT_EQ(probe.count(), std::nullopt) << row;
  }
}

}  // namespace
}  // namespace perfrig::harness
