#include <charconv>
#include <cmath>

#include "core/checks.hpp"
#include "io/delimited.hpp"

namespace voxtide {
namespace {

template <class Number>
void append_cell(std::string& out, Number value) {
  if (std::isnan(value)) return;
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

void append_cell(std::string& out, std::uint8_t flag) { out += flag != 0 ? "true" : "false"; }

void append_cell(std::string& out, const std::string& text) {
  // Spreadsheets also split at semicolons and tabs, and what follows one could be a formula.
  const bool quoted = text.find_first_of(",\"\r\n;\t") != std::string::npos;
  if (quoted) out += '"';
  if (text.find_first_of("=+-@\t\r") == 0 && (quoted || !io::parse_number(text))) out += '\'';
  for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
  if (quoted) out += '"';
}

template <class AppendCell>
void append_line(std::string& out, const Table& table, AppendCell append) {
  const std::size_t start = out.size();
  for (const Column& column : table.columns) {
    if (&column != table.columns.data()) out += ',';
    append(column);
  }
  // Readers skip a blank line, and would lose the row.
  out += out.size() == start ? "\"\"\n" : "\n";
}

std::string format_rows(const Table& table, Index first, Index last) {
  for (const Column& column : table.columns) {
    const Index rows = std::visit([](const auto& values) { return std::ssize(values); }, column.values);
    if (rows != table.rows()) reject("table column {} has {} rows, not {}", column.name, rows, table.rows());
  }
  std::string out;
  for (Index row = first; row < std::min(last, table.rows()); ++row) {
    append_line(out, table, [&](const Column& column) {
      std::visit([&](const auto& values) { append_cell(out, values[row]); }, column.values);
    });
  }
  return out;
}

}  // namespace

std::string csv_header(const Table& table) {
  std::string out;
  if (table.columns.empty()) return out;
  append_line(out, table, [&](const Column& column) { append_cell(out, column.name); });
  return out;
}

std::string csv_rows(const Table& table) { return format_rows(table, 0, table.rows()); }

void write_csv(const std::filesystem::path& path, const Table& table, const Context& context) {
  constexpr Index kRowsAtOnce = 4096;
  TextWriter writer(path);
  writer.append(csv_header(table));
  for (Index row = 0; row <= table.rows(); row += kRowsAtOnce) {
    if (context.progress) context.progress(static_cast<double>(row) / static_cast<double>(table.rows() + 1));
    writer.append(format_rows(table, row, row + kRowsAtOnce));
  }
  writer.commit();
}

}  // namespace voxtide
