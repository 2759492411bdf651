#include <cmath>

#include "ops/tomo/fans.hpp"
#include "ops/tomo/solvers.hpp"
#include "ops/tomo/tilt.hpp"
#include "voxtide/convert.hpp"

namespace voxtide::tomo {
namespace {

void check_options(const SolverOptions& options, const Geometry& geometry) {
  const std::string_view method = choice_name(options.method);
  if (options.iterations < 1) reject("iterations must be at least 1, not {}", options.iterations);
  if (options.relaxation && !(*options.relaxation > 0 && *options.relaxation < 2))
    reject("relaxation must lie between 0 and 2, not {}", *options.relaxation);
  if (!(options.tolerance >= 0 && options.tolerance < 1))
    reject("tolerance must be at least 0 and below 1, not {}", options.tolerance);
  if (options.subsets && options.method != Method::sart && options.method != Method::osem)
    reject("subsets is for the methods sart and osem, not for {}", method);
  if (options.subsets && (*options.subsets < 1 || *options.subsets > geometry.views()))
    reject("subsets must be 1 to {}, the number of views, not {}", geometry.views(), *options.subsets);
  if (options.method == Method::fbp && (options.start || options.relaxation))
    reject("{} is for the iterative methods, not for fbp", options.start ? "start" : "relaxation");
  if (options.start) require_volume("start", *options.start, geometry);
}

// An even spread of rays over all the views, or every ray of a small scan.
std::vector<Index> sample_rays(const Extent& views) {
  constexpr Index kAcross = 32;
  std::vector<Index> rays;
  for (Index view = 0; view < views.nz; ++view) {
    for (Index y = 0; y < views.ny; y += divide_up(views.ny, kAcross)) {
      for (Index x = 0; x < views.nx; x += divide_up(views.nx, kAcross))
        rays.push_back((view * views.ny + y) * views.nx + x);
    }
  }
  return rays;
}

// Counts are whole numbers, or at least far above what the volume could absorb: bone is 0.5/mm at 20 keV.
void refuse_counts(const Floats& views, const Geometry& geometry) {
  constexpr double kDensest = 4;
  if (views.range.high <= kCountsFrom) return;
  const std::vector<float> sample = values_at<float>(views.pixels, sample_rays(views.pixels.extent()));
  const bool are_whole =
      std::ranges::all_of(sample, [](float value) { return value == std::round(value); }) &&
      std::ranges::max(sample) > kCountsFrom;
  if (!are_whole && views.range.high <= kDensest * geometry.thickness()) return;
  reject_image(
      "views holds values up to {:g}, which look like raw counts rather than line integrals; convert them "
      "with line_integrals (--data counts), or turn off check_values (--no-check-values)",
      views.range.high);
}

// The attenuation of a uniform slab that absorbs as much as the object.
float mean_attenuation(const Scan& scan) {
  const Extent& extent = scan.views.extent();
  const std::vector<Index> rays = sample_rays(extent);
  const std::vector<float> values = values_at<float>(scan.views, rays);
  const auto weights =
      scan.weights ? values_at<float>(*scan.weights, rays) : std::vector<float>(rays.size(), 1);
  double absorbed = 0;
  double crossed = 0;
  for (std::size_t k = 0; k < rays.size(); ++k) {
    const Index row = rays[k] / extent.nx;
    const Beam beam = beam_of(scan.geometry, Model::siddon, row / extent.ny);
    const double length =
        length_of_ray(beam, static_cast<int>(row % extent.ny), static_cast<int>(rays[k] % extent.nx));
    absorbed += double{weights[k]} * values[k];
    crossed += weights[k] * length / beam.z * scan.geometry.thickness();
  }
  return crossed > 0 ? static_cast<float>(absorbed / crossed) : 0;
}

Image start_volume(const Scan& scan, const SolverOptions& options, const Context& context) {
  const Shape shape = scan.geometry.shape_of_volume();
  if (options.start) {
    const Floats start = float_input("start", *options.start, context);
    if (is_em(options.method) && (start.range.low < 0 || start.range.high == 0))
      reject_image("start must be positive for {}, which only ever multiplies it",
                   choice_name(options.method));
    return copy(start.pixels, context);
  }
  // ART updates no voxel outside a view, so from zero the edges of the views would show.
  if (!is_em(options.method) && !(options.method == Method::art && options.correct_truncation))
    return new_image(PixelType::float32, shape, context, Fill::zeros);
  constexpr float kFaintest = 1e-6F;
  const float level = std::max(mean_attenuation(scan), is_em(options.method) ? kFaintest : 0);
  const Dense one = placed("start", ImageView(&level, {1}), context);
  return copy(
      ImageView(one.view().data(), PixelType::float32, shape, {0, 0, 0}).located_on(one.view().device()),
      context);
}

}  // namespace

Reconstruction reconstruct(const ImageView& views, const Geometry& geometry, const SolverOptions& options,
                           const Context& context) {
  require_views("views", views, geometry);
  check_options(options, geometry);
  Reconstruction result;
  const auto home = [](const std::optional<ImageView>& image) { return image ? image->device() : nullptr; };
  result.volume = dispatch(context, {views.device(), home(options.weights), home(options.start)}, [&] {
    Floats measured = float_input("views", views, context);
    if (options.check_values) refuse_counts(measured, geometry);
    Scan scan{geometry, std::move(measured.pixels), weights_input(options.weights, views, context)};
    if (!geometry.detector_tilts.empty()) {
      FixedViews fixed = untilted(scan.views, scan.weights, geometry, context);
      scan.views = std::move(fixed.views);
      scan.weights = std::move(fixed.weights);
    }
    if (options.method == Method::fbp) return filtered_backprojection(scan, options, context);
    Image volume = start_volume(scan, options, context.part(0, 0));
    result.residuals = iterate(scan, options, volume, context);
    return volume;
  });
  return result;
}

}  // namespace voxtide::tomo
