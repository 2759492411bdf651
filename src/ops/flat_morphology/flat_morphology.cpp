#include "ops/flat_morphology/small.hpp"
#include "ops/tiled.hpp"
#include "voxtide/filters.hpp"

namespace voxtide {
namespace {

// Offsets longer than the image meet no pixel, so they are left out.
Index reach_within(double radius, Index length) {
  return static_cast<Index>(std::min(radius, static_cast<double>(length - 1)));
}

Sections ball_sections(const PerAxis& radius, const Extent& extent) {
  const double largest = *std::max_element(radius.begin(), radius.end());
  const auto square = [&](Index offset, int axis) {
    const double scaled = offset == 0 ? 0 : static_cast<double>(offset) * (largest / radius[axis]);
    return scaled * scaled;
  };
  // The allowance keeps the pixels that lie exactly on an ellipsoid.
  const double limit = largest * largest * (1 + 1e-14);
  Sections sections;
  for (Index dz = 0; dz <= reach_within(radius[0], extent.nz); ++dz) {
    std::vector<Index>& half_widths = sections.emplace_back();
    Index dx = reach_within(radius[2], extent.nx);
    for (Index dy = 0; dy <= reach_within(radius[1], extent.ny); ++dy) {
      while (dx >= 0 && square(dz, 0) + square(dy, 1) + square(dx, 2) > limit) --dx;
      if (dx >= 0) half_widths.push_back(dx);
    }
  }
  return sections;
}

PerAxis checked_radius(const ImageView& image, const std::vector<double>& radii) {
  require_grey("image", image);
  for (const double value : radii) require_non_negative("radius", value);
  return per_axis("radius", radii, image.rank(), 0);
}

Image apply_sections(const Dense& image, const Extent& extent, const Sections& sections, Polarity polarity,
                     const Context& context) {
  const auto route = !context.is_cpu()                  ? filter_on_gpu
                     : is_small(sections, image.type()) ? filter_directly
                                                        : filter_on_cpu;
  return route(image, extent, sections, polarity, context);
}

Image filter(const ImageView& image, const PerAxis& radius, Footprint shape, Polarity polarity,
             const Context& context) {
  return dispatch(context, {image.device()}, [&] {
    const Dense source = grey_input("image", image, context);
    const Extent& extent = source.extent();
    if (image.size() == 0) return new_image(image.type(), image.shape(), context);
    if (shape == Footprint::ball)
      return apply_sections(source, extent, ball_sections(radius, extent), polarity, context);

    const Index depth = reach_within(radius[0], extent.nz);
    const std::vector<Index> plane(reach_within(radius[1], extent.ny) + 1,
                                   reach_within(radius[2], extent.nx));
    Image planes = apply_sections(source, extent, {plane}, polarity, context.part(0, depth == 0 ? 1 : 0.6));
    if (depth == 0) return planes;
    return apply_sections(Dense(std::move(planes)), extent.along(0), {std::vector<Index>(depth + 1)},
                          polarity, context.part(0.6, 1));
  });
}

void filter(const Source& image, Sink& out, const std::vector<double>& radii, Footprint shape,
            Polarity polarity, const Context& context) {
  const PerAxis radius = checked_radius(tiles::outline_of(image), radii);
  const tiles::Triple lengths = Extent::of(image.shape()).lengths();
  tiles::Work work{4 * size_of(image.type())};
  for (int axis = 0; axis < 3; ++axis) work.halo[axis] = reach_within(radius[axis], lengths[axis]);
  const auto apply = [&](const ImageView& pixels, const Context& where) {
    return filter(pixels, radius, shape, polarity, where);
  };
  tiles::map_windows(image, out, image.type(), work, apply, context);
}

}  // namespace

void erode(const Source& image, Sink& out, const std::vector<double>& radius, const FootprintOptions& options,
           const Context& context) {
  filter(image, out, radius, options.shape, Polarity::dark, context);
}

void dilate(const Source& image, Sink& out, const std::vector<double>& radius,
            const FootprintOptions& options, const Context& context) {
  filter(image, out, radius, options.shape, Polarity::bright, context);
}

Image erode(const ImageView& image, const std::vector<double>& radius, const FootprintOptions& options,
            const Context& context) {
  return tiles::gathered([&](Sink& out) { erode(Source(image), out, radius, options, context); });
}

Image dilate(const ImageView& image, const std::vector<double>& radius, const FootprintOptions& options,
             const Context& context) {
  return tiles::gathered([&](Sink& out) { dilate(Source(image), out, radius, options, context); });
}

}  // namespace voxtide
