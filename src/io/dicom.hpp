#pragma once

#include "io/dicom/data_set.hpp"

namespace voxtide::io {

/// Whether the file has the marks of one, whatever its name.
bool is_dicom_file(const Path& path);

/// The attributes of a file. Its pixels are read through `dicom::Frames`.
class DicomFile {
 public:
  explicit DicomFile(Path path);

  const Path& path() const { return path_; }
  const dicom::Header& header() const { return header_; }
  bool has(DicomTag tag) const { return header_.set.contains(tag); }

  /// These look in the frame's functional groups, in the shared ones, and then in the file itself. Text is
  /// trimmed, and empty if there is none.
  std::string text(DicomTag tag, Index frame = 0) const;
  std::vector<double> decimals(DicomTag tag, Index frame = 0) const;
  /// For the binary types FD and FL.
  std::optional<double> real(DicomTag tag, Index frame = 0) const;
  /// For US and UL. It is 0 if there is none.
  Index whole(DicomTag tag, Index frame = 0) const;

  /// Value number `place` of a list of US, or 0.
  Index word(DicomTag tag, Index place) const;

  /// The list of US or OW in the first item of a sequence.
  std::vector<std::uint16_t> words_in(DicomTag sequence, DicomTag tag) const;

 private:
  std::string_view bytes(DicomTag tag, Index frame) const;
  template <class Number>
  Number number_in(std::string_view bytes, std::size_t place = 0) const;

  Path path_;
  dicom::Header header_;
};

/// Has GDCM decode a file in memory, whose pixels are to take so many bytes. `path` is for messages.
void decode_with_gdcm(const Path& path, const std::string& file, Index bytes, void* out);

}  // namespace voxtide::io
