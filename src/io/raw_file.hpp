#pragma once

#include <algorithm>

#include "io/gzip.hpp"
#include "io/planes.hpp"

namespace voxtide::io {

/// Changes the byte order of values that are `width` bytes wide.
inline void reverse_bytes(void* data, Index bytes, Index width) {
  auto* first = static_cast<char*>(data);
  for (Index i = 0; width > 1 && i < bytes; i += width) std::reverse(first + i, first + i + width);
}

/// A header and then pixels without gaps, plain or gzipped as a whole.
class RawFile {
 public:
  explicit RawFile(InputFile file);

  const Path& path() const { return file_.path(); }
  bool is_gzipped() const { return is_gzipped_; }

  /// The first 1024 bytes, or all if there are fewer.
  std::string_view start() const { return start_; }

  /// Copies so many of those, or throws.
  void read_header(void* out, std::size_t bytes) const;

  struct Pixels {
    Index offset;
    double count;
    /// Of one pixel in the file, and in the result, where it must not have fewer.
    Index stored_bytes;
    Index bytes;
    /// Turns so many stored pixels into those of the result, in place.
    std::function<void(Index, void*)> decode;
  };

  /// Comes before any pixels are read. Throws unless the file could hold them.
  void expect(Pixels pixels);

  /// For a plain file, whose planes have this size. Several threads may call it at once.
  void read_window(const Window& window, Index height, Index width, void* out, const Context& context) const;

  /// For a gzipped file: its next pixels, or all.
  void inflate(Index count, void* out);
  void inflate_all(void* out, const Context& context);

 private:
  [[noreturn]] void fail_to_read() const;

  InputFile file_;
  GzipStream stream_;
  bool is_gzipped_;
  std::string start_;
  Pixels pixels_{};
  Index inflated_ = 0;
};

}  // namespace voxtide::io
