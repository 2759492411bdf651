#include <fmt/core.h>
#include <tiff.h>

#include "io/files.hpp"
#include "io/tiff/directory.hpp"

namespace voxtide::test {
namespace {

class Read : public testing::Test {
 protected:
  // Every damaged copy must be read or refused in one line, and in silence.
  void expect_clean_failures(const std::string& whole) {
    std::mt19937 random(1);
    testing::internal::CaptureStderr();
    for (int trial = 0; trial < 150; ++trial) {
      write_text(path, whole.substr(0, random() % whole.size()));
      EXPECT_THROW(imread(path), FileError);
      std::string damaged = whole;
      damaged[random() % whole.size()] = static_cast<char>(random());
      write_text(path, damaged);
      try {
        imread(path);
      } catch (const FileError& error) {
        EXPECT_EQ(error.cause().find('\n'), std::string::npos);
      }
    }
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "image.dat";
};

// A baseline JPEG whose tables have one code each, so that a block of grey 128 takes two bits.
std::string grey_jpeg(int side, std::size_t data_bytes) {
  using namespace std::string_literals;
  const std::string length{static_cast<char>(side >> 8), static_cast<char>(side)};
  const std::string one_code = "\1" + std::string(16, '\0');
  return "\xFF\xD8\xFF\xDB\0\x43\0"s + std::string(64, '\1') + "\xFF\xC0\0\x0B\x08"s + length + length +
         "\1\1\x11\0\xFF\xC4\0\x26\0"s + one_code + "\x10" + one_code + "\xFF\xDA\0\x08\1\1\0\0\x3F\0"s +
         std::string(data_bytes, '\0') + "\xFF\xD9";
}

TEST_F(Read, ListsImagesByNameAndDicomByContent) {
  using namespace std::string_literals;
  for (const char* name : {"a.nii", "b.NII.gz", "c.dcm", "d.gz", "e"}) write_text(folder / name, "text");
  for (const char* name : {"IM1", "DICOMDIR"}) write_text(folder / name, std::string(128, ' ') + "DICM\2\0"s);
  EXPECT_EQ(list_images(folder.path()),
            std::vector({folder / "IM1", folder / "a.nii", folder / "b.NII.gz", folder / "c.dcm"}));
}

TEST_F(Read, NamesTheFileAndTheCause) {
  EXPECT_TRUE(unreadable(path, "image.dat: cannot be read: No such file"));
  write_text(path, "");
  EXPECT_TRUE(unreadable(path, "image.dat: is empty"));
  write_text(path, "II");
  EXPECT_TRUE(unreadable(path, "image.dat: is not a TIFF, PNG or JPEG"));
}

TEST_F(Read, JpegIsWholeOrAnError) {
  write_text(path, grey_jpeg(64, 16));
  EXPECT_TRUE(holds(path, Grid({64, 64}, 128).as(PixelType::uint8), "YX"));
  write_text(path, grey_jpeg(64, 8));
  EXPECT_TRUE(unreadable(path, "damaged"));
  write_text(path, grey_jpeg(60000, 16));
  EXPECT_TRUE(unreadable(path, "cannot hold"));
  expect_clean_failures(grey_jpeg(64, 16));
}

TEST_F(Read, DamagedFilesFailCleanly) {
  const Image image = noise({2, 9, 20}, 0, 300, 1).as(PixelType::uint16);
  imwrite(folder / "a.png", image.view().slice(0, 0));
  imwrite(folder / "b.tif", image, {.compression = Compression::none});
  imwrite(folder / "c.tif", image, {.tile = 16, .bigtiff = true});
  imwrite(folder / "d.ome.tif", image, {.compression = Compression::lzw});
  for (const auto& file : list_images(folder.path())) expect_clean_failures(contents(file));
}

TEST_F(Read, ImageJStackWithOneDirectory) {
  constexpr Index kPixelsAt = 200;
  io::tiff::Directory tags(false);
  tags.set_long(TIFFTAG_IMAGELENGTH, 1);
  tags.set_long(TIFFTAG_IMAGEWIDTH, 2);
  tags.set_shorts(TIFFTAG_BITSPERSAMPLE, 8);
  tags.set_long(TIFFTAG_STRIPOFFSETS, kPixelsAt);
  tags.set_long(TIFFTAG_STRIPBYTECOUNTS, 2);
  tags.set_text(TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1.53\nimages=3\nslices=3\n");
  std::string header = io::tiff::file_header(false, 8) + tags.encode(8, true);
  header.resize(kPixelsAt);
  write_text(path, header + "\1\2\3\4\5\6");
  EXPECT_TRUE(holds(path, Grid({3, 1, 2}, {1, 2, 3, 4, 5, 6}).as(PixelType::uint8), "ZYX"));
  write_text(path, header + "\1\2\3\4\5");
  EXPECT_TRUE(unreadable(path, "2 of the 3 planes"));
}

TEST_F(Read, FolderIsAStackInNumericOrder) {
  const Image stack = noise({12, 5, 6}, 0, 255, 1).as(PixelType::uint8);
  EXPECT_TRUE(unreadable(folder.path(), "holds no"));
  for (int z = 0; z < 12; ++z) imwrite(folder / fmt::format("z{}.png", z), stack.view().slice(0, z));
  write_text(folder / "._z0.png", "resource fork");
  write_text(folder / "notes.txt", "text");
  create_directory(folder / "more.tif");
  EXPECT_TRUE(holds(folder.path(), stack, "ZYX", {.threads = 7}));

  imwrite(folder / "z12.TIFF", Image::zeros(PixelType::uint8, {5, 7}));
  EXPECT_TRUE(unreadable(folder.path(), "z12.TIFF: is YX (5, 7) uint8"));
  imwrite(folder / "a.tif", stack);
  EXPECT_TRUE(unreadable(folder.path(), "a.tif is a stack itself"));
  EXPECT_TRUE(fails_with("cannot be listed", [&] { list_images(folder / "absent"); }));
}

TEST(PublicPngs, InterlacingChangesNothing) {
  const std::filesystem::path suite = data_folder() / "formats/png/pngsuite";
  if (!exists(suite)) GTEST_SKIP() << "no data in " << suite;
  const std::vector<std::filesystem::path> files = list_images(suite);
  ASSERT_EQ(files.size(), 30);
  for (int i = 0; i < 15; ++i)
    EXPECT_TRUE(same(imread(files[i]).image, imread(files[i + 15]).image)) << files[i];
}

ImageFile file_of(const std::string& axes, const Shape& shape, std::vector<double> values) {
  return {Grid(shape, std::move(values)).as(PixelType::uint8), {.shape = shape, .axes = axes}};
}

TEST(SelectChannel, FindsGreyStoredAsColour) {
  for (const std::vector<double>& values : {std::vector<double>{5, 7},
                                            {5, 255, 7, 0},
                                            {5, 5, 5, 7, 7, 7},
                                            {0, 0, 5, 0, 0, 7},
                                            {5, 5, 5, 255, 7, 7, 7, 9},
                                            {0, 5, 0, 255, 0, 7, 0, 255}}) {
    const ImageFile grey = select_channel(file_of("YXS", {1, 2, std::ssize(values) / 2}, values), {});
    EXPECT_TRUE(same(grey.image, Grid({1, 2}, {5, 7})));
    EXPECT_EQ(grey.info.axes, "YX");
    EXPECT_EQ(grey.info.shape, Shape({1, 2}));
  }
}

TEST(SelectChannel, NeedsAChoiceAmongSeveral) {
  const auto stack = [] {
    ImageFile file = file_of("ZCYX", {2, 2, 1, 1}, {1, 2, 3, 4});
    file.info.channel_names = {"DAPI", "GFP"};
    return file;
  };
  const ImageFile second = select_channel(stack(), 1);
  EXPECT_TRUE(same(second.image, Grid({2, 1, 1}, {2, 4})));
  EXPECT_EQ(second.info.channel_names, std::vector<std::string>{"GFP"});
  EXPECT_TRUE(fails_with("2 channels, 0 to 1 (DAPI, GFP)", [&] { select_channel(stack(), {}); }));
  EXPECT_TRUE(fails_with("channel is 2", [&] { select_channel(stack(), 2); }));
  EXPECT_TRUE(fails_with("channel is -1", [&] { select_channel(stack(), -1); }));
  EXPECT_TRUE(fails_with("3 channels", [] {
    select_channel(file_of("YXS", {1, 1, 4}, {1, 2, 3, 255}), {});
  }));
  EXPECT_TRUE(fails_with("2 channels", [] { select_channel(file_of("YXC", {1, 1, 2}, {1, 2}), {}); }));
  EXPECT_TRUE(same(select_channel(file_of("YXS", {1, 1, 3}, {0, 0, 9}), 0).image, Grid({1, 1}, 0)));
  EXPECT_TRUE(same(select_channel(file_of("YX", {1, 1}, {9}), 0).image, Grid({1, 1}, 9)));
}

}  // namespace
}  // namespace voxtide::test
