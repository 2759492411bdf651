#include "io/delimited.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cpu/pace.hpp"

namespace voxtide::io {
namespace {

constexpr std::string_view kBlanks = " \t";
// In MiB.
constexpr Index kLargestText = 2048;

std::string trimmed(std::string cell) {
  cell.erase(cell.find_last_not_of(kBlanks) + 1);
  return cell.erase(0, cell.find_first_not_of(kBlanks));
}

struct Cursor {
  std::string_view rest;
  Index line = 1;
  bool in_quotes = false;

  // Every kind of line end comes as a line feed.
  char next() {
    const char letter = rest.front();
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    if (letter != '\r' && letter != '\n') return letter;
    ++line;
    return '\n';
  }

  void skip_line() {
    while (!rest.empty() && next() != '\n') continue;
  }

  Record read(char separator) {
    Record record{line, {""}};
    while (!rest.empty()) {
      const char letter = next();
      std::string& cell = record.cells.back();
      if (letter == '"' && in_quotes && rest.starts_with('"')) {
        cell += next();
      } else if (letter == '"' && (in_quotes || cell.find_first_not_of(kBlanks) == std::string::npos)) {
        in_quotes = !in_quotes;
      } else if (letter == '\n' && !in_quotes) {
        break;
      } else if (in_quotes || (letter != separator && (separator != ' ' || letter != '\t'))) {
        cell += letter;
      } else if (separator != ' ' || !cell.empty()) {
        record.cells.emplace_back();
      }
    }
    for (std::string& cell : record.cells) cell = trimmed(std::move(cell));
    while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
    return record;
  }
};

}  // namespace

DelimitedText::DelimitedText(const Path& path) : path_(path), text_(InputFile(path).read_all(kLargestText)) {
  if (text_.find('\0') != std::string::npos) fail(path, "is not UTF-8 text; save it as CSV");
  if (text_.starts_with("\xEF\xBB\xBF")) text_.erase(0, 3);
}

DelimitedText::Rows DelimitedText::from_first(const std::function<bool(const Record&, char)>& starts,
                                              const Context& context) const {
  for (Cursor start{text_}; !start.rest.empty(); start.skip_line()) {
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      Cursor cursor = start;
      Rows rows{separator, {cursor.read(separator)}};
      if (cursor.in_quotes || !starts(rows.records[0], separator)) continue;
      for (Pace pace(context); !cursor.rest.empty(); pace(8)) {
        // Without the blank it could be a spreadsheet's error, such as #REF!.
        if (cursor.rest.starts_with("# ")) {
          cursor.skip_line();
          continue;
        }
        Record record = cursor.read(separator);
        if (cursor.in_quotes) fail(path_, "row {}: a quotation mark is never closed", record.line);
        record.cells.empty() ? rows.empty_lines.push_back(record.line)
                             : rows.records.push_back(std::move(record));
      }
      return rows;
    }
  }
  return {};
}

std::vector<Record> DelimitedText::first_rows(char separator, std::size_t most) const {
  std::vector<Record> rows;
  for (Cursor cursor{text_}; !cursor.rest.empty() && rows.size() < most;) {
    if (Record record = cursor.read(separator); !record.cells.empty()) rows.push_back(std::move(record));
  }
  return rows;
}

std::optional<double> parse_number(std::string text) {
  std::ranges::replace(text, ',', '.');
  const char* end = text.data() + text.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  return error == std::errc() && stop == end && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace voxtide::io
