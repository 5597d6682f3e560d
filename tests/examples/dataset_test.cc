#include "examples/fashion_mnist/dataset.h"

#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

constexpr const char* kImages = "t10k-images-idx3-ubyte.gz";
constexpr const char* kLabels = "t10k-labels-idx1-ubyte.gz";

class DatasetFiles : public ::testing::Test {
 protected:
  DatasetFiles() {
    Write(kImages, {0x803, 2, 28, 28}, pixels_);
    Write(kLabels, {0x801, 2}, "\x09\x03");
  }

  void Write(const std::string& name, const std::vector<uint32_t>& header,
             const std::string& data) const {
    gzFile file = gzopen(scratch_.Path(name).c_str(), "wb");
    for (const uint32_t word : header) {
      for (const int shift : {24, 16, 8, 0})
        gzputc(file, static_cast<uint8_t>(word >> shift));
    }
    gzwrite(file, data.data(), data.size());
    EXPECT_EQ(gzclose(file), Z_OK);
  }

  ::examples::Dataset Read() const {
    return ::examples::ReadDataset(scratch_.folder(), "t10k");
  }

  Scratch scratch_;
  std::string pixels_ = std::string(2 * 28 * 28 - 2, '\0') + "\xFF\x01";
};

TEST_F(DatasetFiles, AreRead) {
  const auto [images, labels] = Read();
  EXPECT_EQ(images.shape(), Shape({2, 28, 28}));
  EXPECT_EQ(images.at<uint8_t>({1, 27, 26}), 255);
  EXPECT_IDENTICAL(labels, Constant({9, 3}));
}

TEST_F(DatasetFiles, MustBeThere) {
  std::filesystem::remove(scratch_.Path(kLabels));
  EXPECT_THROWS(Read(), kNotFound, kLabels, "dataset-fashion-mnist");
  std::filesystem::create_directory(scratch_.Path(kLabels));
  EXPECT_THROWS(Read(), kInvalidArgument, kLabels, "cannot be read");
}

TEST_F(DatasetFiles, MustBeWhole) {
  std::string bytes = scratch_.Read(kImages);
  for (size_t size = 0; size < bytes.size(); ++size) {
    scratch_.Write(kImages, bytes.substr(0, size));
    EXPECT_THROWS(Read(), kInvalidArgument, kImages, "truncated") << size;
  }
  // The checksum comes before the last word.
  bytes[bytes.size() - 5] ^= 1;
  scratch_.Write(kImages, bytes);
  EXPECT_THROWS(Read(), kInvalidArgument, kImages, "damaged");
}

TEST_F(DatasetFiles, MustHoldWhatTheirHeadersSay) {
  Write(kImages, {0x803, 0xFFFFFFFF, 28, 28}, pixels_);
  EXPECT_THROWS(Read(), kInvalidArgument, "1568 bytes", "[4294967295,28,28]");
  Write(kImages, {0x803, 1, 28, 28}, pixels_);
  EXPECT_THROWS(Read(), kInvalidArgument, "1568 bytes", "needs 784");
}

TEST_F(DatasetFiles, MustHoldImages) {
  Write(kImages, {0x801, 2}, "\x09\x03");
  EXPECT_THROWS(Read(), kInvalidArgument, kImages, "not an IDX file", "rank 3");
  scratch_.Write(kImages, "<html>Not found</html>");
  EXPECT_THROWS(Read(), kInvalidArgument, kImages, "not an IDX file");
  Write(kImages, {0x803, 2, 14, 56}, pixels_);
  EXPECT_THROWS(Read(), kInvalidArgument, "14 x 56, not 28 x 28");
  Write(kImages, {0x803, 0, 28, 28}, "");
  EXPECT_THROWS(Read(), kInvalidArgument, "no items");
}

TEST_F(DatasetFiles, MustHoldAClassForEachImage) {
  Write(kLabels, {0x801, 1}, "\x09");
  EXPECT_THROWS(Read(), kInvalidArgument, kLabels, "1 labels for 2 images");
  Write(kLabels, {0x801, 2}, "\x09\x0A");
  EXPECT_THROWS(Read(), kInvalidArgument, kLabels, "label 10 at position 1");
}

}  // namespace
}  // namespace unified
