#include <atomic>
#include <cmath>

#include "cpu/parallel.hpp"
#include "ops/tomo/inputs.hpp"

namespace voxtide::tomo {
namespace {

// A flat or dark field: one value, one view or every view.
class Field {
 public:
  Field(std::string_view name, const ImageView& image, const Extent& counts, const Context& context)
      : values_(checked(name, image, counts, context)), width_(counts.nx) {}

  const ValueRange& range() const { return values_.range; }

  void read_row(Index row, float* out) const {
    const Extent& extent = values_.pixels.extent();
    if (extent.size() == 1) return void(std::fill_n(out, width_, *values_.pixels.data<float>()));
    std::copy_n(values_.pixels.data<float>() + row % extent.rows() * width_, width_, out);
  }

 private:
  static Floats checked(std::string_view name, const ImageView& image, const Extent& counts,
                        const Context& context) {
    require_grey_type(name, image.type());
    const Extent extent = Extent::of(image.shape());
    const bool fits =
        extent.ny == counts.ny && extent.nx == counts.nx && (extent.nz == 1 || extent.nz == counts.nz);
    if (image.rank() > 3 || !(fits || extent.size() == 1)) {
      reject_image("{} must be one value, one view or every view of the counts {}, but its shape is {}", name,
                   to_string(counts.shape(3)), to_string(image.shape()));
    }
    return float_input(name, image, context);
  }

  Floats values_;
  Index width_;
};

float quantile(std::span<float> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

// The level of the brightest parts of a view. Medians of short runs of pixels ignore hot pixels, and their
// own median among the brightest is not lifted by the noise.
float estimate_open_beam(const Dense& counts, const Field& dark, Index view) {
  constexpr Index kRun = 15;
  constexpr Index kMostRows = 256;
  const Extent& extent = counts.extent();
  std::vector<float> row(extent.nx);
  std::vector<float> offsets(extent.nx);
  std::vector<float> levels;
  for (Index y = 0; y < extent.ny; y += divide_up(extent.ny, kMostRows)) {
    read_pixels(counts.type(), counts.row(view * extent.ny + y), extent.nx, row.data());
    dark.read_row(view * extent.ny + y, offsets.data());
    std::ranges::transform(row, offsets, row.begin(), std::minus());
    const Index run = std::min(kRun, extent.nx);
    for (Index x = 0; x + run <= extent.nx; x += run)
      levels.push_back(quantile(std::span(row).subspan(x, run), 0.5));
  }
  const float brightest = quantile(levels, 0.995);
  if (brightest <= 0) return 0;
  const float least = brightest - std::max(0.02F * brightest, 2 * std::sqrt(brightest));
  std::erase_if(levels, [&](float level) { return level < least; });
  return quantile(levels, 0.5);
}

void refuse_line_integrals(PixelType type, const ValueRange& counts, const std::optional<Field>& flat) {
  // Fractions of the open beam come with a flat field as small as they are.
  if (!is_float(type) || counts.high > kCountsFrom || (flat && flat->range().high <= kCountsFrom)) return;
  reject_image(
      "counts holds values up to {:g}, which look like line integrals rather than raw counts; reconstruct "
      "them as they are (--data line-integrals), or for fractions of the open beam give flat as 1",
      counts.high);
}

}  // namespace

WeightedViews line_integrals(const ImageView& counts, const std::optional<ImageView>& flat,
                             const std::optional<ImageView>& dark, const Context& context) {
  require_cpu("line_integrals", context);
  require_stack("counts", counts);
  const Context start = context.part(0, 0);
  const Dense source = placed("counts", counts, start);
  const Extent& extent = source.extent();
  const float zero = 0;
  const Field dark_field("dark", dark.value_or(ImageView(&zero, {1})), extent, start);
  std::optional<Field> flat_field;
  if (flat) flat_field.emplace("flat", *flat, extent, start);
  refuse_line_integrals(counts.type(), moderate_range("counts", source, start), flat_field);

  WeightedViews result{Image(PixelType::float32, counts.shape()), Image(PixelType::uint8, counts.shape())};
  result.open_beam.resize(flat ? 0 : extent.nz);
  parallel_for(start, std::ssize(result.open_beam), 1, [&](Index view, Index) {
    result.open_beam[view] = estimate_open_beam(source, dark_field, view);
  });
  std::atomic<Index> dead = 0;
  parallel_for(context, extent.rows(), rows_per_task(extent.nx), [&](Index first, Index last) {
    std::vector<float> offsets(extent.nx);
    std::vector<float> open(extent.nx);
    for (Index row = first; row < last; ++row) {
      float* values = &result.views.pixels<float>()[row * extent.nx];
      std::uint8_t* weights = &result.weights.pixels<std::uint8_t>()[row * extent.nx];
      read_pixels(source.type(), source.row(row), extent.nx, values);
      dark_field.read_row(row, offsets.data());
      if (flat_field) flat_field->read_row(row, open.data());
      for (Index x = 0; x < extent.nx; ++x) {
        const float beam =
            flat_field ? open[x] - offsets[x] : static_cast<float>(result.open_beam[row / extent.ny]);
        const float ratio = beam / (values[x] - offsets[x]);
        weights[x] = beam > 0 && ratio > 0 && std::isfinite(ratio);
        values[x] = weights[x] != 0 ? std::log(ratio) : 0;
      }
      dead += std::count(weights, weights + extent.nx, 0);
    }
  });
  result.dead_pixels = dead;
  if (result.dead_pixels == extent.size())
    reject_image("every pixel is dead: counts and flat must be above dark, and above 0");
  return result;
}

}  // namespace voxtide::tomo
