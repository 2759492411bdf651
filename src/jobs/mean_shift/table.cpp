#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "io/npy.hpp"
#include "io/text_table.hpp"
#include "jobs/mean_shift/steps.hpp"
#include "voxtide/staging.hpp"

namespace voxtide::shift_job {
namespace {

std::size_t find_column(const std::string& wanted, const std::vector<std::string>& names) {
  const auto folded = [&](const std::string& name) {
    return std::ranges::count(names, wanted) > 0 ? name : io::lower_case(name);
  };
  const Index matches = std::ranges::count(names, folded(wanted), folded);
  if (matches > 1)
    reject("columns has '{}', which names {} columns; give its number from 0", wanted, matches);
  if (matches == 1) return std::ranges::find(names, folded(wanted), folded) - names.begin();
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (wanted == std::to_string(k)) return k;
  }
  reject("columns has '{}', but the table has {}", wanted, fmt::join(names, ", "));
}

std::vector<std::size_t> chosen_columns(const std::vector<std::string>& wanted,
                                        const std::vector<std::string>& names) {
  std::vector<std::size_t> columns(wanted.empty() ? names.size() : 0);
  std::iota(columns.begin(), columns.end(), 0);
  for (const std::string& name : wanted) {
    const std::size_t column = find_column(name, names);
    if (std::ranges::count(columns, column) > 0) reject("columns has '{}' twice", names[column]);
    columns.push_back(column);
  }
  return columns;
}

struct Input {
  /// The whole table.
  Table rows;
  /// The chosen columns, with NaN for gaps.
  Image values;
  std::vector<std::string> names;
};

Input read_text(const MeanShiftJob& job, std::vector<std::string>& warnings, const Context& context) {
  io::TextTable text(job.inputs[0], job.header, job.columns, context);
  warnings = text.notes;
  const std::vector<std::size_t> columns = chosen_columns(job.columns, text.names);
  Input input{.values = text.numbers(columns, context)};
  if (text.ends_with_summary()) {
    std::ranges::fill(input.values.pixels<double>().last(columns.size()), NAN);
    warnings.push_back(
        fmt::format("row {} sums up the others, and is taken as a gap", text.rows.back().line));
  }
  for (const std::size_t column : columns) {
    // That is how pandas and R write their row numbers.
    if (job.columns.empty() && text.names[column].empty())
      io::fail(job.inputs[0], "column {} has no name, and may just number the rows; choose with --columns",
               column);
    input.names.push_back(text.names[column]);
  }
  input.rows = std::move(text).cells();
  return input;
}

Input read_array(const MeanShiftJob& job) {
  Input input{io::read_npy_table(job.inputs[0])};
  std::vector<std::string> names;
  std::ranges::transform(input.rows.columns, std::back_inserter(names), &Column::name);
  for (const std::size_t column : chosen_columns(job.columns, names)) input.names.push_back(names[column]);
  const Index width = std::ssize(input.names);
  input.values = Image(PixelType::float64, {input.rows.rows(), width});
  for (Index k = 0; k < width; ++k) {
    const auto take = [&, out = input.values.pixels<double>()](const auto& values) {
      for (Index row = 0; row < std::ssize(values); ++row) {
        out[row * width + k] = static_cast<double>(values[row]);
        if (std::isinf(out[row * width + k]))
          io::fail(job.inputs[0], "row {}, column {} (from 0) is infinite", row, input.names[k]);
      }
    };
    const Column::Values& values = input.rows.column(input.names[k]).values;
    values.index() == 0 ? take(std::get<std::vector<Index>>(values))
                        : take(std::get<std::vector<double>>(values));
  }
  return input;
}

// The rows without a gap, and their numbers.
Image complete_rows(const Image& values, std::vector<Index>& kept) {
  const Index width = values.shape()[1];
  const auto row_at = [&](Index row) { return values.pixels<double>().subspan(row * width, width); };
  for (Index row = 0; row < values.shape()[0]; ++row) {
    if (std::ranges::none_of(row_at(row), [](double value) { return std::isnan(value); }))
      kept.push_back(row);
  }
  Image points(PixelType::float64, {std::ssize(kept), width});
  for (auto next = points.pixels<double>().begin(); const Index row : kept)
    next = std::ranges::copy(row_at(row), next).out;
  return points;
}

Clusters cluster_standardized(const Image& points, const MeanShiftOptions& options, const Context& context) {
  const auto [count, width] = std::pair(points.shape()[0], points.shape()[1]);
  const std::span<const double> values = points.pixels<double>();
  std::vector<double> means(width);
  std::vector<double> deviations(width);
  // Measured from the first row, a constant column has no deviation at all, and is left as it is.
  for (Index i = 0; i < points.size(); ++i)
    means[i % width] += (values[i] - values[i % width]) / static_cast<double>(count);
  for (Index column = 0; column < width; ++column) means[column] += values[column];
  for (Index i = 0; i < points.size(); ++i)
    deviations[i % width] += std::pow(values[i] - means[i % width], 2);
  for (double& sum : deviations) sum = sum == 0 ? 1 : std::sqrt(sum / static_cast<double>(count));
  Image scores(PixelType::float64, points.shape());
  for (Index i = 0; double& score : scores.pixels<double>()) {
    score = (values[i] - means[i % width]) / deviations[i % width];
    ++i;
  }
  Clusters clusters = mean_shift(scores, options, {}, context);
  for (Index i = 0; double& mode : clusters.modes.pixels<double>()) {
    mode = means[i % width] + mode * deviations[i % width];
    ++i;
  }
  return clusters;
}

std::string unused_name(std::string name, const Table& table) {
  while (std::ranges::count(table.columns, name, &Column::name) > 0) name += '_';
  return name;
}

}  // namespace

MeanShiftReport cluster_table(const MeanShiftJob& job, const Context& context) {
  MeanShiftReport report{.files = {"labels.csv", "modes.csv", "preview.png"}};
  require_safe_output(job.inputs, job.output, report.files);
  Input input = io::lower_case(job.inputs[0].extension()) == ".npy"
                    ? read_array(job)
                    : read_text(job, report.warnings, context);
  std::vector<Index> kept;
  const Image points = complete_rows(std::exchange(input.values, {}), kept);
  const Index rows = input.rows.rows();
  if (kept.empty()) io::fail(job.inputs[0], "every row has a gap in one of {}", fmt::join(input.names, ", "));
  if (std::ssize(kept) < rows)
    report.warnings.push_back(
        fmt::format("rows with gaps have no cluster: {} of {}", rows - std::ssize(kept), rows));

  const Context shifting = context.part(0.1, 0.9);
  const Clusters clusters = job.standardize ? cluster_standardized(points, job.options.shift, shifting)
                                            : mean_shift(points, job.options.shift, {}, shifting);
  const std::span<const Index> labels = clusters.labels.pixels<Index>();
  std::vector<std::string> cells(rows);
  for (std::size_t k = 0; k < kept.size(); ++k) cells[kept[k]] = std::to_string(labels[k]);
  const std::array<std::string, 2> heads{unused_name("cluster", input.rows),
                                         unused_name("count", input.rows)};
  input.rows.columns.push_back({heads[0], std::move(cells)});

  const Staging staging(job.output);
  staging.write([&] {
    write_csv(staging / report.files[0], input.rows, context.part(0.9, 1));
    write_csv(staging / report.files[1], modes_table(heads, labels, 0, clusters.modes, input.names));
    imwrite(staging / report.files[2], draw_scatter(points, clusters.labels, clusters.modes, input.names), {},
            context.part(1, 1));
  });
  staging.commit(report.files);
  report.clusters = clusters.modes.shape()[0];
  report.bandwidth = clusters.bandwidth;
  return report;
}

}  // namespace voxtide::shift_job
