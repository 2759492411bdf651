#include "voxtide/table.hpp"

#include "voxtide/error.hpp"

namespace voxtide {

Index Table::rows() const {
  if (columns.empty()) return 0;
  return std::visit([](const auto& values) { return static_cast<Index>(values.size()); }, columns[0].values);
}

const Column& Table::column(std::string_view name) const {
  for (const Column& candidate : columns) {
    if (candidate.name == name) return candidate;
  }
  throw InvalidArgument("the table has no column named " + std::string(name));
}

}  // namespace voxtide
