#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "jobs/batch/histograms.hpp"
#include "jobs/batch/report_page.hpp"
#include "jobs/batch/schemes.hpp"
#include "jobs/common/page.hpp"

namespace voxtide::batch {
namespace {

using Json = nlohmann::json;

std::string overlay_url(const Run& run, std::size_t k) {
  if (!run.places[k]) return "";
  std::string url;
  for (const unsigned char letter : overlay_of(run.plan.fields[k].result_name).string()) {
    const bool is_plain = std::isalnum(letter) != 0 ||
                          std::string_view("/._-").find(static_cast<char>(letter)) != std::string_view::npos;
    url += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return url;
}

std::string remark(const Run& run, std::size_t k) {
  return run.places[k] ? run.flags[k] : "failed: " + run.results[k].error;
}

Json fields_of(const Run& run) {
  Json fields = Json::array();
  for (std::size_t k = 0; k < run.results.size(); ++k) {
    const FieldFiles& field = run.plan.fields[k];
    std::string caption =
        run.places[k] ? fmt::format("{}: {} nuclei", field.shown, run.results[k].count) : field.shown;
    if (const std::string more = remark(run, k); !more.empty()) caption += "; " + more;
    fields.push_back({{"site", field.site}, {"caption", caption}, {"overlay", overlay_url(run, k)}});
  }
  return fields;
}

Json data_of(const Run& run, const Table& wells) {
  Json data{{"fields", fields_of(run)}, {"plates", Json::array()}, {"measures", {"count_per_field"}}};
  for (const Column& column : run.columns.columns) {
    if (is_shown(column.name)) data["measures"].push_back("mean_" + column.name);
  }
  for (int row = 0; row < kMostRows; ++row) data["rows"].push_back(row_name(row));

  const FieldFiles* previous = nullptr;
  std::size_t row = 0;
  for (const auto& [begin, end] : wells_of(run.plan)) {
    const FieldFiles& field = run.plan.fields[begin];
    if (const std::optional<WellPlace> place = place_of(field.well)) {
      if (previous == nullptr || previous->plate != field.plate || previous->time != field.time) {
        const std::string& name = run.plan.plates[field.plate].name;
        data["plates"].push_back(
            {{"name", run.plan.has_times ? fmt::format("{}, time {}", name, field.time) : name}});
      }
      previous = &field;
      const auto any = [&](const char* column) { return wells.values<std::int64_t>(column)[row] > 0; };
      Json well{{"name", field.well},
                {"row", place->row},
                {"column", place->column},
                {"first", begin},
                {"last", end},
                {"state", any("failed")    ? "failed"
                          : any("flagged") ? "flagged"
                                           : ""}};
      for (const Json& name : data["measures"])
        well["values"].push_back(wells.values<double>(name.get<std::string>())[row]);
      data["plates"].back()["wells"].push_back(std::move(well));
    }
    ++row;
  }
  return data;
}

// No name can end the element, since every "<" is escaped.
std::string script_of(const Json& data) {
  std::string text;
  for (const char letter : data.dump(-1, ' ', false, Json::error_handler_t::replace))
    text += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  return fmt::format("<script id=data type=application/json>{}</script>\n", text);
}

std::string overview(const Run& run) {
  const BatchSummary& summary = run.summary;
  std::string text =
      fmt::format("<p><b>{} nuclei</b> in {}; {} flagged, {} failed.</p>\n", summary.objects,
                  counted(summary.fields - summary.failed, "field"), summary.flagged, summary.failed);
  for (const std::string& note : run.plan.notes)
    text += fmt::format("<p class=help>{}</p>\n", escape_html(note));
  return text;
}

template <class IsListed>
std::string field_list(const Run& run, std::string_view title, const IsListed& is_listed) {
  std::string rows;
  for (std::size_t k = 0; k < run.results.size(); ++k) {
    if (!is_listed(k)) continue;
    const FieldFiles& field = run.plan.fields[k];
    const std::string name = escape_html(field.shown);
    rows += fmt::format(
        "<tr><td>{}<td>{}<td>{}<td>{}<td>{}\n",
        run.places[k] ? fmt::format("<a href=\"{}\" data-field={}>{}</a>", overlay_url(run, k), k, name)
                      : name,
        escape_html(field.well), escape_html(field.site),
        run.places[k] ? std::to_string(run.results[k].count) : "", escape_html(remark(run, k)));
  }
  if (rows.empty()) return "";
  return fmt::format(
      "<h2>{}</h2>\n<div "
      "class=list><table>\n<tr><th>File<th>Well<th>Site<th>Nuclei<th>Remark\n{}</table></div>\n",
      title, rows);
}

std::string parameters(const Run& run) {
  const BatchOptions& options = run.options;
  std::string rows;
  for (const NucleiParameter& parameter : nuclei_parameters()) {
    const auto& [given, low, high] =
        std::tie(options.nuclei.*parameter.member, run.summary.least.*parameter.member,
                 run.summary.most.*parameter.member);
    if (!given && !low) continue;
    const std::string value = given         ? fmt::format("{}, given", *given)
                              : low == high ? fmt::format("{}", *low)
                                            : fmt::format("{} to {}", *low, *high);
    rows += fact_row(parameter.name, value, parameter.help);
  }
  rows += fact_row("exclude_border", options.nuclei.exclude_border ? "yes" : "no");
  if (!options.nuclei.spacing.empty())
    rows += fact_row("spacing", fmt::format("{} µm", fmt::join(options.nuclei.spacing, ", ")));
  if (run.first_done && !run.results[*run.first_done].channel.empty())
    rows += fact_row("channel", run.results[*run.first_done].channel);
  if (!options.pattern.empty()) rows += fact_row("pattern", options.pattern);
  if (options.ring > 0) rows += fact_row("ring", fmt::format("{}", options.ring));
  return fmt::format("<h2>Parameters, in pixels</h2>\n<table>\n{}</table>\n", rows);
}

}  // namespace

std::string format_report(const Run& run, const Table& wells, const Context& context) {
  const Json data = data_of(run, wells);
  std::string body = overview(run);
  if (!data["plates"].empty()) body += kReportMap;
  body += format_histograms(run, context);
  body += field_list(run, "Failed fields", [&](std::size_t k) { return !run.places[k]; });
  body += field_list(run, "Flagged fields", [&](std::size_t k) { return !run.flags[k].empty(); });
  body += field_list(run, "Fields",
                     [&](std::size_t k) { return run.places[k] && !place_of(run.plan.fields[k].well); });
  body += parameters(run) + script_of(data);
  const std::vector<Plate>& plates = run.plan.plates;
  const std::string title =
      plates.size() == 1 && !plates[0].name.empty() ? "Nuclei in " + plates[0].name : "Nuclei";
  return html_page(title, kReportStyle, body.append(kReportScript));
}

}  // namespace voxtide::batch
