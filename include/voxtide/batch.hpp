#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "voxtide/context.hpp"
#include "voxtide/nuclei.hpp"

namespace voxtide {

/// The options in a recipe.toml. Throws FileError, naming the key and its line if one is wrong.
NucleiOptions read_recipe(const std::filesystem::path& path);

/// The recipe for a run. `least` and `most` hold the range of the choices that it made, which is added as
/// comments.
std::string format_recipe(const NucleiOptions& options, const NucleiOptions& least = {},
                          const NucleiOptions& most = {});

/// Writes a PNG of the image, brightened, with the outline of each label in colour. Of a volume it shows the
/// plane with the most labelled pixels.
void write_overlay(const std::filesystem::path& path, const ImageView& image, const ImageView& labels,
                   const Context& context = {});

struct FieldReport {
  std::filesystem::path file;
  Index count = 0;
  /// Why the field failed; empty if it did not.
  std::string error;
  std::vector<std::string> warnings;
};

struct BatchHooks {
  /// Called for each field in order, one call at a time, with the number of fields in all.
  std::function<void(const FieldReport&, Index fields)> on_field;
  /// Called often, from any thread. An exception that is not a voxtide::Error stops the run, which then
  /// writes no table.
  std::function<void()> checkpoint;
};

struct BatchSummary {
  Index fields = 0;
  Index failed = 0;
  Index objects = 0;
  /// Every field failed, so the results that the folder already held were left as they were.
  bool kept_earlier_run = false;
  /// The range of each parameter over the fields.
  NucleiOptions least;
  NucleiOptions most;
};

/// Runs `nuclei` on files, and on the images directly in folders, with reading, computing and writing
/// overlapped. Writes objects.csv, images.csv, recipe.toml, labels/ and overlays/ into `output`. A field that
/// fails gets its row in images.csv, and the others go on. Without `options.spacing`, each file's own pixel
/// size is used.
BatchSummary nuclei_batch(const std::vector<std::filesystem::path>& inputs,
                          const std::filesystem::path& output, const NucleiOptions& options = {},
                          const BatchHooks& hooks = {}, const Context& context = {});

/// A file as one grey image of 2 or 3 spatial axes, with what its reader should be told. Throws FileError for
/// a time series, and if there are several channels and none is chosen.
struct GreyFile {
  Image image;
  Spacing spacing;
  std::string unit;
  std::vector<std::string> warnings;
};
GreyFile read_grey(const std::filesystem::path& path, std::optional<Index> channel,
                   const Context& context = {});

/// A name for each file's results: its own without the extension, and a number after it where that is taken.
std::vector<std::string> result_names(const std::vector<std::filesystem::path>& files);

/// Throws InvalidArgument if an output is one of the inputs, under whatever name.
void require_inputs_kept(const std::vector<std::filesystem::path>& inputs,
                         const std::vector<std::filesystem::path>& outputs);

/// Creates a folder and its parents. Throws FileError.
void make_folder(const std::filesystem::path& folder);

}  // namespace voxtide
