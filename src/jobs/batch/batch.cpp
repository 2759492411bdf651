#include "voxtide/batch.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "cpu/parallel.hpp"
#include "jobs/batch/fields.hpp"
#include "voxtide/io.hpp"
#include "voxtide/measure.hpp"

namespace voxtide {
namespace fs = std::filesystem;
namespace {

// Bounds the memory on machines with many cores, where each field then gets several threads.
constexpr int kMostFieldsAtOnce = 16;

// One field on its way through the pipeline.
struct Work {
  const FieldFile* field;
  FieldReport report;
  GreyFile input;
  Nuclei found;
  int rank = 0;  // once it has been read
  std::string object_header;
  std::string object_rows;
};

Column text_column(std::string name, const std::string& value, Index rows = 1) {
  return {std::move(name), std::vector<std::string>(rows, value)};
}

Table with_file_column(Table table, const std::string& file) {
  table.columns.insert(table.columns.begin(), text_column("file", file, table.rows()));
  return table;
}

class Batch {
 public:
  Batch(std::vector<FieldFile> fields, fs::path output, const NucleiOptions& options, const BatchHooks& hooks,
        const Context& context)
      : fields_(std::move(fields)),
        output_(std::move(output)),
        options_(options),
        hooks_(hooks),
        context_{context.threads, context.device} {
    if (hooks.checkpoint) context_.progress = [&](double) { hooks.checkpoint(); };
    std::vector<fs::path> inputs;
    std::vector<fs::path> outputs{output_ / "objects.csv", output_ / "images.csv", output_ / "recipe.toml"};
    for (const FieldFile& field : fields_) {
      inputs.push_back(field.path);
      outputs.insert(outputs.end(), {output_ / labels_of(field), output_ / overlay_of(field)});
    }
    require_inputs_kept(inputs, outputs);
    make_folder(output_ / "labels");
    make_folder(output_ / "overlays");
  }

  BatchSummary run() {
    TextWriter objects(output_ / "objects.csv");
    TextWriter images(output_ / "images.csv");
    // An earlier run's tables would describe label images that are about to be replaced.
    std::error_code ignored;
    for (const char* name : {"objects.csv", "images.csv"}) fs::remove(output_ / name, ignored);
    // One field more than threads, so that a slow one does not hold up the rest while it keeps its place in
    // order.
    std::vector<Work> slots(std::min(thread_count(context_) + 1, kMostFieldsAtOnce));
    const auto slot = [&](Index item) -> Work& { return slots[item % slots.size()]; };
    run_pipeline(
        context_, std::ssize(fields_), std::ssize(slots),
        [&](Index item) { process(slot(item) = {&fields_[item]}); },
        [&](Index item) { record(slot(item), objects, images); });
    if (rank_ == 0) objects.append(csv_header(with_file_column(empty_table(), "")));
    write_text(output_ / "recipe.toml", format_recipe(options_, summary_.least, summary_.most));
    objects.commit();
    images.commit();
    return summary_;
  }

 private:
  static fs::path labels_of(const FieldFile& field) {
    return fs::path("labels") / (field.result_name + ".tif");
  }
  static fs::path overlay_of(const FieldFile& field) {
    return fs::path("overlays") / (field.result_name + ".png");
  }

  static Table empty_table() {
    const Image nothing(PixelType::uint8, {0, 0});
    return measure(nothing, {{nothing, ""}});
  }

  // An error fails this field alone.
  void process(Work& work) const {
    if (hooks_.checkpoint) hooks_.checkpoint();
    try {
      read(work);
      segment(work);
      write(work);
    } catch (const FileError& error) {
      work.report.error = work.rank == 0 ? error.cause() : error.what();
    } catch (const Error& error) {
      work.report.error = error.what();
    }
    work.input.image = Image();
    work.found.labels = Image();
  }

  void read(Work& work) const {
    work.report.file = work.field->path;
    if (!work.field->error.empty()) throw FileError(work.field->path, work.field->error);
    work.input = read_grey(work.field->path, options_.channel, context_);
    work.report.warnings = work.input.warnings;
    work.rank = work.input.image.rank();
    if (options_.spacing.empty()) return;
    work.input.spacing = options_.spacing;
    work.input.unit = "um";
  }

  void segment(Work& work) const {
    NucleiOptions options = options_;
    options.channel.reset();
    // A value for each axis also says that a narrow volume is not a colour picture.
    options.spacing = work.input.spacing;
    if (options.spacing.size() <= 1)
      options.spacing.assign(work.rank, options.spacing.empty() ? 1 : options.spacing.front());
    work.found = nuclei(work.input.image, options, context_);
    work.report.count = work.found.table.rows();
  }

  void write(Work& work) const {
    imwrite(output_ / labels_of(*work.field), work.found.labels,
            {.spacing = work.input.spacing, .unit = work.input.unit}, context_);
    write_overlay(output_ / overlay_of(*work.field), work.input.image, work.found.labels, context_);
    const Table table = with_file_column(std::move(work.found.table), work.field->shown);
    work.object_header = csv_header(table);
    work.object_rows = csv_rows(table);
  }

  void record(Work& work, TextWriter& objects, TextWriter& images) {
    FieldReport& report = work.report;
    if (report.error.empty() && rank_ == 0) {
      rank_ = work.rank;
      unit_ = unit_of(work);
      objects.append(work.object_header);
    }
    if (report.error.empty() && work.rank != rank_) {
      report.error = fmt::format("is {}-D among {}-D images, which have other columns; run it on its own",
                                 work.rank, rank_);
    }
    if (report.error.empty()) {
      if (unit_of(work) != unit_)
        report.warnings.push_back(
            fmt::format("its lengths are in {}, but the first image's are in {}", unit_of(work), unit_));
      objects.append(work.object_rows);
      note_choices(work.found.parameters);
      summary_.objects += report.count;
    } else {
      ++summary_.failed;
      std::error_code ignored;
      for (const fs::path& stale : {labels_of(*work.field), overlay_of(*work.field)})
        fs::remove(output_ / stale, ignored);
    }
    const Table row = image_row(work);
    if (summary_.fields++ == 0) images.append(csv_header(row));
    images.append(csv_rows(row));
    if (hooks_.on_field) hooks_.on_field(report, std::ssize(fields_));
  }

  static std::string unit_of(const Work& work) {
    if (work.input.spacing.empty()) return "px";
    return work.input.unit.empty() ? "unnamed units" : work.input.unit;
  }

  static Table image_row(const Work& work) {
    const bool ok = work.report.error.empty();
    const auto if_ok = [&](const std::string& text) { return ok ? text : ""; };
    const FieldFile& field = *work.field;
    Table row{{text_column("file", field.shown), text_column("well", field.well),
               text_column("site", field.site),
               text_column("count", if_ok(std::to_string(work.report.count))),
               text_column("status", ok ? "ok" : "failed"), text_column("error", work.report.error),
               text_column("labels", if_ok(labels_of(field))),
               text_column("overlay", if_ok(overlay_of(field))), text_column("unit", if_ok(unit_of(work)))}};
    const auto add_number = [&](std::string_view name, std::optional<double> value) {
      row.columns.push_back({std::string(name), std::vector<double>{ok && value ? *value : NAN}});
    };
    const Spacing& spacing = work.found.parameters.spacing;
    for (const auto& [name, from_end] :
         {std::pair("spacing_z", 3U), std::pair("spacing_y", 2U), std::pair("spacing_x", 1U)}) {
      add_number(name, spacing.size() >= from_end ? std::optional(spacing[spacing.size() - from_end])
                                                  : std::nullopt);
    }
    for (const NucleiParameter& parameter : nuclei_parameters())
      add_number(parameter.name, work.found.parameters.*parameter.member);
    return row;
  }

  void note_choices(const NucleiOptions& chosen) {
    for (const NucleiParameter& parameter : nuclei_parameters()) {
      const auto [value, least, most] = std::tie(chosen.*parameter.member, summary_.least.*parameter.member,
                                                 summary_.most.*parameter.member);
      if (!value) continue;
      least = std::min(least.value_or(*value), *value);
      most = std::max(most.value_or(*value), *value);
    }
  }

  std::vector<FieldFile> fields_;
  fs::path output_;
  const NucleiOptions& options_;
  const BatchHooks& hooks_;
  Context context_;
  BatchSummary summary_;
  int rank_ = 0;  // of the first field that succeeded, like the unit
  std::string unit_;
};

}  // namespace

BatchSummary nuclei_batch(const std::vector<fs::path>& inputs, const fs::path& output,
                          const NucleiOptions& options, const BatchHooks& hooks, const Context& context) {
  validate(context);
  validate(options);
  if (inputs.empty()) reject("inputs is empty");
  return Batch(list_fields(inputs), output, options, hooks, context).run();
}

}  // namespace voxtide
