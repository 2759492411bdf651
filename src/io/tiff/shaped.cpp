// tifffile's description is JSON with the array's shape, and often its axes, z spacing and unit.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/tiff/layout.hpp"

namespace voxtide::io::tiff {
namespace {

using Json = nlohmann::json;

std::string text_of(const Json& json, const char* key) {
  return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
}

// The array's axes as they are named; '?' stands for any that is not ours.
std::optional<Axes> stated_axes(const Json& json) {
  if (!json.contains("shape") || !json["shape"].is_array()) return std::nullopt;
  constexpr std::size_t kMostAxesInNumPy = 64;
  if (json["shape"].size() > kMostAxesInNumPy) return std::nullopt;
  const std::string letters = text_of(json, "axes");
  Axes axes;
  for (const Json& length : json["shape"]) {
    if (!length.is_number_integer() || length.get<Index>() < 1) return std::nullopt;
    const std::size_t i = axes.lengths.size();
    char letter = letters.size() == json["shape"].size() ? letters[i] : '?';
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    if (letter == 'S' && i + 1 < letters.size()) letter = 'C';
    const bool ours = std::string_view("TZCYXS").find(letter) != std::string_view::npos && !axes.has(letter);
    axes.add(ours ? letter : '?', length.get<Index>());
  }
  return axes.squeezed();
}

// Gives the last axes the names of the page's own, if their lengths agree.
bool name_page_axes(Axes& axes, const Page& page) {
  Axes own{"YX", {page.height, page.width}};
  if (page.planar) own = {"CYX", {page.samples, page.height, page.width}};
  if (!page.planar && page.samples > 1) own.add(page.colour ? 'S' : 'C', page.samples);
  for (auto length = own.lengths.rbegin(); length != own.lengths.rend(); ++length) {
    if (*length == 1) continue;
    if (axes.lengths.empty() || axes.lengths.back() != *length) return false;
    axes.lengths.pop_back();
    axes.letters.pop_back();
  }
  for (char& letter : axes.letters) letter = own.has(letter) ? '?' : letter;
  axes.add(own);
  return true;
}

// Unnamed axes are taken as ImageJ would order them: Z, then ZC, then TZC.
bool name_outer_axes(Axes& axes) {
  auto unnamed = std::ranges::count(axes.letters, '?');
  std::string chosen;
  for (const char letter : {'Z', 'C', 'T'}) {
    if (!axes.has(letter) && unnamed-- > 0) chosen.insert(letter == 'T' ? 0 : chosen.size(), 1, letter);
  }
  for (const char letter : chosen) axes.letters[axes.letters.find('?')] = letter;
  return !axes.has('?');
}

void calibrate(PixelSize& size, const Json& json, const Page& page) {
  const double z =
      json.contains("spacing") && json["spacing"].is_number() ? json["spacing"].get<double>() : 0;
  const std::string unit = text_of(json, "unit");
  if (json.contains("unit") && page.pixel.unit.empty()) {
    size = in_micrometres({z, page.pixel.y, page.pixel.x, unit});
  } else {
    size.z = z * micrometres_in(unit).value_or(0);
  }
}

}  // namespace

std::optional<Layout> shaped_layout(const Directories& file, const InputFile& input) {
  if (!file.description.starts_with('{')) return std::nullopt;
  const Json json = Json::parse(file.description, nullptr, false);
  const Page& page = file.pages[0];
  std::optional<Axes> axes = stated_axes(json);
  if (!axes || !page.problem.empty()) return std::nullopt;
  if (!(axes->has('Y') && axes->has('X')) && !name_page_axes(*axes, page)) return std::nullopt;
  // Programs that crop an image often leave its description as it was.
  const auto page_samples = static_cast<double>(page.bytes()) / static_cast<double>(size_of(page.type));
  if (std::fmod(axes->count(), page_samples) != 0) return std::nullopt;

  Layout layout = pages_like(page, file);
  layout.keep_planar = true;
  layout.axes.add('?', fit_pages(layout, axes->count() / page_samples, file, input));
  layout.axes.add(*axes);
  layout.axes = layout.axes.squeezed();
  if (!name_outer_axes(layout.axes)) fail(input.path(), "has more axes than time, depth and channel");
  calibrate(layout.size, json, page);
  return layout;
}

std::string shaped_description(const Content& content) {
  // tifffile looks for the shape first.
  nlohmann::ordered_json json{{"shape", content.axes.lengths}, {"axes", content.axes.letters}};
  if (content.size.z > 0) json["spacing"] = content.size.z;
  if (content.size.x > 0) json["unit"] = content.size.unit;
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace voxtide::io::tiff
