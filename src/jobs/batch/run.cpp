#include "jobs/batch/run.hpp"

#include <fmt/format.h>

#include "jobs/nuclei/statistics.hpp"

namespace voxtide::batch {
namespace {

constexpr double kSaturated = 0.01;
// Edge widths: against the plate's median, and against the diameter of the nuclei.
constexpr double kBlurredInPlate = 1.5;
constexpr double kBlurredAlone = 0.6;
// The measure's own reach makes every edge at least three pixels wide.
constexpr double kSharpEdge = 7;

void widen_ranges(BatchSummary& summary, const NucleiOptions& chosen) {
  for (const NucleiParameter& parameter : nuclei_parameters()) {
    const auto [value, least, most] =
        std::tie(chosen.*parameter.member, summary.least.*parameter.member, summary.most.*parameter.member);
    if (!value) continue;
    least = std::min(least.value_or(*value), *value);
    most = std::max(most.value_or(*value), *value);
  }
}

double usual_edge_width(const std::vector<FieldResult>& results, const Plate& plate) {
  std::vector<double> widths;
  for (std::size_t k = plate.begin; k < plate.end && plate.has_wells; ++k) {
    if (!std::isnan(results[k].edge_width)) widths.push_back(results[k].edge_width);
  }
  return widths.empty() ? NAN : nuclei_job::quantile<double>(widths, 0.5);
}

}  // namespace

void Run::record(std::size_t field, const Table& objects) {
  FieldResult& result = results[field];
  ++summary.fields;
  if (!result.error.empty()) {
    ++summary.failed;
    return;
  }
  summary.objects += result.count;
  widen_ranges(summary, result.parameters);
  for (const Column& column : objects.columns) {
    if (std::ranges::count(columns.columns, column.name, &Column::name) > 0) continue;
    columns.columns.push_back(
        {column.name,
         std::visit([]<class Values>(const Values&) { return Column::Values(Values()); }, column.values)});
  }
  if (!first_done) first_done = field;
  const FieldResult& first = results[*first_done];
  if (result.unit != first.unit)
    result.warnings.push_back(
        fmt::format("its lengths are in {}, but the first image's are in {}", result.unit, first.unit));
  if (const std::size_t rank = result.parameters.spacing.size(); rank != first.parameters.spacing.size())
    result.warnings.push_back(
        fmt::format("it is {}-D, unlike the first image, so its objects fill other columns", rank));
}

void Run::flag_fields() {
  for (const Plate& plate : plan.plates) {
    const double usual = usual_edge_width(results, plate);
    for (std::size_t k = plate.begin; k < plate.end; ++k) {
      const FieldResult& result = results[k];
      if (!result.error.empty()) continue;
      std::vector<std::string_view> found;
      if (result.count == 0) found.emplace_back("empty");
      if (result.saturation > kSaturated) found.emplace_back("saturated");
      if (result.edge_width > kBlurredInPlate * usual ||
          result.edge_width > std::max(kBlurredAlone * result.parameters.diameter.value_or(0), kSharpEdge))
        found.emplace_back("blurred");
      flags[k] = fmt::format("{}", fmt::join(found, " "));
      summary.flagged += found.empty() ? 0 : 1;
    }
  }
}

Table Run::objects_of(std::size_t field) const {
  Table all = columns;
  if (!places[field]) return all;
  Table own = journal.read(*places[field]).objects;
  for (Column& column : all.columns) {
    const auto found = std::ranges::find(own.columns, column.name, &Column::name);
    column.values = found != own.columns.end() ? std::move(found->values)
                                               : std::vector<double>(results[field].count, NAN);
  }
  return all;
}

}  // namespace voxtide::batch
