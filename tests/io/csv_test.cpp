#include <cmath>
#include <numeric>

#include "io/files.hpp"

namespace voxtide::test {
namespace {

TEST(Csv, WritesEveryKindOfColumn) {
  const Table table{{{"label", std::vector<std::int64_t>{1, -2, INT64_MIN}},
                     {"area, um", std::vector<double>{0.1, NAN, -1 / 3.0}},
                     {"border", std::vector<std::uint8_t>{0, 1, 2}},
                     {"file", std::vector<std::string>{"a.tif", "say \"b\"", "two\nlines"}}}};
  EXPECT_EQ(csv_header(table), "label,\"area, um\",border,file\n");
  EXPECT_EQ(csv_rows(table),
            "1,0.1,false,a.tif\n-2,,true,\"say \"\"b\"\"\"\n"
            "-9223372036854775808,-0.3333333333333333,true,\"two\nlines\"\n");
}

TEST(Csv, FormulasStayTextAndEmptyRowsStayRows) {
  const Table table{
      {{"file", std::vector<std::string>{"=1+1 <b>.tif", "+a", "-a", "@a", "\t=a", "a;=b", ""}}}};
  EXPECT_EQ(csv_rows(table), "'=1+1 <b>.tif\n'+a\n'-a\n'@a\n\"'\t=a\"\n\"a;=b\"\n\"\"\n");
}

TEST(Csv, FileIsHeaderAndRows) {
  const ScratchFolder folder;
  std::vector<std::int64_t> labels(10'000);
  std::iota(labels.begin(), labels.end(), 1);
  Table table{{{"label", labels}}};
  write_csv(folder / "objects.csv", table);
  EXPECT_EQ(contents(folder / "objects.csv"), csv_header(table) + csv_rows(table));
  table.columns.push_back({"area", std::vector<double>(3)});
  EXPECT_TRUE(fails_with("area has 3 rows", [&] { write_csv(folder / "uneven.csv", table); }));
  EXPECT_EQ(files_in(folder), 1);
}

TEST(TextWriter, AppearsOnlyOnCommit) {
  const ScratchFolder folder;
  TextWriter(folder / "dropped.txt").append("text");
  TextWriter writer(folder / "kept.txt");
  writer.append("one, ");
  writer.append("two");
  EXPECT_FALSE(exists(folder / "kept.txt"));
  writer.commit();
  EXPECT_EQ(contents(folder / "kept.txt"), "one, two");
  EXPECT_EQ(files_in(folder), 1);
  EXPECT_TRUE(fails_with("closed", [&] { writer.append("three"); }));
}

}  // namespace
}  // namespace voxtide::test
