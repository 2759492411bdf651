#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"
#include "voxtide/table.hpp"

// Image files and tables. Whatever cannot be read or written throws FileError, and a file that is written
// appears whole or not at all. docs/files.md has the details of each format.
namespace voxtide {

/// Where an MRC map lies, in the header's own terms and in (z, y, x) order. A result that is written with its
/// input's placement and spacing lies exactly over it.
struct Placement {
  /// In angstroms.
  std::array<float, 3> origin{};
  /// The number of the first voxel.
  std::array<std::int32_t, 3> start{};
  /// Voxels along each edge of the unit cell; 0 is the image's own length.
  std::array<std::int32_t, 3> intervals{};
  /// Of the unit cell, in degrees.
  std::array<float, 3> angles{90, 90, 90};

  /// Space group 0: the sections are images, such as a tilt series, rather than a volume.
  bool is_image_stack = false;
  /// Along z, in angstroms, for a map of one section, whose spacing has no z.
  float thickness = 0;

  /// What IMOD adds, by which it places models.
  struct Imod {
    bool inverted_origin;
    /// As stored.
    std::array<float, 3> tilt;
  };
  std::optional<Imod> imod;

  /// Where a NIfTI or DICOM volume lies, in the terms of NIfTI's header and in its (x, y, z) order.
  struct Nifti {
    /// As `xyzt_units`.
    std::uint8_t units = 0;
    /// Along x, y, z and time.
    std::array<double, 4> steps{};
    int qform_code = 0;
    std::array<double, 3> quaternion{};
    std::array<double, 3> offset{};
    bool is_mirrored = false;
    int sform_code = 0;
    std::array<std::array<double, 4>, 3> sform{};
  };
  std::optional<Nifti> nifti;
};

struct ImageInfo {
  Shape shape;

  /// One letter per axis, in the file's order: T time, Z depth, C channel, Y, X, and last S, the samples of
  /// a colour (grey and alpha, RGB or RGBA). Axes of length 1 other than Y and X are dropped.
  std::string axes;

  PixelType type = PixelType::uint8;

  /// Pixel size along (z,) y and x. Empty when the file states none, or only a print resolution.
  Spacing spacing;

  /// "um", or empty when the spacing is not a known length.
  std::string unit;

  /// "TIFF", "ImageJ TIFF", "OME-TIFF", "MRC", "NIfTI", "DICOM", "PNG" or "JPEG"; for a folder of slices,
  /// "folder of " and one of these.
  std::string format;

  /// One name per channel, or none.
  std::vector<std::string> channel_names;

  /// The file gives a pixel size but no distance between slices, so the spacing along z repeats that along x.
  bool z_spacing_assumed = false;

  /// Pages or OME series that are no part of this image, and that the file does not mark as previews.
  Index other_images = 0;

  /// MRC, NIfTI and DICOM only.
  std::optional<Placement> placement;

  /// Why the spacing or the order of the slices may not be what it seems. `reading_notes` includes these.
  std::vector<std::string> doubts;

  /// All files of an OME-TIFF set or of a NIfTI pair. Empty otherwise.
  std::vector<std::filesystem::path> files;
};

struct ImageFile {
  Image image;
  ImageInfo info;
};

/// What `imread` would return, from the headers alone.
ImageInfo info(const std::filesystem::path& path);

/// Reads a TIFF, MRC, NIfTI, DICOM, PNG or JPEG file, whatever its extension. A folder is one DICOM series,
/// one OME-TIFF set, or a stack of slices in the order of `list_images`.
ImageFile imread(const std::filesystem::path& path, const Context& context = {});

enum class Compression : std::uint8_t { none, deflate, lzw, zstd, packbits };

/// How each level of a pyramid is made from the one before. Labels must be subsampled, and booleans always
/// are.
enum class Pyramid : std::uint8_t { none, subsample, mean };

struct WriteOptions {
  /// Pixel size along (z,) y and x, or one value for all. Empty states none.
  Spacing spacing;
  std::string unit = "um";

  /// Any of T, Z and C, then YX, then S or C if pixels have several samples. Empty means YX, ZYX, ZCYX or
  /// TZCYX by rank; or YXS, ZYXS or TZYXS for uint8 and uint16 images whose last axis is 3 or 4 long.
  std::string axes;

  /// TIFF only. For ImageJ's sake, strips of booleans are compressed by zstd alone.
  Compression compression = Compression::deflate;

  /// TIFF only: the side of square tiles, a multiple of 16. No value writes strips.
  std::optional<Index> tile;

  /// TIFF only. A file beyond 4 GiB is a BigTIFF in any case.
  bool bigtiff = false;

  /// PNG only: up to 256 RGB colours, which the pixels index.
  std::vector<std::array<std::uint8_t, 3>> palette;

  /// MRC and NIfTI only.
  std::optional<Placement> placement;

  /// TIFF only: adds levels of half the size each, down to one tile. It implies tiles.
  Pyramid pyramid = Pyramid::none;
};

/// Writes TIFF, OME-TIFF (.ome.tif), MRC, NIfTI (.nii, .nii.gz) or PNG, as the extension says in any letter
/// case. Values are never scaled or wrapped: an image that the format cannot hold is a FileError.
void imwrite(const std::filesystem::path& path, const ImageView& image, const WriteOptions& options = {},
             const Context& context = {});

/// Whether the name ends in .mrc, .rec, .map or .st, with or without .gz, in any letter case.
bool has_mrc_extension(const std::filesystem::path& path);

/// Whether it ends in one of those, or in .tif, .tiff, .btf, .tf8, .nii, .nii.gz, .dcm, .png, .jpg or .jpeg.
bool has_image_extension(const std::filesystem::path& path);

/// The image files directly in a folder, with numbers in order (2.png before 10.png) and no hidden files.
/// DICOM files are among them whatever their names.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder);

/// The one grey image of a file: channel number `channel`, counted from 0. None need be named if there is
/// only one, if R, G and B are equal, or if only one of them is ever nonzero. Throws InvalidArgument.
ImageFile select_channel(ImageFile file, std::optional<Index> channel);

/// The channels of a file along a last axis C, without a constant alpha. A picture that `select_channel`
/// takes for grey comes back without that axis. Throws InvalidArgument for several channels that each have
/// colours.
ImageFile all_channels(ImageFile file);

/// Throws FileError for a time series.
void require_one_frame(const std::filesystem::path& path, const ImageInfo& info);

/// What the reader of a file should be told: what was assumed, and what was left out.
std::vector<std::string> reading_notes(const ImageInfo& info);

/// An empty hidden file beside `target`, which replaces the target on `commit` and is removed otherwise.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path target);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  const std::filesystem::path& temporary() const { return temporary_; }
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool committed_ = false;
};

namespace io {
class OutputFile;
}

/// Writes a file piece by piece in constant memory. The file appears on `commit`.
class TextWriter {
 public:
  explicit TextWriter(const std::filesystem::path& path);
  TextWriter(TextWriter&&) noexcept;
  TextWriter& operator=(TextWriter&&) noexcept;
  ~TextWriter();

  void append(std::string_view text);
  void commit();

 private:
  std::unique_ptr<io::OutputFile> file_;
};

void write_text(const std::filesystem::path& path, std::string_view text);

/// The line of column names, with its line feed.
std::string csv_header(const Table& table);

/// One line per row. Numbers read back exactly, NaN is an empty cell, and text that a spreadsheet would run
/// as a formula gets a leading apostrophe.
std::string csv_rows(const Table& table);

void write_csv(const std::filesystem::path& path, const Table& table, const Context& context = {});

}  // namespace voxtide
