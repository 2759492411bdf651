#pragma once

#include <cmath>

#include "jobs/batch/channels.hpp"

namespace voxtide::batch {

/// What is kept of a field, apart from its objects.
struct FieldResult {
  /// Why it failed; empty if it did not.
  std::string error;
  std::vector<std::string> warnings;
  Index count = 0;
  /// The nuclear one's name, if there are several.
  std::string channel;
  /// Of its lengths.
  std::string unit;
  /// As in quality.hpp, and the greatest over the channels.
  double saturation = NAN;
  double edge_width = NAN;
  NucleiOptions parameters;
};

struct Measured {
  FieldResult result;
  Table objects;
  Image labels;
};

/// Finds the nuclei, and measures them and their rings in every channel.
Measured measure_field(const FieldImages& images, const NucleiOptions& options, double ring,
                       const Context& context);

/// The median diameter of some fields from all over a plate. No value if none holds nuclei. Throws
/// UnclearChannel if that is the fault of each.
std::optional<double> plate_diameter(const Plan& plan, const Plate& plate, const BatchOptions& options,
                                     const Context& context);

}  // namespace voxtide::batch
