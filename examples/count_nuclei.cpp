// Counts the nuclei in an image file, or in a generated field if none is named.
#include <iostream>
#include <voxtide/error.hpp>
#include <voxtide/io.hpp>
#include <voxtide/nuclei.hpp>
#include <voxtide/samples.hpp>

int main(int argc, char** argv) try {
  const voxtide::Image image = argc > 1 ? voxtide::imread(argv[1]).image : voxtide::sample_nuclei().image;
  const voxtide::Nuclei found = voxtide::nuclei(image, {.exclude_border = true});
  std::cout << found.table.rows() << " nuclei, about " << *found.parameters.diameter << " pixels wide\n";
  return 0;
} catch (const voxtide::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
