#include "io/npy.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/extent.hpp"
#include "core/pixel_type.hpp"
#include "io/raw_file.hpp"
#include "voxtide/names.hpp"

namespace voxtide::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// The magic, the version and the header's length, which takes two more bytes after version 1.
constexpr Index kPrefix = 10;

// What follows a key of the header, which is a Python dict, between these brackets.
std::string_view entry(std::string_view header, std::string_view key, std::string_view brackets) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start = header.find(brackets[0], colon);
  return start == std::string_view::npos
             ? ""
             : header.substr(start + 1, header.find(brackets[1], start + 1) - start - 1);
}

PixelType type_of(const Path& path, std::string_view code) {
  for (std::size_t k = 0; k < names_of(PixelType{}).size() && !code.empty(); ++k) {
    const auto type = static_cast<PixelType>(k);
    if (code.substr(1) == npy_code(type)) return type;
  }
  fail(path, "must hold bool, integers, float32 or float64, without named fields, but has the type '{}'",
       code);
}

Shape shape_of(const Path& path, std::string_view text) {
  Shape shape;
  for (const char* next = text.data(); next != text.data() + text.size();) {
    Index length = 0;
    const auto [stop, error] = std::from_chars(next, text.data() + text.size(), length);
    if (error == std::errc()) shape.push_back(length);
    next = std::max(stop, next + 1);
  }
  if (shape.empty() || shape.size() > 2 || std::ranges::min(shape) < 1)
    fail(path, "must be a table of one or two axes that has values, but its shape is ({})", text);
  shape.resize(2, 1);
  return shape;
}

}  // namespace

std::string npy_code(PixelType type) { return fmt::format("{}{}", name_of(type)[0], size_of(type)); }

std::string npy_header(std::string_view type, std::string_view shape) {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", type, shape);
  // The values start at a multiple of 64 bytes.
  const Index length = round_up(kPrefix + std::ssize(text) + 1, 64) - kPrefix;
  text.resize(length - 1, ' ');
  const std::string version_and_length{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  return fmt::format("{}{}{}\n", kMagic, version_and_length, text);
}

Table read_npy_table(const Path& path) {
  const InputFile file(path);
  std::string start(kPrefix + 2, ' ');
  file.read_at(0, std::ssize(start), start.data());
  if (!start.starts_with(kMagic)) fail(path, "is not a NumPy file");
  const Index prefix = start[6] == 1 ? kPrefix : kPrefix + 2;
  Index length = 0;
  for (Index k = prefix - 1; k >= 8; --k) length = length << 8 | static_cast<std::uint8_t>(start[k]);
  file.require_room(static_cast<double>(length), 1);
  std::string header(length, ' ');
  file.read_at(prefix, length, header.data());

  const std::string_view code = entry(header, "'descr'", "''");
  const PixelType type = type_of(path, code);
  const Shape shape = shape_of(path, entry(header, "'shape'", "()"));
  const bool by_columns = entry(header, "'fortran_order'", ":,").ends_with("True");
  file.require_room(
      static_cast<double>(shape[0]) * static_cast<double>(shape[1]) * static_cast<double>(size_of(type)), 1);
  Image stored(type, shape);
  auto* bytes = static_cast<char*>(stored.data());
  file.read_at(prefix + length, stored.size() * size_of(type), bytes);
  if (code[0] == '>') reverse_bytes(bytes, stored.size() * size_of(type), size_of(type));

  Table table;
  visit_any(type, [&]<class T>(T) {
    for (Index column = 0; column < shape[1]; ++column) {
      std::vector<std::conditional_t<std::is_integral_v<T>, Index, double>> values(shape[0]);
      for (Index row = 0; row < shape[0]; ++row) {
        const T value = static_cast<const T*>(
            stored.data())[by_columns ? column * shape[0] + row : row * shape[1] + column];
        if constexpr (std::is_same_v<T, std::uint64_t>) {
          if (!std::in_range<Index>(value))
            fail(path, "row {}, column {} (from 0) is beyond int64", row, column);
        }
        values[row] = +value;
      }
      table.columns.push_back({std::to_string(column), std::move(values)});
    }
  });
  return table;
}

}  // namespace voxtide::io
