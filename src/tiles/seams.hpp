#pragma once

#include "cpu/components.hpp"
#include "tiles/grid.hpp"

// Connected regions across tiles, in two passes. A tile is labelled with one more pixel at its far end along
// each axis. Two tiles that meet thus share a plane, and list the regions on it in the same order.
namespace voxtide::tiles {

inline Box shared_window(const Grid& grid, Index tile) { return grid.window(tile, {}, {1, 1, 1}); }

/// What a tile tells after the first pass, about its regions that lie on a shared plane.
struct Seams {
  /// For each side in the order -z, +z, -y, +y, -x, +x: places in the lists below.
  std::array<std::vector<std::uint32_t>, 6> sides;
  /// For numbering, the raster index of each region's first pixel; for selection, its weight.
  std::vector<Index> values;
  /// For numbering: each region's number in the tile, and how many of all regions start in each row.
  std::vector<std::uint32_t> numbers;
  std::vector<std::uint32_t> starts;
};

/// What it is told for the second.
struct Verdict {
  /// Each region's label, negative unless its first pixel is in this tile; or its weight in all tiles.
  std::vector<Index> values;
  /// For numbering: the labels that are used up before each row.
  std::vector<std::uint32_t> used;
};

/// Regions are selected if they hold a seed, or more than `max_size` pixels.
struct Selection {
  std::optional<BitImage> seeds;
  std::optional<Index> max_size;
};

/// The regions of a mask in one tile's `shared_window`.
class TileRegions {
 public:
  TileRegions(const Grid& grid, Index tile, BitImage mask, int connectivity, const Context& context);

  Seams seams_for_numbering() const;
  /// The tile's labels. Nothing may follow.
  Image paint(const Verdict& verdict);

  /// This comes before the next two.
  void weigh(const Selection& selection, const Context& context);
  Seams seams_for_selection() const;
  /// The tile's pixels of the selected regions, or of the others. With `inverted`, all else instead.
  Image select(const Verdict& verdict, bool wanted, bool inverted, const Context& context) const;

  Index bytes() const;

 private:
  void list_sides();

  const Grid& grid_;
  Box box_;
  Box window_;
  Components regions_;
  std::array<std::vector<std::uint32_t>, 6> sides_;
  std::vector<std::uint32_t> on_seams_;
  std::vector<Index> weights_;
  Index limit_ = 0;
};

/// Labels follow the raster order of the regions' first pixels in the whole image.
std::vector<Verdict> number_regions(const Grid& grid, std::vector<Seams> seams, const Context& context);
std::vector<Verdict> weigh_regions(const Grid& grid, std::vector<Seams> seams, const Context& context);

}  // namespace voxtide::tiles
