#pragma once

#include "jobs/batch/listing.hpp"

namespace voxtide::batch {

/// For each file, the folders below `shared` that tell its plate from others. Those that only sort a plate by
/// well, field, channel, time or plane are left out, and the last two fill in the file's parts.
std::vector<std::filesystem::path> plate_folders(std::vector<Listed>& files,
                                                 const std::filesystem::path& shared);

}  // namespace voxtide::batch
