#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "voxtide/image.hpp"

namespace voxtide {

/// One named column. A column of uint8_t holds booleans.
struct Column {
  using Values = std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::uint8_t>,
                              std::vector<std::string>>;
  std::string name;
  Values values;

  bool operator==(const Column&) const = default;
};

/// Columns of equal length, in the order in which they are written.
struct Table {
  std::vector<Column> columns;

  Index rows() const;

  /// Throws InvalidArgument if there is no such column.
  const Column& column(std::string_view name) const;

  template <class T>
  const std::vector<T>& values(std::string_view name) const {
    return std::get<std::vector<T>>(column(name).values);
  }

  bool operator==(const Table&) const = default;
};

}  // namespace voxtide
