#include <algorithm>
#include <utility>

#include "core/checks.hpp"
#include "jobs/score/objects.hpp"
#include "voxtide/batch.hpp"
#include "voxtide/io.hpp"

namespace voxtide {
namespace fs = std::filesystem;
namespace {

// The objects may be the file's own pixels.
struct LabelFile {
  Image pixels;
  Dense objects;
};

LabelFile read_labels(const fs::path& path, const Context& context) {
  ImageFile file = imread(path, context);
  require_one_frame(path, file.info);
  if (file.info.format == "JPEG") throw FileError(path, "is a JPEG, whose compression changes labels");
  if (file.info.axes.find('C') != std::string::npos)
    throw FileError(path, "has several channels, but labels have one");
  const bool is_colour = file.info.axes.ends_with('S') && file.info.shape.back() > 2;
  Image pixels = is_colour ? std::move(file.image) : select_channel(std::move(file), {}).image;
  Dense objects = objects_of(path.string(), pixels, is_colour, context);
  return {std::move(pixels), std::move(objects)};
}

std::vector<fs::path> files_of(const fs::path& path) {
  if (!fs::exists(path)) throw FileError(path, "does not exist");
  return fs::is_directory(path) ? list_images(path) : std::vector{path};
}

ScoredFile score_pair(std::string name, const fs::path& found, const fs::path& truth, double iou,
                      const Context& context) {
  ScoredFile result{std::move(name)};
  const Context start = context.part(0, 0);
  try {
    const LabelFile real = read_labels(truth, start);
    result.score.truth = result.score.missed = score_objects(real.objects, real.objects, iou, start).truth;
    if (found.empty()) throw FileError(truth, "has no found image of its name");
    result.score = score_objects(read_labels(found, start).objects, real.objects, iou, context);
  } catch (const Error& error) {
    result.error = error.what();
  }
  return result;
}

}  // namespace

double ScoredFiles::mean_f1() const {
  double sum = 0;
  for (const ScoredFile& image : images) sum += image.f1();
  return sum / static_cast<double>(images.size());
}

Score ScoredFiles::total() const {
  Score sum;
  for (const ScoredFile& image : images) sum += image.score;
  return sum;
}

Table ScoredFiles::table() const {
  Table result;
  const auto add = [&](std::string name, auto value_of) {
    std::vector<decltype(value_of(images[0]))> values(images.size());
    std::ranges::transform(images, values.begin(), value_of);
    result.columns.push_back({std::move(name), std::move(values)});
  };
  add("name", [](const ScoredFile& image) { return image.name; });
  add("f1", [](const ScoredFile& image) { return image.f1(); });
  add("precision", [](const ScoredFile& image) { return image.score.precision(); });
  add("recall", [](const ScoredFile& image) { return image.score.recall(); });
  for (const ScoreCount& count : kScoreCounts)
    add(std::string(count.name), [&](const ScoredFile& image) { return image.score.*count.member; });
  add("error", [](const ScoredFile& image) { return image.error; });
  return result;
}

ScoredFiles score_files(const fs::path& found, const fs::path& truth, const fs::path& csv,
                        const ScoreOptions& options, const Context& context) {
  validate(options, context);
  std::vector<fs::path> ours = files_of(fs::is_directory(found / "labels") ? found / "labels" : found);
  const std::vector<fs::path> theirs = files_of(truth);
  if (theirs.empty()) throw FileError(truth, "holds no images");
  for (const auto& inputs : {ours, theirs}) require_inputs_kept(inputs, {csv});

  const std::vector<std::string> names = result_names(theirs);
  const bool are_files = !fs::is_directory(found) && !fs::is_directory(truth);
  const std::vector<std::string> our_names = are_files ? names : result_names(ours);
  ScoredFiles result;
  const auto count = static_cast<double>(theirs.size());
  for (std::size_t k = 0; k < theirs.size(); ++k) {
    const std::size_t partner = std::ranges::find(our_names, names[k]) - our_names.begin();
    const auto done = static_cast<double>(k);
    result.images.push_back(
        score_pair(names[k], partner < ours.size() ? std::exchange(ours[partner], {}) : fs::path(), theirs[k],
                   options.iou, context.part(done / count, (done + 1) / count)));
  }
  std::erase(ours, fs::path());
  result.without_truth = std::move(ours);
  if (!csv.empty()) write_csv(csv, result.table());
  return result;
}

}  // namespace voxtide
