#pragma once

#include <csetjmp>
#include <memory>

#include "io/file.hpp"
#include "io/metadata.hpp"
#include "io/planes.hpp"
#include "io/raw_file.hpp"

// What each format provides.
namespace voxtide::io {

/// An image whose headers have been read and found plausible.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  const ImageInfo& info() const { return info_; }

  /// Decodes every pixel into `out`, in C order. It may be called once.
  virtual void read(void* out, const Context& context) = 0;

  /// The piece that is decoded at once, with all the samples of its pixels. Empty if `read_box` is not
  /// offered.
  const Shape& chunk() const { return chunk_; }

  /// Decodes a box, which holds all the samples of its pixels. Several threads may call it at once.
  virtual void read_box(const Shape& origin, const Shape& shape, void* out, const Context& context) const;

  /// Decodes the next so many rows in little memory, through all planes.
  using RowStream = std::function<void(Index rows, void* out)>;

  /// Empty if that is not offered. It stands in for `read`, and must not outlive the reader.
  virtual RowStream stream_rows() { return {}; }

 protected:
  ImageInfo info_;
  Shape chunk_;
};

/// A file whose options have been checked, and that waits for its pixels. They come all at once or in pieces.
class Writer {
 public:
  explicit Writer(PixelType type, Axes axes) : type_(type), axes_(std::move(axes)) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  virtual ~Writer() = default;

  const Axes& axes() const { return axes_; }

  /// Writes and commits the file, from the image as `rows_shape` shapes it.
  virtual void write_all(const Source& rows, const Context& context) = 0;

  /// Unless the format can do better, pieces wait in a Store until all are there.
  virtual void expect_pieces(const Context& context);
  /// Some rows of one plane, from pixel (`top`, `left`) on. Several threads may call it at once.
  virtual void put(Index plane, Index top, Index left, const ImageView& rows);
  virtual void commit_pieces(const Context& context);

 protected:
  const PixelType type_;
  const Axes axes_;

 private:
  std::optional<Store> waiting_;
};

/// Opens a file, or a folder of slices.
std::unique_ptr<Reader> open_reader(const Path& path);

/// Opens a file in the format that its first bytes name.
std::unique_ptr<Reader> open_file(const Path& path);

std::unique_ptr<Reader> open_folder(const Path& folder);
std::unique_ptr<Reader> open_jpeg(InputFile file);
std::unique_ptr<Reader> open_mrc(RawFile file);
std::unique_ptr<Reader> open_nifti(RawFile file);
std::unique_ptr<Reader> open_png(InputFile file);
std::unique_ptr<Reader> open_tiff(InputFile file);

/// One file, or those of the series in the folder `path`.
std::unique_ptr<Reader> open_dicom(const Path& path, const std::vector<Path>& files);

bool is_mrc(const RawFile& file);
bool is_nifti(const RawFile& file);

/// The .hdr beside an .img, if there is one.
std::optional<Path> nifti_header_of(const Path& path);

/// The first TIFF that a file of OME metadata alone names.
Path first_of_ome_set(const Path& companion);

/// Null for a format that is written from memory alone. Throws for an extension of no format.
std::unique_ptr<Writer> start_writer(const Path& path, PixelType type, const Shape& shape,
                                     const WriteOptions& options);

std::unique_ptr<Writer> start_mrc(const Path& path, PixelType type, const Shape& shape,
                                  const WriteOptions& options, bool gzip);
std::unique_ptr<Writer> start_tiff(const Path& path, PixelType type, const Shape& shape,
                                   const WriteOptions& options, bool ome);
void write_nifti(const Path& path, const ImageView& image, const WriteOptions& options, bool gzip,
                 const Context& context);
void write_png(const Path& path, const ImageView& image, const WriteOptions& options, const Context& context);

/// The side of a TIFF's tiles, where it needs some and none is chosen.
constexpr Index kUsualTile = 256;

/// The most bytes that one byte of a deflate stream can stand for.
constexpr double kDeflateExpansion = 1032;

/// Runs calls into a C library that reports errors by a longjmp to `target`, and says whether they ended
/// well. The jump skips destructors, so `calls` must own nothing.
template <class Calls>
[[nodiscard]] bool completes(std::jmp_buf& target, const Calls& calls) {
  if (setjmp(target) != 0) return false;
  calls();
  return true;
}

/// The context for a step that must run in order. It must not outlive `context`.
inline Context serial(const Context& context) {
  Context step = context.part(0, 1);
  step.threads = 1;
  return step;
}

}  // namespace voxtide::io
