#include "io/formats.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "cpu/dense.hpp"
#include "io/delimited.hpp"
#include "io/dicom.hpp"

namespace voxtide {
namespace {

using namespace std::string_view_literals;

std::string extension_of(const io::Path& path) { return io::lower_case(path.extension()); }

bool is_tiff(std::string_view extension) {
  return extension == ".tif" || extension == ".tiff" || extension == ".btf" || extension == ".tf8";
}

bool has_nifti_extension(const io::Path& path) {
  return extension_of(extension_of(path) == ".gz" ? path.stem() : path) == ".nii";
}

}  // namespace

void io::Reader::read_box(const Shape&, const Shape&, void*, const Context&) const {
  throw Error(fmt::format("this {} file cannot be read in boxes", info_.format));
}

void io::Writer::expect_pieces(const Context& context) {
  waiting_.emplace(type_, rows_shape(axes_), context);
}

void io::Writer::put(Index plane, Index top, Index left, const ImageView& rows) {
  waiting_.value().write({plane * axes_.length('Y') + top, left * axes_.samples()}, rows);
}

void io::Writer::commit_pieces(const Context& context) { write_all(waiting_.value().source(), context); }

std::unique_ptr<io::Reader> io::open_reader(const Path& path) {
  std::error_code reported_on_opening;
  return is_directory(path, reported_on_opening) ? open_folder(path) : open_file(path);
}

std::unique_ptr<io::Writer> io::start_writer(const Path& path, PixelType type, const Shape& shape,
                                             const WriteOptions& options) {
  const std::string extension = extension_of(path);
  if (is_tiff(extension)) return start_tiff(path, type, shape, options, extension_of(path.stem()) == ".ome");
  if (options.pyramid != Pyramid::none) reject("pyramid is for TIFF files, not {}", path.string());
  if (has_mrc_extension(path)) return start_mrc(path, type, shape, options, extension == ".gz");
  if (extension != ".png" && !has_nifti_extension(path))
    fail(path, "cannot be written: the name must end in .tif, .ome.tif, .mrc, .nii or .png");
  return nullptr;
}

std::unique_ptr<io::Reader> io::open_file(const Path& path) {
  // A DICOM file may start with any bytes, often those of a TIFF.
  if (is_dicom_file(path)) return open_dicom(path, {path});
  InputFile file(nifti_header_of(path).value_or(path));
  std::string magic(4, ' ');
  file.read_at(0, std::min(file.size(), std::ssize(magic)), magic.data());
  if (magic == "II*\0"sv || magic == "MM\0*"sv || magic == "II+\0"sv || magic == "MM\0+"sv) {
    return open_tiff(std::move(file));
  }
  if (magic == "\x89PNG") return open_png(std::move(file));
  if (magic.starts_with("\xFF\xD8\xFF")) return open_jpeg(std::move(file));
  if (extension_of(path) == ".ome") return open_tiff(InputFile(first_of_ome_set(path)));
  RawFile raw(std::move(file));
  if (is_nifti(raw)) return open_nifti(std::move(raw));
  if (is_mrc(raw)) return open_mrc(std::move(raw));
  fail(path, "is not a TIFF, PNG or JPEG file, nor NIfTI or DICOM, nor an MRC map");
}

ImageInfo info(const io::Path& path) { return io::open_reader(path)->info(); }

void require_one_frame(const io::Path& path, const ImageInfo& info) {
  if (const std::size_t time = info.axes.find('T'); time != std::string::npos)
    io::fail(path, "is a time series of {} frames; save each frame as a file", info.shape[time]);
}

std::vector<std::string> reading_notes(const ImageInfo& info) {
  std::vector<std::string> notes = info.doubts;
  if (info.z_spacing_assumed)
    notes.emplace_back("no distance between slices is stated, so it is taken to be the pixel size");
  if (info.other_images > 0)
    notes.push_back(
        fmt::format("only the first image is read, and the file holds {} more", info.other_images));
  return notes;
}

ImageFile imread(const io::Path& path, const Context& context) {
  validate(context);
  const std::unique_ptr<io::Reader> reader = io::open_reader(path);
  ImageFile file{Image(reader->info().type, reader->info().shape), reader->info()};
  reader->read(file.image.data(), context);
  return file;
}

void imwrite(const io::Path& path, const ImageView& image, const WriteOptions& options,
             const Context& context) {
  validate(context);
  if (const std::unique_ptr<io::Writer> writer =
          io::start_writer(path, image.type(), image.shape(), options)) {
    const Dense pixels(image, context.part(0, 0));
    return writer->write_all(Source(pixels.view().reshaped(io::rows_shape(writer->axes()))), context);
  }
  if (!has_nifti_extension(path)) return io::write_png(path, image, options, context);
  io::write_nifti(path, image, options, extension_of(path) == ".gz", context);
}

bool has_mrc_extension(const io::Path& path) {
  const std::string extension = extension_of(extension_of(path) == ".gz" ? path.stem() : path);
  return extension == ".mrc" || extension == ".rec" || extension == ".map" || extension == ".st";
}

bool has_image_extension(const io::Path& path) {
  const std::string extension = extension_of(path);
  return is_tiff(extension) || extension == ".png" || extension == ".jpg" || extension == ".jpeg" ||
         extension == ".dcm" || has_nifti_extension(path) || has_mrc_extension(path);
}

}  // namespace voxtide
