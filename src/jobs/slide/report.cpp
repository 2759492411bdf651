#include "jobs/slide/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jobs/common/page.hpp"
#include "jobs/slide/pictures.hpp"
#include "voxtide/io.hpp"

namespace voxtide::slide_job {
namespace {

constexpr std::string_view kStyle = R"(
img { display: block; box-sizing: border-box; width: 100%; border: 1px solid #ccc }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem }
.map { image-rendering: pixelated }
)";

std::string summary(const Results& results) {
  const SlideReport& totals = results.totals;
  const Shape& shape = results.slide.rgb.shape();
  std::string rows = fact_row("Nuclei", fmt::format("{}", totals.nuclei));
  rows += fact_row("Tissue", fmt::format("{:.4g} mm², {:.1f}% of the slide", totals.tissue_area,
                                         100 * totals.tissue_area / totals.scanned_area));
  if (totals.nuclei > 0) {
    std::vector<double> areas = results.found.table.values<double>("area");
    const auto median = areas.begin() + totals.nuclei / 2;
    std::ranges::nth_element(areas, median);
    rows += fact_row("Density", fmt::format("{:.0f} nuclei per mm² of tissue",
                                            static_cast<double>(totals.nuclei) / totals.tissue_area));
    rows += fact_row("Median area", fmt::format("{:.1f} µm²", *median));
  }
  rows += fact_row("Slide", fmt::format("{} wide and {} high, in pixels of {:.4g} µm; {}", shape[1], shape[0],
                                        totals.pixel_size, results.slide.format));
  return fmt::format("<table>\n{}</table>\n", rows);
}

std::string parameters(const TissueOptions& options) {
  std::string rows;
  for (const TissueParameter& parameter : tissue_parameters())
    rows += fact_row(parameter.name, fmt::format("{}", *(options.*parameter.member)), parameter.help);
  return fmt::format("<h2>Parameters</h2>\n<table>\n{}</table>\n", rows);
}

class Figures {
 public:
  Figures(const Results& results, std::filesystem::path scratch)
      : results_(results),
        scratch_(std::move(scratch)),
        density_(results.found.table, results.slide.rgb.shape(), results.totals.pixel_size) {}

  std::string maps() const {
    std::vector<std::string> stops;
    stops.reserve(kDensityColours.size());
    for (const Colour& colour : kDensityColours)
      stops.push_back(fmt::format("rgb({})", fmt::join(colour, ",")));
    const std::string legend = fmt::format(
        "0 <span class=scale style=\"background: linear-gradient(to right,{})\"></span> {:.0f} nuclei per "
        "mm², in squares of {} µm",
        fmt::join(stops, ","), density_.greatest(), density_.side());
    return fmt::format("<h2>Density</h2>\n<div class=pair>\n{}{}</div>\n",
                       figure(results_.overview, "overview", "The slide"),
                       figure(density_.picture(), "map", legend));
  }

  std::string overlays() const {
    constexpr Index kOverlays = 4;
    constexpr Index kSide = 480;
    const Shape& whole = results_.found.labels.shape();
    const Shape shape{std::min(kSide, whole[0]), std::min(kSide, whole[1])};
    std::string figures;
    for (const Index nucleus : density_.examples(shape == whole ? 1 : kOverlays)) {
      const auto start = [&](const char* column, int axis) {
        return std::clamp<Index>(results_.found.table.values<std::int64_t>(column)[nucleus] - kSide / 2, 0,
                                 whole[axis] - shape[axis]);
      };
      const Shape origin{start("bbox_min_y", 0), start("bbox_min_x", 1)};
      figures += figure(
          overlay(results_.slide.rgb, results_.found.labels, origin, shape), "overlay",
          fmt::format("{:.0f} µm wide, from pixel x = {}, y = {}",
                      static_cast<double>(shape[1]) * results_.totals.pixel_size, origin[1], origin[0]));
    }
    return figures.empty()
               ? ""
               : fmt::format("<h2>Outlines, from crowded to sparse</h2>\n<div class=pair>\n{}</div>\n",
                             figures);
  }

 private:
  std::string figure(const Image& picture, std::string_view kind, std::string_view caption) const {
    return fmt::format("<figure><img class={0} alt={0} src=\"{1}\"><figcaption>{2}</figcaption></figure>\n",
                       kind, data_url(picture, scratch_), caption);
  }

  const Results& results_;
  std::filesystem::path scratch_;
  Density density_;
};

}  // namespace

void write_report(const std::filesystem::path& path, const Results& results) {
  const Figures figures(results, path.string() + ".png");
  write_text(path, html_page("Nuclei in " + results.name, kStyle,
                             summary(results) + figures.maps() + figures.overlays() +
                                 parameters(results.found.parameters)));
}

}  // namespace voxtide::slide_job
