#pragma once

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

namespace voxtide {

/// A copy of any view, of any rank, in C order.
Image copy(const ImageView& image, const Context& context = {});

}  // namespace voxtide
