#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

#include "voxtide/error.hpp"
#include "voxtide/io.hpp"

namespace voxtide::io {

using Path = std::filesystem::path;

/// A cause may quote a file, and so be of any length and hold any bytes.
std::string one_line(std::string cause);

template <class... Args>
[[noreturn]] void fail(const Path& path, fmt::format_string<Args...> cause, Args&&... args) {
  throw FileError(path, one_line(fmt::format(cause, std::forward<Args>(args)...)));
}

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

/// A regular file that is open for reading, and not empty.
class InputFile {
 public:
  explicit InputFile(Path path);

  const Path& path() const { return path_; }
  Index size() const { return size_; }
  std::FILE* stream() const { return stream_.get(); }

  /// Reads all of `bytes` or throws. Thread-safe, and leaves the stream's position alone.
  void read_at(Index offset, Index bytes, void* out) const;

  /// Throws for a file of more than so many MiB.
  std::string read_all(Index most_mebibytes) const;

  /// Throws unless the file could hold an image of so many bytes, if each of its own stood for `expansion`.
  void require_room(double bytes, double expansion) const;

 private:
  Path path_;
  Stream stream_;
  Index size_ = 0;
};

/// A file that appears on `commit`, and only if every write to it succeeded.
class OutputFile {
 public:
  explicit OutputFile(const Path& path);

  std::FILE* stream() const { return stream_.get(); }
  Index size() const { return size_; }
  void append(std::string_view bytes);

  /// Overwrites the first bytes. Only `commit` may follow.
  void rewrite_start(std::string_view bytes);

  /// Throws if a write to the stream has failed.
  void check() const;

  void commit();

 private:
  Path path_;
  AtomicFile atomic_;
  Stream stream_;
  Index size_ = 0;
  // Kept, because the next thread to write has an errno of its own.
  mutable int error_ = 0;
};

}  // namespace voxtide::io
