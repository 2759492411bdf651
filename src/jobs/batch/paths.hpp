#pragma once

#include <filesystem>

namespace voxtide {

/// One spelling for a path: absolute, without dots or a closing slash. Links are not followed.
std::filesystem::path whole_path(const std::filesystem::path& path);

}  // namespace voxtide
