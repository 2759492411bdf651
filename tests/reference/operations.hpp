#pragma once

#include <optional>

#include "reference/grid.hpp"
#include "voxtide/distance.hpp"
#include "voxtide/filters.hpp"

// Each definition as slow, obvious code.
namespace voxtide::reference {

Grid negated(const Grid& image);

Grid reconstruct_by_dilation(Grid marker, const Grid& mask, int connectivity);
Grid fill_holes(const Grid& image, int connectivity);
Grid regional_maxima(const Grid& image, int connectivity);
Grid label(const Grid& mask, int connectivity);
Grid watershed(const Grid& image, const Grid& markers, const Grid& mask, int connectivity, bool lines);
Grid distance(const Grid& mask, const DistanceOptions& options);
Grid nearest(const Grid& mask, const Spacing& spacing, double limit);
Grid skeleton(Grid mask);
Grid two_phase(const Grid& image, double low, double high);

Grid gaussian(Grid image, const std::vector<double>& sigma);
Grid dilate(const Grid& image, const std::vector<double>& radius, Footprint shape);
/// The background alone.
Grid background(const Grid& image, double radius, BackgroundMethod method);

}  // namespace voxtide::reference
