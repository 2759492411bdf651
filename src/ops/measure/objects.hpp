#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "cpu/dense.hpp"

namespace voxtide::measuring {

/// A position or a step along (z, y, x).
using Point = std::array<Index, 3>;

/// The pixels from `begin` up to `end` of one row, with another label on either side.
struct Run {
  std::uint32_t label;
  std::int32_t row_in_strip;
  std::int32_t begin;
  std::int32_t end;
};

/// All runs of one object in one row of the image, from left to right. There is at least one.
struct Row {
  std::int32_t z;
  std::int32_t y;
  std::span<const Run> runs;
};

/// A run that says where it is.
struct PlacedRun {
  std::uint32_t label;
  std::int32_t z, y, begin, end;

  auto place() const { return std::tuple(label, z, y, begin); }
};

struct Object {
  std::uint32_t label;
  Index pixels;
  Point box_min;
  Point box_max;          // exclusive
  std::vector<Row> rows;  // in raster order

  Index length(int axis) const { return box_max[axis] - box_min[axis]; }
};

/// An image of labels as runs, grouped by object. Objects are numbered in the order of their labels.
class Objects {
 public:
  Objects(const ImageView& labels, const Context& context);

  /// From runs in the order of `place`. Those that meet end to end are joined.
  Objects(const std::vector<PlacedRun>& runs, const Extent& extent, const Context& context);

  std::uint32_t label(Index index) const { return pieces_[first_piece_[index]].label; }
  Index count() const { return std::ssize(first_piece_) - 1; }

  /// Overwrites `object`, whose memory is reused.
  void load(Index index, Object& object) const;

  /// The time that the objects from `first` up to `last` take, in the unit of `kTaskPixels`.
  Index work(Index first, Index last) const;

 private:
  // The runs of one object in one strip of rows.
  struct Piece {
    std::uint32_t label;
    std::uint32_t strip;
    std::uint32_t first_run;
    std::uint32_t run_count;
    std::uint32_t pixels;
  };

  std::vector<Piece> pieces_of(Index strip) const;
  void gather(std::vector<std::vector<Piece>> found, const Context& context);

  Extent extent_;
  Index strip_rows_;
  std::vector<std::vector<Run>> strips_;  // each sorted by label
  std::vector<Piece> pieces_;             // sorted by label, then by strip
  std::vector<Index> first_piece_;        // of each object, and one past the last
};

}  // namespace voxtide::measuring
