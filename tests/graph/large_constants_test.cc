#include "graph/proto/large_constants.h"

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph_def.h"
#include "graph/proto/graph_proto.h"
#include "tests/graph/message_text.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

constexpr int kCount = 5000;

proto::TensorProto& AddValue(proto::NodeDef& node, int count) {
  proto::AttrEntry& entry = *node.add_attr();
  entry.set_key("value");
  proto::TensorProto& tensor = *entry.mutable_value()->mutable_tensor();
  tensor.set_dtype(proto::DT_INT32);
  tensor.mutable_tensor_shape()->add_dim()->set_size(count);
  std::string& content = *tensor.mutable_tensor_content();
  for (int i = 0; i < 4 * count; ++i) content += static_cast<char>(i % 251);
  return tensor;
}

class LargeConstants : public ::testing::Test {
 protected:
  LargeConstants() {
    for (const char* name : {"a", "small", "b"}) {
      proto::NodeDef& node = *graph_.add_node();
      node.set_name(name);
      node.set_op("Const");
      last_ = &AddValue(node, node.name() == "small" ? 3 : kCount);
      *node.add_attr() =
          FromText<proto::AttrEntry>("key: 'dtype' value { type: DT_INT32 }");
    }
    graph_.mutable_versions()->set_producer(30);
  }

  // The graph as read with the parser alone, written out again; or the error.
  static std::string ReadPlainly(std::string_view bytes) {
    proto::GraphDef message;
    const absl::Status status = ParseMessage(bytes, message);
    return Written(status.ok() ? GraphFromProto(message) : status);
  }
  static std::string Written(const absl::StatusOr<GraphFile>& file) {
    return file.ok() ? OrThrow(SerializeGraphDef(*file))
                     : file.status().ToString();
  }

  // Also checks that taking them apart changes nothing.
  std::vector<int> NodesTakenApart() const {
    const std::string bytes = graph_.SerializeAsString();
    EXPECT_EQ(Written(ParseGraphDef(bytes)), ReadPlainly(bytes));
    proto::GraphDef rest;
    std::vector<int> nodes;
    for (const auto& taken : OrThrow(ParseWithoutLargeConstants(bytes, rest))) {
      EXPECT_LT(rest.node(taken.node).ByteSizeLong(), 100);
      nodes.push_back(taken.node);
    }
    return nodes;
  }

  proto::GraphDef graph_;
  proto::TensorProto* last_ = nullptr;
};

TEST_F(LargeConstants, NeverEnterTheMessage) {
  EXPECT_EQ(NodesTakenApart(), (std::vector{0, 2}));
}

TEST_F(LargeConstants, StayIfTheyDoNotFitTheirShape) {
  last_->mutable_tensor_content()->pop_back();
  EXPECT_EQ(NodesTakenApart(), std::vector{0});
}

TEST_F(LargeConstants, StayIfArraysCannotHoldThem) {
  last_->set_dtype(proto::DT_QINT32);
  EXPECT_EQ(NodesTakenApart(), std::vector{0});
}

TEST_F(LargeConstants, YieldToALaterValue) {
  AddValue(*graph_.mutable_node(0), 2);
  EXPECT_EQ(NodesTakenApart(), std::vector{2});
}

TEST_F(LargeConstants, ChangeNothingAboutDamagedFiles) {
  const std::string whole = graph_.SerializeAsString();
  for (size_t i = 0; i < 120; ++i) {
    // Both ends have all the kinds of headers.
    const size_t position = i < 60 ? i : whole.size() - (i - 59);
    for (const char flip : {1, 8, 64}) {
      std::string bytes = whole;
      bytes[position] = static_cast<char>(bytes[position] ^ flip);
      ASSERT_TRUE(Written(ParseGraphDef(bytes)) == ReadPlainly(bytes))
          << position;
    }
    const std::string_view cut(whole.data(), position);
    ASSERT_EQ(Written(ParseGraphDef(cut)), ReadPlainly(cut));
  }
}

}  // namespace
}  // namespace unified
