#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <cstring>

#include "io/files.hpp"
#include "io/tiff/handle.hpp"

namespace voxtide::test {
namespace {

using enum PixelType;

Image random_image(PixelType type, const Shape& shape) {
  const Grid values = noise(shape, 0, type == boolean ? 1 : 100, 1);
  return type == boolean || type == uint64 || type == int64 ? values.as(type)
                                                            : spread_over(type, values, 100);
}

class Write : public testing::Test {
 protected:
  ScratchFolder folder;
  std::filesystem::path tif = folder / "image.TIF";
  std::filesystem::path ome = folder / "image.ome.tif";
  std::filesystem::path png = folder / "image.Png";
};

TEST_F(Write, TiffKeepsEveryTypeInEveryEncoding) {
  for (int type = 0; type <= static_cast<int>(float64); ++type) {
    const Image image = random_image(static_cast<PixelType>(type), {2, 19, 35});
    for (int codec = 0; codec <= static_cast<int>(Compression::packbits); ++codec) {
      WriteOptions options{.compression = static_cast<Compression>(codec),
                           .bigtiff = (type + codec) % 2 == 0};
      for (const std::optional<Index> tile : {std::optional<Index>(), std::optional<Index>(16)}) {
        options.tile = tile;
        imwrite(tif, image, options);
        EXPECT_TRUE(holds(tif, image, "ZYX")) << name_of(image.type()) << ", compression " << codec;
      }
    }
  }
}

TEST_F(Write, TiffKeepsAxesAndPixelSize) {
  for (const std::string axes :
       {"YX", "TYX", "CYX", "YXS", "YXC", "CZYX", "ZYXS", "TZCYX", "ZTCYX", "CZYXS"}) {
    const Shape lengths{2, 6, 5, 7, 3};
    const Image image = random_image(uint16, {lengths.end() - std::ssize(axes), lengths.end()});
    Spacing spacing{0.65, 1 / 3.0};
    if (axes.find('Z') != std::string::npos) spacing.insert(spacing.begin(), 2.5);
    for (const auto& path : {tif, ome}) {
      imwrite(path, image, {.spacing = spacing, .axes = axes});
      EXPECT_TRUE(holds(path, image, axes)) << path;
      EXPECT_EQ(info(path).spacing, spacing) << axes;
      EXPECT_EQ(info(path).unit, "um");
    }
  }
  EXPECT_EQ(info(ome).format, "OME-TIFF");
}

TEST_F(Write, TiffChoosesAxesAndConvertsUnits) {
  const auto written = [&](PixelType type, const Shape& shape, const WriteOptions& options = {}) {
    imwrite(tif, Image::zeros(type, shape), options);
    return info(tif);
  };
  EXPECT_EQ(written(uint8, {5, 6, 3}).axes, "YXS");
  EXPECT_EQ(written(uint32, {5, 6, 3}).axes, "ZYX");
  EXPECT_EQ(written(uint8, {1, 1, 6}).shape, Shape({1, 6}));
  EXPECT_EQ(written(float32, {2, 2, 2, 2, 2}).axes, "TZCYX");
  EXPECT_EQ(written(uint8, {2, 2}).spacing, Spacing());
  EXPECT_EQ(written(uint8, {2, 2}, {.spacing = {0.5}, .unit = "mm"}).spacing, Spacing({500, 500}));
  const ImageInfo bare = written(uint8, {2, 2}, {.spacing = {2, 3}, .unit = ""});
  EXPECT_EQ(bare.spacing, Spacing({2, 3}));
  EXPECT_EQ(bare.unit, "");
}

TEST_F(Write, TiffAvoidsWhatImageJMisreads) {
  const auto tag_after_writing = [&](PixelType type, std::uint32_t tag) {
    imwrite(tif, random_image(type, {9, 11}));
    const io::InputFile file(tif);
    return io::tiff::Handle(file).field<std::uint16_t>(tag);
  };
  EXPECT_EQ(tag_after_writing(boolean, TIFFTAG_COMPRESSION), COMPRESSION_NONE);
  EXPECT_EQ(tag_after_writing(uint16, TIFFTAG_COMPRESSION), COMPRESSION_ADOBE_DEFLATE);
  EXPECT_EQ(tag_after_writing(uint16, TIFFTAG_PREDICTOR), PREDICTOR_NONE);

  const Image stack = random_image(uint8, {3, 5, 7});
  imwrite(tif, stack, {.compression = Compression::none});
  const std::string_view in_one_run(static_cast<const char*>(stack.data()), stack.size());
  EXPECT_NE(contents(tif).find(in_one_run), std::string::npos);
}

TEST_F(Write, ThreadsChangeNoByte) {
  const Image image = random_image(uint32, {1100, 801});
  for (const WriteOptions& options : {WriteOptions{}, {.tile = 256}, {.compression = Compression::none}}) {
    imwrite(tif, image, options, {.threads = 1});
    const std::string serial = contents(tif);
    imwrite(tif, image, options, {.threads = 7});
    EXPECT_TRUE(contents(tif) == serial);
    EXPECT_EQ(std::memcmp(imread(tif, {.threads = 7}).image.data(), image.data(), image.size() * 4), 0);
  }
}

TEST_F(Write, TakesStridedViews) {
  const Image image = random_image(uint8, {9, 11, 2});
  for (const auto& path : {tif, png}) {
    imwrite(path, image.view().slice(2, 1));
    EXPECT_TRUE(holds(path, image.view().slice(2, 1), "YX"));
  }
}

TEST_F(Write, RefusesWrongOptions) {
  const Image image = Image::zeros(uint8, {2, 5, 6});
  const auto refused = [&](const WriteOptions& options, const std::string& text) {
    return fails_with(text, [&] { imwrite(tif, image, options); });
  };
  EXPECT_TRUE(refused({.axes = "YX"}, "do not fit"));
  EXPECT_TRUE(refused({.axes = "XYZ"}, "axes must be"));
  EXPECT_TRUE(refused({.spacing = {1, 2}}, "spacing"));
  EXPECT_TRUE(refused({.spacing = {1e-20}}, "spacing"));
  EXPECT_TRUE(refused({.tile = 20}, "multiple of 16"));
  EXPECT_TRUE(fails_with("shape (0, 5)", [&] { imwrite(tif, Image(uint8, {0, 5})); }));
  EXPECT_TRUE(fails_with("must end in", [&] { imwrite(folder / "image.jpg", image); }));
  EXPECT_TRUE(fails_with("No such file", [&] { imwrite(folder / "absent/image.tif", image); }));
  EXPECT_EQ(files_in(folder), 0);
}

TEST_F(Write, PngKeepsGreyAndColour) {
  for (const PixelType type : {boolean, uint8, uint16}) {
    const Image grey = random_image(type, {9, 11});
    imwrite(png, grey, {.spacing = {0.5, 0.25}});
    EXPECT_TRUE(holds(png, grey, "YX"));
    EXPECT_EQ(info(png).spacing, Spacing({0.5, 0.25}));
    for (Index samples = 2; type != boolean && samples <= 4; ++samples) {
      const Image colour = random_image(type, {9, 11, samples});
      imwrite(png, colour, {.axes = "YXS"});
      EXPECT_TRUE(holds(png, colour, "YXS"));
    }
  }
}

TEST_F(Write, PngPalettes) {
  const Image indices = Grid({1, 2}, {1, 0}).as(uint8);
  imwrite(png, indices, {.palette = {{1, 2, 3}, {4, 5, 6}}});
  EXPECT_TRUE(holds(png, Grid({1, 2, 3}, {4, 5, 6, 1, 2, 3}).as(uint8), "YXS"));
  imwrite(png, indices, {.palette = {{9, 9, 9}, {70, 70, 70}}});
  EXPECT_TRUE(holds(png, Grid({1, 2}, {70, 9}).as(uint8), "YX"));
  EXPECT_TRUE(fails_with("palette holds 0 to 0", [&] { imwrite(png, indices, {.palette = {{1, 2, 3}}}); }));
}

TEST_F(Write, PngTakesWideIntegersOnlyIfTheyFit) {
  const Grid labels({1, 2}, {0, 65535});
  imwrite(png, labels.as(uint32));
  EXPECT_TRUE(holds(png, labels.as(uint16), "YX"));
  EXPECT_TRUE(fails_with("90000", [&] { imwrite(png, Grid({1, 2}, {0, 90000}).as(uint32)); }));
  EXPECT_TRUE(fails_with("-1", [&] { imwrite(png, Grid({1, 2}, {-1, 5}).as(int8)); }));
  EXPECT_TRUE(fails_with("use TIFF", [&] { imwrite(png, labels.as(float32)); }));
  EXPECT_TRUE(fails_with("use TIFF", [&] { imwrite(png, Image::zeros(uint8, {2, 5, 6})); }));
}

TEST_F(Write, CancellingLeavesTheOldFile) {
  const Context cancel{.threads = 1, .progress = [](double) { throw Error("cancelled"); }};
  const Image old = random_image(uint8, {5, 6});
  for (const auto& path : {tif, png}) {
    imwrite(path, old);
    EXPECT_TRUE(fails_with("cancelled", [&] { imwrite(path, Image::zeros(uint8, {7, 8}), {}, cancel); }));
    EXPECT_TRUE(fails_with("cancelled", [&] { imread(path, cancel); }));
    EXPECT_TRUE(holds(path, old, "YX"));
  }
  EXPECT_EQ(files_in(folder), 2);
}

TEST_F(Write, AFullDiskLeavesNothing) {
  // The small image fails only when its file is closed.
  const std::array images{random_image(uint8, {300, 300}), random_image(uint8, {30, 30})};
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{500, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::vector<testing::AssertionResult> results;
  setrlimit(RLIMIT_FSIZE, &tight);
  for (const Image& image : images) {
    for (const auto& path : {tif, png})
      results.push_back(fails_with("too large", [&] { imwrite(path, image); }));
  }
  results.push_back(fails_with("too large", [&] { write_text(folder / "text", std::string(600, 'x')); }));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  for (const auto& result : results) EXPECT_TRUE(result);
  EXPECT_EQ(files_in(folder), 0);
}

TEST_F(Write, AtomicFileAppearsOnCommit) {
  const mode_t usual = umask(027);
  AtomicFile file(tif);
  umask(usual);
  EXPECT_TRUE(file.temporary().filename().string().starts_with('.'));
  EXPECT_FALSE(exists(tif));
  file.commit();
  EXPECT_EQ(status(tif).permissions(), static_cast<std::filesystem::perms>(0640));

  create_symlink(tif, png);
  write_text(png, "through the link");
  EXPECT_EQ(contents(tif), "through the link");
  EXPECT_TRUE(fails_with("not a regular file", [&] { write_text(folder.path(), ""); }));
}

}  // namespace
}  // namespace voxtide::test
