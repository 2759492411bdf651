#pragma once

#include "io/dicom.hpp"

namespace voxtide::io::dicom {

/// A file with an image that can be decoded, of one frame or several.
class Frames : public DicomFile {
 public:
  /// Throws FileError for any other.
  explicit Frames(DicomFile file);

  /// (frames, y, x)
  const Shape& shape() const { return shape_; }
  /// 1, or 3 for colour.
  Index samples() const { return samples_; }
  PixelType type() const { return type_; }
  /// Those of a sample that are in use.
  Index bits() const { return bits_; }

  /// The stored values, which are neither rescaled nor inverted; colours are RGB. Several threads may call it
  /// at once.
  void read(Index frame, void* out) const;

 private:
  Index frame_samples() const { return shape_[1] * shape_[2] * samples_; }
  Index stored_bits_in_frame() const;
  void find_compressed_frames();
  std::string bytes_at(const InputFile& file, Range range) const;
  std::string compressed(const InputFile& file, Index frame) const;
  void read_native(const InputFile& file, Index frame, void* out) const;

  Shape shape_;
  Index samples_;
  PixelType type_;
  Index bits_;
  /// The first fragment of each frame, and then their number.
  std::vector<Index> starts_;
};

struct Frame {
  const Frames* file;
  Index frame;
};

}  // namespace voxtide::io::dicom
