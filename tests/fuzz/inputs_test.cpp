#include "fuzz/parsers.hpp"
#include "io/files.hpp"
#include "io/text_table.hpp"
#include "voxtide/batch.hpp"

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

TEST(FuzzInputs, AreRefusedPastTheLimits) {
  const ScratchFolder folder;
  const auto repeated = [](const std::string& text, int times) {
    std::string all;
    for (int k = 0; k < times; ++k) all += text;
    return all;
  };
  const std::filesystem::path path = folder / "input";
  const auto refuses = [&](const std::string& cause, const std::string& text, const auto& read) {
    write_text(path, text);
    return fails_with(cause, [&] { read(); });
  };
  const auto recipe = [&] { read_recipe(path); };
  const auto table = [&] { io::TextTable(path, 1, {}).ends_with_summary(); };
  EXPECT_TRUE(refuses("more than 256 parts", repeated("a.", 200'000) + "a = 1", recipe));
  EXPECT_TRUE(refuses("4 MiB", std::string(5 << 20, ' '), recipe));
  EXPECT_TRUE(refuses("nearly empty", repeated("a,", 20'000) + repeated("\n1", 20'000), table));
  resize_file(path, std::uintmax_t{3} << 30);
  EXPECT_TRUE(fails_with("2048 MiB", table));
  using namespace std::string_literals;
  const std::string nested = "\b\0\5\0\xFF\xFF\xFF\xFF\xFE\xFF\0\xE0\xFF\xFF\xFF\xFF"s;
  EXPECT_TRUE(refuses("more than 32", repeated(nested, 100'000), [&] { info(path); }));
}

}  // namespace
}  // namespace voxtide::test
