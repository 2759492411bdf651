#include <bit>
#include <cmath>
#include <mutex>

#include "core/position.hpp"
#include "cpu/bit_image.hpp"
#include "cpu/parallel.hpp"
#include "jobs/fuzzy/preview.hpp"
#include "ops/backend.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/io.hpp"
#include "voxtide/job_files.hpp"
#include "voxtide/measure.hpp"
#include "voxtide/staging.hpp"

namespace voxtide {
namespace fuzzy_job {
namespace {

// PNG and JPEG cannot hold the strength.
std::vector<std::string> file_names(const ImageInfo& input) {
  const std::string extension = input.format.ends_with("MRC")     ? ".mrc"
                                : input.format.ends_with("NIfTI") ? ".nii.gz"
                                : input.format == "OME-TIFF"      ? ".ome.tif"
                                                                  : ".tif";
  return {"labels" + extension, "strength" + extension, "objects.csv", "preview.png"};
}

ImageFile read_volume(const FuzzyJob& job, const Context& context) {
  ImageFile file = imread(job.volume, context);
  try {
    file = job.channel ? select_channel(std::move(file), job.channel) : all_channels(std::move(file));
  } catch (const InvalidArgument& error) {
    throw FileError(job.volume, error.what());
  }
  if (!job.spacing.empty()) {
    file.info.spacing = job.spacing;
    file.info.unit = "um";
    file.info.z_spacing_assumed = false;
  }
  return file;
}

std::vector<ImageView> channels_of(const ImageFile& file) {
  if (!file.info.axes.ends_with('C')) return {file.image};
  std::vector<ImageView> channels;
  for (Index k = 0; k < file.image.shape().back(); ++k)
    channels.push_back(file.image.view().slice(file.image.rank() - 1, k));
  return channels;
}

std::vector<Seed> list_seeds(const Image& labels, const Context& context) {
  const Dense bytes(convert(labels, PixelType::uint8, context));
  const BitImage marked = BitImage::nonzero(bytes, context);
  std::vector<Seed> seeds;
  for (Index row = 0; row < bytes.extent().rows(); ++row) {
    marked.for_each_run(row, [&](Index begin, Index end) {
      for (Index pixel = row * bytes.extent().nx + begin; begin < end; ++begin, ++pixel)
        seeds.push_back({position_of(pixel, bytes.extent()), bytes.data<std::uint8_t>()[pixel]});
    });
  }
  return seeds;
}

struct Tally {
  Index seeds = 0;
  Index voxels = 0;
  Index tied = 0;
  /// Whole levels, so that the order of the sum does not matter.
  Index levels = 0;
};
/// By label.
using Tallies = std::array<Tally, kMostFuzzyObjects + 1>;

Tallies count_voxels(const FuzzySegmentation& found, const std::vector<Seed>& seeds, const Context& context) {
  Tallies all;
  std::mutex lock;
  parallel_for(context, found.labels.size(), kTaskPixels, [&](Index first, Index last) {
    const auto labels = found.labels.pixels<std::uint32_t>();
    const auto members = found.members.pixels<std::uint32_t>();
    const auto strength = found.strength.pixels<float>();
    Tallies part;
    for (Index i = first; i < last; ++i) {
      ++part[labels[i]].voxels;
      part[labels[i]].levels += std::lrint(strength[i] * kFullStrength);
      if ((members[i] & (members[i] - 1)) == 0) continue;
      for (std::uint32_t bits = members[i]; bits != 0; bits &= bits - 1)
        ++part[std::countr_zero(bits) + 1].tied;
    }
    const std::scoped_lock held(lock);
    for (std::size_t k = 0; k < all.size(); ++k) {
      all[k].voxels += part[k].voxels;
      all[k].tied += part[k].tied;
      all[k].levels += part[k].levels;
    }
  });
  for (const Seed& seed : seeds) ++all[seed.object].seeds;
  return all;
}

// The columns of `measure`, with those of the segmentation after the label.
Table add_tallies(Table table, const Tallies& tallies, const SeedFile& seeds, const std::string& unit) {
  const std::vector<std::int64_t> labels = table.values<std::int64_t>("label");
  auto place = table.columns.begin();
  const auto add = [&](const char* name, const auto& value_of) {
    std::vector<decltype(value_of(0))> values(labels.size());
    std::ranges::transform(labels, values.begin(), value_of);
    place = table.columns.insert(place + 1, {name, std::move(values)});
  };
  if (!seeds.names.empty()) add("name", [&](Index label) { return seeds.names[label - 1]; });
  add("seeds", [&](Index label) { return tallies[label].seeds; });
  add("voxels", [&](Index label) { return tallies[label].voxels; });
  add("tied_voxels", [&](Index label) { return tallies[label].tied; });
  add("strength_mean", [&](Index label) {
    return static_cast<double>(tallies[label].levels) /
           static_cast<double>(tallies[label].voxels * kFullStrength);
  });
  add("unit", [&](Index) { return unit; });
  return table;
}

}  // namespace
}  // namespace fuzzy_job

FuzzyReport run_fuzzy_job(const FuzzyJob& job, const Context& context) {
  using namespace fuzzy_job;
  validate(context);
  const ImageInfo header = info(job.volume);
  require_one_frame(job.volume, header);
  FuzzyReport report{.files = file_names(header)};
  require_safe_output({job.volume, job.seeds, job.mask}, job.output, report.files);
  const ImageFile volume = read_volume(job, context.part(0, 0.05));
  const std::vector<ImageView> channels = channels_of(volume);
  const Spacing& spacing = volume.info.spacing;
  checked_spacing(spacing, channels[0].rank());
  const SeedFile seed_file = read_seeds(job.seeds, channels[0].shape(), context.part(0.05, 0.05));
  const Image mask = job.mask.empty() ? Image() : read_grey(job.mask, {}, context.part(0.05, 0.05)).image;

  FuzzyOptions options{.affinity = job.affinity, .min_strength = job.min_strength};
  if (!job.mask.empty()) options.mask = mask;
  const FuzzySegmentation found =
      fuzzy_segment(volume.image, seed_file.labels, options, context.part(0.05, 0.6));

  const Context host = on_cpu(context);
  const Context measuring = host.part(0.6, 0.8);
  const std::vector<Seed> seeds = list_seeds(seed_file.labels, measuring.part(0, 0));
  const Tallies tallies = count_voxels(found, seeds, measuring.part(0, 0));
  std::vector<Channel> intensity;
  intensity.reserve(channels.size());
  for (const ImageView& channel : channels)
    intensity.push_back({channel, channels.size() > 1 ? std::to_string(intensity.size()) : ""});
  report.objects = add_tallies(measure(found.labels, intensity, {spacing}, measuring), tallies, seed_file,
                               spacing.empty() ? "px" : volume.info.unit);
  report.warnings = reading_notes(volume.info);
  for (std::size_t label = 1; label < tallies.size(); ++label) {
    if (tallies[label].seeds > 0 && tallies[label].voxels == 0)
      report.warnings.push_back(
          fmt::format("object {} has no label: it ties everywhere with an earlier one", label));
  }

  const WriteOptions like_input{.spacing = spacing,
                                .unit = volume.info.unit,
                                .axes = found.labels.rank() == 3 ? "ZYX" : "YX",
                                .placement = volume.info.placement};
  // The bytes of MRC are signed.
  const PixelType bytes = has_mrc_extension(report.files[0]) ? PixelType::int8 : PixelType::uint8;
  const Context writing = host.part(0.8, 1);
  const Staging staging(job.output);
  staging.write([&] {
    imwrite(staging / report.files[0], convert(found.labels, bytes, writing.part(0, 0)), like_input,
            writing.part(0, 0.2));
    imwrite(staging / report.files[1], found.strength, like_input, writing.part(0.2, 1));
    write_csv(staging / report.files[2], report.objects);
    imwrite(staging / report.files[3], draw_preview(channels, found.labels, seeds, spacing), {},
            writing.part(1, 1));
  });
  staging.commit(report.files);
  return report;
}

}  // namespace voxtide
