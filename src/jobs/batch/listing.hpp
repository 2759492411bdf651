#pragma once

#include <span>

#include "jobs/batch/schemes.hpp"

namespace voxtide::batch {

/// One input file.
struct Listed {
  std::filesystem::path path;
  /// Null if its name follows none.
  const Scheme* scheme = nullptr;
  NameParts parts;
  /// Set for a folder that holds no image, or that cannot be listed.
  std::string error;
};

struct Listing {
  std::vector<Listed> files;
  /// The names of what lay in the folders, and is no field.
  std::vector<std::string> strays;
};

/// The files, and the images in the folders, each once. A folder without images stands for its subfolders.
/// With `is_strict`, an image in a folder must follow one of the schemes.
Listing list_inputs(const std::vector<std::filesystem::path>& inputs, std::span<const Scheme> schemes,
                    bool is_strict);

}  // namespace voxtide::batch
