#include "io/tiff/page.hpp"

#include <algorithm>
#include <cstring>

#include "io/formats.hpp"
#include "io/tiff/handle.hpp"

namespace voxtide::io::tiff {
namespace {

using std::uint16_t;
using std::uint32_t;

constexpr uint16_t kMetaMorphPlanes = 33629;
constexpr uint16_t kZeissInfo = 34412;

std::optional<PixelType> type_of(int format, int bits) {
  using enum PixelType;
  if (bits < 1 || bits > 64) return std::nullopt;
  const int width = (bits > 8) + (bits > 16) + (bits > 32);
  switch (format) {
    case SAMPLEFORMAT_VOID:
    case SAMPLEFORMAT_UINT: return bits == 1 ? boolean : std::array{uint8, uint16, uint32, uint64}[width];
    case SAMPLEFORMAT_INT: return std::array{int8, int16, int32, int64}[width];
    case SAMPLEFORMAT_IEEEFP:
      if (bits == 16 || bits == 32) return float32;
      if (bits == 64) return float64;
  }
  return std::nullopt;
}

double expansion_of(int compression) {
  switch (compression) {
    case COMPRESSION_NONE: return 1;
    case COMPRESSION_PACKBITS: return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return kDeflateExpansion;
    case COMPRESSION_JPEG:
    case COMPRESSION_LZW: return 1 << 12;
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD: return 1 << 15;
    default: return 1 << 20;
  }
}

bool is_colour(const Handle& tiff, int photometric, Index samples) {
  if (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR) return samples == 3 || samples == 4;
  uint16_t count = 0;
  const uint16_t* extra = nullptr;
  return samples == 2 && TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &extra) != 0 && count == 1 &&
         extra[0] != EXTRASAMPLE_UNSPECIFIED;
}

std::vector<std::uint8_t> grey_palette(const Handle& tiff, int bits) {
  const uint16_t *red = nullptr, *green = nullptr, *blue = nullptr;
  if (TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue) == 0) return {};
  const int count = 1 << bits;
  if (!std::equal(red, red + count, green) || !std::equal(red, red + count, blue)) return {};
  // Entries should have 16 bits, but some writers use the low 8.
  const int shift = *std::max_element(red, red + count) > UINT8_MAX ? 8 : 0;
  std::vector<std::uint8_t> greys(count);
  for (int i = 0; i < count; ++i) greys[i] = static_cast<std::uint8_t>(red[i] >> shift);
  return greys;
}

// Checks that each block is in the file and could hold its pixels. Returns what is wrong, if anything.
std::string locate_blocks(const Handle& tiff, Index file_size, bool raw, Page& page) {
  const auto size = static_cast<std::uint64_t>(file_size);
  const std::uint64_t start = TIFFGetStrileOffset(tiff, 0);
  std::uint64_t next = start;
  for (Index block = 0; block < page.blocks(); ++block) {
    const std::uint64_t offset = TIFFGetStrileOffset(tiff, block);
    const std::uint64_t stored = TIFFGetStrileByteCount(tiff, block);
    const Index top = block % page.blocks_per_sample() * page.block_height;
    const std::uint64_t needed = page.tiled
                                     ? TIFFTileSize64(tiff)
                                     : TIFFVStripSize64(tiff, std::min(page.block_height, page.height - top));
    if (offset == 0 || offset > size || stored > size - offset || needed == 0 ||
        static_cast<double>(needed) > static_cast<double>(stored) * page.expansion) {
      return fmt::format("is truncated or damaged: it lacks {} {} of a page of {} x {} pixels",
                         page.tiled ? "tile" : "strip", block, page.height, page.width);
    }
    raw &= offset == next;
    next = offset + needed;
  }
  if (raw) page.raw_offset = static_cast<Index>(start);
  return {};
}

std::string describe_pixels(const Handle& tiff, Index file_size, Page& page) {
  const int format = tiff.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const int compression = tiff.field<uint16_t>(TIFFTAG_COMPRESSION);
  const int photometric = tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  const std::optional<PixelType> type = type_of(format, page.bits);
  if (!type)
    return fmt::format("has {}-bit samples of format {}, which are not supported", page.bits, format);
  page.type = *type;
  if (TIFFIsCODECConfigured(compression) == 0) {
    return fmt::format("uses TIFF compression {}, which is not supported", compression);
  }
  if (tiff.field<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) return "has 3-D pages, which are not supported";
  if (std::min({page.height, page.width, page.samples, page.block_height, page.block_width}) < 1) {
    return "has a page without pixels";
  }
  page.colour = is_colour(tiff, photometric, page.samples);
  page.expansion = expansion_of(compression);
  page.needs_conversion = photometric == PHOTOMETRIC_YCBCR && page.samples > 1 &&
                          (compression != COMPRESSION_JPEG || page.planar);
  if (page.needs_conversion && (page.samples != 3 || page.type != PixelType::uint8)) {
    return "has YCbCr that is not 3 samples of 8 bits, which is not supported";
  }
  if (photometric == PHOTOMETRIC_PALETTE && page.samples == 1 && page.bits <= 8 &&
      format != SAMPLEFORMAT_INT) {
    page.greys = grey_palette(tiff, page.bits);
    page.type = PixelType::uint8;
  }
  const bool raw = compression == COMPRESSION_NONE && !page.tiled && page.is_unpacked() &&
                   !page.needs_conversion && tiff.field<uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_LSB2MSB;
  return locate_blocks(tiff, file_size, raw, page);
}

Page current_page(const Handle& tiff, Index file_size) {
  Page page{.directory = TIFFCurrentDirOffset(tiff),
            .byte_swapped = TIFFIsByteSwapped(tiff) != 0,
            .height = tiff.field<uint32_t>(TIFFTAG_IMAGELENGTH),
            .width = tiff.field<uint32_t>(TIFFTAG_IMAGEWIDTH),
            .samples = tiff.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
            .bits = tiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)};
  page.planar = page.samples > 1 && tiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  page.preview = (tiff.field<uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
  page.tiled = TIFFIsTiled(tiff) != 0;
  page.block_width = page.tiled ? tiff.field<uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  page.block_height = page.tiled ? tiff.field<uint32_t>(TIFFTAG_TILELENGTH)
                                 : std::min<Index>(page.height, tiff.field<uint32_t>(TIFFTAG_ROWSPERSTRIP));
  const int unit = tiff.field<uint16_t>(TIFFTAG_RESOLUTIONUNIT);
  page.pixel.unit = unit == RESUNIT_INCH ? "inch" : unit == RESUNIT_CENTIMETER ? "cm" : "";
  page.problem = describe_pixels(tiff, file_size, page);
  return page;
}

// Reads the entries of the last page as stored. libtiff rounds resolutions to floats, and takes a directory
// that is cut before its link for the end of the chain.
void read_entries(const InputFile& file, const Handle& tiff, Directories& found) {
  const auto number = [&]<class T>(const char* bytes, T value) {
    std::memcpy(&value, bytes, sizeof(T));
    auto* first = reinterpret_cast<char*>(&value);
    if (found.pages.back().byte_swapped) std::reverse(first, first + sizeof(T));
    return value;
  };
  const bool big = TIFFIsBigTIFF(tiff) != 0;
  const auto word = [&](const char* bytes) {
    return big ? number(bytes, Index{}) : number(bytes, uint32_t{});
  };
  const Index count_bytes = big ? 8 : 2;
  const Index word_bytes = big ? 8 : 4;
  const Index entry_bytes = 4 + 2 * word_bytes;

  Page& page = found.pages.back();
  std::array<char, 8> value{};
  file.read_at(static_cast<Index>(page.directory), count_bytes, value.data());
  const Index count = big ? word(value.data()) : number(value.data(), uint16_t{});
  std::vector<char> entries(count * entry_bytes + word_bytes);
  file.read_at(static_cast<Index>(page.directory) + count_bytes, std::ssize(entries), entries.data());

  for (Index i = 0; i < count; ++i) {
    const char* entry = entries.data() + i * entry_bytes;
    const uint16_t tag = number(entry, uint16_t{});
    if (tag == kMetaMorphPlanes && word(entry + 4) > 1) found.private_layout = "MetaMorph STK";
    // One plane and its thumbnail need no arranging.
    if (tag == kZeissInfo && TIFFNumberOfDirectories(tiff) > 2) found.private_layout = "Zeiss LSM";
    if (tag != TIFFTAG_XRESOLUTION && tag != TIFFTAG_YRESOLUTION) continue;
    const double resolution = tiff.field<float>(tag);
    if (!(resolution > 0)) continue;
    double& size = tag == TIFFTAG_XRESOLUTION ? page.pixel.x : page.pixel.y;
    size = 1 / resolution;
    if (number(entry + 2, uint16_t{}) == TIFF_RATIONAL) {
      const char* place = entry + 4 + word_bytes;
      if (!big) file.read_at(word(place), 8, value.data());
      const char* fraction = big ? place : value.data();
      size = static_cast<double>(number(fraction + 4, uint32_t{})) / number(fraction, uint32_t{});
    }
  }
}

}  // namespace

Directories read_directories(const InputFile& file) {
  Handle tiff(file);
  Directories found{.description = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "")};
  while (true) {
    found.pages.push_back(current_page(tiff, file.size()));
    read_entries(file, tiff, found);
    if (TIFFLastDirectory(tiff) != 0) return found;
    tiff.require(TIFFReadDirectory(tiff) != 0);
  }
}

}  // namespace voxtide::io::tiff
