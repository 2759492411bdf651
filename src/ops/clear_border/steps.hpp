#pragma once

#include <vector>

#include "ops/backend.hpp"

namespace voxtide::clearing {

using Label = std::uint32_t;

/// In any order, and some more than once.
std::vector<Label> border_values(OnCpu, const Dense& labels);
std::vector<Label> border_values(OnGpu, const Dense& labels);

bool has_other_labels(OnCpu, const Dense& labels, Label label, const Context& context);
bool has_other_labels(OnGpu, const Dense& labels, Label label, const Context& context);

/// `cleared` is sorted.
Image without(OnCpu, const Dense& labels, const std::vector<Label>& cleared, const Context& context);
Image without(OnGpu, const Dense& labels, const std::vector<Label>& cleared, const Context& context);

/// `label` on the mask, and 0 elsewhere.
Image painted(const BitImage& mask, Label label, const Shape& shape, const Context& context);
Image painted(const gpu::BitImage& mask, Label label, const Shape& shape, const Context& context);

}  // namespace voxtide::clearing
