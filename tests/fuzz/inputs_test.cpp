#include "fuzz/parsers.hpp"
#include "io/files.hpp"

namespace voxtide::test {
namespace {

// These are the fuzzer's first inputs, and what it has found. A name says whether the file is good or bad.
TEST(FuzzInputs, AreTakenOrRefusedAsTheirNamesSay) {
  const ScratchFolder folder;
  int count = 0;
  for (const auto& input :
       std::filesystem::recursive_directory_iterator(VOXTIDE_SOURCE_DIR "/tests/fuzz/inputs")) {
    if (!input.is_regular_file()) continue;
    SCOPED_TRACE(input.path());
    const std::string parser = input.path().parent_path().filename();
    EXPECT_EQ(parses(parser, contents(input), folder.path()),
              input.path().filename().string().starts_with("good-"));
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace voxtide::test
