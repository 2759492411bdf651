#include <algorithm>
#include <cstring>

#include "core/checks.hpp"
#include "core/pixel_type.hpp"
#include "cpu/dense.hpp"
#include "cpu/parallel.hpp"
#include "io/formats.hpp"
#include "io/tiff/directory.hpp"
#include "io/tiff/handle.hpp"
#include "io/tiff/layout.hpp"

namespace voxtide::io {
namespace tiff {
namespace {

// A strip and its compressor's tables fit in a core's cache, and a field has enough strips for all threads.
constexpr Index kStripBytes = Index{1} << 19;

constexpr int kZstdLevel = 3;

// Pixels that are compressed before any is written, which bounds the memory.
constexpr Index kBatchBytes = Index{1} << 25;

// libdeflate's level 1 is the quickest on noisy pixels, but takes twice as long as level 2 on the long runs
// of a label image. Higher levels save a few percent, in up to seven times as long.
int deflate_level(PixelType type) { return size_of(type) >= 4 && !is_float(type) ? 2 : 1; }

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

class TiffWriter {
 public:
  TiffWriter(const Path& path, const Content& content, const WriteOptions& options)
      : path_(path),
        content_(content),
        page_(plan_page(content, options.tile)),
        compression_(code_of(options.compression, page_)),
        file_(path) {}

  void write_pixels(const Dense& pixels, const Context& context) {
    file_.append(std::string(kHeaderBytes, '\0'));
    const Index blocks = content_.pages() * page_.blocks();
    const Index batch =
        std::max<Index>(thread_count(context), kBatchBytes / (page_.block_height * page_.block_row_bytes()));
    const auto fraction = [&](Index block) {
      return static_cast<double>(block) / static_cast<double>(blocks);
    };
    for (Index first = 0; first < blocks; first += batch) {
      const Index count = std::min(batch, blocks - first);
      std::vector<std::string> storage(count);
      std::vector<std::string_view> encoded(count);
      parallel_for(context.part(fraction(first), fraction(first + count)), count, 1, [&](Index i, Index) {
        encoded[i] = gather(pixels, first + i, storage[i]);
        if (compression_ != COMPRESSION_NONE) encoded[i] = storage[i] = compress(encoded[i]);
      });
      for (const std::string_view bytes : encoded) {
        offsets_.push_back(file_.size());
        sizes_.push_back(std::ssize(bytes));
        file_.append(bytes);
      }
    }
  }

  void finish(const std::string& description, bool ome, bool big) {
    file_.append(std::string(file_.size() % 2, '\0'));
    const Index start = file_.size();
    const auto directories = [&] {
      std::string bytes;
      for (Index page = 0; page < content_.pages(); ++page) {
        Directory directory = directory_of(page, big);
        if (page == 0) directory.set_text(TIFFTAG_IMAGEDESCRIPTION, description);
        set_resolution(directory, ome);
        bytes += directory.encode(start + std::ssize(bytes), page + 1 == content_.pages());
      }
      return bytes;
    };
    std::string bytes = directories();
    if (!big && start + std::ssize(bytes) > UINT32_MAX) {
      big = true;
      bytes = directories();
    }
    file_.append(bytes);
    file_.rewrite_start(file_header(big, start));
    file_.commit();
  }

 private:
  // Differences shrink grey and colour pictures, but not labels. With deflate, ImageJ 1.53 would show the
  // differences themselves.
  bool uses_predictor() const {
    return (page_.bits == 8 || page_.bits == 16) &&
           (compression_ == COMPRESSION_LZW || compression_ == COMPRESSION_ZSTD);
  }

  // A block's bytes before compression: the image's own where it has them, and `storage` otherwise.
  std::string_view gather(const Dense& pixels, Index block, std::string& storage) const {
    const Index top = block % page_.blocks() / page_.blocks_across() * page_.block_height;
    const Index left = block % page_.blocks_across() * page_.block_width;
    const Index rows = std::min(page_.block_height, page_.height - top);
    const Index row_bytes = page_.block_row_bytes();
    const auto row = [&](Index y) {
      const Index pixel = (block / page_.blocks() * page_.height + top + y) * page_.width + left;
      return static_cast<const char*>(pixels.at(pixel * page_.samples));
    };
    if (!page_.tiled && page_.is_unpacked()) return {row(0), static_cast<std::size_t>(rows * row_bytes)};

    const Index count = std::min(page_.block_width, page_.width - left) * page_.samples;
    storage.resize((page_.tiled ? page_.block_height : rows) * row_bytes);
    for (Index y = 0; y < rows; ++y) {
      const char* source = row(y);
      char* target = storage.data() + y * row_bytes;
      if (page_.is_unpacked()) {
        std::memcpy(target, source, count * size_of(page_.type));
      } else {
        for (Index i = 0; i < count; ++i)
          target[i >> 3] |= static_cast<char>((source[i] != 0) << (7 - (i & 7)));
      }
    }
    return storage;
  }

  // libtiff's codecs work only within a file, so each block becomes the one strip of a file in memory.
  std::string compress(std::string_view bytes) const {
    const auto rows = static_cast<std::uint32_t>(std::ssize(bytes) / page_.block_row_bytes());
    std::string sink;
    Handle tiff(path_, sink);
    const auto set = [&](std::uint32_t tag, Index value) {
      tiff.require(TIFFSetField(tiff, tag, static_cast<int>(value)) != 0);
    };
    set(TIFFTAG_IMAGEWIDTH, page_.block_width);
    set(TIFFTAG_IMAGELENGTH, rows);
    set(TIFFTAG_ROWSPERSTRIP, rows);
    set(TIFFTAG_BITSPERSAMPLE, page_.bits);
    set(TIFFTAG_SAMPLESPERPIXEL, page_.samples);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_COMPRESSION, compression_);
    if (uses_predictor()) set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    if (compression_ == COMPRESSION_ADOBE_DEFLATE) set(TIFFTAG_ZIPQUALITY, deflate_level(page_.type));
    if (compression_ == COMPRESSION_ZSTD) set(TIFFTAG_ZSTD_LEVEL, kZstdLevel);
    // libtiff changes its input only to swap bytes, which a file in this machine's order does not need.
    tiff.require(TIFFWriteEncodedStrip(tiff, 0, const_cast<char*>(bytes.data()), std::ssize(bytes)) >= 0);
    return sink.substr(TIFFGetStrileOffset(tiff, 0));
  }

  Directory directory_of(Index page, bool big) const {
    Directory tags(big);
    const Index colours = content_.is_rgb() ? 3 : 1;
    const bool alpha = content_.axes.length('S') == colours + 1;
    const int integer = is_signed_integer(page_.type) ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
    tags.set_long(TIFFTAG_IMAGEWIDTH, page_.width);
    tags.set_long(TIFFTAG_IMAGELENGTH, page_.height);
    tags.set_shorts(TIFFTAG_SAMPLESPERPIXEL, page_.samples);
    tags.set_shorts(TIFFTAG_BITSPERSAMPLE, page_.bits, page_.samples);
    tags.set_shorts(TIFFTAG_SAMPLEFORMAT, is_float(page_.type) ? SAMPLEFORMAT_IEEEFP : integer,
                    page_.samples);
    tags.set_shorts(TIFFTAG_PHOTOMETRIC, content_.is_rgb() ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    tags.set_shorts(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    tags.set_shorts(TIFFTAG_COMPRESSION, compression_);
    if (uses_predictor()) tags.set_shorts(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    if (page_.samples > colours) {
      tags.set_shorts(TIFFTAG_EXTRASAMPLES, alpha ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED,
                      page_.samples - colours);
    }
    if (page_.tiled) tags.set_long(TIFFTAG_TILEWIDTH, page_.block_width);
    tags.set_long(page_.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, page_.block_height);
    const auto own = [&](std::span<const Index> all) {
      return all.subspan(page * page_.blocks(), page_.blocks());
    };
    tags.set_offsets(page_.tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, own(offsets_));
    tags.set_offsets(page_.tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, own(sizes_));
    return tags;
  }

  // The other descriptions name the unit of these tags. OME's does not, so there it is the centimetre.
  void set_resolution(Directory& tags, bool ome) const {
    const PixelSize size = ome ? in_micrometres(content_.size) : content_.size;
    const double scale = ome && size.unit == "um" ? 1e4 : 1;
    const auto fits = [&](double length) { return length / scale >= 1e-9 && length / scale <= 1e9; };
    const bool stated = fits(size.x) && fits(size.y);
    if (!stated && !ome && size.x > 0) reject("spacing must be 1e-9 to 1e9, not {} by {}", size.y, size.x);
    tags.set_resolution(TIFFTAG_XRESOLUTION, stated ? size.x / scale : 1);
    tags.set_resolution(TIFFTAG_YRESOLUTION, stated ? size.y / scale : 1);
    tags.set_shorts(TIFFTAG_RESOLUTIONUNIT, stated && scale != 1 ? RESUNIT_CENTIMETER : RESUNIT_NONE);
  }

  Path path_;
  Content content_;
  Page page_;
  int compression_;
  OutputFile file_;
  std::vector<Index> offsets_;
  std::vector<Index> sizes_;
};

}  // namespace
}  // namespace tiff

void write_tiff(const Path& path, const ImageView& image, const WriteOptions& options, bool ome,
                const Context& context) {
  if (!options.palette.empty()) reject("palette is for PNG files, not TIFF");
  const Axes axes = checked_axes(image, options.axes);
  const tiff::Content content{axes, image.type(), checked_size(axes, options)};
  const std::optional<std::string> description =
      ome ? ome_description(content, path) : imagej_description(content);
  tiff::TiffWriter writer(path, content, options);
  writer.write_pixels(Dense(image, context.part(0, 0)), context);
  writer.finish(description ? *description : shaped_description(content), ome, options.bigtiff);
}

}  // namespace voxtide::io
