#include "command.hpp"
#include "console.hpp"
#include "voxtide/score.hpp"

namespace voxtide::cli {
namespace {

void print_summary(const ScoredFiles& scored, double iou) {
  const Score total = scored.total();
  const std::size_t images = scored.images.size();
  fmt::print("F1         {:.3f}  mean over {} image{}, at an intersection over union above {}\n",
             scored.mean_f1(), images, images == 1 ? "" : "s", iou);
  fmt::print("precision  {:.3f}  {} of {} found objects are true\n", total.precision(), total.matched,
             total.found);
  fmt::print("recall     {:.3f}  {} of {} true objects are found\n", total.recall(), total.matched,
             total.truth);
  fmt::print("errors     {} missed, {} merged, {} split, {} misshapen, {} spurious\n", total.missed,
             total.merged, total.split, total.misshapen, total.spurious);
}

}  // namespace

void add_score_command(Commands& commands) {
  Command& command = commands.add("score", "Compare found labels with true ones: F1, and the errors by kind",
                                  "results truth -o scores.csv");
  const auto& found =
      command.required<std::string>("FOUND", "A label image, a folder of them, or a folder of results");
  const auto& truth = command.required<std::string>(
      "TRUTH", "The true labels, masks or colours. Folders are paired by name, without the extension");
  const auto& output = command.option<std::string>("-o,--output", "A CSV file for a row for each image");
  const auto& iou = command.option("--iou", "Objects match where their intersection over union exceeds this",
                                   ScoreOptions().iou);
  command.run = [&](const Context& context) {
    const ScoredFiles scored = score_files(found, truth, output, {iou}, Watch(context).context());
    for (const auto& path : scored.without_truth)
      say_error(fmt::format("{}: note: has no true image of its name, and is left out", path.string()));
    int status = kSuccess;
    for (const ScoredFile& image : scored.images) {
      if (image.error.empty()) continue;
      say_error(fmt::format("{} scores 0: {}", image.name, image.error));
      status = kInputFailed;
    }
    print_summary(scored, iou);
    return status;
  };
}

}  // namespace voxtide::cli
