#include <cmath>

#include "jobs/nuclei/statistics.hpp"
#include "jobs/nuclei/steps.hpp"

namespace voxtide::nuclei_job {
namespace {

bool has_room(Index place, Index reach, Index length) { return place >= reach && place + reach < length; }

}  // namespace

Creases measure_creases(const Image& smooth, const Field& field, double radius,
                        const std::vector<Probe>& probes) {
  const Extent& extent = field.image.extent();
  const auto steps = [&](int axis) {
    return std::max(static_cast<int>(std::lround(field.across(radius / 5)[axis])), 1);
  };
  Creases creases{.down = steps(1), .across = steps(2)};
  const Index down = creases.down * extent.nx;
  const Index across = creases.across;

  // Each probe reads three rows of three, and then four pixels further out.
  constexpr Index kTaps = 13;
  std::vector<Index> taps;
  std::vector<Probe> used;
  for (const Probe& probe : probes) {
    const Index i = probe.pixel;
    if (!has_room(i % extent.nx, 2 * across, extent.nx) ||
        !has_room(i / extent.nx % extent.ny, Index{2} * creases.down, extent.ny))
      continue;
    used.push_back(probe);
    for (const Index row : {i - down, i, i + down})
      taps.insert(taps.end(), {row - across, row, row + across});
    taps.insert(taps.end(), {i - 2 * down, i - 2 * across, i + 2 * across, i + 2 * down});
  }
  const std::vector<float> values = values_at<float>(smooth, taps);
  std::vector<float> bends;
  for (Index k = 0; k < std::ssize(used); ++k) {
    const float* at = &values[k * kTaps];
    if (std::min({at[4], at[9], at[10], at[11], at[12]}) - used[k].ground <= used[k].level) continue;
    const Bend bend = bend_at(at + 4, 3, 1, 1 / (at[4] - used[k].ground));
    bends.push_back(bend.mean + std::sqrt(bend.spread));
  }
  if (bends.size() < 8) return {};
  const float texture = quantile<float>(bends, 0.75) - quantile<float>(bends, 0.25);
  creases.least = 0.03F + 1.4F * texture;
  creases.unit = 1 / std::max(used[0].level, 1e-30F);
  return creases;
}

}  // namespace voxtide::nuclei_job
