#include "jobs/batch/schemes.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "core/checks.hpp"
#include "io/delimited.hpp"

namespace voxtide::batch {
namespace {

constexpr int kLetters = 26;
constexpr std::size_t kLongestPattern = 1000;

// The others are the names that CellProfiler's users give them.
std::string_view meaning_of(const std::string& group) {
  static const std::map<std::string, std::string_view> meanings{{"plate", "plate"},
                                                                {"well", "well"},
                                                                {"row", "row"},
                                                                {"wellrow", "row"},
                                                                {"column", "column"},
                                                                {"col", "column"},
                                                                {"wellcolumn", "column"},
                                                                {"site", "site"},
                                                                {"field", "site"},
                                                                {"time", "time"},
                                                                {"t", "time"},
                                                                {"timepoint", "time"},
                                                                {"z", "z"},
                                                                {"plane", "z"},
                                                                {"channel", "channel"},
                                                                {"channelnumber", "channel"},
                                                                {"wavelength", "channel"}};
  const auto found = meanings.find(io::lower_case(group));
  if (found == meanings.end())
    reject("pattern has a group '{}', but the names are plate, well, row, column, site, time, z and channel",
           group);
  return found->second;
}

// std::regex has no named groups, so the names are taken out and noted.
std::string without_names(const std::string& pattern, std::vector<std::string_view>& groups) {
  static const std::regex token(R"(\\.|\[(?:\\.|[^\]\\])*\]|\(\?P?<(\w+)>|\(\?|(\())");
  std::string plain;
  auto rest = pattern.begin();
  for (std::sregex_iterator match(pattern.begin(), pattern.end(), token), end; match != end; ++match) {
    const bool is_named = (*match)[1].matched;
    if (is_named || (*match)[2].matched) groups.push_back(is_named ? meaning_of(match->str(1)) : "");
    plain += match->prefix().str() + (is_named ? "(" : match->str());
    rest = (*match)[0].second;
  }
  return plain.append(rest, pattern.end());
}

std::optional<int> whole_number(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string without_zeros(const std::string& text) {
  const std::optional<int> number = whole_number(text);
  return number ? std::to_string(*number) : text;
}

}  // namespace

Scheme::Scheme(std::string name, const std::string& pattern, bool is_guess)
    : name_(std::move(name)), is_guess_(is_guess), reads_folders_(pattern.find('/') != std::string::npos) {
  if (pattern.size() > kLongestPattern) reject("pattern is longer than {} letters", kLongestPattern);
  try {
    expression_.assign(without_names(pattern, groups_), std::regex::icase);
  } catch (const std::regex_error& error) {
    reject("pattern is not a regular expression: {}", error.what());
  }
  const auto has = [&](std::string_view group) { return std::ranges::count(groups_, group) > 0; };
  if (std::ranges::count(groups_, "") == std::ssize(groups_))
    reject("pattern has no named group, such as (?P<well>[A-P][0-9]+)");
  if (has("row") != has("column")) reject("pattern must have both a row and a column, or neither");
}

std::optional<NameParts> Scheme::read(const std::filesystem::path& file) const {
  const std::string text = reads_folders_ ? file : file.filename();
  std::smatch match;
  if (!std::regex_search(text, match, expression_)) return std::nullopt;
  std::map<std::string_view, std::string> found;
  std::string rest = text;
  for (std::size_t k = 1; k < groups_.size(); ++k) {
    if (!match[k].matched) continue;
    found[groups_[k]] = match.str(k);
    if (groups_[k] == "channel" || groups_[k] == "z")
      rest.replace(match.position(k), match.length(k), match.length(k), '\0');
  }
  std::erase(rest, '\0');

  std::string well = found["well"];
  // Names such as "image_c01" and "image_t01_w1" count channels and times.
  const bool is_bare = found["site"].empty() && found["channel"].empty();
  if (is_guess_ && well[0] >= (is_bare ? 'a' : 'q')) return std::nullopt;
  if (const std::string& row = found["row"]; !row.empty()) {
    const std::optional<int> number = whole_number(row);
    well = (number && *number >= 1 && *number <= kMostRows ? row_name(*number - 1) : row) + found["column"];
  }
  if (const std::optional<WellPlace> place = place_of(well)) well = well_name(*place);
  return NameParts{found["plate"],
                   well,
                   without_zeros(found["site"]),
                   without_zeros(found["time"]),
                   without_zeros(found["z"]),
                   found["channel"],
                   rest};
}

std::span<const Scheme> known_schemes() {
  static const std::vector<Scheme> schemes = [] {
    const auto scheme = [](const char* name, const std::string& middle) {
      return Scheme(name, "^(?:(?<plate>.*?)[_-])?\?" + middle + R"((?:\.[a-z][a-z0-9]*)+$)", true);
    };
    const std::string well = R"((?<well>(?:[A-Z]|A[A-F])\d\d))";
    const std::string guid = "(?:_?(?:[0-9A-F]{8}(?:-[0-9A-F]+)+|[0-9A-F]{32}))?";
    return std::vector{
        scheme("ImageXpress",
               well + R"((?=_[swz]\d)(?:_s(?<site>\d+))?(?:_z(?<z>\d+))?(?:_(?<channel>w\d\d?))?)" + guid),
        scheme("Harmony", R"(r(?<row>\d\d)c(?<column>\d\d)f(?<site>\d+)(?:p(?<z>\d+))?-(?<channel>ch\d+))"
                          R"((?:(?:sk|t)(?<time>\d+))?(?:fk\d+)?(?:fl\d+)?)"),
        scheme("Cellomics", well + R"(f(?<site>\d+)(?<channel>d\d+))"),
        scheme("Yokogawa", well + R"(_T(?<time>\d+)F(?<site>\d+)L\d+A\d+Z(?<z>\d+)(?<channel>C\d+))"),
        scheme("well", R"((?<well>[A-P](?:0[1-9]|1\d|2[0-4])))")};
  }();
  return schemes;
}

std::optional<WellPlace> place_of(std::string_view well) {
  const std::size_t digits = std::min(well.find_first_of("0123456789"), well.size());
  const std::string letters = io::lower_case(std::string(well.substr(0, digits)));
  const int column = whole_number(well.substr(digits)).value_or(0) - 1;
  for (int row = 0; row < kMostRows && column >= 0 && column < kMostColumns; ++row) {
    if (io::lower_case(row_name(row)) == letters) return WellPlace{row, column};
  }
  return std::nullopt;
}

std::string row_name(int row) {
  return fmt::format("{}{:c}", row < kLetters ? "" : "A", 'A' + row % kLetters);
}

std::string well_name(WellPlace place) {
  return fmt::format("{}{:02}", row_name(place.row), place.column + 1);
}

bool is_before(std::string_view a, std::string_view b) {
  return std::pair(a.size(), a) < std::pair(b.size(), b);
}

}  // namespace voxtide::batch
