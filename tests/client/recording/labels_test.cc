#include "client/recording/labels.h"

#include <gmock/gmock.h>

#include "client/recording/text_file.h"
#include "tests/client/recording/recording_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using Names = std::vector<std::string>;

class Labels : public RecordingFolder {
 protected:
  Labels() { WriteImages({"0001.png", "0002.png", "0003.png", "0010.png"}); }

  absl::StatusOr<Names> Places(const LabelOptions& options) const {
    ASSIGN_OR_RETURN(Recording recording, OpenRecording(root()));
    RETURN_IF_ERROR(AssignLabels(options, {&recording, 1}));
    return Each(recording, &RecordedFrame::place);
  }

  absl::StatusOr<Names> Read(std::string_view table) const {
    return Places({.table = Write("../table.csv", table)});
  }
};

TEST_F(Labels, ReadAlikeHoweverTheTableWasSaved) {
  for (const char* table : {
           "frame,place\n0001.png,café\n0002.png,café\n0003.png,\"hall, east\"\n",
           "\xEF\xBB\xBFPlace;Frame\r\ncafé;0001\r\n;\r\ncafé;0002\r\nhall, east;0003",
           "sep=\t\rTuesday's walk\r\rframe \tplace\tnote\r1\t café \tok\r2\tcafé\r3\thall, east\r",
           "frame,place,\nwalk\\0001.PNG,cafe\u0301,\n./0002.png,café,\n3,\"hall, east\",\n10,,\n",
           "frame,place\n0001-0002,café\n3,\"hall, east\"\n",
           "frame,place\n0001.png .. 0002.png,café\n3,\"hall, east\"\n",
           "first,last,place\n1.0,2.0,café\n3,,\"hall, east\"\n",
       }) {
    SCOPED_TRACE(table);
    ASSERT_OK_AND_ASSIGN(const Names places, Read(table));
    EXPECT_THAT(places, ElementsAre("café", "café", "hall, east", ""));
  }
}

TEST(CsvCells, HoldSeparatorsLineEndsAndQuotationMarksWhenQuoted) {
  ASSERT_OK_AND_ASSIGN(
      const std::vector<Row> rows,
      ParseCsv(" \"a,b\" ,\"c\nd\",\"\"\"e\"\"\"\n\n6\" nail,\"f\"g\",\"\",", ','));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_THAT(rows[0].cells, ElementsAre("a,b", "c\nd", "\"e\""));
  EXPECT_THAT(rows[1].cells, ElementsAre("6\" nail", "f\"g", "", ""));
  EXPECT_EQ(rows[1].number, 3);
  EXPECT_THAT(ParseCsv("\t\"a\"\t\tb", '\t').value()[0].cells, ElementsAre("", "a", "", "b"));
  EXPECT_TRUE(FailsWith(ParseCsv("a\n\"b\"\"", ','), "row 2 opens a quotation"));
}

TEST_F(Labels, NameTheRowAndTheCauseOfAFault) {
  EXPECT_TRUE(FailsWith(Read("frame,place\n1,a\n\n0007.png,b\n"),
                        R"(table.csv: row 4: there is no frame "0007.png")"));
  EXPECT_TRUE(FailsWith(Read("frame,place\n1-3,a\n2,b\n"), R"(in "b" here, but in "a" above)"));
  EXPECT_TRUE(FailsWith(Read("frame,place\n3-1,a\n"), "does not come after"));
  EXPECT_TRUE(FailsWith(Read("frame,place\n1,hall, east\n"), "row 2 has more cells"));
  EXPECT_TRUE(FailsWith(Read("frame,place\n1,\"hall\n2,lab\n"), "quotation that never ends"));
  EXPECT_TRUE(FailsWith(Read("frame,place\n,hall\n"), "row 2 names a place but no frame"));
  EXPECT_TRUE(FailsWith(Read("frame,place\n1,\"a\nb\"\n"), "control character"));
  EXPECT_TRUE(FailsWith(Read("frame,place\n1,caf\xe9\n"), "not UTF-8"));
  EXPECT_TRUE(FailsWith(Read("frame,place\n"), "no row gives a frame a place"));
  EXPECT_TRUE(FailsWith(Read("1,hall\n"), "no header row"));
}

TEST_F(Labels, ThatDifferOnlyInCaseAreOnePlace) {
  Write("labels.csv", "frame,place,floor\n1,Café\n2,CAFÉ\n3,lab\n10,Hall\n");
  ASSERT_OK_AND_ASSIGN(Recording recording, OpenRecording(root()));
  ASSERT_OK(AssignLabels({}, {&recording, 1}));
  EXPECT_THAT(recording.notes, ElementsAre(::testing::EndsWith("are not used: floor"),
                                           R"("CAFÉ" is taken as the place "Café")"));
  SpellPlacesAlike({"Lab", "hall", "Hall"}, {&recording, 1});
  EXPECT_THAT(Each(recording, &RecordedFrame::place), ElementsAre("Café", "Café", "Lab", "Hall"));
}

TEST_F(Labels, TakeADashedNameForAFrameBeforeARange) {
  WriteImages({"0001-0003.png"});
  ASSERT_OK_AND_ASSIGN(const Names places, Read("frame,place\n0001-0003,a\n"));
  EXPECT_THAT(places, ElementsAre("", "a", "", "", ""));
}

TEST_F(Labels, MustSayWhichRecordingWhenTwoHaveTheFrame) {
  WriteImages({"../night/0001.png"});
  ASSERT_OK_AND_ASSIGN(auto both, OpenRecordings({root(), root() / "../night"}));
  EXPECT_TRUE(FailsWith(AssignLabels({.table = Write("../t.csv", "frame,place\n1,a\n")}, both),
                        "could be walk/0001.png or night/0001.png"));
  ASSERT_OK(AssignLabels({.table = Write("../t.csv", "frame,place\nnight/1,a\n2,b\n")}, both));
  EXPECT_THAT(Each(both[0], &RecordedFrame::place), ElementsAre("", "b", "", ""));
  EXPECT_THAT(Each(both[1], &RecordedFrame::place), ElementsAre("a"));
}

TEST_F(Labels, ComeFromTheRecordingsOwnTableUnlessOthersAreAskedFor) {
  Write("Labels.CSV", "frame,place\n1-10,own\n");
  EXPECT_THAT(*Places({}), ElementsAre("own", "own", "own", "own"));
  EXPECT_THAT(*Read("frame,place\n2,given\n"), ElementsAre("", "given", "", ""));
  EXPECT_THAT(*Places({.segments = 2}), ElementsAre("route-1", "route-1", "route-2", "route-2"));
}

TEST_F(Labels, CutARouteIntoStretchesThatAreNeverEmpty) {
  EXPECT_THAT(*Places({.segments = 3, .route = "yard"}),
              ElementsAre("yard-1", "yard-1", "yard-2", "yard-3"));
  EXPECT_TRUE(FailsWith(Places({.segments = 5}), "4 frames, too few for 5 segments"));
}

}  // namespace
}  // namespace wayfix::client
