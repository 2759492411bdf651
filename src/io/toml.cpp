#include "io/toml.hpp"

#include "core/checks.hpp"

namespace voxtide::io {
namespace {

// In MiB.
constexpr Index kLargestFile = 4;
constexpr Index kMostDots = 256;

// toml++ limits the nesting of values, but overflows the stack on a key of very many parts.
void require_short_keys(std::string_view text) {
  Index dots = 0;
  for (const char letter : text) {
    if (letter == ',' || letter == '\n') dots = 0;
    if (letter == '.' && ++dots > kMostDots) reject("has a key of more than {} parts", kMostDots);
  }
}

}  // namespace

void read_toml(const Path& path, const std::function<void(std::string_view, const toml::node&)>& read,
               const std::function<void()>& finish) {
  std::error_code unreadable;
  if (!is_regular_file(path, unreadable)) fail(path, "cannot be opened as a file");
  const std::string text = is_empty(path, unreadable) ? "" : InputFile(path).read_all(kLargestFile);
  std::string place;
  try {
    require_short_keys(text);
    const toml::table table = toml::parse(text);
    if (table.empty()) reject("holds no options");
    for (const auto& [key, node] : table) {
      place = fmt::format("line {}: ", key.source().begin.line);
      read(key.str(), node);
    }
    place.clear();
    finish();
  } catch (const toml::parse_error& error) {
    fail(path, "line {}: {}", error.source().begin.line, error.description());
  } catch (const InvalidArgument& error) {
    fail(path, "{}{}", place, error.what());
  }
}

std::optional<double> toml_real(const toml::node& node) {
  if (const auto* whole = node.as_integer()) return static_cast<double>(whole->get());
  return node.value_exact<double>();
}

std::string toml_number(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace voxtide::io
