#pragma once

#include <span>

#include "cpu/parallel.hpp"
#include "cpu/run_groups.hpp"

namespace voxtide {

// The bits of a pixel's state, which is 0 for the background.
constexpr std::uint8_t kObject = 1;
constexpr std::uint8_t kBlocked = 2;  // It was not simple when its turn came.
constexpr std::uint8_t kAtEdge = 4;   // Some neighbours lie outside the image.

/// Thins the pixels of `runs`, which touch no other removable pixel, and leaves each state 0 or kObject.
void thin(const Extent& extent, std::span<const Run> runs, const float* depths, std::uint8_t* states,
          Callback<> poll);

}  // namespace voxtide
