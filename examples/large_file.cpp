// Labels a mask from file to file within a memory cap, as one would a slide that does not fit.
#include <iostream>
#include <voxtide/large_files.hpp>
#include <voxtide/names.hpp>
#include <voxtide/samples.hpp>
#include <voxtide/tiled.hpp>

int main() try {
  using namespace voxtide;
  const std::filesystem::path folder = std::filesystem::current_path();
  imwrite(folder / "mask.tif", sample_nuclei().labels);

  const Context context{.memory = parse_bytes("memory", "512M")};
  const SourceFile mask = open_grey(folder / "mask.tif", {}, context);
  FileSink labels(folder / "labels.ome.tif", {.pyramid = Pyramid::subsample}, context);
  label(mask.source, labels, {}, context);
  labels.commit(context);

  return info(folder / "labels.ome.tif").shape == mask.info.shape ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
