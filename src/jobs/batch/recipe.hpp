#pragma once

#include "voxtide/batch.hpp"

namespace voxtide::batch {

/// A short text that differs between any two recipes that measure differently.
std::string fingerprint(const BatchOptions& options);

}  // namespace voxtide::batch
