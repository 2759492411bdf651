#include <cmath>

#include "console.hpp"
#include "operation.hpp"
#include "voxtide/error.hpp"
#include "voxtide/samples.hpp"
#include "voxtide/slide.hpp"

namespace voxtide::cli {
namespace fs = std::filesystem;
namespace {

void write_em(const fs::path& folder, const EmSampleOptions& options, const Context& context) {
  constexpr double kVoxelSize = 0.005;
  const EmSample sample = sample_em(options, context);
  make_folder(folder);
  imwrite(folder / "volume.mrc", sample.image, {.spacing = {kVoxelSize}}, context);
  imwrite(folder / "truth.mrc", sample.truth, {.spacing = {kVoxelSize}}, context);
  std::string rows = "object,z,y,x\n";
  const Shape& shape = options.shape;
  const std::span<const std::uint8_t> seeds = sample.seeds.pixels<std::uint8_t>();
  for (Index i = 0; i < std::ssize(seeds); ++i) {
    if (seeds[i] != 0)
      rows += fmt::format("{},{},{},{}\n", seeds[i], i / shape[2] / shape[1], i / shape[2] % shape[1],
                          i % shape[2]);
  }
  write_text(folder / "seeds.csv", rows);
  say(fmt::format("Generated volume.mrc, seeds.csv and truth.mrc in {}", folder.string()));
}

}  // namespace

void add_sample_command(Commands& commands) {
  Command& command =
      commands.add("sample", "Generate realistic images with their ground truth", "nuclei -o plate");
  const auto& kind = command.required<std::string>(
      "KIND", "What to generate: nuclei (a plate), em (a volume with seeds), or slide (H&E, of any size)");
  const auto& output = command.required<std::string>("-o,--output", "The folder to write to");
  const PlateSampleOptions plate;
  const SampleOptions usual;
  const Index em_side = EmSampleOptions().shape.back();
  const auto& size = command.option<std::optional<Index>>(
      "--size", fmt::format("The side in pixels; the default is {} for nuclei, {} for em and {} for slide",
                            usual.width, em_side, SlideSampleOptions().width));
  const auto& seed = command.option("--seed", "Another seed gives other images", usual.seed);
  const auto& fields = command.option("--fields", "Nuclei: how many fields", plate.fields);
  const auto& sites = command.option("--sites", "Nuclei: fields in a well", plate.sites);
  const auto& channels = command.option(
      "--channels", "Nuclei: the first shows them, and the others the cytoplasm", plate.channels);
  const auto& count = command.option<std::optional<Index>>(
      "--count", "Nuclei: how many in the fullest fields; the default follows from the size");
  const auto& diameter = command.option("--diameter", "Nuclei: a typical one's, in pixels", usual.diameter);
  const auto& tissue = command.option<std::optional<double>>(
      "--tissue",
      fmt::format("Slide: the share that is not glass; the default is {}", SlideSampleOptions().tissue));
  command.run = [&, plate, usual, em_side](const Context& given) {
    const Watch watch(given);
    const Context& context = watch.context();
    find_name("KIND", kind, Names<3>{"nuclei", "em", "slide"});
    if (kind != "nuclei" && (count || fields != plate.fields || sites != plate.sites ||
                             channels != plate.channels || diameter != usual.diameter))
      throw InvalidArgument(
          fmt::format("fields, sites, channels, count and diameter are for nuclei, not for {}", kind));
    if (kind != "slide" && tissue)
      throw InvalidArgument(fmt::format("tissue is for slide, not for {}", kind));
    if (kind == "slide") {
      SlideSampleOptions options{.seed = seed};
      options.height = options.width = size.value_or(options.width);
      options.tissue = tissue.value_or(options.tissue);
      write_sample_slide(output, options, context);
      say(fmt::format("Generated slide.ome.tif and truth.ome.tif in {}", output));
      return kSuccess;
    }
    if (kind == "em") {
      const Index side = size.value_or(em_side);
      write_em(output, {{side / 2, side, side}, seed}, context);
      return kSuccess;
    }
    const Index side = size.value_or(usual.width);
    const double room =
        static_cast<double>(side) / static_cast<double>(usual.width) * usual.diameter / diameter;
    const Index fullest = count.value_or(std::lround(static_cast<double>(usual.count) * room * room));
    write_sample_plate(output, {{side, side, fullest, diameter, seed}, fields, sites, channels}, context);
    say(fmt::format("Generated {} field{} in {}, with the true labels in {}", fields, fields == 1 ? "" : "s",
                    (fs::path(output) / "images").string(), (fs::path(output) / "truth").string()));
    return kSuccess;
  };
}

}  // namespace voxtide::cli
