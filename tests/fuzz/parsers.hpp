#pragma once

#include <filesystem>
#include <string_view>

namespace voxtide::test {

/// Gives the bytes to the parser of that name, through a file in `folder`, and says whether it took them. Any
/// outcome but a result or a FileError of one line is a fault, and throws or crashes.
bool parses(std::string_view parser, std::string_view bytes, const std::filesystem::path& folder);

}  // namespace voxtide::test
