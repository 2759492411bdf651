#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

// What every job does with its inputs, and with the names of its results.
namespace voxtide {

/// A file as one grey image of 2 or 3 spatial axes, with what its reader should be told. Throws FileError for
/// a time series, and if there are several channels and none is chosen.
struct GreyFile {
  Image image;
  Spacing spacing;
  std::string unit;
  std::vector<std::string> warnings;
};
GreyFile read_grey(const std::filesystem::path& path, std::optional<Index> channel,
                   const Context& context = {});

/// A name for each file's results: its own without the extension, and a number after it where that is taken.
std::vector<std::string> result_names(const std::vector<std::filesystem::path>& files);

/// Throws InvalidArgument if an output is one of the inputs, under whatever name.
void require_inputs_kept(const std::vector<std::filesystem::path>& inputs,
                         const std::vector<std::filesystem::path>& outputs);

/// Creates a folder and its parents. Throws FileError.
void make_folder(const std::filesystem::path& folder);

}  // namespace voxtide
