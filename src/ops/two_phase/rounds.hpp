#pragma once

#include "cpu/bit_image.hpp"

namespace voxtide {

/// The decided pixels of each phase.
using Phases = std::array<BitImage, 2>;

enum class Majority { of_all_neighbours, of_decided_neighbours };

/// Runs synchronous rounds until one changes nothing.
void vote_until_stable(Phases& phases, Majority majority, const Context& context);

}  // namespace voxtide
