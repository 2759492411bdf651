#include "operation.hpp"
#include "voxtide/labels.hpp"

namespace voxtide::cli {
namespace {

void add_reconstructions(Commands& commands) {
  Operation grow(commands, "reconstruct", "Grow a marker under a mask until nothing changes",
                 "marker.tif --mask mask.tif -o out.tif", {"MARKER"});
  const auto mask = grow.image_option("--mask", "The image that limits the growth", true);
  const auto method = grow->choice("method", ReconstructOptions().method);
  grow.saves([mask, method, &connectivity = grow.connectivity()](const Input& in) {
    return reconstruct(in.image(), mask(in.context).value(), {method(), connectivity}, in.context);
  });

  Operation fill(commands, "fill-holes", "Fill the holes of a mask, or the dips of a grey image",
                 "mask.tif -o filled.tif");
  const auto& per_slice = fill->option<bool>("--per-slice", "Fill each plane of a volume alone");
  const auto& max_size =
      fill->option<std::optional<Index>>("--max-size", "Leave holes of more pixels than this");
  fill.saves([&, &connectivity = fill.connectivity(FillHolesOptions().connectivity)](const Input& in) {
    return fill_holes(in.image(), {connectivity, per_slice, max_size}, in.context);
  });
}

void add_extrema(Commands& commands) {
  for (const auto& [word, what, extrema] :
       {std::tuple("maxima", "peaks", &h_maxima), std::tuple("minima", "dips", &h_minima)}) {
    Operation deep(commands, fmt::format("h-{}", word),
                   fmt::format("Mark the {} that stand out by more than h", what),
                   "field.tif --h 20 -o marks.tif");
    const auto& h = deep->required<double>("--h", "In grey levels");
    deep.saves([&h, find = extrema, &connectivity = deep.connectivity()](const Input& in) {
      return find(in.image(), h, {connectivity}, in.context);
    });

    Operation all(commands, fmt::format("regional-{}", word), fmt::format("Mark all {}", what),
                  "field.tif -o marks.tif");
    all.saves([find = extrema, &connectivity = all.connectivity()](const Input& in) {
      return find(in.image(), 0, {connectivity}, in.context);
    });
  }
}

void add_distances(Commands& commands) {
  Operation map(commands, "distance", "Measure the distance from each nonzero pixel to the nearest zero",
                "mask.tif -o distance.tif");
  const auto metric = map->choice("metric", DistanceOptions().metric);
  const auto& border = map->option<bool>("--border", "Count the outside as zero");
  map.takes_spacing();
  map.saves([metric, &border](const Input& in) {
    return distance(in.image(), {in.file.spacing, metric(), border}, in.context);
  });
}

void add_labels(Commands& commands) {
  Operation number(commands, "label", "Number the connected regions of a mask", "mask.tif -o labels.tif");
  number.saves([&connectivity = number.connectivity()](const Input& in) {
    return label(in.image(), {connectivity}, in.context);
  });

  Operation(commands, "clear-border", "Remove the objects that touch the border", "labels.tif -o inner.tif")
      .saves([](const Input& in) { return clear_border(in.image(), in.context); });

  Operation flood(commands, "watershed", "Flood an image from markers",
                  "relief.tif --markers seeds.tif --mask mask.tif -o labels.tif");
  const auto markers = flood.image_option("--markers", "A label image; the default is the regional minima");
  const auto mask = flood.image_option("--mask", "Flood only its nonzero pixels");
  const auto& lines = flood->option<bool>("--lines", "Leave a line of zeros between regions");
  flood.saves([markers, mask, &lines,
               &connectivity = flood.connectivity(WatershedOptions().connectivity)](const Input& in) {
    return watershed(in.image(),
                     {view_of(markers(in.context)), view_of(mask(in.context)), connectivity, lines},
                     in.context);
  });
}

}  // namespace

void add_wavefront_commands(Commands& commands) {
  add_reconstructions(commands);
  add_extrema(commands);
  add_distances(commands);
  add_labels(commands);
}

}  // namespace voxtide::cli
