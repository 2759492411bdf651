#pragma once

#include "jobs/batch/run.hpp"

namespace voxtide::batch {

/// Whether the report shows this column of the objects: sizes and mean intensities.
bool is_shown(std::string_view column);

/// The histogram of each such column over all objects, as HTML figures.
std::string format_histograms(const Run& run, const Context& context);

}  // namespace voxtide::batch
