#include <fmt/core.h>

#include "voxtide/batch.hpp"
#include "voxtide/error.hpp"
#include "voxtide/io.hpp"

namespace voxtide {

GreyFile read_grey(const std::filesystem::path& path, std::optional<Index> channel, const Context& context) {
  ImageFile file = imread(path, context);
  if (const std::size_t time = file.info.axes.find('T'); time != std::string::npos) {
    throw FileError(
        path, fmt::format("is a time series of {} frames; save each frame as a file", file.info.shape[time]));
  }
  try {
    file = select_channel(std::move(file), channel);
  } catch (const InvalidArgument& error) {
    throw FileError(path, error.what());
  }
  GreyFile grey{std::move(file.image), file.info.spacing, file.info.unit};
  if (file.info.z_spacing_assumed)
    grey.warnings.emplace_back("no distance between slices is stated, so it is taken to be the pixel size");
  if (file.info.other_images > 0)
    grey.warnings.push_back(
        fmt::format("only the first image is read, and the file holds {} more", file.info.other_images));
  return grey;
}

}  // namespace voxtide
