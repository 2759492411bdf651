#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/file.hpp"

namespace voxtide::io {

struct Record {
  /// Counted from 1, as an editor or a spreadsheet shows it.
  Index line;
  /// Without quotes, the blanks around them, or empty cells at the end.
  std::vector<std::string> cells;
};

/// A text file of rows whose cells are parted by commas, semicolons, tabs, bars or blanks.
class DelimitedText {
 public:
  explicit DelimitedText(const Path& path);

  struct Rows {
    char separator;
    std::vector<Record> records;
    std::vector<Index> empty_lines;
  };

  /// The rows from the first that `starts` accepts under some separator, without empty rows and "# "
  /// comments. There are none if it accepts none.
  Rows from_first(const std::function<bool(const Record&, char separator)>& starts,
                  const Context& context = {}) const;

  /// Up to this many rows that are not empty, however they look.
  std::vector<Record> first_rows(char separator, std::size_t most) const;

  Index size() const { return std::ssize(text_); }

 private:
  Path path_;
  std::string text_;
};

/// A finite number, with a decimal point or comma.
std::optional<double> parse_number(std::string text);

std::string lower_case(std::string text);

}  // namespace voxtide::io
