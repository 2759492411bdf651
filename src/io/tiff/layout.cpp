#include "io/tiff/layout.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <pugixml.hpp>

namespace voxtide::io::tiff {
namespace {

// Picture editors also state their usual dots per inch by the centimetre, exactly or as a whole number.
bool is_print_resolution(double per_centimetre) {
  constexpr std::array kUsualDpi{72,  75,  96,  100, 120, 144, 150, 180,
                                 200, 240, 300, 350, 360, 400, 600, 1200};
  return per_centimetre <= 1 || std::ranges::any_of(kUsualDpi, [&](int dpi) {
           const double usual = dpi / 2.54;
           return std::abs(per_centimetre - usual) < 0.02 || per_centimetre == std::round(usual) ||
                  per_centimetre == std::floor(usual);
         });
}

PixelSize size_from_tags(const PixelSize& pixel) {
  if (pixel.unit == "inch") return size_from_resolution(1 / pixel.y, 1 / pixel.x, pixel.unit);
  if (pixel.unit.empty() || is_print_resolution(1 / pixel.x)) return {};
  return in_micrometres(pixel);
}

// Aperio's scanners and MetaMorph (ImageXpress) give the pixel size only in their descriptions.
std::optional<PixelSize> size_from_maker(std::string_view description) {
  constexpr std::string_view kAperioSize = "|MPP = ";
  if (const std::size_t at = description.find(kAperioSize); at != std::string_view::npos) {
    double size = 0;
    std::from_chars(description.data() + at + kAperioSize.size(), description.data() + description.size(),
                    size);
    return PixelSize{.y = size, .x = size};
  }
  if (!description.starts_with("<MetaData>")) return std::nullopt;
  pugi::xml_document xml;
  xml.load_buffer(description.data(), description.size());
  const auto calibration = [plane = xml.child("MetaData").child("PlaneInfo")](const std::string& name) {
    return plane.find_child_by_attribute("id", ("spatial-calibration-" + name).c_str()).attribute("value");
  };
  if (std::string_view(calibration("state").value()) != "on") return std::nullopt;
  return in_micrometres(
      {0, calibration("y").as_double(), calibration("x").as_double(), calibration("units").value()});
}

// A page of the size that holds the most pixels: a thumbnail may come first, and need not be marked.
const Page& main_page(const std::vector<Page>& pages) {
  std::map<std::pair<Index, Index>, double> pixels;
  for (const Page& page : pages) {
    pixels[{page.height, page.width}] += static_cast<double>(page.height) * static_cast<double>(page.width);
  }
  return *std::ranges::max_element(pages, {}, [&](const Page& page) {
    return std::pair(!page.preview, pixels[{page.height, page.width}]);
  });
}

}  // namespace

Layout pages_like(const Page& key, const Directories& file) {
  Layout layout{.size = size_from_tags(key.pixel)};
  // Pages of one size but several types are separate pictures, so only the first run of them is a stack.
  bool mixed = false;
  for (const Page& page : file.pages) {
    if (page.preview && !(key.preview && page.same_size(key))) continue;
    mixed |= page.same_size(key) && !page.stacks_with(key) && !layout.planes.empty();
    if (page.stacks_with(key) && !mixed) {
      layout.planes.push_back(&page);
    } else {
      ++layout.other_images;
    }
  }
  return layout;
}

void set_axes(Layout& layout, const Axes& outer) {
  const Page& page = *layout.planes[0];
  layout.axes = outer.squeezed();
  const bool channels = !page.colour && !layout.axes.has('C');
  layout.keep_planar = page.planar && channels;
  if (layout.keep_planar) layout.axes.add('C', page.samples);
  layout.axes.add({"YX", {page.height, page.width}});
  if (!layout.keep_planar && page.samples > 1) layout.axes.add(channels ? 'C' : 'S', page.samples);
}

Index fit_pages(Layout& layout, double promised, const Directories& file, const InputFile& input) {
  const Index found = std::ssize(layout.planes);
  if (promised == 1) return found;
  if (promised <= static_cast<double>(found)) {
    layout.planes.resize(static_cast<std::size_t>(promised));
    layout.other_images += found - std::ssize(layout.planes);
    return 1;
  }
  // ImageJ beyond 4 GiB, and tifffile on request, write one directory and then all the pixels.
  const Page& page = *layout.planes[0];
  if (!page.problem.empty()) throw FileError(input.path(), page.problem);
  const bool contiguous =
      file.pages.size() == 1 && page.raw_offset > static_cast<Index>(page.directory) && !page.planar;
  const Index held = contiguous ? (input.size() - page.raw_offset) / page.bytes() : found;
  if (promised > static_cast<double>(held)) {
    fail(input.path(), "is truncated: it holds {} of the {:.0f} planes that it describes", held, promised);
  }
  return 1;
}

Layout plain_layout(const Directories& file) {
  Layout layout = pages_like(main_page(file.pages), file);
  set_axes(layout, {"Z", {std::ssize(layout.planes)}});
  layout.size = size_from_maker(file.description).value_or(layout.size);
  return layout;
}

}  // namespace voxtide::io::tiff
