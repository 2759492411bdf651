#include <cstdint>
#include <cstdlib>

#include "fuzz/parsers.hpp"

// libFuzzer's entry. `run` names the parser, and starts it in a scratch folder.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const parser = std::getenv("VOXTIDE_PARSER");
  voxtide::test::parses(parser == nullptr ? "" : parser, {reinterpret_cast<const char*>(bytes), size}, ".");
  return 0;
}
