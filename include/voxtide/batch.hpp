#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "voxtide/context.hpp"
#include "voxtide/names.hpp"
#include "voxtide/nuclei.hpp"

namespace voxtide {

enum class ColumnNames : std::uint8_t { voxtide, cellprofiler };
constexpr Names<2> names_of(ColumnNames) { return {"voxtide", "cellprofiler"}; }

/// What a recipe holds. docs/plates.md has the details.
struct BatchOptions {
  /// Without a diameter, one is found for each plate. Without a spacing, each file's own is used. Its channel
  /// is not used.
  NucleiOptions nuclei;
  /// The channel that shows the nuclei: its name, the number in its name, or within one file its place from
  /// 0.
  std::string channel;
  /// A regular expression with named groups, for file names of no known scheme.
  std::string pattern;
  /// Also measures a ring of this width around each nucleus, in pixels.
  double ring = 0;
  ColumnNames names = ColumnNames::voxtide;

  bool operator==(const BatchOptions&) const = default;
};

/// Throws InvalidArgument, naming the option.
void validate(const BatchOptions& options);

/// The options in a recipe.toml. Throws FileError, naming the key and its line if one is wrong.
BatchOptions read_recipe(const std::filesystem::path& path);

/// The recipe for a run. `least` and `most` hold the range of the choices that it made, which is added as
/// comments.
std::string format_recipe(const BatchOptions& options, const NucleiOptions& least = {},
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

/// Both are called on the calling thread.
struct BatchHooks {
  /// What was recognised, passed over or resumed, a sentence at a time.
  std::function<void(const std::string&)> on_note;
  /// For each field in order, with the number of fields in all.
  std::function<void(const FieldReport&, Index fields)> on_field;
};

struct BatchSummary {
  Index fields = 0;
  Index failed = 0;
  /// Fields that are empty, saturated or blurred.
  Index flagged = 0;
  /// Fields that a stopped run had finished.
  Index resumed = 0;
  Index objects = 0;
  /// Every field failed, so the results that the folder already held were left as they were.
  bool kept_earlier_run = false;
  /// The range of each parameter over the fields.
  NucleiOptions least;
  NucleiOptions most;
};

/// Runs `nuclei` on files and folders, with reading, computing and writing overlapped. Files that are named
/// by well, site and channel are grouped into the fields of plates, and every channel is measured. Writes
/// objects.csv, images.csv, wells.csv, report.html, recipe.toml, labels/ and overlays/ into `output`. A field
/// that fails gets its row in images.csv, and the others go on. A run that was stopped goes on where it was.
BatchSummary nuclei_batch(const std::vector<std::filesystem::path>& inputs,
                          const std::filesystem::path& output, const BatchOptions& options = {},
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
