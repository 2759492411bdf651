#include <algorithm>

#include "core/checks.hpp"
#include "jobs/batch/schemes.hpp"
#include "jobs/samples/random.hpp"
#include "voxtide/batch.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/io.hpp"
#include "voxtide/samples.hpp"

namespace voxtide {
namespace {

constexpr double kPixelSize = 0.65;
constexpr Index kMostSites = 100;
constexpr Index kMostChannels = 9;
// Of the usual plates, which have two thirds as many rows.
constexpr std::array<Index, 5> kColumns{3, 6, 12, 24, 48};

Index wells_in(Index columns) { return columns * columns * 2 / 3; }

Image cytoplasm(const Image& labels, const SampleOptions& options, double brightness, Index channel,
                const Context& context) {
  constexpr double kDark = 200;
  Image cells(PixelType::float32, labels.shape());
  std::ranges::transform(labels.pixels<std::uint32_t>(), cells.pixels<float>().begin(),
                         [](std::uint32_t label) { return label != 0; });
  cells = gaussian(cells, {options.diameter / 2}, context);
  Random random(options.seed * kMostChannels + channel);
  Image image(PixelType::uint16, labels.shape());
  std::ranges::transform(cells.pixels<float>(), image.pixels<std::uint16_t>().begin(), [&](float cover) {
    const double photons = kDark + brightness * std::min(4.0 * cover, 1.0);
    return static_cast<std::uint16_t>(photons + std::sqrt(photons) * random.normal());
  });
  return image;
}

}  // namespace

void write_sample_plate(const std::filesystem::path& folder, const PlateSampleOptions& options,
                        const Context& context) {
  const auto require_count = [](const char* name, Index count, Index most) {
    if (count < 1 || count > most) reject("{} must be 1 to {}, not {}", name, most, count);
  };
  require_count("sites", options.sites, kMostSites);
  require_count("channels", options.channels, kMostChannels);
  require_count("fields", options.fields, wells_in(kColumns.back()) * options.sites);
  const Index columns = *std::ranges::find_if(
      kColumns, [&](Index width) { return wells_in(width) * options.sites >= options.fields; });

  const auto fields = static_cast<double>(options.fields);
  for (Index k = 0; k < options.fields; ++k) {
    const Context step = context.part(static_cast<double>(k) / fields, static_cast<double>(k + 1) / fields);
    const batch::WellPlace well{static_cast<int>(k / options.sites / columns),
                                static_cast<int>(k / options.sites % columns)};
    SampleOptions field = options.field;
    field.seed =
        static_cast<Index>(static_cast<std::uint32_t>(field.seed)) * wells_in(kColumns.back()) * kMostSites +
        k;
    field.count -= field.count * well.column / columns;
    const Sample sample = sample_nuclei(field, step);
    const auto write = [&](const char* kind, Index channel, const Image& image) {
      make_folder(folder / kind);
      imwrite(folder / kind /
                  fmt::format("Plate_{}_s{}_w{}.tif", well_name(well), k % options.sites + 1, channel),
              image, {.spacing = {kPixelSize}}, step.part(1, 1));
    };
    write("images", 1, sample.image);
    write("truth", 1, sample.labels);
    for (Index channel = 2; channel <= options.channels; ++channel) {
      const double brightness = 300 + 3000.0 * well.row / static_cast<double>(columns);
      write("images", channel, cytoplasm(sample.labels, field, brightness, channel, step.part(1, 1)));
    }
  }
}

}  // namespace voxtide
