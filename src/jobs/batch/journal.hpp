#pragma once

#include <map>

#include "io/file.hpp"
#include "jobs/batch/field.hpp"

namespace voxtide::batch {

/// A finished field.
struct Entry {
  /// Says all that its result follows from: the recipe, and the names, sizes and times of its files.
  std::string key;
  std::string result_name;
  /// The sizes and times of its label image and overlay.
  std::string written;
  FieldResult result;
  Table objects;
};

/// The finished fields of a run, in a file that only grows. It lets a stopped run go on, and keeps the
/// objects out of memory until the tables are written.
class Journal {
 public:
  /// Opens or creates it, and drops a last entry that was cut short. Throws FileError if another run has it
  /// open.
  explicit Journal(io::Path path);

  /// Where each entry of earlier runs lies, by its key.
  const std::map<std::string, Index>& earlier() const { return earlier_; }
  bool is_empty() const { return size_ == 0; }

  /// Returns where it lies.
  Index append(const Entry& entry);

  /// Safe on any thread, also beside `append`.
  Entry read(Index place) const;

 private:
  std::optional<std::vector<std::uint8_t>> bytes_at(Index place) const;

  io::Path path_;
  io::Stream stream_;
  Index size_ = 0;
  std::map<std::string, Index> earlier_;
};

}  // namespace voxtide::batch
