#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace voxtide {

/// One input of a batch.
struct FieldFile {
  std::filesystem::path path;
  /// The path below the folder that all the inputs share.
  std::string shown;
  /// Names its label image and overlay.
  std::string result_name;
  /// From the file's name where it follows a plate reader's scheme, as in "A01" and "1"; otherwise empty.
  std::string well;
  std::string site;
  /// Set for a folder that holds no image, or that cannot be listed.
  std::string error;
};

/// The files, and the images directly in the folders, each once.
std::vector<FieldFile> list_fields(const std::vector<std::filesystem::path>& inputs);

}  // namespace voxtide
