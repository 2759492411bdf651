#pragma once

#include <algorithm>
#include <span>

#include "core/quantile.hpp"
#include "ops/inputs.hpp"

namespace voxtide::nuclei_job {

/// At most `most` of `count` places, evenly spread but out of step with any row length.
inline std::vector<Index> sample_places(Index count, Index most) {
  most = std::min(most, count);
  if (most == 0) return {};
  std::vector<Index> places(most);
  const Index gap = count / most;
  const double step = static_cast<double>(count) / static_cast<double>(most);
  for (Index k = 0; k < most; ++k) {
    const std::uint64_t golden = static_cast<std::uint32_t>(k * 2654435769U);
    places[k] =
        std::min(static_cast<Index>(static_cast<double>(k) * step) + static_cast<Index>(golden * gap >> 32),
                 count - 1);
  }
  return places;
}

/// Those of the `sample_places` that lie in a mask.
inline std::vector<Index> sample_within(const Image& mask, Index most) {
  const std::vector<Index> places = sample_places(mask.size(), most);
  const std::vector<float> is_inside = values_at<float>(mask, places);
  std::vector<Index> inside;
  for (std::size_t k = 0; k < places.size(); ++k) {
    if (is_inside[k] != 0) inside.push_back(places[k]);
  }
  return inside;
}

constexpr Index kNoiseSamples = 2048;

struct Noise {
  float level;
  float deviation;

  /// The height above the level that noise does not reach.
  double floor() const { return 5.0 * deviation; }
};

/// The background among sampled heights, found by clipping from above. Its lower half is free of nuclei, and
/// so gives the deviation, unless it is much the wider, as beside a step.
inline Noise background_noise(std::span<float> heights, double object_level) {
  Noise noise{};
  float limit = std::max(static_cast<float>(object_level), quantile(heights, 0.1));
  for (int round = 0; round < 3; ++round) {
    const auto is_background = [&](float height) { return height <= limit; };
    const std::span<float> kept(heights.begin(),
                                std::partition(heights.begin(), heights.end(), is_background));
    noise.level = quantile(kept, 0.5);
    const std::size_t middle = (kept.size() - 1) / 2;
    const float below = noise.level - quantile(kept.first(middle + 1), 0.32);
    const float above = quantile(kept.subspan(middle + (kept.size() > 1 ? 1 : 0)), 0.68) - noise.level;
    noise.deviation = std::min(below, 2 * above);
    limit = std::max(static_cast<float>(object_level), noise.level + 3 * noise.deviation);
  }
  return noise;
}

}  // namespace voxtide::nuclei_job
