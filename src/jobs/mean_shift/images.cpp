#include <cstring>

#include "io/file.hpp"
#include "jobs/common/colours.hpp"
#include "jobs/mean_shift/steps.hpp"
#include "ops/inputs.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/job_files.hpp"
#include "voxtide/staging.hpp"

namespace voxtide::shift_job {
namespace {

// With a last axis of channels, also if there is just one.
ImageView with_channels(const ImageFile& file) {
  Shape shape = file.image.shape();
  if (!file.info.axes.ends_with('C')) shape.push_back(1);
  return file.image.view().reshaped(shape);
}

Shape size_of_picture(const ImageView& channels) {
  return {channels.shape().begin(), channels.shape().end() - 1};
}

struct Stack {
  Image image;
  std::vector<std::string> names;
  /// Of the first file.
  ImageInfo info;
};

// Files of different types meet in a float that holds them all.
Image stacked(const std::vector<ImageFile>& files, Index channels, const Context& context) {
  PixelType type = files[0].image.type();
  for (const ImageFile& file : files) {
    if (file.image.type() != type)
      type = fits_float(type) && fits_float(file.image.type()) ? PixelType::float32 : PixelType::float64;
  }
  Shape shape = size_of_picture(with_channels(files[0]));
  shape.push_back(channels);
  Image stack(type, shape);
  for (Index first = 0; const ImageFile& file : files) {
    const Image own = convert(with_channels(file), type, context);
    const Index count = own.shape().back();
    for (Index pixel = 0; pixel < own.size() / count; ++pixel)
      std::memcpy(pixel_at(stack, pixel * channels + first),
                  static_cast<const char*>(own.data()) + pixel * count * size_of(type),
                  count * size_of(type));
    first += count;
  }
  return stack;
}

Stack read_stack(const MeanShiftJob& job, std::vector<std::string>& warnings, const Context& context) {
  const std::vector<std::string> stems = result_names(job.inputs);
  std::vector<ImageFile> files;
  Stack stack;
  for (const std::filesystem::path& path : job.inputs) {
    ImageFile file = imread(path, context);
    require_one_frame(path, file.info);
    for (const std::string& note : reading_notes(file.info)) warnings.push_back(path.string() + ": " + note);
    try {
      files.push_back(all_channels(std::move(file)));
      require_grey_type("image", files.back().image.type());
      finite_range("image", Dense::of(files.back().image), context);
    } catch (const InvalidArgument& error) {
      throw FileError(path, error.what());
    }
    const ImageView view = with_channels(files.back());
    if (size_of_picture(view) != size_of_picture(with_channels(files[0]))) {
      io::fail(path, "has size {}, but {} has {}", to_string(size_of_picture(view)), job.inputs[0].string(),
               to_string(size_of_picture(with_channels(files[0]))));
    }
    const std::string stem = job.inputs.size() == 1 ? "channel" : stems[files.size() - 1];
    for (Index k = 0; k < view.shape().back(); ++k)
      stack.names.push_back(
          job.inputs.size() > 1 && view.shape().back() == 1 ? stem : fmt::format("{}_{}", stem, k));
  }
  stack.image = stacked(files, std::ssize(stack.names), context);
  stack.info = files[0].info;
  return stack;
}

// The middle slice of a volume.
Image pseudo_colours(const Image& labels, Index count) {
  const Extent extent = Extent::of(labels.shape());
  const std::vector<Colour> colours = distinct_colours(count);
  const Index size = extent.ny * extent.nx;
  Image picture(PixelType::uint8, {extent.ny, extent.nx, 3});
  std::ranges::transform(labels.pixels<std::uint32_t>().subspan(extent.nz / 2 * size, size),
                         static_cast<Colour*>(picture.data()),
                         [&](std::uint32_t label) { return colours[label - 1]; });
  return picture;
}

void write_filtered(const std::filesystem::path& path, const Image& filtered, WriteOptions options,
                    bool is_colour, const Context& context) {
  const int last = filtered.rank() - 1;
  if (filtered.shape().back() == 1) return imwrite(path, filtered.view().slice(last, 0), options, context);
  options.axes = std::string(last == 3 ? "Z" : "") + (is_colour ? "YXS" : "CYX");
  imwrite(path, filtered.view().move_axis(last, is_colour ? last : last - 2), options, context);
}

}  // namespace

MeanShiftReport segment_images(const MeanShiftJob& job, const Context& context) {
  MeanShiftReport report{.files = {"labels.tif", "filtered.tif", "modes.csv", "preview.png"}};
  require_safe_output(job.inputs, job.output, report.files);
  const Context host = on_cpu(context);
  const Stack stack = read_stack(job, report.warnings, host.part(0, 0.05));
  SegmentOptions options = job.options;
  options.channel_axis = -1;
  const Segments found = mean_shift_segment(stack.image, options, context.part(0.05, 0.95));
  report.clusters = found.modes.shape()[0];
  report.bandwidth = found.bandwidth;

  const Context writing = host.part(0.95, 1);
  const WriteOptions like_input{.spacing = stack.info.spacing,
                                .unit = stack.info.unit,
                                .axes = found.labels.rank() == 3 ? "ZYX" : "YX"};
  const bool is_colour =
      job.inputs.size() == 1 && stack.names.size() == 3 && stack.image.type() == PixelType::uint8;
  const Staging staging(job.output);
  staging.write([&] {
    imwrite(staging / report.files[0], found.labels, like_input, writing);
    write_filtered(staging / report.files[1], found.filtered, like_input, is_colour, writing);
    write_csv(
        staging / report.files[2],
        modes_table({"label", "pixels"}, found.labels.pixels<std::uint32_t>(), 1, found.modes, stack.names));
    imwrite(staging / report.files[3], pseudo_colours(found.labels, report.clusters), {}, writing);
  });
  staging.commit(report.files);
  return report;
}

}  // namespace voxtide::shift_job
