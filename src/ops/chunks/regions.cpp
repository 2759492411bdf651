#include "ops/chunks/notes.hpp"
#include "ops/extrema/extrema.hpp"
#include "ops/fill_holes/steps.hpp"
#include "ops/reconstruct/tiled.hpp"

namespace voxtide {
namespace {

using namespace tiles;
using Regions = Chunks::Regions;

BitImage window_of(const Grid& grid, Index chunk, const Chunks::Mask& mask, const Context& context) {
  const Box window = shared_window(grid, chunk);
  BitImage bits = bits_of(mask.bits, grid.box(chunk), window);
  std::size_t next = 0;
  for (const Index other : grid.tiles_in(window)) {
    if (other == chunk) continue;
    const Box part = overlap(window, grid.box(other));
    const ImageView& rim = mask.rims.at(next++);
    require_box(rim, part, grid.rank());
    const BitImage found = mask_input("mask", rim, on_cpu(context));
    for (Index row = 0; row < found.extent().rows(); ++row) {
      const Index z = part.begin[0] + row / part.length(1);
      const Index y = part.begin[1] + row % part.length(1);
      found.for_each_run(row, [&](Index begin, Index end) {
        set_bits(bits, window, {{z, y, part.begin[2] + begin}, {z + 1, y + 1, part.begin[2] + end}});
      });
    }
  }
  return bits;
}

TileRegions regions_of(const Grid& grid, Index chunk, const Chunks::RegionTask& task,
                       const std::vector<Chunks::Mask>& masks, const Context& context) {
  const int connectivity = checked_connectivity(task.connectivity, grid.rank());
  const auto bits = [&](std::size_t which) { return window_of(grid, chunk, masks.at(which), context); };
  const auto find = [&]() -> Candidates {
    switch (task.kind) {
      case Regions::labels: return {bits(0)};
      case Regions::holes:
        return filling::background_of(grid.whole(), shared_window(grid, chunk), bits(0), {});
      case Regions::minima: return plateaus_of({bits(0), bits(1)}, grid.whole());
      default:
        return marked_regions(bits(0), bits(1),
                              task.kind == Regions::erosion ? Polarity::dark : Polarity::bright);
    }
  };
  Candidates found = find();
  TileRegions regions(grid, chunk, std::move(found.mask), connectivity, context);
  if (task.kind != Regions::labels) regions.weigh(found.selection, context);
  return regions;
}

}  // namespace

std::pair<Image, Image> Chunks::find_crests(Index chunk, std::optional<int> connectivity,
                                            const ImageView& image, const Context& context) const {
  const int rank = grid_->rank();
  require_box(image, grid_->window(chunk, kCrestHalo), rank);
  const Box box = grid_->box(chunk);
  const Crests<BitImage> found = crests_in(grid_->whole(), box, image, Polarity::dark,
                                           checked_connectivity(connectivity, rank), context);
  return {found.pixels.unpack(shape_of(box, rank), context),
          found.leaks.unpack(shape_of(box, rank), context)};
}

Chunks::Note Chunks::find_seams(Index chunk, const RegionTask& task, const std::vector<Mask>& masks,
                                const Context& context) const {
  const TileRegions regions = regions_of(*grid_, chunk, task, masks, context);
  const Seams seams =
      task.kind == Regions::labels ? regions.seams_for_numbering() : regions.seams_for_selection();
  return note_of(seams.sides, seams.values, seams.numbers, seams.starts);
}

Chunks::Notes Chunks::merge_seams(Regions kind, const Notes& seams) const {
  std::vector<Seams> all(size());
  for (Index chunk = 0; chunk < size(); ++chunk)
    NoteReader(seams.at(chunk))(all[chunk].sides, all[chunk].values, all[chunk].numbers, all[chunk].starts);
  Notes verdicts;
  for (const Verdict& verdict :
       (kind == Regions::labels ? number_regions : weigh_regions)(*grid_, std::move(all), {}))
    verdicts.push_back(note_of(verdict.values, verdict.used));
  return verdicts;
}

Image Chunks::finish_regions(Index chunk, const RegionTask& task, const std::vector<Mask>& masks,
                             const Note& verdict, const Context& context) const {
  TileRegions regions = regions_of(*grid_, chunk, task, masks, context);
  Verdict told;
  NoteReader{verdict}(told.values, told.used);
  if (task.kind == Regions::labels) return regions.paint(told);
  return regions.select(told, task.kind != Regions::minima,
                        task.kind == Regions::holes || task.kind == Regions::erosion, context);
}

}  // namespace voxtide
