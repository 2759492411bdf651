#pragma once

#include <optional>

#include "voxtide/context.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/image.hpp"

// Reconstruction and its relatives. `connectivity` is the most axes along which neighbours may differ: 1 to
// the rank, and no value is the rank. All take linear time, and throw InvalidArgument on NaN.
namespace voxtide {

enum class ReconstructMethod { dilation, erosion };

struct ReconstructOptions {
  ReconstructMethod method = ReconstructMethod::dilation;
  std::optional<int> connectivity;
};

/// Grows `marker` under `mask` until nothing changes (Vincent 1993); erosion is the dual.
/// The marker is first converted to the mask's type, which the result has, and clipped to the mask.
Image reconstruct(const ImageView& marker, const ImageView& mask, const ReconstructOptions& options = {},
                  const Context& context = {});

struct ByReconstructionOptions {
  Footprint shape = Footprint::ball;
  std::optional<int> connectivity;
};

/// Removes the bright details that the footprint does not fit into, and leaves all else its outline: the
/// reconstruction of the erosion under the image. The closing is the dual.
Image opening_by_reconstruction(const ImageView& image, const std::vector<double>& radius,
                                const ByReconstructionOptions& options = {}, const Context& context = {});
Image closing_by_reconstruction(const ImageView& image, const std::vector<double>& radius,
                                const ByReconstructionOptions& options = {}, const Context& context = {});

struct FillHolesOptions {
  /// The background's.
  std::optional<int> connectivity = 1;
  /// Treats each plane of a volume as an image of its own.
  bool per_slice = false;
  /// Leaves holes of more pixels than this. A hole is a connected region that filling would change.
  std::optional<Index> max_size;
};

/// Raises every dip that cannot drain to the border: the reconstruction by erosion from the border.
/// Takes boolean and grey images, and keeps the type. An axis of length 1 has no border.
Image fill_holes(const ImageView& image, const FillHolesOptions& options = {}, const Context& context = {});

struct ExtremaOptions {
  std::optional<int> connectivity;
};

/// True on each plateau whose neighbours are all lower. A constant image has none.
Image regional_maxima(const ImageView& image, const ExtremaOptions& options = {},
                      const Context& context = {});
Image regional_minima(const ImageView& image, const ExtremaOptions& options = {},
                      const Context& context = {});

/// The regional maxima of the reconstruction of `image - h` under `image`, with the subtraction saturating:
/// the top `h` of each peak that stands more than `h` above the way to any higher one.
Image h_maxima(const ImageView& image, double h, const ExtremaOptions& options = {},
               const Context& context = {});
Image h_minima(const ImageView& image, double h, const ExtremaOptions& options = {},
               const Context& context = {});

/// The homotopic thinning of the nonzero pixels, with objects fully connected and the background, which
/// includes the outside, connected by faces. It removes the simple pixel of least Euclidean distance, the
/// first in raster order at a tie, until none is left, but never the centre of a maximal square or cube. In
/// 3-D that leaves medial surfaces.
Image skeleton(const ImageView& mask, const Context& context = {});

}  // namespace voxtide
