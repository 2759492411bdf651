#include "voxtide/error.hpp"
#include "voxtide/io.hpp"
#include "voxtide/job_files.hpp"

namespace voxtide {

GreyFile read_grey(const std::filesystem::path& path, std::optional<Index> channel, const Context& context) {
  ImageFile file = imread(path, context);
  require_one_frame(path, file.info);
  try {
    file = select_channel(std::move(file), channel);
  } catch (const InvalidArgument& error) {
    throw FileError(path, error.what());
  }
  return {std::move(file.image), file.info.spacing, file.info.unit, reading_notes(file.info)};
}

}  // namespace voxtide
