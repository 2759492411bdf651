#include <filesystem>

#include "command.hpp"
#include "console.hpp"

namespace voxtide::cli {
namespace {

struct Show {
  const char* title;
  /// A word that starts with a slash lies in the demo's folder.
  std::vector<Strings> calls;
  const char* result;
};

std::vector<Show> shows() {
  return {{"Nuclei on a plate",
           {{"sample", "nuclei", "-o", "/", "--channels", "2"},
            {"nuclei", "/images", "--channel", "w1", "--ring", "4", "-o", "/results"},
            {"score", "/results", "/truth"}},
           "results/report.html"},
          {"Single operations",
           {{"fill-holes", "/images/Plate_A01_s1_w1.tif", "-o", "/operations/filled.tif"},
            {"distance", "/truth/Plate_A01_s1_w1.tif", "-o", "/operations/distance.tif"}},
           "operations"},
          {"Nuclei in an H&E slide",
           {{"sample", "slide", "-o", "/slide", "--size", "2048", "--tissue", "0.7"},
            {"slide", "/slide/slide.ome.tif", "-o", "/slide/results"}},
           "slide/results/report.html"},
          {"Objects in an EM volume, from seeds",
           {{"sample", "em", "-o", "/em"},
            {"fuzzy", "/em/volume.mrc", "--seeds", "/em/seeds.csv", "-o", "/em/results"}},
           "em/results/preview.png"},
          {"Mean shift, on the plate's table of nuclei",
           {{"mean-shift", "/results/objects.csv", "--columns", "area,intensity_mean_w1,intensity_mean_w2",
             "--standardize", "-o", "/clusters"}},
           "clusters/preview.png"},
          {"Breast tomosynthesis",
           {{"tomo", "simulate", "--binning", "8", "-o", "/scan"},
            {"tomo", "reconstruct", "/scan/counts.tif", "-o", "/scan/slices"}},
           "scan/slices/preview.png"}};
}

}  // namespace

void add_demo_command(Commands& commands) {
  Command& command =
      commands.add("demo", "Run every job on generated data, and show the commands", "-o demo");
  const auto& output = command.option<std::string>("-o,--output", "The folder to work in", "voxtide-demo");
  command.run = [&output](const Context& context) {
    // With a leading dot, no name passes for an option.
    const std::filesystem::path folder = output.starts_with('-') ? "./" + output : output;
    for (const Show& show : shows()) {
      say(fmt::format("== {}", show.title));
      for (Strings words : show.calls) {
        for (std::string& word : words) {
          if (word.starts_with('/')) word = folder / word.substr(1);
        }
        say(fmt::format("$ voxtide {}", fmt::join(words, " ")));
        words.insert(words.end(),
                     {fmt::format("--threads={}", context.threads), "--device=" + context.device});
        if (const int status = run_command(words); status != kSuccess) return status;
      }
      say("");
    }
    say("Have a look at:");
    for (const Show& show : shows())
      say(fmt::format("  {}", std::filesystem::absolute(folder / show.result).string()));
    return kSuccess;
  };
}

}  // namespace voxtide::cli
