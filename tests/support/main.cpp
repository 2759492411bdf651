#include <gtest/gtest.h>
#include <oneapi/tbb/global_control.h>

int main(int argc, char** argv) {
  // TBB would otherwise start no more threads than there are cores.
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 7);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
