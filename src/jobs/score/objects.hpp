#pragma once

#include "cpu/dense.hpp"
#include "voxtide/score.hpp"

namespace voxtide {

void validate(const ScoreOptions& options, const Context& context);

/// Labels, a mask or a colour picture as uint32 labels.
Dense objects_of(std::string_view name, const ImageView& image, bool is_colour, const Context& context);

/// `score`, for the results of `objects_of`.
Score score_objects(const Dense& found, const Dense& truth, double iou, const Context& context);

}  // namespace voxtide
