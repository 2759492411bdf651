#pragma once

#include "voxtide/batch.hpp"

namespace voxtide::batch {

constexpr std::string_view kRecipeStart = "# Written by voxtide";

/// A short text that differs between any two recipes that measure differently.
std::string fingerprint(const BatchOptions& options);

}  // namespace voxtide::batch
