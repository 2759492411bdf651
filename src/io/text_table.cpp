#include "io/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cpu/pace.hpp"

namespace voxtide::io {
namespace {

constexpr std::size_t kSampleRows = 200;
// Short rows are filled up, so a small file could stand for a huge table.
constexpr Index kMostCellsInByte = 20;

bool is_gap(const std::string& cell) {
  constexpr std::array<std::string_view, 8> kGaps{"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"};
  return cell.size() <= 4 && std::ranges::count(kGaps, lower_case(cell)) > 0;
}

bool is_number(const std::string& cell) { return parse_number(cell).has_value(); }

// The first that parts most rows. Commas come late, since they may be decimal, and blanks count only between
// numbers.
char separator_of(const DelimitedText& text) {
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    const std::vector<Record> sample = text.first_rows(separator, kSampleRows);
    const auto is_parted = [&](const Record& row) {
      return row.cells.size() > 1 && (separator != ' ' || std::ranges::all_of(row.cells, is_number));
    };
    if (2 * std::ranges::count_if(sample, is_parted) > std::ssize(sample)) return separator;
  }
  return ',';
}

const std::string& cell_at(const Record& row, std::size_t column) {
  static const std::string empty;
  return column < row.cells.size() ? row.cells[column] : empty;
}

// The columns that hold numbers in most of the first rows where they hold anything.
std::vector<std::size_t> numeric_columns(std::span<const Record> rows) {
  std::vector<Index> votes;
  for (const Record& row : rows.first(std::min(rows.size(), kSampleRows))) {
    votes.resize(std::max(votes.size(), row.cells.size()));
    for (std::size_t k = 0; k < row.cells.size(); ++k)
      votes[k] += is_number(row.cells[k]) ? 3 : is_gap(row.cells[k]) ? 0 : -1;
  }
  std::vector<std::size_t> columns;
  for (std::size_t k = 0; k < votes.size(); ++k) {
    if (votes[k] > 0) columns.push_back(k);
  }
  return columns;
}

// The rows of text before the first that has a number or a gap wherever most rows have numbers: titles, names
// and units.
std::vector<const Record*> text_rows(const Path& path, const std::vector<Record>& rows) {
  const std::vector<std::size_t> columns = numeric_columns(rows);
  if (columns.empty()) fail(path, "has no column of numbers");
  const auto count = [&](const Record& row, const auto& test) {
    return std::ranges::count_if(columns, [&](std::size_t k) { return test(cell_at(row, k)); });
  };
  std::vector<const Record*> found;
  for (const Record& row : rows) {
    const Index numbers = count(row, is_number);
    const Index words = std::ssize(columns) - numbers - count(row, is_gap);
    if (words > 0 && numbers == 0) found.push_back(&row);
    if (words > 0 || numbers == 0 || (found.empty() && 2 * numbers <= std::ssize(columns))) continue;
    const auto is_own_place = [&, place = 0](const std::string& cell) mutable {
      return cell.empty() || cell == std::to_string(place++);
    };
    if (found.empty() && numbers > 1 && std::ranges::all_of(row.cells, is_own_place))
      fail(path, "row {} may be the columns' numbers or a point; say which with header {} or header 0",
           row.line, row.line);
    break;
  }
  return found;
}

// The last of those that have the most of the wanted names, and a cell for each column.
const Record& names_among(const std::vector<const Record*>& candidates,
                          const std::vector<std::string>& wanted, std::size_t width) {
  const auto fitness = [&](const Record* row) {
    const auto is_there = [&](const std::string& name) {
      return std::ranges::count(row->cells, lower_case(name), lower_case) > 0;
    };
    return std::tuple(std::ranges::count_if(wanted, is_there), row->cells.size() >= width, row->line);
  };
  return *std::ranges::max(candidates, {}, fitness);
}

bool may_part_thousands(std::string_view cell, char mark) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t place = cell.find(mark);
  return place >= 1 && place <= 3 && cell.size() == place + 4 && cell[0] != '0';
}

// Numbers may have decimal points or decimal commas, but with both, or with none that settles it, one may
// part thousands.
class Marks {
 public:
  void note(const Record& row, const std::string& cell) {
    for (Use* use : {&point_, &comma_}) {
      if (cell.find(use->mark) == std::string::npos) continue;
      if (use->first.empty()) use->first = fmt::format("{} in row {}", cell, row.line);
      use->is_decimal |= !may_part_thousands(cell, use->mark);
    }
  }

  // Spreadsheets that part cells with semicolons have decimal commas, and the others decimal points.
  void require_clear(const Path& path, char separator) const {
    if (!comma_.first.empty() && !point_.first.empty())
      fail(path, "has {} and {}; save it with one decimal mark, and none for thousands", comma_.first,
           point_.first);
    const Use& foreign = separator == ';' ? point_ : comma_;
    if (!foreign.first.empty() && !foreign.is_decimal) {
      fail(path,
           "the {} of {} may be decimal or part thousands; save it with commas between cells, and decimal "
           "points",
           separator == ';' ? "point" : "comma", foreign.first);
    }
  }

 private:
  struct Use {
    char mark;
    std::string first{};
    bool is_decimal = false;
  };
  Use point_{'.'};
  Use comma_{','};
};

}  // namespace

TextTable::TextTable(const Path& file, std::optional<Index> header, const std::vector<std::string>& wanted,
                     const Context& context)
    : path(file) {
  const DelimitedText text(path);
  separator = separator_of(text);
  DelimitedText::Rows read = text.from_first(
      [&](const Record& row, char tried) { return tried == separator && !row.cells.empty(); }, context);
  rows = std::move(read.records);
  std::vector<const Record*> above = header ? std::vector<const Record*>() : text_rows(path, rows);
  if (header > 0) {
    const auto named = std::ranges::find(rows, *header, &Record::line);
    if (named == rows.end()) fail(path, "has no row {} for the header", *header);
    above.push_back(&*named);
  }
  const bool has_header = !above.empty();
  if (has_header) {
    const Record& titles = names_among(above, wanted, rows.back().cells.size());
    names = titles.cells;
    for (const Record* row : above) {
      if (row != &titles && row->cells.size() >= names.size())
        notes.push_back(fmt::format("row {} is taken for a title or for units, and row {} for the names",
                                    row->line, titles.line));
    }
    rows.erase(rows.begin(), rows.begin() + (above.back() - rows.data()) + 1);
  } else if (!header) {
    notes.emplace_back("no column names were found, so the first row is a point");
  }
  if (const Index empty =
          rows.empty() ? 0
                       : std::ranges::count_if(
                             read.empty_lines,
                             [&](Index line) { return line > rows.front().line && line < rows.back().line; });
      empty > 0)
    notes.push_back(fmt::format("empty rows between the others are left out: {}", empty));
  if (rows.empty()) fail(path, "has no rows of values");
  for (const Record& row : rows) {
    if (has_header && row.cells.size() > names.size()) {
      fail(path, "row {} has {} cells, but the header has {} names{}", row.line, row.cells.size(),
           names.size(), separator == ',' ? "; a decimal comma needs quotation marks" : "");
    }
    while (names.size() < row.cells.size()) names.push_back(std::to_string(names.size()));
  }
  if (std::ssize(rows) * std::ssize(names) > kMostCellsInByte * text.size())
    fail(path, "has {} columns, but its {} rows are nearly empty", names.size(), rows.size());
  for (Record& row : rows) row.cells.resize(names.size());
}

bool TextTable::ends_with_summary() const {
  constexpr std::array<std::string_view, 6> kWords{"total", "totals", "grand total",
                                                   "sum",   "mean",   "average"};
  const auto is_summary = [&](const std::string& cell) {
    return std::ranges::count(kWords, lower_case(cell)) > 0;
  };
  const auto has_word = [&](const Record& row) { return std::ranges::any_of(row.cells, is_summary); };
  return has_word(rows.back()) && std::ranges::count_if(rows, has_word) == 1;
}

bool TextTable::is_numeric(std::size_t column) const {
  return std::ranges::all_of(
      rows, [&](const Record& row) { return is_gap(row.cells[column]) || is_number(row.cells[column]); });
}

Image TextTable::numbers(const std::vector<std::size_t>& columns, const Context& context) const {
  Image table(PixelType::float64, {std::ssize(rows), std::ssize(columns)});
  double* next = table.pixels<double>().data();
  Marks marks;
  for (Pace pace(context); const Record& row : rows) {
    for (const std::size_t column : columns) {
      pace();
      const std::string& cell = row.cells[column];
      const std::optional<double> number = parse_number(cell);
      if (!number && !is_gap(cell)) {
        std::vector<std::string> usable;
        for (std::size_t k = 0; k < names.size(); ++k) {
          if (is_numeric(k)) usable.push_back(names[k]);
        }
        fail(path, "row {}, column '{}' holds '{}', which is not a finite number{}", row.line, names[column],
             cell,
             usable.empty() ? "" : fmt::format("; --columns can choose among {}", fmt::join(usable, ",")));
      }
      marks.note(row, cell);
      *next++ = number.value_or(NAN);
    }
  }
  marks.require_clear(path, separator);
  return table;
}

Table TextTable::cells() && {
  Table table;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const auto settles_it = [&](const Record& row) {
      return row.cells[column].find(',') != std::string::npos &&
             (separator == ';' || !may_part_thousands(row.cells[column], ','));
    };
    const bool has_decimal_commas = std::ranges::any_of(rows, settles_it) && is_numeric(column);
    std::vector<std::string> texts;
    for (Record& row : rows) {
      if (has_decimal_commas) std::ranges::replace(row.cells[column], ',', '.');
      texts.push_back(std::move(row.cells[column]));
    }
    table.columns.push_back({names[column], std::move(texts)});
  }
  return table;
}

}  // namespace voxtide::io
