#include "jobs/score/objects.hpp"

#include <algorithm>

#include "ops/inputs.hpp"
#include "voxtide/labels.hpp"

namespace voxtide {
namespace {

// Painters use a colour again for objects that do not touch, so each region gets a number of its own.
void number_regions(Image& colours) {
  const std::span<std::uint32_t> values = colours.pixels<std::uint32_t>();
  const Extent extent = Extent::of(colours.shape());
  const std::array<Index, 3> strides{extent.ny * extent.nx, extent.nx, 1};
  std::vector<bool> is_numbered(values.size());
  std::vector<Index> waiting;
  std::uint32_t regions = 0;
  for (Index start = 0; start < extent.size(); ++start) {
    const std::uint32_t colour = values[start];
    if (colour == 0 || is_numbered[start]) continue;
    ++regions;
    const auto reach = [&](Index i) {
      if (is_numbered[i] || values[i] != colour) return;
      is_numbered[i] = true;
      values[i] = regions;
      waiting.push_back(i);
    };
    for (reach(start); !waiting.empty();) {
      const Index i = waiting.back();
      waiting.pop_back();
      for (int axis = 0; axis < 3; ++axis) {
        const Index place = i / strides[axis] % extent.lengths()[axis];
        if (place > 0) reach(i - strides[axis]);
        if (place + 1 < extent.lengths()[axis]) reach(i + strides[axis]);
      }
    }
  }
}

Dense objects_of_colours(std::string_view name, const ImageView& picture, const Context& context) {
  if (picture.type() != PixelType::uint8)
    reject_image("{} has colours of more than 8 bits; save it as grey labels", name);
  const Dense samples = placed(name, picture, context);
  Image colours(PixelType::uint32, {picture.shape().begin(), picture.shape().end() - 1});
  require_spatial(name, colours);
  bool is_grey = true;
  const auto* rgb = samples.data<std::uint8_t>();
  for (std::uint32_t& colour : colours.pixels<std::uint32_t>()) {
    colour = rgb[0] << 16 | rgb[1] << 8 | rgb[2];
    is_grey = is_grey && rgb[0] == rgb[1] && rgb[1] == rgb[2];
    rgb += picture.shape().back();
  }
  if (is_grey) return Dense(std::move(colours));
  if (std::ranges::count(colours.pixels<std::uint32_t>(), 0U) == 0)
    reject_image("{} is a colour picture without black, which must be its background", name);
  number_regions(colours);
  return Dense(std::move(colours));
}

bool is_mask(const Dense& labels) {
  const std::span values(labels.data<std::uint32_t>(), labels.view().size());
  const auto first = std::ranges::find_if(values, std::identity());
  return std::all_of(first, values.end(), [&](std::uint32_t value) { return value == 0 || value == *first; });
}

}  // namespace

Dense objects_of(std::string_view name, const ImageView& image, bool is_colour, const Context& context) {
  if (!is_colour) require_spatial(name, image);
  Dense labels = is_colour ? objects_of_colours(name, image, context) : label_input(name, image, context);
  return is_mask(labels) ? Dense(label(labels, {1}, context)) : std::move(labels);
}

}  // namespace voxtide
