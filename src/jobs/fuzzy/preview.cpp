#include "jobs/fuzzy/preview.hpp"

#include <cmath>
#include <cstring>

#include "core/checks.hpp"
#include "core/quantile.hpp"
#include "jobs/common/colours.hpp"
#include "voxtide/convert.hpp"

namespace voxtide::fuzzy_job {
namespace {

using Position = std::array<Index, 3>;

constexpr double kLongestSide = 768;
constexpr Index kGap = 8;
constexpr Index kSeedRadius = 4;
// In slices.
constexpr Index kSeedReach = 1;

Colour colour_of(std::uint32_t object) {
  static const std::vector<Colour> colours = distinct_colours(kMostFuzzyObjects);
  return colours[object - 1];
}

Position busiest_seed(const std::vector<Seed>& seeds, const Extent& extent) {
  std::array<std::vector<Index>, 3> counts;
  for (int axis = 0; axis < 3; ++axis) {
    counts[axis].resize(extent.lengths()[axis]);
    for (const Seed& seed : seeds) ++counts[axis][seed.position[axis]];
  }
  const auto company = [&](const Seed& seed) {
    return counts[0][seed.position[0]] + counts[1][seed.position[1]] + counts[2][seed.position[2]];
  };
  return std::ranges::max(seeds, {}, company).position;
}

// The slice at `index` along the axis `normal`, and where it goes in the picture.
struct Panel {
  int normal;
  int down;
  int across;
  Index top;
  Index left;
  Index index;
  std::vector<double> greys;
  Image labels;
};

Image slice_of(const ImageView& image, const Panel& panel, PixelType type) {
  const ImageView plane = image.rank() == 2 ? image : image.slice(panel.normal, panel.index);
  return convert(panel.down < panel.across ? plane : plane.move_axis(0, 1), type, {.threads = 1});
}

class Preview {
 public:
  Preview(const Extent& extent, const PerAxis& spacing, int rank) : lengths_(extent.lengths()) {
    double longest = 0;
    for (int k = 3 - rank; k < 3; ++k)
      longest = std::max(longest, static_cast<double>(lengths_[k]) * spacing[k]);
    for (int k = 0; k < 3; ++k)
      sides_[k] =
          std::max(1L, std::lround(static_cast<double>(lengths_[k]) * spacing[k] / longest * kLongestSide));
    const Index beside = rank == 3 ? kGap + sides_[0] : 0;
    picture_ = Image::zeros(PixelType::uint8, {sides_[1] + beside, sides_[2] + beside, 3});
  }

  Index side(int axis) const { return sides_[axis]; }

  // The commonest object is left to the outlines of its neighbours, whose colours it would blur.
  void draw_slice(const Panel& panel, double black, double white, Index commonest) {
    const std::span<const std::uint8_t> labels = panel.labels.pixels<std::uint8_t>();
    const auto source = [&](Index y, Index x) {
      const auto index = [&](Index at, int axis) {
        return (2 * std::clamp<Index>(at, 0, sides_[axis] - 1) + 1) * lengths_[axis] / (2 * sides_[axis]);
      };
      return index(y, panel.down) * lengths_[panel.across] + index(x, panel.across);
    };
    for (Index y = 0; y < sides_[panel.down]; ++y) {
      for (Index x = 0; x < sides_[panel.across]; ++x) {
        const std::uint8_t label = labels[source(y, x)];
        const auto borders = [&](Index at) {
          return labels[at] != label && (label != commonest || labels[at] == 0);
        };
        const bool inner = std::ranges::none_of(
            std::array{source(y - 1, x), source(y + 1, x), source(y, x - 1), source(y, x + 1)}, borders);
        const double shade = white > black ? (panel.greys[source(y, x)] - black) / (white - black) : 0.5;
        const auto grey = static_cast<std::uint8_t>(255 * std::clamp(shade, 0.0, 1.0));
        paint(panel, y, x, inner || label == 0 ? Colour{grey, grey, grey} : colour_of(label));
      }
    }
  }

  // All the dark rims come first, so that seeds painted as a stroke show as one.
  void draw_seeds(const Panel& panel, const std::vector<Seed>& seeds) {
    for (const Index radius : {kSeedRadius + 1, kSeedRadius}) {
      for (const Seed& seed : seeds) {
        if (std::abs(seed.position[panel.normal] - panel.index) > kSeedReach) continue;
        const auto centre = [&](int axis) {
          return (2 * seed.position[axis] + 1) * sides_[axis] / (2 * lengths_[axis]);
        };
        draw_disc(panel, centre(panel.down), centre(panel.across), radius,
                  radius == kSeedRadius ? colour_of(seed.object) : Colour{});
      }
    }
  }

  Image finish() && { return std::move(picture_); }

 private:
  void draw_disc(const Panel& panel, Index y, Index x, Index radius, const Colour& colour) {
    for (Index dy = -radius; dy <= radius; ++dy) {
      for (Index dx = -radius; dx <= radius; ++dx) {
        if (dy * dy + dx * dx <= radius * (radius + 1)) paint(panel, y + dy, x + dx, colour);
      }
    }
  }

  void paint(const Panel& panel, Index y, Index x, const Colour& colour) {
    if (y < 0 || x < 0 || y >= sides_[panel.down] || x >= sides_[panel.across]) return;
    const Index pixel = (panel.top + y) * picture_.shape()[1] + panel.left + x;
    std::memcpy(static_cast<Colour*>(picture_.data()) + pixel, colour.data(), sizeof(colour));
  }

  Position lengths_;
  Position sides_{};
  Image picture_;
};

}  // namespace

Image draw_preview(const std::vector<ImageView>& channels, const Image& labels,
                   const std::vector<Seed>& seeds, const Spacing& spacing) {
  const Extent extent = Extent::of(labels.shape());
  Preview preview(extent, checked_spacing(spacing, labels.rank()), labels.rank());
  std::array<Panel, 3> all{{{.normal = 0, .down = 1, .across = 2},
                            {.normal = 1, .down = 0, .across = 2, .top = preview.side(1) + kGap},
                            {.normal = 2, .down = 1, .across = 0, .left = preview.side(2) + kGap}}};
  const std::span<Panel> panels = std::span(all).first(labels.rank() == 3 ? 3 : 1);
  const Position centre = busiest_seed(seeds, extent);
  std::vector<double> shown;
  std::array<Index, kMostFuzzyObjects + 1> areas{};
  for (Panel& panel : panels) {
    panel.index = centre[panel.normal];
    panel.labels = slice_of(labels, panel, PixelType::uint8);
    for (const std::uint8_t label : panel.labels.pixels<std::uint8_t>()) ++areas[label];
    panel.greys.resize(panel.labels.size());
    for (const ImageView& channel : channels) {
      const Image values = slice_of(channel, panel, PixelType::float64);
      std::ranges::transform(panel.greys, values.pixels<double>(), panel.greys.begin(), std::plus());
    }
    shown.insert(shown.end(), panel.greys.begin(), panel.greys.end());
  }
  const double black = quantile<double>(shown, 0.002);
  const double white = quantile<double>(shown, 0.998);
  for (const Panel& panel : panels) {
    preview.draw_slice(panel, black, white, std::ranges::max_element(areas) - areas.begin());
    preview.draw_seeds(panel, seeds);
  }
  return std::move(preview).finish();
}

}  // namespace voxtide::fuzzy_job
