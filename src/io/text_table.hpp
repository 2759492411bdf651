#pragma once

#include "io/delimited.hpp"

namespace voxtide::io {

/// A text table of mostly numbers, as people save them: with any separator, and titles above the column
/// names.
struct TextTable {
  /// `header` is the row of the names, or 0 for none; no value finds it, by the `wanted` names if there are
  /// any. Throws FileError where that is ambiguous.
  TextTable(const Path& file, std::optional<Index> header, const std::vector<std::string>& wanted,
            const Context& context = {});

  /// These columns as float64, with NaN for a gap. Throws FileError, naming the row and the column, for text,
  /// and for a comma that may part thousands.
  Image numbers(const std::vector<std::size_t>& columns, const Context& context = {}) const;

  /// Whether the last row alone calls itself a total or a mean.
  bool ends_with_summary() const;

  /// Whether every cell of a column is a number or a gap.
  bool is_numeric(std::size_t column) const;

  /// Every cell as it was written, but with decimal points.
  Table cells() &&;

  Path path;
  char separator;
  /// What was assumed, and what was left out.
  std::vector<std::string> notes;
  /// Numbers from 0 where there is no header.
  std::vector<std::string> names;
  /// Each has a cell for every name.
  std::vector<Record> rows;
};

}  // namespace voxtide::io
