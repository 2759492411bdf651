#pragma once

#include <filesystem>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

namespace voxtide {

struct SampleOptions {
  Index height = 1024;
  Index width = 1024;
  /// Fewer are placed if the field is full.
  Index count = 150;
  /// Of a typical nucleus across its short axis, in pixels.
  double diameter = 26;
  Index seed = 0;
};

struct Sample {
  /// uint16
  Image image;
  /// uint32, the true objects
  Image labels;
};

/// A generated field of stained nuclei: uneven in size, shape and brightness, textured, some touching and
/// some dividing, under uneven light, with blur and camera noise. The same options give the same field.
Sample sample_nuclei(const SampleOptions& options = {}, const Context& context = {});

struct PlateSampleOptions {
  /// Of the first field. The others have other seeds, and fewer nuclei from column to column.
  SampleOptions field;
  Index fields = 12;
  /// Fields in a well.
  Index sites = 2;
  /// The first shows the nuclei, and the others a cytoplasm that brightens from row to row.
  Index channels = 1;
};

/// Writes a plate with ImageXpress's names to images/ in the folder, and its true labels to truth/.
void write_sample_plate(const std::filesystem::path& folder, const PlateSampleOptions& options = {},
                        const Context& context = {});

struct EmSampleOptions {
  /// (z, y, x)
  Shape shape{96, 192, 192};
  Index seed = 0;
};

struct EmSample {
  /// uint8
  Image image;
  /// uint8: a few voxels of each object
  Image seeds;
  /// uint8: 1 is cytoplasm, 2 mitochondria, 3 vacuoles and 4 dense granules
  Image truth;
};

/// A generated piece of a cell as a block-face electron microscope shows it, with seeds for `fuzzy_segment`.
/// The same options give the same volume.
EmSample sample_em(const EmSampleOptions& options = {}, const Context& context = {});

}  // namespace voxtide
