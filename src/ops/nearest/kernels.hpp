#pragma once

#include "voxtide/image.hpp"

namespace voxtide {

/// The width of the strips of columns that are solved together.
constexpr Index kStrip = 32;

struct NearestKernels {
  /// For each of `length` rows of kStrip costs, padded by `reach` rows of infinity: the row that gives the
  /// least cost + weight offset^2, or -1 if that exceeds `limit`. False if a search did not end soon.
  bool (*search_strip)(const float* costs, Index length, Index width, Index reach, float weight, float limit,
                       std::int32_t* winners);
  /// The same for any distance below the root of `exact`, by halving: a row's winners lie between those of
  /// any rows above and below it. False if that took too long, or a cost reached `exact`.
  bool (*bisect_strip)(const float* costs, Index length, Index width, float weight, float limit, float exact,
                       std::int32_t* winners);
  /// For the kStrip pixels from x = `left` on, whose features are `bits` and beyond which the nearest are at
  /// `before` and `after` (-1 for none): the x of the nearest feature, and weight dx^2.
  void (*nearest_in_row)(std::uint32_t bits, std::int32_t left, std::int32_t before, std::int32_t after,
                         float weight, std::int32_t* places, float* costs);
};
const NearestKernels& nearest_kernels();

}  // namespace voxtide
