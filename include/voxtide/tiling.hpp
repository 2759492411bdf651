#pragma once

#include <array>
#include <functional>
#include <limits>
#include <span>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

/// The tiles and threads of the propagation engine, for code that brings its own kernel. See wavefront.hpp.
namespace voxtide::wavefront {

/// A position or size as (z, y, x). Images of lower rank have leading axes of length 1.
using Triple = std::array<Index, 3>;

/// The pixels from `begin` up to, and not including, `end`.
struct Box {
  Triple begin;
  Triple end;

  Index length(int axis) const { return end[axis] - begin[axis]; }
  Index size() const { return length(0) * length(1) * length(2); }

  /// -1 before the box, 0 within it and 1 after it.
  int side(int axis, Index position) const {
    return position < begin[axis] ? -1 : position < end[axis] ? 0 : 1;
  }
  bool contains(const Triple& at) const {
    return side(0, at[0]) == 0 && side(1, at[1]) == 0 && side(2, at[2]) == 0;
  }
};

/// An image cut into tiles, numbered in raster order. A tile's window is the tile and one pixel around it.
/// Tiles that run at the same time have disjoint windows.
class Tiling {
 public:
  /// `window` is the largest window wanted: at least 4 along each axis that it does not cover whole.
  Tiling(const Triple& image, const Triple& window);

  const Triple& counts() const { return counts_; }
  Index size() const { return counts_[0] * counts_[1] * counts_[2]; }
  Triple position(Index tile) const {
    return {tile / counts_[2] / counts_[1], tile / counts_[2] % counts_[1], tile % counts_[2]};
  }
  Box tile(Index index) const;
  Box window(const Box& tile) const;

 private:
  Triple image_;
  Triple step_{};
  Triple counts_{};
};

/// The strength of a tile with nothing to do.
constexpr double kIdle = -std::numeric_limits<double>::infinity();

/// What a visit leaves for the 27 tiles around and including its own: the strongest value that it changed in
/// each.
struct Offers {
  Offers() { strength.fill(kIdle); }

  /// Each of dz, dy and dx is -1, 0 or 1.
  void raise(int dz, int dy, int dx, double value) {
    double& entry = strength[(dz + 1) * 9 + (dy + 1) * 3 + dx + 1];
    entry = value > entry ? value : entry;
  }

  std::array<double, 27> strength{};
  Index pixels_processed = 0;
};

enum class Order {
  strongest_first,  ///< Weak waves wait, and are often overtaken before they have cost anything.
  first_in_first_out,
};

struct Statistics {
  Index tile_visits = 0;
  Index pixels_processed = 0;
};

/// Visits tiles on the context's threads until none has an offer left. `strengths` has each tile's first
/// strength, or kIdle. `settle` brings a tile's window to rest, and may read and write all of that window
/// without atomics.
Statistics run_until_stable(const Tiling& tiling, std::span<const double> strengths,
                            const std::function<Offers(Index tile)>& settle,
                            Order order = Order::strongest_first, const Context& context = {});

}  // namespace voxtide::wavefront
