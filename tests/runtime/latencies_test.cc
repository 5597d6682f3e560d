#include "runtime/latencies.h"

#include "gtest/gtest.h"

namespace unified {
namespace {

TEST(Latencies, GiveTheNearestRank) {
  const Latencies latencies({Seconds(4), Seconds(1), Seconds(3), Seconds(2)});
  EXPECT_EQ(latencies.Percentile(0).count(), 1);
  EXPECT_EQ(latencies.Percentile(50).count(), 2);
  EXPECT_EQ(latencies.Percentile(51).count(), 3);
  EXPECT_EQ(latencies.Percentile(100).count(), 4);
}

TEST(Latencies, AreMeasuredAtLeastOnce) {
  int calls = 0;
  EXPECT_EQ(Latencies::Measure([&] { ++calls; }, Seconds(0)).count(), 1);
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace unified
