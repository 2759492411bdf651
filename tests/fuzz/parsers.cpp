#include "fuzz/parsers.hpp"

#include <tiffio.h>

#include <cmath>
#include <fstream>
#include <map>
#include <numeric>

#include "io/formats.hpp"
#include "io/npy.hpp"
#include "io/text_table.hpp"
#include "io/tiff/directory.hpp"
#include "voxtide/batch.hpp"
#include "voxtide/fuzzy_job.hpp"
#include "voxtide/tomo_files.hpp"

namespace voxtide::test {
namespace {

using io::Path;

void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

void read_image(const Path& path) {
  const std::unique_ptr<io::Reader> reader = io::open_reader(path);
  const ImageInfo& info = reader->info();
  const io::Axes axes{info.axes, info.shape};
  require(info.axes.size() == info.shape.size() && axes.has('Y') && axes.has('X'), "the axes fit the shape");
  require(info.spacing.empty() || info.spacing.size() == (axes.has('Z') ? 3 : 2),
          "the spacing fits the axes");
  for (const double length : info.spacing)
    require(std::isfinite(length) && length > 0, "the spacing is a length");
  if (axes.count() > 1e6) return;
  Image pixels(info.type, info.shape);
  reader->read(pixels.data(), {.threads = 1});
}

// Twelve pages of 2 x 3 pixels, so that the fuzzer's time goes into the description.
std::string tiff_with(std::string_view description) {
  constexpr int kPages = 12;
  constexpr int kPixels = 6;
  constexpr int kFirstDirectory = 8 + kPages * kPixels;
  std::string file = io::tiff::file_header(false, kFirstDirectory);
  file.resize(kFirstDirectory, '\1');
  for (int page = 0; page < kPages; ++page) {
    io::tiff::Directory tags(false);
    tags.set_long(TIFFTAG_IMAGELENGTH, 2);
    tags.set_long(TIFFTAG_IMAGEWIDTH, 3);
    tags.set_shorts(TIFFTAG_BITSPERSAMPLE, 8);
    tags.set_long(TIFFTAG_STRIPOFFSETS, 8 + page * kPixels);
    tags.set_long(TIFFTAG_STRIPBYTECOUNTS, kPixels);
    if (page == 0) tags.set_text(TIFFTAG_IMAGEDESCRIPTION, std::string(description));
    file += tags.encode(file.size(), page + 1 == kPages);
  }
  return file;
}

void read_table(const Path& path) {
  io::TextTable table(path, std::nullopt, {"x"});
  table.ends_with_summary();
  std::vector<std::size_t> columns(table.names.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::erase_if(columns, [&](std::size_t column) { return !table.is_numeric(column); });
  table.numbers(columns);
  const Table cells = std::move(table).cells();
  csv_rows(cells);
}

struct Parser {
  const char* file_name;
  void (*read)(const Path&);
  bool is_description = false;
};

const std::map<std::string_view, Parser>& parsers() {
  static const std::map<std::string_view, Parser> all{
      {"csv", {"input.csv", read_table}},
      {"dicom", {"input.dcm", read_image}},
      {"geometry", {"input.toml", [](const Path& path) { tomo::read_geometry(path); }}},
      {"imagej", {"input.tif", read_image, true}},
      {"mrc", {"input.mrc", read_image}},
      {"nifti", {"input.nii", read_image}},
      {"npy", {"input.npy", [](const Path& path) { io::read_npy_table(path); }}},
      {"ome", {"input.tif", read_image, true}},
      {"recipe", {"input.toml", [](const Path& path) { read_recipe(path); }}},
      {"seeds",
       {"input.csv",
        [](const Path& path) {
          read_seeds(path, {4, 5, 6}, {.threads = 1});
        }}},
      {"shaped", {"input.tif", read_image, true}}};
  return all;
}

}  // namespace

bool parses(std::string_view parser, std::string_view bytes, const Path& folder) {
  const Parser& chosen = parsers().at(parser);
  const Path path = folder / chosen.file_name;
  // Some file systems write a file to the disk before they truncate it.
  remove(path);
  std::ofstream(path, std::ios::binary) << (chosen.is_description ? tiff_with(bytes) : std::string(bytes));
  try {
    chosen.read(path);
    return true;
  } catch (const FileError& error) {
    require(error.cause().find('\n') == std::string::npos, "a message is one line");
    return false;
  }
}

}  // namespace voxtide::test
