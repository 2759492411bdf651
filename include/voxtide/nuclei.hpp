#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"
#include "voxtide/table.hpp"

namespace voxtide {

/// Whatever has no value is chosen from the image. Lengths and sizes are in pixels, along the finest axis
/// where the spacing is uneven. `nuclei_parameters` explains each, and docs/nuclei.md the two pipelines.
struct NucleiOptions {
  std::optional<double> diameter;
  std::optional<double> ball_radius;
  /// Giving this selects the published pipeline.
  std::optional<double> lower;
  std::optional<double> upper;
  std::optional<double> smoothing;
  std::optional<double> peak_fraction;
  std::optional<double> floor;
  std::optional<double> max_hole_size;
  std::optional<double> opening_radius;
  std::optional<double> valley_weight;
  std::optional<double> distance_smoothing;
  std::optional<double> split_depth;
  std::optional<double> min_size;
  std::optional<double> min_border_size;
  std::optional<double> max_size;
  bool exclude_border = false;
  /// Which channel of a file, or which colour of an RGB(A) array, counted from 0.
  std::optional<Index> channel;
  /// Sets the unit of the table, and the shape of every footprint.
  Spacing spacing;

  bool operator==(const NucleiOptions&) const = default;
};

/// One numeric option, as the command line, Python and recipes offer it.
struct NucleiParameter {
  std::string_view name;
  std::optional<double> NucleiOptions::*member;
  double least;
  double most;
  std::string_view help;
};
std::span<const NucleiParameter> nuclei_parameters();

/// Throws InvalidArgument, naming the option, if the options make no sense for any image.
void validate(const NucleiOptions& options);

struct Nuclei {
  /// uint32, numbered from 1 without gaps.
  Image labels;
  /// The columns of `measure`, with intensities from the raw pixels.
  Table table;
  /// The options with every choice filled in. They give this result again.
  NucleiOptions parameters;
};

/// Finds and measures bright nuclei on a dark background, in 2-D or 3-D. An array whose last axis is 3 or 4
/// long is taken for a colour picture, unless the spacing has three values.
Nuclei nuclei(const ImageView& image, const NucleiOptions& options = {}, const Context& context = {});

/// The diameter that `nuclei` would choose, without segmenting the image. No value for a field without
/// nuclei, unless the options give one.
std::optional<double> nuclei_diameter(const ImageView& image, const NucleiOptions& options = {},
                                      const Context& context = {});

}  // namespace voxtide
