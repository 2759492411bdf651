// OME-TIFF's description is XML: each Image has Pixels, whose TiffData say which page holds which plane.
#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "io/tiff/layout.hpp"

namespace voxtide::io::tiff {
namespace {

using Node = pugi::xml_node;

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

// The name of another file that holds some of these pixels, if any does.
std::optional<std::string> other_file(Node pixels, std::string_view own_uuid, const Path& path) {
  for (const Node data : children(pixels, "TiffData")) {
    const Node uuid = child(data, "UUID");
    const std::string name = uuid.attribute("FileName").as_string(path.filename().c_str());
    // The identifier goes before the name, which changes when a file is renamed.
    if (uuid && (own_uuid.empty() ? name != path.filename() : own_uuid != uuid.child_value())) return name;
  }
  return std::nullopt;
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

std::vector<const Page*> map_planes(Node pixels, const Axes& outer, const Directories& file,
                                    const Path& path) {
  const Index pages = std::ssize(file.pages);
  if (outer.count() > static_cast<double>(pages)) {
    fail(path, "is truncated: it holds {} of the {:.0f} planes that it describes", pages, outer.count());
  }
  std::vector<const Page*> planes(static_cast<std::size_t>(outer.count()));
  std::vector<Node> runs = children(pixels, "TiffData");
  if (runs.empty()) runs.emplace_back();
  for (const Node run : runs) {
    Index plane = 0;
    for (const char letter : outer.letters) {
      const Index first = run.attribute(fmt::format("First{}", letter).c_str()).as_uint();
      if (first >= outer.length(letter)) fail(path, "has OME metadata for a plane outside the image");
      plane = plane * outer.length(letter) + first;
    }
    Index page = run.attribute("IFD").as_uint();
    const pugi::xml_attribute stated = run.attribute(run.attribute("NumPlanes") ? "NumPlanes" : "PlaneCount");
    Index count = stated.as_llong(run.attribute("IFD") ? 1 : pages);
    while (count > 0 && plane < std::ssize(planes) && page < pages) {
      planes[plane++] = &file.pages[page++];
      --count;
    }
  }
  for (const Page* plane : planes) {
    if (plane == nullptr) fail(path, "lacks some of the {} planes that it describes", planes.size());
    if (!plane->stacks_with(*planes[0])) fail(path, "has planes of different sizes or types in one image");
  }
  return planes;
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

Layout image_layout(Node pixels, const Directories& file, const Path& path) {
  const std::size_t first = child(pixels, "TiffData").attribute("IFD").as_uint();
  const Page& key = file.pages[std::min(first, file.pages.size() - 1)];
  const Axes outer = outer_axes(pixels, key, path);
  Layout layout{.format = "OME-TIFF",
                .planes = map_planes(pixels, outer, file, path),
                .apply_greys = false,
                .size = {physical_size(pixels, 'Z'), physical_size(pixels, 'Y'), physical_size(pixels, 'X')}};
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
  const std::string& text = file.description;
  if (!text.starts_with('<') || (text.find("<OME") == text.npos && text.find(":OME") == text.npos)) {
    return std::nullopt;
  }
  pugi::xml_document xml;
  const pugi::xml_parse_result parsed = xml.load_string(text.c_str());
  if (!parsed) fail(input.path(), "has damaged OME metadata: {}", parsed.description());
  const Node root = child(xml, "OME");
  const std::vector<Node> images = children(root, "Image");
  if (const Node link = child(root, "BinaryOnly"); link && file.pages.size() > 1) {
    fail(input.path(), "is part of an OME-TIFF set, which is not supported: its axes are in {}",
         link.attribute("MetadataFile").value());
  }
  std::optional<std::string> elsewhere;
  for (const Node image : images) {
    const Node pixels = child(image, "Pixels");
    elsewhere = other_file(pixels, root.attribute("UUID").value(), input.path());
    if (elsewhere) continue;
    Layout layout = image_layout(pixels, file, input.path());
    const bool more_pages = std::ranges::count(file.pages, false, &Page::preview) > std::ssize(layout.planes);
    if (more_pages) layout.other_images = std::max<Index>(1, std::ssize(images) - 1);
    return layout;
  }
  if (!elsewhere) return std::nullopt;
  fail(input.path(), "is part of an OME-TIFF set, which is not supported: some planes are in {}", *elsewhere);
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
