#include "io/formats.hpp"

#include <algorithm>
#include <cctype>

#include "core/checks.hpp"

namespace voxtide {
namespace {

using namespace std::string_view_literals;

std::string extension_of(const io::Path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

bool is_tiff(std::string_view extension) {
  return extension == ".tif" || extension == ".tiff" || extension == ".btf" || extension == ".tf8";
}

std::unique_ptr<io::Reader> open_image(const io::Path& path) {
  std::error_code reported_on_opening;
  return is_directory(path, reported_on_opening) ? io::open_folder(path) : io::open_file(path);
}

}  // namespace

std::unique_ptr<io::Reader> io::open_file(const Path& path) {
  InputFile file(path);
  std::string magic(4, ' ');
  file.read_at(0, std::min(file.size(), std::ssize(magic)), magic.data());
  if (magic == "II*\0"sv || magic == "MM\0*"sv || magic == "II+\0"sv || magic == "MM\0+"sv) {
    return open_tiff(std::move(file));
  }
  if (magic == "\x89PNG") return open_png(std::move(file));
  if (magic.starts_with("\xFF\xD8\xFF")) return open_jpeg(std::move(file));
  fail(path, "is not a TIFF, PNG or JPEG file");
}

ImageInfo info(const io::Path& path) { return open_image(path)->info(); }

ImageFile imread(const io::Path& path, const Context& context) {
  validate(context);
  const std::unique_ptr<io::Reader> reader = open_image(path);
  ImageFile file{Image(reader->info().type, reader->info().shape), reader->info()};
  reader->read(file.image.data(), context);
  return file;
}

void imwrite(const io::Path& path, const ImageView& image, const WriteOptions& options,
             const Context& context) {
  validate(context);
  const std::string extension = extension_of(path);
  if (extension == ".png") return io::write_png(path, image, options, context);
  if (!is_tiff(extension)) io::fail(path, "cannot be written: the name must end in .tif, .ome.tif or .png");
  io::write_tiff(path, image, options, extension_of(path.stem()) == ".ome", context);
}

bool has_image_extension(const io::Path& path) {
  const std::string extension = extension_of(path);
  return is_tiff(extension) || extension == ".png" || extension == ".jpg" || extension == ".jpeg";
}

}  // namespace voxtide
