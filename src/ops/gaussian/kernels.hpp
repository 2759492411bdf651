#pragma once

#include "voxtide/image.hpp"

namespace voxtide {

/// out = weights[0] rows[0] + the sum over k from 1 to radius of weights[k] (rows[-k] + rows[k]), in that
/// order. `count` is a multiple of kBlurBlock.
template <class Real>
using SymmetricSum = void (*)(const Real* const* rows, const Real* weights, Index radius, Index count,
                              Real* out);

constexpr Index kBlurBlock = 64;

struct GaussianKernels {
  SymmetricSum<float> sum_floats;
  SymmetricSum<double> sum_doubles;
  /// The same where the rows are one row, each a pixel further on, with 16 values of margin or more.
  SymmetricSum<float> sum_floats_along;
};
const GaussianKernels& gaussian_kernels();

}  // namespace voxtide
