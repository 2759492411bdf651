#include <cmath>

#include "core/checks.hpp"
#include "core/shape.hpp"
#include "jobs/slide/pictures.hpp"
#include "jobs/slide/report.hpp"
#include "jobs/tissue/steps.hpp"
#include "tiles/pixels.hpp"
#include "voxtide/large_files.hpp"
#include "voxtide/staging.hpp"

namespace voxtide {
namespace {

using namespace slide_job;

double pixel_size_of(const Slide& slide, const SlideJob& job) {
  if (job.pixel_size) return *job.pixel_size;
  const auto ask = [&](const std::string& cause) {
    reject("{} {}; give --pixel-size in micrometres (about 0.25 at 40x, and 0.5 at 20x)", job.slide.string(),
           cause);
  };
  if (slide.spacing.empty()) ask("states no pixel size");
  const double size = (slide.spacing[0] + slide.spacing[1]) / 2;
  constexpr double kSquareEnough = 0.02;
  if (std::abs(slide.spacing[0] - slide.spacing[1]) > kSquareEnough * size ||
      size < tissue_job::kFinestPixel || size > tissue_job::kCoarsestPixel)
    ask(fmt::format("states pixels of {:.4g} by {:.4g} um, which is unlikely", slide.spacing[1],
                    slide.spacing[0]));
  return size;
}

// What is left for the work on the slide.
Context beside_reader(const Slide& slide, const tissue_job::Settings& settings, Context context) {
  if (!context.memory) return context;
  constexpr Index kReportAndText = 16 << 20;
  constexpr Index kLeastForFiles = 16 << 20;
  const Index taken = slide.memory + kReportAndText;
  const Index work = std::max(tissue_job::least_memory(slide.rgb, settings, context), kLeastForFiles);
  const Index chunk = pixel_count(slide.rgb.chunk()) * size_of(slide.rgb.type());
  tiles::require_memory(std::max(taken + work, 4 * chunk), context, "work on this slide");
  *context.memory -= taken;
  return context;
}

void write_pyramid(const std::filesystem::path& path, const Source& image, double pixel_size,
                   const Context& context) {
  constexpr Index kTile = 512;
  const Pyramid levels = image.type() == PixelType::uint32 ? Pyramid::subsample : Pyramid::mean;
  FileSink file(path, {.spacing = {pixel_size}, .tile = kTile, .pyramid = levels}, context);
  copy(image, file, context.part(0, 0.7));
  file.commit(context.part(0.7, 1));
}

}  // namespace

SlideReport run_slide_job(const SlideJob& job, const Context& context) {
  const std::vector<std::string> files{"objects.csv", "nuclei.geojson", "labels.ome.tif", "report.html"};
  const TissueOptions options = with_usual_values(job.options);
  if (job.pixel_size) tissue_job::require_pixel_size(*job.pixel_size);
  require_safe_output({job.slide}, job.output, files);
  const Slide slide = open_slide(job.slide, options.glass, context.part(0, 0.01));
  const double pixel_size = pixel_size_of(slide, job);
  const Context work = beside_reader(slide, {options, pixel_size}, context);
  const Staging staging(job.output);

  Overview overview(slide.rgb);
  const TissueNuclei<Source> found =
      tissue_nuclei(overview.watched(), pixel_size, options, work.part(0.01, 0.75));
  SlideReport totals{
      found.table.rows(),      pixel_size,
      found.tissue_area / 1e6, static_cast<double>(found.labels.size()) * pixel_size * pixel_size / 1e6,
      found.parameters,        files};

  staging.write([&] {
    write_csv(staging / files[0], found.table, context.part(0, 0));
    write_geojson(staging / files[1], found.labels, found.table, work.part(0.77, 0.83));
    write_pyramid(staging / files[2], found.labels, pixel_size, work.part(0.83, 1));
    write_report(staging / files[3], {job.slide.filename(), slide, found, totals, overview.picture()});
  });
  if (context.progress) context.progress(1);
  staging.commit(files);
  return totals;
}

void write_sample_slide(const std::filesystem::path& folder, const SlideSampleOptions& options,
                        const Context& context) {
  const std::vector<std::string> files{"slide.ome.tif", "truth.ome.tif"};
  const SlideSample sample = sample_slide(options);
  const Staging staging(folder);
  staging.write([&] {
    write_pyramid(staging / files[0], sample.rgb, options.pixel_size, context.part(0, 0.7));
    write_pyramid(staging / files[1], sample.labels, options.pixel_size, context.part(0.7, 1));
  });
  staging.commit(files);
}

}  // namespace voxtide
