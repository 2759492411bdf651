#include "voxtide/nuclei.hpp"
#include "reference/operations.hpp"
#include "support/testing.hpp"
#include "voxtide/batch.hpp"
#include "voxtide/io.hpp"
#include "voxtide/samples.hpp"

namespace voxtide::test {
namespace {

TEST(Nuclei, GivesOneAnswerOnEveryBackend) {
  const Sample sample = sample_nuclei({.height = 420, .width = 700, .count = 70});
  for (const NucleiOptions& options : {NucleiOptions{}, NucleiOptions{.ball_radius = 50, .lower = 300}}) {
    const Nuclei expected = nuclei(sample.image, options);
    EXPECT_NEAR(expected.table.rows(), 70, 4);
    on_every_backend([&](const Context& context) {
      const Nuclei found = nuclei(sample.image, options, context);
      EXPECT_TRUE(same(found.labels, expected.labels));
      EXPECT_TRUE(found.table == expected.table);
      EXPECT_TRUE(found.parameters == expected.parameters);
      EXPECT_EQ(nuclei_diameter(sample.image, options, context), expected.parameters.diameter);
    });
  }
}

TEST(Nuclei, TakesEveryShapeAndType) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    if (shape.size() == 1) return;
    const Image image = spread_over(grey_type(seed), blobs(shape, 0.3, seed), 1);
    const Spacing spacing = shape.size() == 3 ? Spacing{2, 1, 1} : Spacing{};
    for (const std::optional<double> diameter : {std::optional<double>(), {2.0}, {300.0}}) {
      const Nuclei found = nuclei(image, {.diameter = diameter, .spacing = spacing});
      EXPECT_TRUE(same(nuclei(image, found.parameters).labels, found.labels));
    }
  });
}

TEST(Recipe, KeepsEveryOption) {
  const ScratchFolder folder;
  const NucleiOptions options{.diameter = 0.1 + 20.2,
                              .lower = -4,
                              .max_size = 1e30,
                              .exclude_border = true,
                              .spacing = {4, 0.3, 0.3}};
  const BatchOptions all{options, "w2", R"x((?P<well>[A-H]\d+)_'"(?P<channel>\w+))x", 2.5,
                         ColumnNames::cellprofiler};
  for (const BatchOptions& written : {all, BatchOptions{}}) {
    write_text(folder / "recipe.toml", format_recipe(written, options, options));
    EXPECT_TRUE(read_recipe(folder / "recipe.toml") == written);
  }
}

TEST(Batch, ReportsInOrderAndGoesOnAfterAFailure) {
  const ScratchFolder folder;
  const Sample sample = sample_nuclei({.height = 128, .width = 128, .count = 4});
  for (const char* name : {"1.tif", "3.png", "10.tif"}) imwrite(folder / name, sample.image);
  write_text(folder / "2.tif", "II*");
  std::vector<std::string> order;
  const auto note = [&](const FieldReport& report, Index) {
    order.push_back(report.file.stem().string() + (report.error.empty() ? "" : "!"));
  };
  const BatchSummary summary =
      nuclei_batch({folder.path()}, folder / "out", {}, {.on_field = note}, {.threads = 7});
  EXPECT_EQ(order, (std::vector<std::string>{"1", "2!", "3", "10"}));
  EXPECT_EQ(summary.failed, 1);
  EXPECT_EQ(summary.objects, 3 * nuclei(sample.image).table.rows());
}

}  // namespace
}  // namespace voxtide::test
