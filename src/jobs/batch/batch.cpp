#include "voxtide/batch.hpp"

#include <atomic>
#include <future>
#include <semaphore>

#include "core/checks.hpp"
#include "cpu/parallel.hpp"
#include "jobs/batch/recipe.hpp"
#include "jobs/batch/run.hpp"
#include "jobs/common/paths.hpp"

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
                 [this](double done) {
                   if (is_cancelled_) throw Cancelled();
                   within_field_ = done;
                 }},
        folder_(output, plan, options),
        run_{plan,
             options,
             folder_.journal(),
             std::vector<FieldResult>(plan.fields.size()),
             std::vector<std::optional<Index>>(plan.fields.size()),
             std::vector<std::string>(plan.fields.size())},
        seats_(context.is_cpu() ? kMostFieldsAtOnce : kMostFieldsOnDevice) {}

  // Also after a stop, since other fields may have come or gone.
  void choose_diameters() {
    for (const Plate& plate : plan_.plates) {
      const bool is_shared = !options_.nuclei.diameter && plate.has_wells && plate.end - plate.begin > 1;
      diameters_.push_back(is_shared ? plate_diameter(plan_, plate, options_, context_)
                                     : options_.nuclei.diameter);
    }
  }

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

  // These may be called beside the steps above.
  void cancel() { is_cancelled_ = true; }
  Index finished() const { return finished_; }
  double done() const {
    const auto fields = static_cast<double>(plan_.fields.size());
    return fields == 1 ? within_field_.load() : static_cast<double>(finished_) / fields;
  }
  FieldReport report(Index k) const {
    const FieldResult& result = run_.results[k];
    return {plan_.fields[k].file, result.count, result.error, result.warnings};
  }

 private:
  std::string key_of(const FieldFiles& field) const {
    std::string key = fmt::format("{};{};{};{}", fingerprint(options_), diameters_[field.plate].value_or(0),
                                  plan_.plates[field.plate].nuclear, field.result_name);
    for (const ChannelFiles& channel : field.channels) {
      for (const std::string& file : channel.planes)
        key += fmt::format("\n{} {}", whole_path(file).string(), stamp_of(file));
    }
    return key;
  }

  Measured measure_when_seated(const FieldImages& images, const NucleiOptions& options) {
    seats_.acquire();
    const std::unique_ptr<Seats, decltype([](Seats* taken) { taken->release(); })> seat(&seats_);
    return measure_field(images, options, options_.ring, context_.part(0.1, 0.8));
  }

  Entry attempt(const FieldFiles& field) {
    context_.progress(0);
    Entry entry{key_of(field), field.result_name};
    NucleiOptions options = options_.nuclei;
    options.diameter = diameters_[field.plate];
    FieldImages images;
    Measured found;
    try {
      images = read_field(field, plan_.plates[field.plate], options_, false, context_.part(0, 0.1));
      found = measure_when_seated(images, options);
    } catch (const Error& error) {
      // The field's own file is named wherever the error is.
      const std::string_view cause = error.what();
      entry.result.error = cause.substr(cause.starts_with(field.file + ": ") ? field.file.size() + 2 : 0);
      return entry;
    }
    // A failure here, such as a full disk, is no fault of the field. It ends the run, which can be resumed.
    folder_.write([&] {
      imwrite(folder_ / labels_of(field.result_name), found.labels,
              {.spacing = images.spacing, .unit = images.unit}, context_.part(0.8, 0.9));
      write_overlay(folder_ / overlay_of(field.result_name), images.nuclear_image(), found.labels,
                    context_.part(0.9, 1));
    });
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
    folder_.write([&] {
      write_objects(folder_ / "objects.csv", run_, context_);
      write_csv(folder_ / "images.csv", with_chosen_names(images_table(run_), options_));
      const Table wells = wells_table(run_, context_);
      write_csv(folder_ / "wells.csv", with_chosen_names(wells, options_));
      write_text(folder_ / "report.html", format_report(run_, wells, context_));
      write_text(folder_ / "recipe.toml", format_recipe(options_, run_.summary.least, run_.summary.most));
    });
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
  std::atomic<double> within_field_ = 0;
  Context context_;
  OutputFolder folder_;
  Run run_;
  Seats seats_;
  std::vector<std::optional<double>> diameters_;
};

template <class Result>
Result watch(Batch& batch, Result (Batch::*step)(), Index fields, const BatchHooks& hooks,
             const Context& context) {
  std::future<Result> done = std::async(std::launch::async, step, &batch);
  try {
    Index reported = 0;
    for (bool is_over = false; !is_over;) {
      is_over = done.wait_for(std::chrono::milliseconds(30)) == std::future_status::ready;
      for (const Index finished = batch.finished(); reported < finished; ++reported) {
        if (hooks.on_field) hooks.on_field(batch.report(reported), fields);
      }
      if (context.progress && !is_over) context.progress(batch.done());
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
  const Index fields = std::ssize(plan.fields);
  if (hooks.on_note) std::ranges::for_each(plan.notes, hooks.on_note);
  batch::watch(batch, &batch::Batch::choose_diameters, fields, hooks, context);
  if (const std::optional<std::string> resumed = batch.resume(); resumed && hooks.on_note)
    hooks.on_note(*resumed);
  return batch::watch(batch, &batch::Batch::work, fields, hooks, context);
}

}  // namespace voxtide
