#include "tiles/regions.hpp"

#include "tiles/scratch.hpp"

namespace voxtide::tiles {
namespace {

// The regions of the first pass are kept for the second while there is room, and found again otherwise.
template <class Find, class Tell, class Finish>
void in_two_passes(const Plan& plan, const Find& find, const Tell& tell,
                   std::vector<Verdict> (*merge)(const Grid&, std::vector<Seams>, const Context&),
                   const Finish& finish, const Context& context) {
  struct Kept {
    Share share;
    std::optional<TileRegions> regions;
  };
  const Index allowance = usable_memory(context) / 4;
  std::vector<Kept> kept(plan.grid.size());
  std::vector<Seams> seams(plan.grid.size());
  const auto first_pass = [&](Index tile, const Context& worker) {
    TileRegions regions = find(tile, worker);
    seams[tile] = std::invoke(tell, regions);
    if (kept[tile].share.claim(regions.bytes(), allowance)) kept[tile].regions.emplace(std::move(regions));
  };
  for_each_tile(plan, first_pass, context.part(0, 0.5));
  const std::vector<Verdict> verdicts = merge(plan.grid, std::move(seams), context.part(0.5, 0.5));
  const auto second_pass = [&](Index tile, const Context& worker) {
    TileRegions regions = kept[tile].regions ? std::move(*kept[tile].regions) : find(tile, worker);
    finish(tile, regions, verdicts[tile], worker);
  };
  for_each_tile(plan, second_pass, context.part(0.5, 1));
}

}  // namespace

void label_regions(const Plan& plan, const FindCandidates& find, int connectivity, Sink& out,
                   const Context& context) {
  const Grid& grid = plan.grid;
  out.start(PixelType::uint32, grid.shape());
  const auto regions_of = [&](Index tile, const Context& worker) {
    return TileRegions(grid, tile, find(shared_window(grid, tile), worker).mask, connectivity, worker);
  };
  const auto finish = [&](Index tile, TileRegions& regions, const Verdict& verdict, const Context&) {
    out.write(origin_of(grid.box(tile), grid.rank()), regions.paint(verdict));
  };
  in_two_passes(plan, regions_of, &TileRegions::seams_for_numbering, number_regions, finish, context);
}

void select_regions(const Plan& plan, const FindCandidates& find, const Choice& choice,
                    const std::function<void(Index, const ImageView&, const Context&)>& use,
                    const Context& context) {
  const Grid& grid = plan.grid;
  const auto regions_of = [&](Index tile, const Context& worker) {
    Candidates found = find(shared_window(grid, tile), worker);
    TileRegions regions(grid, tile, std::move(found.mask), choice.connectivity, worker);
    regions.weigh(found.selection, worker);
    return regions;
  };
  const auto finish = [&](Index tile, TileRegions& regions, const Verdict& verdict, const Context& worker) {
    use(tile, regions.select(verdict, choice.wanted, choice.inverted, worker), worker);
  };
  in_two_passes(plan, regions_of, &TileRegions::seams_for_selection, weigh_regions, finish, context);
}

void select_regions(const Plan& plan, const FindCandidates& find, const Choice& choice, Sink& out,
                    const Context& context) {
  out.start(PixelType::boolean, plan.grid.shape());
  const auto save = [&](Index tile, const ImageView& pixels, const Context&) {
    out.write(origin_of(plan.grid.box(tile), pixels.rank()), pixels);
  };
  select_regions(plan, find, choice, save, context);
}

}  // namespace voxtide::tiles
