#include <fmt/format.h>

#include <cmath>

#include "ops/tomo/inputs.hpp"

namespace voxtide::tomo {
namespace {

constexpr Index kLongestAxis = Index{1} << 16;
constexpr double kSmallestSize = 1e-4;
constexpr double kFarthest = 1e5;
// Places are kept in fixed point, in voxels.
constexpr double kFarthestInVoxels = 1e7;
constexpr double kSteepestTilt = 20;

void require_lengths(std::string_view name, std::span<const Index> lengths) {
  if (std::ranges::any_of(lengths, [](Index length) { return length < 1 || length > kLongestAxis; }))
    reject("{} must hold lengths from 1 to {}, not ({})", name, kLongestAxis, fmt::join(lengths, ", "));
}

void require_size(std::string_view name, double size) {
  if (!(size >= kSmallestSize && size <= kFarthest))
    reject("{} must be {} to {} mm, not {}", name, kSmallestSize, kFarthest, size);
}

void require_near(std::string_view name, const Point& point, const Geometry& geometry) {
  const double limit =
      std::min(kFarthest, kFarthestInVoxels * std::min(geometry.voxel_size[1], geometry.voxel_size[2]));
  if (!std::ranges::all_of(point, [&](double place) { return std::abs(place) <= limit; }))
    reject("{} must be within {:g} mm of the detector's corner, not at ({})", name, limit,
           fmt::join(point, ", "));
}

void require_tilts(const Geometry& geometry) {
  const std::vector<double>& tilts = geometry.detector_tilts;
  if (!tilts.empty() && std::ssize(tilts) != geometry.views())
    reject("detector_tilts has {} angles, but there are {} views", tilts.size(), geometry.views());
  for (const double tilt : tilts) {
    if (!(std::abs(tilt) <= kSteepestTilt))
      reject("detector_tilts must be within {} degrees of 0, not {}", kSteepestTilt, tilt);
  }
}

}  // namespace

void validate(const Geometry& geometry) {
  require_lengths("detector_shape", geometry.detector_shape);
  require_lengths("volume_shape", geometry.volume_shape);
  require_size("pixel_size", geometry.pixel_size);
  for (const double size : geometry.voxel_size) require_size("voxel_size", size);
  require_near("volume_origin", geometry.volume_origin, geometry);
  require_near("the far corner of the detector",
               {0, height_of_detector(geometry), width_of_detector(geometry)}, geometry);
  if (geometry.volume_origin[0] < 0)
    reject("volume_origin must be above the detector, at z >= 0, not at z = {}", geometry.volume_origin[0]);
  if (geometry.sources.empty()) reject("sources must hold a (z, y, x) for each view, but is empty");
  const double top = geometry.volume_origin[0] + geometry.thickness();
  for (Index view = 0; view < geometry.views(); ++view) {
    const Point& source = geometry.sources[view];
    require_near(fmt::format("source {}", view), source, geometry);
    if (source[0] <= 1.01 * top) {
      reject(
          "source {} is at z = {:g} mm, inside or too near a volume whose top is at {:g} mm; give sources as "
          "(z, y, x), or lower the thickness",
          view, source[0], top);
    }
  }
  require_tilts(geometry);
}

std::string describe(const Geometry& geometry) {
  validate(geometry);
  std::string text = fmt::format("Detector: {} pixels (y, x) of {:g} mm, ",
                                 fmt::join(geometry.detector_shape, " x "), geometry.pixel_size);
  text += geometry.detector_tilts.empty()
              ? "fixed"
              : fmt::format("tilting from {:.2f} to {:.2f} degrees", geometry.detector_tilts[0],
                            geometry.detector_tilts.back());
  return text + fmt::format(
                    "\nSources:  {}, from (z, y, x) = ({:.1f}) to ({:.1f}) mm\n"
                    "Volume:   {} voxels of {:g} mm, from ({:g}) mm",
                    geometry.views(), fmt::join(geometry.sources[0], ", "),
                    fmt::join(geometry.sources.back(), ", "), fmt::join(geometry.volume_shape, " x "),
                    fmt::join(geometry.voxel_size, " x "), fmt::join(geometry.volume_origin, ", "));
}

}  // namespace voxtide::tomo
