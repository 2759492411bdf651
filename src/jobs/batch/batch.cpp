#include "voxtide/batch.hpp"

#include <atomic>
#include <future>
#include <semaphore>

#include "core/checks.hpp"
#include "cpu/parallel.hpp"
#include "jobs/batch/paths.hpp"
#include "jobs/batch/recipe.hpp"
#include "jobs/batch/run.hpp"

namespace voxtide {
namespace batch {
namespace {

// Bounds the memory on machines with many cores, where each field then gets several threads.
constexpr int kMostFieldsAtOnce = 16;

// On a device, one field can upload while a second computes and a third downloads. More would only fill its
// memory.
constexpr int kMostFieldsOnDevice = 3;
using Seats = std::counting_semaphore<kMostFieldsAtOnce>;

struct Cancelled {};

// Does the fields on threads of its own, while the caller's thread reports.
class Batch {
 public:
  Batch(const Plan& plan, const std::filesystem::path& output, const BatchOptions& options,
        const Context& context)
      : plan_(plan),
        options_(options),
        context_{context.threads, context.device,
                 [this](double) {
                   if (is_cancelled_) throw Cancelled();
                 }},
        folder_(output, plan),
        run_{plan,
             options,
             folder_.journal(),
             std::vector<FieldResult>(plan.fields.size()),
             std::vector<std::optional<Index>>(plan.fields.size()),
             std::vector<std::string>(plan.fields.size())},
        seats_(context.is_cpu() ? kMostFieldsAtOnce : kMostFieldsOnDevice) {}

  // Takes over what a stopped run has finished, and says so.
  std::optional<std::string> resume() {
    if (folder_.journal().is_empty()) return std::nullopt;
    for (std::size_t k = 0; k < plan_.fields.size(); ++k) {
      if (plan_.fields[k].error.empty())
        run_.places[k] = folder_.claim(key_of(plan_.fields[k]), plan_.fields[k].result_name);
      run_.summary.resumed += run_.places[k] ? 1 : 0;
    }
    if (run_.summary.resumed == 0)
      return "Starting afresh: the stopped run in this folder had other options or images.";
    return fmt::format("Resuming a stopped run, which finished {} of {}.", run_.summary.resumed,
                       counted(plan_.fields.size(), "field"));
  }

  BatchSummary work() {
    for (const Plate& plate : plan_.plates) diameters_.push_back(diameter_of(plate));
    // One more than there are threads, so that a slow field does not hold up the rest while it keeps its
    // place in order.
    std::vector<Entry> slots(std::min(thread_count(context_) + 1, kMostFieldsAtOnce));
    run_pipeline(
        context_, std::ssize(plan_.fields), std::ssize(slots),
        [&](Index k) {
          slots[k % slots.size()] =
              run_.places[k] ? folder_.journal().read(*run_.places[k]) : attempt(plan_.fields[k]);
        },
        [&](Index k) { finish(k, std::move(slots[k % slots.size()])); });
    run_.summary.kept_earlier_run = !run_.first_done && folder_.held_results();
    if (!run_.summary.kept_earlier_run) write_results();
    return run_.summary;
  }

  // These may be called beside `work`.
  void cancel() { is_cancelled_ = true; }
  Index finished() const { return finished_; }
  FieldReport report(Index k) const {
    const FieldResult& result = run_.results[k];
    return {plan_.fields[k].file, result.count, result.error, result.warnings};
  }

 private:
  std::string key_of(const FieldFiles& field) const {
    std::string key = fingerprint(options_) + field.result_name;
    for (const ChannelFiles& channel : field.channels) {
      for (const std::string& file : channel.planes)
        key += fmt::format("\n{} {}", whole_path(file).string(), stamp_of(file));
    }
    return key;
  }

  std::optional<double> diameter_of(const Plate& plate) const {
    if (options_.nuclei.diameter || !plate.has_wells || plate.end - plate.begin == 1)
      return options_.nuclei.diameter;
    for (std::size_t k = plate.begin; k < plate.end; ++k) {
      if (run_.places[k]) return folder_.journal().read(*run_.places[k]).result.parameters.diameter;
    }
    return plate_diameter(plan_, plate, options_, context_);
  }

  Measured measure_when_seated(const FieldImages& images, const NucleiOptions& options) {
    seats_.acquire();
    const std::unique_ptr<Seats, decltype([](Seats* taken) { taken->release(); })> seat(&seats_);
    return measure_field(images, options, options_.ring, context_);
  }

  Entry attempt(const FieldFiles& field) {
    context_.progress(0);
    Entry entry{key_of(field), field.result_name};
    NucleiOptions options = options_.nuclei;
    options.diameter = diameters_[field.plate];
    FieldImages images;
    Measured found;
    try {
      images = read_field(field, plan_.plates[field.plate], options_, false, context_);
      found = measure_when_seated(images, options);
    } catch (const Error& error) {
      // The field's own file is named wherever the error is.
      const std::string_view cause = error.what();
      entry.result.error = cause.substr(cause.starts_with(field.file + ": ") ? field.file.size() + 2 : 0);
      return entry;
    }
    // A failure here, such as a full disk, is no fault of the field. It ends the run, which can be resumed.
    imwrite(folder_ / labels_of(field.result_name), found.labels,
            {.spacing = images.spacing, .unit = images.unit}, context_);
    write_overlay(folder_ / overlay_of(field.result_name), images.nuclear_image(), found.labels, context_);
    entry.result = std::move(found.result);
    entry.objects = std::move(found.objects);
    return entry;
  }

  void finish(Index k, Entry entry) {
    run_.results[k] = entry.result;
    run_.record(k, entry.objects);
    if (entry.result.error.empty() && !run_.places[k]) run_.places[k] = folder_.add(std::move(entry));
    finished_ = k + 1;
  }

  void write_results() {
    if (!run_.first_done) {
      const Image nothing(PixelType::uint8, {0, 0});
      run_.columns = measure(nothing, {{nothing, ""}});
    }
    run_.flag_fields();
    write_objects(folder_ / "objects.csv", run_, context_);
    write_csv(folder_ / "images.csv", with_chosen_names(images_table(run_), options_));
    const Table wells = wells_table(run_, context_);
    write_csv(folder_ / "wells.csv", with_chosen_names(wells, options_));
    write_text(folder_ / "report.html", format_report(run_, wells, context_));
    write_text(folder_ / "recipe.toml", format_recipe(options_, run_.summary.least, run_.summary.most));
    std::set<std::string> names;
    for (std::size_t k = 0; k < plan_.fields.size(); ++k) {
      if (run_.places[k]) names.insert(plan_.fields[k].result_name);
    }
    folder_.commit(names);
  }

  const Plan& plan_;
  const BatchOptions& options_;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<Index> finished_ = 0;
  Context context_;
  OutputFolder folder_;
  Run run_;
  Seats seats_;
  std::vector<std::optional<double>> diameters_;
};

BatchSummary watch(Batch& batch, Index fields, const BatchHooks& hooks, const Context& context) {
  std::future<BatchSummary> done = std::async(std::launch::async, [&] { return batch.work(); });
  try {
    Index reported = 0;
    for (bool is_over = false; !is_over;) {
      is_over = done.wait_for(std::chrono::milliseconds(30)) == std::future_status::ready;
      for (const Index finished = batch.finished(); reported < finished; ++reported) {
        if (hooks.on_field) hooks.on_field(batch.report(reported), fields);
      }
      if (context.progress && !is_over)
        context.progress(static_cast<double>(reported) / static_cast<double>(fields));
    }
  } catch (...) {
    batch.cancel();
    throw;
  }
  return done.get();
}

}  // namespace
}  // namespace batch

BatchSummary nuclei_batch(const std::vector<std::filesystem::path>& inputs,
                          const std::filesystem::path& output, const BatchOptions& options,
                          const BatchHooks& hooks, const Context& context) {
  validate(context);
  validate(options);
  if (inputs.empty()) reject("inputs is empty");
  const batch::Plan plan = batch::plan_fields(inputs, options);
  batch::Batch batch(plan, output, options, context);
  std::vector<std::string> notes = plan.notes;
  if (const std::optional<std::string> resumed = batch.resume()) notes.push_back(*resumed);
  for (const std::string& note : notes) {
    if (hooks.on_note) hooks.on_note(note);
  }
  return batch::watch(batch, std::ssize(plan.fields), hooks, context);
}

}  // namespace voxtide
