#pragma once

#include <filesystem>
#include <functional>

namespace voxtide {

/// One spelling for a path: absolute, without dots or a closing slash. Links are not followed.
std::filesystem::path whole_path(const std::filesystem::path& path);

/// Calls `writer`. A FileError about a file in `hidden` names its later place in `output` instead.
void write_hidden(const std::filesystem::path& hidden, const std::filesystem::path& output,
                  const std::function<void()>& writer);

}  // namespace voxtide
