#include "jobs/batch/histograms.hpp"

#include "jobs/common/page.hpp"
#include "jobs/nuclei/statistics.hpp"

namespace voxtide::batch {
namespace {

constexpr int kMostBins = 60;
constexpr Index kSampleSize = 20'000;

struct Histogram {
  std::string name;
  std::vector<double> sample;
  double low = 0;
  double step = 1;
  std::vector<Index> counts;

  // Round edges around all but the rarest values, which go to the bins at the ends.
  void choose_bins() {
    const double least = nuclei_job::quantile<double>(sample, 0.002);
    const double most = nuclei_job::quantile<double>(sample, 0.998);
    const double bins = std::clamp<double>(2 * std::sqrt(sample.size()), 8, kMostBins);
    const double rough = (most > least ? most - least : std::max(std::abs(most), 1.0)) / bins;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step = power * (rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    low = std::floor(least / step) * step;
    counts.resize(static_cast<std::size_t>(std::clamp<double>((most - low) / step, 0, kMostBins)) + 1);
  }

  void add(double value) {
    ++counts[static_cast<std::size_t>(
        std::clamp((value - low) / step, 0.0, static_cast<double>(counts.size() - 1)))];
  }

  std::string figure(std::string_view unit) const {
    const Index highest = std::ranges::max(counts);
    const auto edge = [&](std::size_t bin) {
      return fmt::format("{:.6g}", low + static_cast<double>(bin) * step);
    };
    std::string bars;
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
      bars += fmt::format("<i style=\"height:{:.1f}%\" title=\"{} to {}: {}\"></i>",
                          100.0 * static_cast<double>(counts[bin]) / static_cast<double>(highest), edge(bin),
                          edge(bin + 1), counts[bin]);
    }
    return fmt::format(
        "<figure class=histogram><figcaption>{}{}</figcaption><div class=bars><span>top: {}</span>{}</div>"
        "<div class=axis><span>{}</span><span>{:.6g}</span><span>{}</span></div></figure>\n",
        escape_html(name), escape_html(unit), highest, bars, edge(0),
        low + static_cast<double>(counts.size()) * step / 2, edge(counts.size()));
  }
};

// Calls `visit(histogram, value)` for every `gap`th object.
template <class Visit>
void for_each_value(const Run& run, std::vector<Histogram>& histograms, Index gap, const Context& context,
                    const Visit& visit) {
  Index first = 0;
  for (std::size_t k = 0; k < run.results.size(); ++k) {
    const Index count = run.results[k].count;
    const Table objects = run.objects_of(k);
    for (Histogram& histogram : histograms) {
      const std::vector<double>& values = objects.values<double>(histogram.name);
      for (Index row = (gap - first % gap) % gap; row < count; row += gap) {
        if (std::isfinite(values[row])) visit(histogram, values[row]);
      }
    }
    first += count;
    context.progress(1);
  }
}

}  // namespace

bool is_shown(std::string_view column) {
  return column == "area" || column == "volume" || column.starts_with("intensity_mean") ||
         column.starts_with("ring_intensity_mean");
}

std::string format_histograms(const Run& run, const Context& context) {
  if (run.summary.objects == 0) return "";
  std::vector<Histogram> histograms;
  for (const Column& column : run.columns.columns) {
    if (is_shown(column.name)) histograms.push_back({column.name});
  }
  for_each_value(run, histograms, run.summary.objects / kSampleSize + 1, context,
                 [](Histogram& histogram, double value) { histogram.sample.push_back(value); });
  std::erase_if(histograms, [](const Histogram& histogram) { return histogram.sample.empty(); });
  for (Histogram& histogram : histograms) histogram.choose_bins();
  for_each_value(run, histograms, 1, context,
                 [](Histogram& histogram, double value) { histogram.add(value); });

  const std::string& unit = run.results[*run.first_done].unit;
  std::string figures;
  for (const Histogram& histogram : histograms) {
    const char* power = histogram.name == "area" ? "²" : histogram.name == "volume" ? "³" : nullptr;
    figures +=
        histogram.figure(power == nullptr ? "" : fmt::format(" in {}{}", unit == "um" ? "µm" : unit, power));
  }
  return fmt::format("<h2>All nuclei</h2>\n<div class=figures>\n{}</div>\n", figures);
}

}  // namespace voxtide::batch
