// OME-TIFF's description is XML: each Image has Pixels, whose TiffData say which page holds which plane.
// They may name other files, and the XML may itself lie in another.
#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "io/delimited.hpp"
#include "io/formats.hpp"
#include "io/tiff/layout.hpp"

namespace voxtide::io::tiff {
namespace {

using Node = pugi::xml_node;

// In MiB.
constexpr Index kLargestCompanion = 256;

// Elements may carry any namespace prefix.
std::vector<Node> children(Node parent, std::string_view name) {
  std::vector<Node> found;
  for (const Node node : parent.children()) {
    const std::string_view full = node.name();
    if (full.substr(full.find(':') + 1) == name) found.push_back(node);
  }
  return found;
}

Node child(Node parent, std::string_view name) {
  const std::vector<Node> found = children(parent, name);
  return found.empty() ? Node() : found[0];
}

bool is_ome(const std::string& text) {
  return text.starts_with('<') && (text.find("<OME") != text.npos || text.find(":OME") != text.npos);
}

// A set stays within its folder, whatever path its writer has recorded.
Path beside(const Path& path, std::string name) {
  std::ranges::replace(name, '\\', '/');
  const Path inner = Path(name).lexically_normal();
  const bool leaves = inner.is_absolute() || name.find(':') != name.npos || inner.string().starts_with("..");
  return path.parent_path() / (leaves ? inner.filename() : inner);
}

Node parse(pugi::xml_document& xml, const std::string& text, const Path& path) {
  const pugi::xml_parse_result parsed = xml.load_string(text.c_str());
  if (!parsed) fail(path, "has damaged OME metadata: {}", parsed.description());
  return child(xml, "OME");
}

// From a companion file of XML alone, or from a TIFF.
std::string metadata_in(const InputFile& file) {
  const std::string extension = lower_case(file.path().extension());
  return extension == ".ome" || extension == ".xml" ? file.read_all(kLargestCompanion)
                                                    : read_directories(file).description;
}

// Finds the pages that TiffData refer to.
class Set {
 public:
  Set(const Directories& file, const Path& path, std::string uuid)
      : file_(file), path_(path), uuid_(std::move(uuid)) {}

  // The identifier goes before the name, which changes when a file is renamed.
  bool is_here(Node run) const {
    const Node uuid = child(run, "UUID");
    return !uuid || (uuid_.empty() ? path_of(uuid) == path_ : uuid_ == uuid.child_value());
  }

  const std::vector<Page>& pages_of(Node run, Layout& layout) const {
    if (is_here(run)) return file_.pages;
    const Node uuid = child(run, "UUID");
    if (!uuid.attribute("FileName")) fail(path_, "is part of an OME-TIFF set that does not name its files");
    const Path path = path_of(uuid);
    const auto [member, is_new] = layout.members.try_emplace(path);
    if (!is_new) return member->second;
    const InputFile input = open(path, "some planes are");
    Directories found = read_directories(input);
    if (found.description.find(uuid.child_value()) == std::string::npos && is_ome(found.description))
      fail(path_, "is part of an OME-TIFF set, but {} belongs to another", path.filename().string());
    for (Page& page : found.pages) page.file = path;
    layout.bytes_in_members += static_cast<double>(input.size());
    return member->second = std::move(found.pages);
  }

  InputFile open(const Path& path, std::string_view what) const {
    if (std::error_code absent; !is_regular_file(path, absent))
      fail(path_, "is part of an OME-TIFF set: {} in {}, which is missing", what, path.filename().string());
    return InputFile(path);
  }

 private:
  Path path_of(Node uuid) const {
    return beside(path_, uuid.attribute("FileName").as_string(path_.filename().c_str()));
  }

  const Directories& file_;
  const Path& path_;
  std::string uuid_;
};

// Without any, the pages hold the planes in order.
std::vector<Node> runs_of(Node pixels) {
  std::vector<Node> runs = children(pixels, "TiffData");
  if (runs.empty()) runs.emplace_back();
  return runs;
}

Axes outer_axes(Node pixels, const Page& page, const Path& path) {
  const std::string_view order = pixels.attribute("DimensionOrder").value();
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT"))) {
    fail(path, "has OME metadata without a valid DimensionOrder");
  }
  Axes axes;
  for (const char letter : {order[4], order[3], order[2]}) {
    Index length = pixels.attribute(fmt::format("Size{}", letter).c_str()).as_int(1);
    if (letter == 'C') length /= std::max<Index>(page.samples, 1);
    axes.add(letter, std::max<Index>(length, 1));
  }
  return axes;
}

void map_planes(Node pixels, const Axes& outer, const Set& set, const Path& path, Layout& layout) {
  const std::vector<Node> runs = runs_of(pixels);
  std::map<const Page*, Index> files;
  for (const Node run : runs) {
    const std::vector<Page>& pages = set.pages_of(run, layout);
    files[pages.data()] = std::ssize(pages);
  }
  Index held = 0;
  for (const auto& [first, count] : files) held += count;
  if (outer.count() > static_cast<double>(held)) {
    fail(path, "is truncated: it holds {} of the {:.0f} planes that it describes", held, outer.count());
  }
  std::vector<const Page*>& planes = layout.planes;
  planes.resize(static_cast<std::size_t>(outer.count()));
  for (const Node run : runs) {
    const std::vector<Page>& pages = set.pages_of(run, layout);
    Index plane = 0;
    for (const char letter : outer.letters) {
      const Index first = run.attribute(fmt::format("First{}", letter).c_str()).as_uint();
      if (first >= outer.length(letter)) fail(path, "has OME metadata for a plane outside the image");
      plane = plane * outer.length(letter) + first;
    }
    Index page = run.attribute("IFD").as_uint();
    const pugi::xml_attribute stated = run.attribute(run.attribute("NumPlanes") ? "NumPlanes" : "PlaneCount");
    Index count = stated.as_llong(run.attribute("IFD") ? 1 : std::ssize(pages));
    while (count > 0 && plane < std::ssize(planes) && page < std::ssize(pages)) {
      planes[plane++] = &pages[page++];
      --count;
    }
  }
  for (const Page* plane : planes) {
    if (plane == nullptr) fail(path, "lacks some of the {} planes that it describes", planes.size());
    if (!plane->stacks_with(*planes[0])) fail(path, "has planes of different sizes or types in one image");
  }
}

double physical_size(Node pixels, char letter) {
  const std::string name = fmt::format("PhysicalSize{}", letter);
  return pixels.attribute(name.c_str()).as_double() *
         micrometres_in(pixels.attribute((name + "Unit").c_str()).as_string("um")).value_or(0);
}

std::vector<std::string> channel_names(Node pixels, Index channels) {
  std::vector<std::string> names;
  for (const Node channel : children(pixels, "Channel"))
    names.emplace_back(channel.attribute("Name").value());
  if (std::ssize(names) != channels || std::ranges::count(names, "") == channels) return {};
  return names;
}

Layout image_layout(Node pixels, const Set& set, const Path& path) {
  Layout layout{.format = "OME-TIFF",
                .apply_greys = false,
                .size = {physical_size(pixels, 'Z'), physical_size(pixels, 'Y'), physical_size(pixels, 'X')}};
  const Node run = child(pixels, "TiffData");
  const std::vector<Page>& pages = set.pages_of(run, layout);
  const Page& key = pages[std::min<std::size_t>(run.attribute("IFD").as_uint(), pages.size() - 1)];
  const Axes outer = outer_axes(pixels, key, path);
  map_planes(pixels, outer, set, path, layout);
  set_axes(layout, outer);
  layout.channel_names = channel_names(pixels, layout.axes.length('C'));
  return layout;
}

std::string_view ome_type(PixelType type, const Path& path) {
  switch (type) {
    case PixelType::boolean: return "bit";
    case PixelType::float32: return "float";
    case PixelType::float64: return "double";
    case PixelType::int64:
    case PixelType::uint64: fail(path, "OME-TIFF cannot hold {} pixels: use plain TIFF", name_of(type));
    default: return name_of(type);
  }
}

}  // namespace

std::optional<Layout> ome_layout(const Directories& file, const InputFile& input) {
  if (!is_ome(file.description)) return std::nullopt;
  const Path& path = input.path();
  pugi::xml_document xml;
  Node root = parse(xml, file.description, path);
  const Set set(file, path, root.attribute("UUID").value());
  if (const Node link = child(root, "BinaryOnly")) {
    const Path other = beside(path, link.attribute("MetadataFile").value());
    // One page is an image without it.
    if (std::error_code absent; file.pages.size() == 1 && !exists(other, absent)) return std::nullopt;
    root = parse(xml, metadata_in(set.open(other, "its axes are")), other);
  }
  const std::vector<Node> images = children(root, "Image");
  if (images.empty()) return std::nullopt;
  // The files of a plate all describe every well.
  const auto own = std::ranges::find_if(images, [&](Node image) {
    return std::ranges::any_of(runs_of(child(image, "Pixels")), [&](Node run) { return set.is_here(run); });
  });
  Layout layout = image_layout(child(own == images.end() ? images[0] : *own, "Pixels"), set, path);
  const auto is_here = [](const Page* page) { return page->file.empty(); };
  if (std::ranges::count(file.pages, false, &Page::preview) > std::ranges::count_if(layout.planes, is_here))
    layout.other_images = std::max<Index>(1, std::ssize(images) - 1);
  return layout;
}

std::string ome_description(const Content& content, const Path& path) {
  const Axes& axes = content.axes;
  std::string order = "XY";
  const std::string outer = axes.letters.substr(0, axes.letters.find('Y'));
  order.append(outer.rbegin(), outer.rend());
  for (const char letter : {'C', 'Z', 'T'}) {
    if (order.find(letter) == std::string::npos) order += letter;
  }
  pugi::xml_document xml;
  Node root = xml.append_child("OME");
  root.append_attribute("xmlns") = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
  Node image = root.append_child("Image");
  image.append_attribute("ID") = "Image:0";
  Node pixels = image.append_child("Pixels");
  const auto set = [](Node node, const std::string& name, const auto& value) {
    node.append_attribute(name.c_str()) = fmt::format("{}", value).c_str();
  };
  set(pixels, "ID", "Pixels:0");
  set(pixels, "DimensionOrder", order);
  set(pixels, "Type", ome_type(content.type, path));
  const Index channels = axes.length('C') * axes.length('S');
  for (const char letter : order) {
    set(pixels, fmt::format("Size{}", letter), letter == 'C' ? channels : axes.length(letter));
  }
  const PixelSize size = in_micrometres(content.size);
  for (const auto& [letter, length] : {std::pair('X', size.x), {'Y', size.y}, {'Z', size.z}}) {
    if (length > 0 && !size.unit.empty()) set(pixels, fmt::format("PhysicalSize{}", letter), length);
  }
  for (Index i = 0; i < channels / content.samples(); ++i) {
    const Node channel = pixels.append_child("Channel");
    set(channel, "ID", fmt::format("Channel:0:{}", i));
    set(channel, "SamplesPerPixel", content.samples());
  }
  const Node data = pixels.append_child("TiffData");
  set(data, "IFD", 0);
  set(data, "PlaneCount", content.pages());
  std::ostringstream text;
  xml.save(text, "", pugi::format_raw);
  return text.str();
}

}  // namespace voxtide::io::tiff

voxtide::io::Path voxtide::io::first_of_ome_set(const Path& companion) {
  pugi::xml_document xml;
  tiff::Node node = tiff::parse(xml, InputFile(companion).read_all(tiff::kLargestCompanion), companion);
  for (const char* name : {"Image", "Pixels", "TiffData", "UUID"}) node = tiff::child(node, name);
  if (!node.attribute("FileName")) fail(companion, "is OME metadata that name no TIFF file");
  return tiff::beside(companion, node.attribute("FileName").value());
}
