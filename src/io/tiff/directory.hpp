#pragma once

#include <map>
#include <string>
#include <vector>

#include "voxtide/image.hpp"

// ImageJ reads an uncompressed stack as one run of pixels, and libtiff would put a directory after each
// page. So directories are written here, after all pixels, when it is also known whether BigTIFF is needed.
namespace voxtide::io::tiff {

/// Room at the start of the file for either kind of header.
constexpr Index kHeaderBytes = 16;

std::string file_header(bool big, Index first_directory);

/// The tags of one page, in this machine's byte order.
class Directory {
 public:
  explicit Directory(bool big) : big_(big) {}

  void set_shorts(std::uint16_t tag, Index value, Index count = 1);
  void set_long(std::uint16_t tag, Index value);
  void set_offsets(std::uint16_t tag, std::span<const Index> values);
  void set_text(std::uint16_t tag, const std::string& text);

  /// One over a pixel size of 10^-9 to 10^9, as a fraction from which a short decimal comes back exactly.
  void set_resolution(std::uint16_t tag, double size);

  /// The bytes to write at `position`, which is even. Unless it is the last, the next one must follow them.
  std::string encode(Index position, bool last) const;

 private:
  struct Entry {
    std::uint16_t type;
    Index count;
    std::string bytes;
  };
  bool big_;
  std::map<std::uint16_t, Entry> entries_;
};

}  // namespace voxtide::io::tiff
