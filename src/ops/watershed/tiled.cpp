#include "ops/tiled.hpp"

#include "cpu/pace.hpp"
#include "ops/watershed/stages.hpp"
#include "tiles/regions.hpp"

namespace voxtide {
namespace {

using namespace tiles;

// The checked and staged arguments, with markers that are labels.
struct Inputs {
  Source image;
  Source markers;
  std::optional<Source> mask;
  int connectivity;
  bool lines;

  Seeds seeds_in(const Box& box, const Context& worker) const {
    if (!mask) return {Pixels(markers, box), std::nullopt, worker};
    return {Pixels(markers, box), Pixels(*mask, box).view(), worker};
  }
};

Source labelled_minima(const Plan& plan, const Source& image, const std::optional<Source>& mask,
                       int connectivity, const Context& context) {
  Store minima(context);
  h_minima(image, minima, 0, {connectivity}, context.part(0, 0.6));
  const auto find = [&, pixels = minima.source()](const Box& window, const Context& worker) {
    Candidates found{read_bits("image", pixels, window, worker)};
    if (mask) found.mask.intersect(read_bits("mask", *mask, window, worker));
    return found;
  };
  Store labels(context);
  label_regions(plan, find, connectivity, labels, context.part(0.6, 1));
  return labels.source();
}

Source labelled_markers(const Source& markers, const Context& context) {
  if (markers.type() != PixelType::boolean) return staged(markers, context);
  Store labels(context);
  label(markers, labels, {}, context);
  return labels.source();
}

// The box around a tile and the regions of the mask that enter it, unless one of them leaves the window.
std::optional<Box> box_of_regions(const Box& tile, const Box& window, const Box& image,
                                  const Components& regions) {
  std::vector<std::uint8_t> enters(regions.count() + 1);
  Box around = tile;
  const auto for_each_run = [&](const Box& rows, const auto& body) {
    for (Index z = rows.begin[0]; z < rows.end[0]; ++z) {
      for (Index y = rows.begin[1]; y < rows.end[1]; ++y) {
        regions.for_each_run(
            (z - window.begin[0]) * window.length(1) + y - window.begin[1],
            [&](Index run, Index begin, Index end) {
              body(enters[regions.component_of(run)],
                   Box{{z, y, window.begin[2] + begin}, {z + 1, y + 1, window.begin[2] + end}});
            });
      }
    }
  };
  for_each_run(tile, [&](std::uint8_t& flag, const Box& run) {
    flag |= run.end[2] > tile.begin[2] && run.begin[2] < tile.end[2] ? 1 : 0;
  });
  for_each_run(window, [&](std::uint8_t flag, const Box& run) {
    for (int axis = 0; flag != 0 && axis < 3; ++axis) {
      around.begin[axis] = std::min(around.begin[axis], run.begin[axis]);
      around.end[axis] = std::max(around.end[axis], run.end[axis]);
    }
  });
  const Box needed = grown(around, 1, image);
  return overlap(needed, window).size() == needed.size() ? std::optional(needed) : std::nullopt;
}

std::vector<Index> flagged(const std::vector<std::uint8_t>& flags) {
  std::vector<Index> tiles;
  for (Index tile = 0; tile < std::ssize(flags); ++tile) {
    if (flags[tile] != 0) tiles.push_back(tile);
  }
  return tiles;
}

Index look_ahead(const Grid& grid) {
  return std::max<Index>(1, std::ranges::max(lengths_of(grid.box(0))) / 8);
}

// Regions of the mask flood apart, so most tiles need only a little of their surroundings. Gives the others.
std::vector<Index> flood_small_regions(const Plan& plan, const Inputs& in, Sink& out,
                                       const Context& context) {
  const Grid& grid = plan.grid;
  std::vector<std::uint8_t> is_left(grid.size());
  const auto visit = [&](Index tile, const Context& worker) {
    const Box window = grid.window(tile, look_ahead(grid));
    const std::optional<Box> box =
        box_of_regions(grid.box(tile), window, grid.whole(),
                       {read_bits("mask", *in.mask, window, worker), in.connectivity, worker});
    is_left[tile] = box ? 0 : 1;
    if (!box) return;
    write(out,
          watershed(Pixels(in.image, *box),
                    {Pixels(in.markers, *box), Pixels(*in.mask, *box), in.connectivity, in.lines}, worker),
          *box, grid.box(tile));
  };
  for_each_tile(plan, visit, context);
  return flagged(is_left);
}

// A region that leaves these tiles enters one that was flooded, and so ends within that one's window.
std::vector<Index> with_surroundings(const Grid& grid, const std::vector<Index>& tiles, Pace pace) {
  if (std::ssize(tiles) == grid.size()) return tiles;
  std::vector<std::uint8_t> is_near(grid.size());
  for (const Index tile : tiles) {
    for (const Index next : grid.tiles_in(grid.window(tile, 1))) {
      pace(32);
      for (const Index other : grid.tiles_in(grid.window(next, look_ahead(grid)))) is_near[other] = 1;
    }
  }
  return flagged(is_near);
}

void flood_in_waves(const Plan& plan, const Inputs& in, const std::vector<Index>& wanted, Sink& out,
                    const Context& context) {
  const Grid& grid = plan.grid;
  const std::vector<Index> active = with_surroundings(grid, wanted, Pace(context));
  const Watershed stages(grid, in.connectivity);
  const auto spread = [&](const WaveRule& rule, PixelType type, PixelType guide_type, const auto& start,
                          const Context& part) {
    Store values(type, grid.shape(), context);
    Store guide(guide_type, grid.shape(), context);
    const auto save = [&](Index tile, const Context& worker) {
      const Box box = grid.box(tile);
      const Start found = start(tile, in.seeds_in(box, worker), worker);
      write(values, found.values, box, box);
      write(guide, found.guide, box, box);
    };
    for_each_tile(plan, active, save, part.part(0, 0.3));
    Wave wave{rule, guide.source()};
    for (const Index tile : active) wave.first.push_back({tile, INFINITY});
    run_until_stable(plan, wave, values, part.part(0.3, 1));
    return values.source();
  };
  const PixelType level_type = Watershed::level_type(in.image.type());
  const Source levels = spread(
      stages.rule_of_levels(), level_type, level_type,
      [&](Index tile, const Seeds& seeds, const Context& worker) {
        return Watershed::start_levels(Pixels(in.image, grid.box(tile)), seeds, worker);
      },
      context.part(0, 0.3));
  const Source steps = spread(
      stages.rule_of_steps(), PixelType::uint32, stages.link_type(),
      [&](Index tile, const Seeds& seeds, const Context&) {
        return stages.start_steps(tile, read(levels, grid.window(tile, 1)), seeds);
      },
      context.part(0.3, 0.6));
  const Source keys = spread(
      stages.rule_of_labels(), PixelType::uint32, stages.link_type(),
      [&](Index tile, const Seeds& seeds, const Context&) {
        return stages.start_labels(tile, read(levels, grid.window(tile, 1)),
                                   read(steps, grid.window(tile, 1)), seeds);
      },
      context.part(0.6, 0.9));
  const auto finish = [&](Index tile, const Context& worker) {
    const Box window = grid.window(tile, 1);
    write(out, stages.labels_of(read(keys, window), in.lines, worker), window, grid.box(tile));
  };
  for_each_tile(plan, wanted, finish, context.part(0.9, 1));
}

}  // namespace

void watershed(const Source& image, Sink& out, const WatershedSources& options, const Context& context) {
  if (options.markers)
    require_same_shape("markers", outline_of(*options.markers), "image", outline_of(image));
  if (options.mask) require_same_shape("mask", outline_of(*options.mask), "image", outline_of(image));
  const Index bytes = 3 * size_of(image.type()) + (image.rank() == 3 ? 20 : 14);
  if (!are_needed(image, {bytes}, context)) {
    std::optional<Pixels> markers;
    std::optional<Pixels> mask;
    WatershedOptions whole{.connectivity = options.connectivity, .lines = options.lines};
    if (options.markers) whole.markers = markers.emplace(*options.markers).view();
    if (options.mask) whole.mask = mask.emplace(*options.mask).view();
    return out.take(watershed(Pixels(image), whole, in_one_piece(context)), context);
  }
  const int connectivity = checked_connectivity(options.connectivity, image.rank());
  const Plan plan(image.shape(), {2 * bytes}, context);
  const Source relief = grey_source("image", image, context.part(0, 0.05));
  const std::optional<Source> mask =
      options.mask ? std::optional(staged(*options.mask, context.part(0.05, 0.1))) : std::nullopt;
  const Inputs in{relief,
                  options.markers ? labelled_markers(*options.markers, context.part(0.1, 0.2))
                                  : labelled_minima(plan, relief, mask, connectivity, context.part(0.1, 0.2)),
                  mask, connectivity, options.lines};
  out.start(PixelType::uint32, image.shape());
  const double middle = mask ? 0.6 : 0.2;
  const std::vector<Index> left = mask ? flood_small_regions(plan, in, out, context.part(0.2, middle))
                                       : plan.grid.tiles_in(plan.grid.whole());
  if (!left.empty()) flood_in_waves(plan, in, left, out, context.part(middle, 1));
}

}  // namespace voxtide
