#pragma once

#include <string>
#include <vector>

#include "core/extent.hpp"
#include "io/file.hpp"
#include "io/metadata.hpp"
#include "tiles/grid.hpp"

namespace voxtide::io::tiff {

/// What one directory says. Its pixels lie in blocks, which are strips or tiles.
struct Page {
  /// Empty unless the page lies in another file of an OME-TIFF set.
  Path file;
  std::uint64_t directory = 0;
  bool byte_swapped = false;
  Index height = 0;
  Index width = 0;
  Index samples = 1;
  int bits = 0;
  PixelType type = PixelType::uint8;

  /// The samples are grey and alpha, RGB or RGBA, rather than channels.
  bool colour = false;

  /// Each sample has blocks of its own.
  bool planar = false;

  /// YCbCr that no codec converts, and that libtiff's RGBA interface must.
  bool needs_conversion = false;

  /// A thumbnail, pyramid level or mask, by its own account.
  bool preview = false;

  bool tiled = false;
  Index block_height = 0;
  Index block_width = 0;

  /// Where the samples start if they lie uncompressed and in one piece, and 0 otherwise.
  Index raw_offset = 0;

  /// The most bytes of pixels that a byte of this page's compression can stand for.
  double expansion = 1;

  /// The grey that each value shows, if there is a palette without colours.
  std::vector<std::uint8_t> greys;

  /// What the resolution tags state, in "inch", "cm" or no unit.
  PixelSize pixel;

  /// Why the page cannot be read. That is no error until the page is wanted.
  std::string problem;

  /// Whether the samples are stored as `type` holds them.
  bool is_unpacked() const { return bits == 8 * size_of(type); }
  bool same_size(const Page& other) const { return height == other.height && width == other.width; }
  bool stacks_with(const Page& other) const {
    return same_size(other) && samples == other.samples && type == other.type;
  }
  Index bytes() const { return height * width * samples * size_of(type); }
  Index block_samples() const { return planar ? 1 : samples; }
  Index block_row_bytes() const { return divide_up(block_width * block_samples() * bits, 8); }
  Index blocks_across() const { return divide_up(width, block_width); }
  Index blocks_per_sample() const { return blocks_across() * divide_up(height, block_height); }
  Index blocks() const { return blocks_per_sample() * (planar ? samples : 1); }
};

/// A file's main chain of directories.
struct Directories {
  std::vector<Page> pages;

  /// The first page's ImageDescription.
  std::string description;

  /// The name of a maker's variant whose private tags arrange several planes, if the file is one.
  std::string private_layout;
};

Directories read_directories(const InputFile& file);

/// The blocks that a box of (sample, y, x) touches, as a box of (sample, row, column) of blocks.
tiles::Box blocks_under(const Page& page, const tiles::Box& box);

/// Decodes those blocks, from the `first` to the `last` of them, into their places in `out`. That holds the
/// box with the samples of each pixel together. Only a planar page can give fewer than all its samples.
void decode_blocks(const InputFile& file, const Page& page, const tiles::Box& box, Index first, Index last,
                   void* out);

/// Gives the rows of a page of strips in order, without holding a strip.
class Scanlines {
 public:
  /// For `samples` samples from `first_sample` on, as in `decode_blocks`.
  Scanlines(const InputFile& file, const Page& page, Index first_sample, Index samples);
  ~Scanlines();

  void read(Index rows, void* out);

 private:
  struct Decoder;
  const Page& page_;
  Index first_sample_;
  Index samples_;
  Index next_row_ = 0;
  std::vector<std::unique_ptr<Decoder>> decoders_;
};

}  // namespace voxtide::io::tiff
