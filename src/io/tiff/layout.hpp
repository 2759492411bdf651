#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/tiff/page.hpp"

// TIFF knows only pages. Three conventions say, in the first page's description, what image they make.
namespace voxtide::io::tiff {

struct Layout {
  std::string format = "TIFF";
  Axes axes;

  /// The pages, in the order of the image. A single one may stand for all, if their pixels follow its own.
  std::vector<const Page*> planes;

  /// Planar samples stay planes, where otherwise they would become the last axis.
  bool keep_planar = false;

  /// Whether a palette of greys is part of the picture, rather than a way to display measurements.
  bool apply_greys = true;

  PixelSize size;
  std::vector<std::string> channel_names;
  Index other_images = 0;

  /// The pages of the other files of a set, and their size in all. `planes` point into it.
  std::map<Path, std::vector<Page>> members;
  double bytes_in_members = 0;
};

/// The pages that stack with `key`, with no axes yet. Their pixel size is that of the resolution tags.
Layout pages_like(const Page& key, const Directories& file);

/// Sets the axes to `outer`, which counts pages, and then those of one page.
void set_axes(Layout& layout, const Axes& outer);

/// Makes the layout hold as many pages as a description promises, or throws. If it promises one and there
/// are more, they are all kept; the result is then their number, and otherwise 1.
Index fit_pages(Layout& layout, double promised, const Directories& file, const InputFile& input);

/// Pages without a convention, as slices.
Layout plain_layout(const Directories& file);

// Each of these returns nothing if the description is not of its kind.
std::optional<Layout> imagej_layout(const Directories& file, const InputFile& input);
std::optional<Layout> ome_layout(const Directories& file, const InputFile& input);
std::optional<Layout> shaped_layout(const Directories& file, const InputFile& input);

/// An image as it is about to be written.
struct Content {
  Axes axes;
  PixelType type;
  PixelSize size;

  Index samples() const { return axes.samples(); }
  Index pages() const { return axes.planes(); }
  bool is_rgb() const {
    return type != PixelType::boolean && (axes.length('S') == 3 || axes.length('S') == 4);
  }
};

/// Nothing if ImageJ has no such order of axes.
std::optional<std::string> imagej_description(const Content& content);
std::string ome_description(const Content& content, const Path& path);
std::string shaped_description(const Content& content);

}  // namespace voxtide::io::tiff
