// ImageJ's description is lines of key=value. Its pages run through channels, then slices, then frames.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/tiff/layout.hpp"

namespace voxtide::io::tiff {
namespace {

constexpr std::array<std::pair<char, std::string_view>, 3> kCounts{
    {{'T', "frames"}, {'Z', "slices"}, {'C', "channels"}}};

std::string_view value_of(std::string_view description, std::string_view key) {
  const std::size_t line = description.find(fmt::format("\n{}=", key));
  if (line == std::string_view::npos) return {};
  const std::string_view rest = description.substr(line + key.size() + 2);
  return rest.substr(0, rest.find_first_of("\r\n"));
}

// 1 is the default of every number here.
template <class Number>
Number number_of(std::string_view description, std::string_view key) {
  const std::string_view text = value_of(description, key);
  Number value = 1;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

Axes outer_axes(std::string_view description, const Page& page) {
  Axes counts;
  for (const auto& [letter, key] : kCounts)
    counts.add(letter, std::max<Index>(1, number_of<Index>(description, key)));
  const Index images = number_of<Index>(description, "images");
  // Bio-Formats also counts the samples of a page as channels.
  if (counts.length('C') == page.samples && static_cast<double>(images) != counts.count())
    counts.lengths[2] = 1;
  if (counts.count() == 1) return {"Z", {std::max<Index>(1, images)}};

  // An order, if there is one, names the fastest axis first.
  std::string order(value_of(description, "order"));
  if (!std::ranges::is_permutation(order, std::string_view("czt"))) return counts.squeezed();
  Axes ordered;
  for (int i = 2; i >= 0; --i) {
    const auto letter = static_cast<char>(order[i] - 'a' + 'A');
    ordered.add(letter, counts.length(letter));
  }
  return ordered.squeezed();
}

std::optional<PixelSize> calibration(std::string_view description, const Page& page) {
  const std::string unit(value_of(description, "unit"));
  // ImageJ takes a print resolution for a calibration, and saves it as one.
  if (unit == "inch" || (unit.empty() && !page.pixel.unit.empty())) return std::nullopt;
  const auto length = [&](double value, std::string_view own_unit) {
    return (value > 0 ? value : 1) *
           micrometres_in(value_of(description, own_unit)).value_or(micrometres_in(unit).value_or(1));
  };
  const PixelSize size{length(std::abs(number_of<double>(description, "spacing")), "zunit"),
                       length(page.pixel.y, "yunit"), length(page.pixel.x, "unit"),
                       micrometres_in(unit) ? "um" : ""};
  if (size.unit.empty() && size.z == 1 && size.y == 1 && size.x == 1) return PixelSize{};
  return size;
}

}  // namespace

std::optional<Layout> imagej_layout(const Directories& file, const InputFile& input) {
  if (!file.description.starts_with("ImageJ=") && !file.description.starts_with("SCIFIO="))
    return std::nullopt;
  const Page& page = file.pages[0];
  Layout layout = pages_like(page, file);
  layout.format = "ImageJ TIFF";
  layout.apply_greys = false;
  layout.size = calibration(file.description, page).value_or(layout.size);
  const Axes outer = outer_axes(file.description, page);
  const Index slices = fit_pages(layout, outer.count(), file, input);
  set_axes(layout, slices > 1 ? Axes{"Z", {slices}} : outer);
  return layout;
}

std::optional<std::string> imagej_description(const Content& content) {
  const Axes axes = content.axes.squeezed();
  const auto place = [](char letter) { return std::string_view("TZCYXS").find(letter); };
  if (!std::ranges::is_sorted(axes.letters, {}, place) || (content.samples() > 1 && !content.is_rgb())) {
    return std::nullopt;
  }
  std::string text = fmt::format("ImageJ=1.11a\nimages={}\n", content.pages());
  for (const auto& [letter, key] : kCounts) {
    if (axes.has(letter)) text += fmt::format("{}={}\n", key, axes.length(letter));
  }
  if (axes.has('T') || axes.has('C')) text += "hyperstack=true\n";
  if (axes.has('C') && !content.is_rgb()) text += "mode=grayscale\n";
  if (content.size.x > 0) {
    text += fmt::format("unit={}\n", content.size.unit.empty() ? "pixel" : content.size.unit);
    if (content.size.z > 0) text += fmt::format("spacing={}\n", content.size.z);
  }
  return text;
}

}  // namespace voxtide::io::tiff
