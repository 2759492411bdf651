#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "voxtide/batch.hpp"

namespace voxtide::batch {

/// The files of one channel of one field: an image, or the planes of a stack.
struct ChannelFiles {
  std::string name;
  std::vector<std::string> planes;
};

/// One place at one time.
struct FieldFiles {
  std::size_t plate = 0;
  std::string well;
  std::string site;
  std::string time;
  std::vector<ChannelFiles> channels;
  /// The first file of the nuclear channel, and its path below the folder that all the inputs share.
  std::string file;
  std::string shown;
  /// Names its label image and overlay.
  std::string result_name;
  /// Why it cannot be done, such as a missing channel.
  std::string error;
};

/// Fields that are named alike. Files whose names say nothing make up one without a name.
struct Plate {
  std::string name;
  /// Whether its fields have wells, and so share one scale.
  bool has_wells = false;
  /// The channel to segment, where each channel has files of its own. Otherwise empty.
  std::string nuclear;
  /// Its range of the plan's fields.
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Plan {
  std::vector<Plate> plates;
  /// By plate, time, well and site.
  std::vector<FieldFiles> fields;
  /// What was recognised, and what was passed over.
  std::vector<std::string> notes;
  /// Whether a plate was imaged more than once.
  bool has_times = false;
};

/// Groups the inputs by their names alone. Throws InvalidArgument if it is unclear which channel of a plate
/// shows the nuclei.
Plan plan_fields(const std::vector<std::filesystem::path>& inputs, const BatchOptions& options);

/// The range of the fields of each well at each time.
std::vector<std::pair<std::size_t, std::size_t>> wells_of(const Plan& plan);

/// "1 well", "2 wells".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace voxtide::batch
