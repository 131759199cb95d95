// Dividing cores among devices, on machines of several shapes.

#include "runtime/cpu/Cores.h"
#include "runtime/cpu/Quota.h"
#include "test/runtime/Fixture.h"

namespace stagecut::test {
namespace {

using namespace runtime::cpu;
using Seats = std::vector<std::vector<CpuList>>;

const Machine fourCores = {{{0}, {1}, {2}, {3}}, {}};
const Machine twoCoresWithSiblings = {{{0, 2}, {1, 3}}, {}};

TEST(Cores, DevicesGetNeighbouringCores) {
  Layout layout = divideCores(fourCores, 2, 0);
  EXPECT_EQ(layout.threads, 2);
  EXPECT_EQ(layout.seats, (Seats{{{0}, {1}}, {{2}, {3}}}));
}

TEST(Cores, FewThreadsLeaveTheKernelAChoice) {
  EXPECT_EQ(divideCores(fourCores, 1, 1).seats, (Seats{{{0, 1, 2, 3}}}));
  EXPECT_EQ(divideCores(fourCores, 1, 2).seats, (Seats{{{0, 2}, {1, 3}}}));
  EXPECT_EQ(divideCores(fourCores, 3, 0).seats,
            (Seats{{{0}}, {{1}}, {{2, 3}}}));
}

TEST(Cores, SiblingsAreUsedOnlyWhenAskedFor) {
  EXPECT_EQ(divideCores(twoCoresWithSiblings, 1, 0).seats,
            (Seats{{{0, 2}, {1, 3}}}));
  EXPECT_EQ(divideCores(twoCoresWithSiblings, 2, 2).seats,
            (Seats{{{0}, {2}}, {{1}, {3}}}));
}

TEST(Cores, TooManyThreadsAreLeftUnbound) {
  Layout layout = divideCores(fourCores, 8, 0);
  EXPECT_EQ(layout.threads, 1);
  EXPECT_TRUE(layout.seats.empty());
  EXPECT_TRUE(divideCores(fourCores, 1, 5).seats.empty());
}

TEST(Cores, QuotaLimitsThreads) {
  Machine machine = fourCores;
  machine.quota = 2.5;
  EXPECT_EQ(divideCores(machine, 1, 0).threads, 2);
  EXPECT_TRUE(divideCores(machine, 1, 3).seats.empty());
  machine.quota = 0.2;
  EXPECT_EQ(divideCores(machine, 1, 0).threads, 1);
}

class Quota : public Fixture {};

TEST_F(Quota, Version2TakesTheTightestAncestor) {
  EXPECT_EQ(readCpuQuota(folder), std::nullopt);
  writeFile(folder / "proc/self/cgroup", "0::/a/b\n");
  writeFile(folder / "sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(readCpuQuota(folder), std::nullopt);
  writeFile(folder / "sys/fs/cgroup/a/cpu.max", "150000 100000\n");
  writeFile(folder / "sys/fs/cgroup/cpu.max", "400000 100000\n");
  EXPECT_EQ(readCpuQuota(folder), 1.5);
}

TEST_F(Quota, Version1InAContainer) {
  writeFile(folder / "proc/self/cgroup",
            "3:cpuset:/other\n2:cpu,cpuacct:/docker/1234\n");
  writeFile(folder / "sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
  writeFile(folder / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(readCpuQuota(folder), std::nullopt);
  writeFile(folder / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
  EXPECT_EQ(readCpuQuota(folder), 3);
}

} // namespace
} // namespace stagecut::test
