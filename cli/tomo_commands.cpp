#include <cmath>

#include "tomo_scan.hpp"
#include "voxtide/error.hpp"

namespace voxtide::cli {
namespace {

constexpr const char* kUsualPreset = "siemens-inspiration";

tomo::Geometry announced(const tomo::Geometry& geometry, Index binning) {
  tomo::Geometry used = binned(geometry, binning);
  say_geometry(used);
  return used;
}

Spacing sizes_of_views(const tomo::Geometry& geometry) {
  return {1, geometry.pixel_size, geometry.pixel_size};
}

void add_simulate(Commands& commands) {
  Command& command = commands.add(
      "tomo simulate", "Scan a generated breast with masses and microcalcifications", "--binning 4 -o scan");
  const auto& output = command.required<std::string>("-o,--output", kFolderHelp);
  const GeometryOptions scan(command, kUsualPreset);
  const tomo::PhantomOptions usual;
  const auto& photons =
      command.option("--photons", "The mean count of a pixel in the open beam", usual.photons);
  const auto& seed = command.option("--seed", "Another seed gives another breast", usual.seed);
  command.run = [&, scan](const Context& context) {
    TomoRun run(output, {"counts.tif", "preview.png", "lesions.csv"}, {scan.file()}, context);
    const tomo::Geometry geometry = announced(scan.named().value(), scan.binning());
    const tomo::Simulation made = simulate(geometry, {photons, seed}, run.context().part(0, 0.9));
    run.save(made.counts, sizes_of_views(geometry), 0.9);
    run.write(2, [&](const auto& path) { write_csv(path, made.lesions); });
    return run.finish(geometry);
  };
}

void add_project(Commands& commands) {
  Command& command = commands.add("tomo project", "Compute the line integrals through a volume",
                                  "volume.tif --geometry geometry.toml -o views");
  const auto& input =
      command.required<std::string>("VOLUME", "Attenuations in 1/mm: a TIFF stack, or a folder of slices");
  const auto& output = command.required<std::string>("-o,--output", kFolderHelp);
  const GeometryOptions scan(command, "");
  const auto model = command.choice("model", tomo::Model::siddon);
  command.run = [&, scan, model](const Context& context) {
    TomoRun run(output, {"views.tif", "preview.png"}, {input, scan.file_for(input)}, context);
    const Image volume = read_stack(input, run.on_cpu(0, 0.2));
    const tomo::Geometry geometry = announced(scan.for_stack(input, volume.shape()), scan.binning());
    run.save(project(volume, geometry, model(), run.context().part(0.2, 0.9)), sizes_of_views(geometry), 0.9);
    return run.finish(geometry);
  };
}

void add_matrix(Commands& commands) {
  Command& command =
      commands.add("tomo matrix", "Write the system matrix of one view, for scipy.sparse.load_npz",
                   "--view 12 --binning 8 -o matrix");
  const auto& output = command.required<std::string>("-o,--output", kFolderHelp);
  const auto& view = command.option<Index>("--view", "Which view, counted from 0", 0);
  const auto& rows =
      command.option<std::vector<double>>("--rows", "Only the detector rows FIRST,LAST, without the last");
  const GeometryOptions scan(command, kUsualPreset);
  command.run = [&, scan](const Context& context) {
    std::optional<std::array<Index, 2>> block;
    if (!rows.empty()) {
      const auto is_row = [](double row) { return std::abs(row) < 1e9 && row == std::floor(row); };
      if (rows.size() != 2 || !std::ranges::all_of(rows, is_row))
        throw InvalidArgument(fmt::format("rows must be two whole numbers, not {}", fmt::join(rows, ",")));
      block = {static_cast<Index>(rows[0]), static_cast<Index>(rows[1])};
    }
    TomoRun run(output, {"matrix.npz"}, {scan.file()}, context);
    const tomo::Geometry geometry = announced(scan.named().value(), scan.binning());
    const tomo::SparseMatrix matrix = system_matrix(geometry, view, block, run.context().part(0, 0.4));
    say(fmt::format("Matrix:   {} rays by {} voxels, with {} elements", matrix.shape[0], matrix.shape[1],
                    matrix.data.size()));
    run.write(0, [&](const auto& path) { write_matrix(path, matrix, run.on_cpu(0.4, 1)); });
    return run.finish(geometry);
  };
}

}  // namespace

void add_tomo_commands(Commands& commands) {
  commands.add("tomo", "Breast tomosynthesis, for research and not for diagnosis",
               "reconstruct dicom_folder -o slices");
  add_tomo_reconstruct(commands);
  add_simulate(commands);
  add_project(commands);
  add_matrix(commands);
}

}  // namespace voxtide::cli
