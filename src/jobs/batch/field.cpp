#include "jobs/batch/field.hpp"

#include <atomic>
#include <numeric>

#include "cpu/parallel.hpp"
#include "jobs/batch/quality.hpp"
#include "voxtide/distance.hpp"
#include "voxtide/error.hpp"

namespace voxtide::batch {
namespace {

bool is_intensity(const Column& column) { return column.name.starts_with("intensity_"); }

// A nucleus that others enclose has no ring: its area is 0, and it has no intensities.
void add_rings(Measured& found, const FieldImages& images, double width, const Context& context) {
  const Spacing& spacing = found.result.parameters.spacing;
  Spacing aspect = spacing;
  for (double& step : aspect) step /= std::ranges::min(spacing);
  Image rings = expand_labels(found.labels, {width, aspect}, context);
  const std::span<std::uint32_t> around = rings.pixels<std::uint32_t>();
  const std::span<const std::uint32_t> own = found.labels.pixels<std::uint32_t>();
  parallel_for(context, rings.size(), kTaskPixels, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) around[i] = own[i] != 0 ? 0 : around[i];
  });

  const Table table = measure(rings, images.channels, {spacing}, context);
  const auto& labels = table.values<std::int64_t>("label");
  for (const Column& column : table.columns) {
    const bool is_size = column.name == "area" || column.name == "volume";
    if (!is_size && !is_intensity(column)) continue;
    std::vector<double> values(found.result.count, is_size ? 0 : NAN);
    for (std::size_t row = 0; row < labels.size(); ++row)
      values[labels[row] - 1] = std::get<std::vector<double>>(column.values)[row];
    found.objects.columns.push_back({"ring_" + column.name, std::move(values)});
  }
}

double pixels_in(const Table& objects, const Spacing& spacing) {
  const auto& sizes = objects.values<double>(spacing.size() == 2 ? "area" : "volume");
  return std::accumulate(sizes.begin(), sizes.end(), 0.0) /
         std::accumulate(spacing.begin(), spacing.end(), 1.0, std::multiplies());
}

}  // namespace

Measured measure_field(const FieldImages& images, const NucleiOptions& options, double ring,
                       const Context& context) {
  Nuclei found = nuclei(images.nuclear_image(), images.with_spacing(options), context.part(0, 0.9));
  const Context rest = context.part(0.9, 1);
  Measured measured{{.warnings = images.warnings,
                     .count = found.table.rows(),
                     .channel = images.channels[images.nuclear].name,
                     .unit = images.spacing.empty() ? "px"
                             : images.unit.empty()  ? "unnamed units"
                                                    : images.unit,
                     .saturation = 0,
                     .parameters = found.parameters},
                    std::move(found.table),
                    std::move(found.labels)};
  FieldResult& result = measured.result;
  const Spacing& spacing = result.parameters.spacing;
  if (images.channels.size() > 1)
    measured.objects = measure(measured.labels, images.channels, {spacing}, rest);
  if (ring > 0) add_rings(measured, images, ring, rest);

  const double nuclear_pixels = pixels_in(measured.objects, spacing);
  for (const Channel& channel : images.channels)
    result.saturation = std::max(result.saturation, saturation(channel.image, nuclear_pixels, rest));
  if (result.count > 0)
    result.edge_width = edge_width(images.nuclear_image(), measured.labels, *result.parameters.diameter);
  return measured;
}

std::optional<double> plate_diameter(const Plan& plan, const Plate& plate, const BatchOptions& options,
                                     const Context& context) {
  const auto fields = static_cast<Index>(plate.end - plate.begin);
  const Index wanted = std::clamp<Index>(fields / 32, 5, 25);
  // Steps of the golden ratio reach all over a plate, whatever its layout.
  auto step = static_cast<Index>(0.618 * static_cast<double>(fields));
  while (std::gcd(step, fields) != 1) ++step;

  std::atomic<Index> unclear = 0;
  std::vector<double> found;
  for (Index tried = 0;
       tried < fields && std::ssize(found) < wanted && (found.empty() || tried < 4 * wanted);) {
    std::vector<std::optional<double>> diameters(std::min(wanted - std::ssize(found), fields - tried));
    // On a device, one at a time keeps to its memory.
    run_pipeline(
        context, std::ssize(diameters), context.is_cpu() ? thread_count(context) : 1,
        [&](Index k) {
          try {
            const FieldImages images = read_field(plan.fields[plate.begin + (tried + k) * step % fields],
                                                  plate, options, true, context);
            diameters[k] =
                nuclei_diameter(images.nuclear_image(), images.with_spacing(options.nuclei), context);
          } catch (const UnclearChannel&) {
            // It is not the odd field, so the rest of the plate need not be read to fail too.
            if (++unclear == std::min(wanted, fields) && tried == 0) throw;
          } catch (const Error&) {
            // It fails again in its turn, and is reported then.
          }
        },
        [&](Index k) {
          if (diameters[k]) found.push_back(*diameters[k]);
        });
    tried += std::ssize(diameters);
  }
  if (found.empty()) return std::nullopt;
  std::ranges::sort(found);
  return found[(found.size() - 1) / 2];
}

}  // namespace voxtide::batch
