#include "io/tiff/encode.hpp"

#include <algorithm>
#include <cstring>

#include "core/checks.hpp"
#include "core/pixel_type.hpp"
#include "cpu/parallel.hpp"
#include "io/deflate.hpp"
#include "io/formats.hpp"
#include "io/tiff/directory.hpp"
#include "io/tiff/handle.hpp"

namespace voxtide::io::tiff {
namespace {

// A strip and its compressor's tables fit in a core's cache, and a field has enough strips for all threads.
constexpr Index kStripBytes = Index{1} << 19;

constexpr int kZstdLevel = 3;

int code_of(Compression compression, const Page& page) {
  // ImageJ garbles compressed pages of 1 bit. Tiles and zstd are beyond it anyway.
  if (page.bits == 1 && !page.tiled && compression != Compression::zstd) return COMPRESSION_NONE;
  constexpr std::array kCodes{COMPRESSION_NONE, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_LZW, COMPRESSION_ZSTD,
                              COMPRESSION_PACKBITS};
  return kCodes.at(static_cast<std::size_t>(compression));
}

Page plan_page(const Content& content, std::optional<Index> tile) {
  if (tile && (*tile < 16 || *tile > 16384 || *tile % 16 != 0)) {
    reject("tile must be a multiple of 16 up to 16384, not {}", *tile);
  }
  if (content.samples() > UINT16_MAX)
    reject("image has {} samples in a pixel, more than 65535", content.samples());
  Page page{.height = content.axes.length('Y'),
            .width = content.axes.length('X'),
            .samples = content.samples(),
            .bits = content.type == PixelType::boolean ? 1 : 8 * static_cast<int>(size_of(content.type)),
            .type = content.type,
            .tiled = tile.has_value()};
  page.block_width = tile.value_or(page.width);
  page.block_height = tile.value_or(std::clamp<Index>(kStripBytes / page.block_row_bytes(), 1, page.height));
  return page;
}

std::vector<Page> plan_levels(const Content& content, const WriteOptions& options) {
  if (options.pyramid == Pyramid::none) return {plan_page(content, options.tile)};
  std::vector<Page> levels{plan_page(content, options.tile.value_or(kUsualTile))};
  for (Page page = levels[0]; page.blocks() > 1; levels.push_back(page)) {
    page.height = divide_up(page.height, 2);
    page.width = divide_up(page.width, 2);
  }
  return levels;
}

std::string describe(const Content& content, const Path& path, bool ome) {
  if (ome) return ome_description(content, path);
  const std::optional<std::string> imagej = imagej_description(content);
  return imagej ? *imagej : shaped_description(content);
}

// The other descriptions name the unit of these tags. OME's does not, so there it is the centimetre.
void set_resolution(Directory& tags, const PixelSize& pixel, bool ome, Index level) {
  PixelSize size = ome ? in_micrometres(pixel) : pixel;
  size.y *= static_cast<double>(Index{1} << level);
  size.x *= static_cast<double>(Index{1} << level);
  const double scale = ome && size.unit == "um" ? 1e4 : 1;
  const auto fits = [&](double length) { return length / scale >= 1e-9 && length / scale <= 1e9; };
  const bool stated = fits(size.x) && fits(size.y);
  if (!stated && !ome && level == 0 && size.x > 0)
    reject("spacing must be 1e-9 to 1e9, not {} by {}", size.y, size.x);
  tags.set_resolution(TIFFTAG_XRESOLUTION, stated ? size.x / scale : 1);
  tags.set_resolution(TIFFTAG_YRESOLUTION, stated ? size.y / scale : 1);
  tags.set_shorts(TIFFTAG_RESOLUTIONUNIT, stated && scale != 1 ? RESUNIT_CENTIMETER : RESUNIT_NONE);
}

}  // namespace

Index blocks_at_once(const Page& page, const Context& context) {
  constexpr Index kBatchBytes = Index{1} << 25;
  const Index bytes = page.block_height * page.block_width * page.samples * size_of(page.type);
  const Index room = context.memory.value_or(INT64_MAX) / 8 / bytes;
  return std::clamp<Index>(room, 1, std::max<Index>(thread_count(context), kBatchBytes / bytes));
}

void require_written_once(Index pixels, const tiles::Box& block) {
  if (pixels > block.size())
    reject("pixels near ({}, {}) of a file were written twice", block.begin[1], block.begin[2]);
}

Encoder::Encoder(const Path& path, const Content& content, const WriteOptions& options, bool ome)
    : path_(path),
      content_(content),
      ome_(ome),
      big_(options.bigtiff),
      description_(describe(content, path, ome)),
      levels_(plan_levels(content, options)),
      compression_(code_of(options.compression, levels_[0])),
      file_(path) {
  for (const Page& page : levels_) {
    offsets_.emplace_back(content.pages() * page.blocks());
    sizes_.emplace_back(content.pages() * page.blocks());
  }
  file_.append(std::string(kHeaderBytes, '\0'));
}

std::string_view Encoder::encode(const ImageView& rows, std::string& storage) const {
  const std::string_view bytes = gather(rows, storage);
  if (compression_ == COMPRESSION_NONE) return bytes;
  return storage =
             compression_ == COMPRESSION_ADOBE_DEFLATE ? Deflater().compress(bytes, true) : compress(bytes);
}

void Encoder::append(Index level, Index block, std::string_view bytes) {
  const std::lock_guard lock(appending_);
  offsets_[level][block] = file_.size();
  sizes_[level][block] = std::ssize(bytes);
  file_.append(bytes);
}

void Encoder::commit() {
  file_.append(std::string(file_.size() % 2, '\0'));
  const Index start = file_.size();
  auto [bytes, first] = directories(start);
  if (!big_ && start + std::ssize(bytes) > UINT32_MAX) {
    big_ = true;
    std::tie(bytes, first) = directories(start);
  }
  file_.append(bytes);
  file_.rewrite_start(file_header(big_, first));
  file_.commit();
}

// A pyramid's smaller levels come first. They are no part of the chain, and each page points at its own.
std::pair<std::string, Index> Encoder::directories(Index start) const {
  std::string bytes;
  std::vector<std::vector<Index>> smaller(content_.pages());
  for (Index page = 0; page < content_.pages(); ++page) {
    for (Index level = 1; level < std::ssize(levels_); ++level) {
      smaller[page].push_back(start + std::ssize(bytes));
      bytes += directory_of(page, level).encode(smaller[page].back(), true);
    }
  }
  const Index first = start + std::ssize(bytes);
  for (Index page = 0; page < content_.pages(); ++page) {
    Directory directory = directory_of(page, 0);
    if (page == 0) directory.set_text(TIFFTAG_IMAGEDESCRIPTION, description_);
    if (!smaller[page].empty()) directory.set_offsets(TIFFTAG_SUBIFD, smaller[page]);
    bytes += directory.encode(start + std::ssize(bytes), page + 1 == content_.pages());
  }
  return {std::move(bytes), first};
}

// Differences shrink grey and colour pictures, but not labels. With deflate, ImageJ 1.53 would show the
// differences themselves.
bool Encoder::uses_predictor() const {
  return (levels_[0].bits == 8 || levels_[0].bits == 16) &&
         (compression_ == COMPRESSION_LZW || compression_ == COMPRESSION_ZSTD);
}

// A block's bytes before compression: the image's own where it has them, and `storage` otherwise.
std::string_view Encoder::gather(const ImageView& rows, std::string& storage) const {
  const Page& page = levels_[0];
  const Index row_bytes = page.block_row_bytes();
  const Index height = page.tiled ? page.block_height : rows.shape()[0];
  const Index count = rows.shape()[1];
  const auto* first = static_cast<const char*>(rows.data());
  if (page.is_unpacked() && rows.is_dense() && rows.size() * size_of(page.type) == height * row_bytes)
    return {first, static_cast<std::size_t>(height * row_bytes)};

  storage.assign(height * row_bytes, '\0');
  for (Index y = 0; y < rows.shape()[0]; ++y) {
    const char* source = first + y * rows.strides()[0];
    char* target = storage.data() + y * row_bytes;
    if (page.is_unpacked()) {
      std::memcpy(target, source, count * size_of(page.type));
    } else {
      for (Index i = 0; i < count; ++i)
        target[i >> 3] |= static_cast<char>((source[i] != 0) << (7 - (i & 7)));
    }
  }
  return storage;
}

// libtiff's codecs work only within a file, so each block becomes the one strip of a file in memory.
std::string Encoder::compress(std::string_view bytes) const {
  const Page& page = levels_[0];
  const auto rows = static_cast<std::uint32_t>(std::ssize(bytes) / page.block_row_bytes());
  std::string sink;
  Handle tiff(path_, sink);
  const auto set = [&](std::uint32_t tag, Index value) {
    tiff.require(TIFFSetField(tiff, tag, static_cast<int>(value)) != 0);
  };
  set(TIFFTAG_IMAGEWIDTH, page.block_width);
  set(TIFFTAG_IMAGELENGTH, rows);
  set(TIFFTAG_ROWSPERSTRIP, rows);
  set(TIFFTAG_BITSPERSAMPLE, page.bits);
  set(TIFFTAG_SAMPLESPERPIXEL, page.samples);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_COMPRESSION, compression_);
  if (uses_predictor()) set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  if (compression_ == COMPRESSION_ZSTD) set(TIFFTAG_ZSTD_LEVEL, kZstdLevel);
  // libtiff changes its input only to swap bytes, which a file in this machine's order does not need.
  tiff.require(TIFFWriteEncodedStrip(tiff, 0, const_cast<char*>(bytes.data()), std::ssize(bytes)) >= 0);
  return sink.substr(TIFFGetStrileOffset(tiff, 0));
}

Directory Encoder::directory_of(Index number, Index level) const {
  const Page& page = levels_[level];
  Directory tags(big_);
  if (level > 0) tags.set_long(TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
  const Index colours = content_.is_rgb() ? 3 : 1;
  const bool alpha = content_.axes.length('S') == colours + 1;
  const int integer = is_signed_integer(page.type) ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
  tags.set_long(TIFFTAG_IMAGEWIDTH, page.width);
  tags.set_long(TIFFTAG_IMAGELENGTH, page.height);
  tags.set_shorts(TIFFTAG_SAMPLESPERPIXEL, page.samples);
  tags.set_shorts(TIFFTAG_BITSPERSAMPLE, page.bits, page.samples);
  tags.set_shorts(TIFFTAG_SAMPLEFORMAT, is_float(page.type) ? SAMPLEFORMAT_IEEEFP : integer, page.samples);
  tags.set_shorts(TIFFTAG_PHOTOMETRIC, content_.is_rgb() ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  tags.set_shorts(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  tags.set_shorts(TIFFTAG_COMPRESSION, compression_);
  if (uses_predictor()) tags.set_shorts(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  if (page.samples > colours) {
    tags.set_shorts(TIFFTAG_EXTRASAMPLES, alpha ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED,
                    page.samples - colours);
  }
  if (page.tiled) tags.set_long(TIFFTAG_TILEWIDTH, page.block_width);
  tags.set_long(page.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, page.block_height);
  const auto own = [&](std::span<const Index> all) {
    return all.subspan(number * page.blocks(), page.blocks());
  };
  tags.set_offsets(page.tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, own(offsets_[level]));
  tags.set_offsets(page.tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, own(sizes_[level]));
  set_resolution(tags, content_.size, ome_, level);
  return tags;
}

}  // namespace voxtide::io::tiff
